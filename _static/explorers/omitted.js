// Chapter 7's explorer. The data come from tools/sphinx/explorers/omitted.py.
document.addEventListener("DOMContentLoaded", () => {
  "use strict";

  const { appendElement, buildMarkerPath, drawAxes, drawLegendEntry } = bookExplorerDrawing;
  const { createSlider, formatFixed, mountExplorer, setStatus, setValues } = bookExplorers;

  function createOmittedExplorer(root, [scatter, curve], { truth, axes, colours, points, states }) {
    const slider = createSlider(root, "shift", states.map(({ shift }) => shift));
    let state;

    function drawTracts() {
      const { x, y, left } = drawAxes(scatter, {
        xAxis: axes.uv,
        yAxis: axes.cancer,
        xLabel: "UV (mW/cm²)",
        yLabel: "Cancer rate",
        top: 58,
        bottom: 42,
      });
      points.forEach((group, j) => {
        const [dx, dy] = j ? state.move : [0, 0];
        const d = group.map(([uv, rate]) => buildMarkerPath(j, x(uv + dx), y(rate + dy), 1.9)).join("");
        appendElement(scatter, "path", { class: "points", fill: colours[j], d });
      });
      const drawLine = ([x1, y1, x2, y2], row, attributes, label) => {
        const d = `M${x(x1)},${y(y1)}L${x(x2)},${y(y2)}`;
        appendElement(scatter, "path", { class: "halo", d });
        appendElement(scatter, "path", { ...attributes, d, "data-line": label });
        drawLegendEntry(scatter, left, row, attributes, label);
      };
      ["Long model: no facility", "Long model: facility"].forEach((label, j) => {
        drawLine(state.longLines[j], j + 1, { class: "long", stroke: colours[j] }, label);
        appendElement(scatter, "path", { fill: colours[j], d: buildMarkerPath(j, left + 15, 28 + 18 * j, 5) });
      });
      drawLine(state.shortLine, 0, { class: "dashed short" }, "Short model: all tracts");
    }

    function drawSlopes() {
      const { x, y, left } = drawAxes(curve, {
        xAxis: axes.shift,
        yAxis: axes.slope,
        xLabel: "Shift in UV",
        yLabel: "Slope of UV",
        top: 58,
        bottom: 42,
      });
      slider.bindDrag(curve, x);
      [
        ["dashed", "Short model", (other) => other.short],
        ["arrow", "Long model", (other) => other.long],
        ["dotted", "True slope", () => truth],
      ].forEach(([style, label, slope], row) => {
        const d = `M${states.map((other) => [x(other.shift), y(slope(other))]).join("L")}`;
        appendElement(curve, "path", { class: style, d });
        drawLegendEntry(curve, left, row, { class: style }, label);
      });
      const [centerX, short, long] = [x(state.shift), y(state.short), y(state.long)];
      appendElement(curve, "path", { class: "gap", d: `M${centerX},${long}V${short}` });
      appendElement(curve, "path", { class: "now", d: buildMarkerPath(0, centerX, long, 4) + buildMarkerPath(0, centerX, short, 6) });
      if (Math.abs(short - long) > 30) {
        const [side, step] = state.shift < 0 ? ["start", 8] : ["end", -8];
        appendElement(curve, "text", { class: side, x: centerX + step, y: (2 * long + short) / 3 + 4 }, "bias");
      }
    }

    function draw() {
      drawTracts();
      drawSlopes();
    }

    function update() {
      state = states[slider.getIndex()];
      const imbalance = formatFixed(state.imbalance, 4);
      setValues(root, {
        shift: formatFixed(state.shift, 2),
        short: formatFixed(state.short),
        long: formatFixed(state.long),
        effect: formatFixed(state.effect),
        imbalance: state.imbalance < 0 ? `(${imbalance})` : imbalance,
      });
      setStatus(root, state.verdict);
      scatter.setAttribute(
        "aria-label",
        `Cancer rate against UV. One line through all tracts has slope ${formatFixed(state.short)}; ` +
          `parallel lines for tracts with and without a facility have slope ${formatFixed(state.long)}.`,
      );
      draw();
    }

    curve.setAttribute(
      "aria-label",
      "Slope against shift. The long model's slope stays level. The short model's lies below it " +
        "at negative shifts and above it at positive ones.",
    );
    return { update, draw };
  }

  mountExplorer("omitted", createOmittedExplorer);
});
