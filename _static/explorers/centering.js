// Chapter 10's explorer. The data come from tools/sphinx/explorers/centering.py.
document.addEventListener("DOMContentLoaded", () => {
  "use strict";

  const { appendElement, buildArrowPath, buildLinePath, buildMarkerPath, drawAxes, drawLabel } =
    bookExplorerDrawing;
  const { createSlider, formatFixed, formatSigned, mountExplorer, setStatus, setValues } = bookExplorers;

  const formatDollars = (thousands) => `$${Math.round(1000 * thousands).toLocaleString("en-US")}`;
  const formatPValue = (pvalue) => (pvalue < 0.0001 ? "<0.0001" : formatFixed(pvalue, 4));
  const describeDifference = ({ estimate }) =>
    `${formatFixed(Math.abs(estimate), 2)} points ${estimate < 0 ? "below" : "above"}`;

  function createCenteringExplorer(root, [linePlot, differencePlot], { axes, colours, groups, states }) {
    const slider = createSlider(root, "center", states.map(({ center }) => center));
    const differences = [1, 2].map((j) => ({ j, name: `type[${groups[j].level}]` }));
    let state;

    function drawLines(svg) {
      const frame = drawAxes(svg, {
        xAxis: axes.income,
        yAxis: axes.prestige,
        xLabel: "Income (thousands of dollars)",
        yLabel: "Prestige (points)",
        top: 24,
        bottom: 42,
      });
      const { x, y, right, plotBottom } = frame;
      const centerX = x(state.center);
      slider.bindDrag(svg, x);
      appendElement(svg, "path", { class: "guide", d: `M${centerX},20V${plotBottom}` });
      drawLabel(svg, frame, { class: "strong", x: centerX, y: 14 }, "centred = 0");
      groups.forEach(({ points, line, extrapolation }, j) => {
        const d = points.map(([income, prestige]) => buildMarkerPath(j, x(income), y(prestige), 2.5)).join("");
        const stroke = colours[j];
        appendElement(svg, "path", { class: "points", fill: colours[j], d });
        appendElement(svg, "path", { class: "series extrapolation", stroke, d: buildLinePath(extrapolation, x, y) });
        appendElement(svg, "path", { class: "series fitted", stroke, d: buildLinePath(line, x, y) });
      });
      const interceptY = y(state.means[0]);
      state.means.forEach((mean, j) => {
        appendElement(svg, "path", { fill: colours[j], d: buildMarkerPath(j, centerX, y(mean), 5.5) });
      });
      for (const { j } of differences) {
        // The offset keeps the two arrows from overlapping.
        const d = buildArrowPath(centerX + (j === 1 ? 5 : -5), interceptY, y(state.means[j]));
        appendElement(svg, "path", { class: "arrow coefficient", d });
      }
      const lineEnds = [groups[0].extrapolation[1], groups[1].extrapolation[1], groups[2].line[1]];
      lineEnds.forEach(([income, prestige], j) => {
        const position = { x: x(income) + 10, y: y(prestige) + [-6, 8, 20][j] };
        drawLabel(svg, frame, { class: "start strong", ...position }, groups[j].level);
      });
      // The values are in the empty corner, because next to the arrows they would hide the data.
      ["Intercept", ...differences.map(({ name }) => name)].forEach((name, j) => {
        const rowY = y(7 + 9 * j);
        const value = (j ? formatSigned : formatFixed)(state.coefficients[name].estimate, 2);
        appendElement(svg, "path", { fill: colours[j], d: buildMarkerPath(j, right - 124, rowY - 4, 5) });
        appendElement(svg, "text", { class: "start", x: right - 113, y: rowY }, name);
        appendElement(svg, "text", { class: "end strong", x: right, y: rowY }, value);
      });
    }

    function drawDifferences(svg) {
      const frame = drawAxes(svg, {
        xAxis: axes.center,
        yAxis: axes.difference,
        xLabel: "Centre (thousands of dollars)",
        yLabel: "Difference from bc (points)",
        top: 24,
        bottom: 42,
      });
      const { x, y, left, right } = frame;
      slider.bindDrag(svg, x);
      appendElement(svg, "path", { class: "guide", d: `M${left},${y(0)}H${right}` });
      for (const { j, name } of differences) {
        const getPoints = (key) => states.map(({ center, coefficients }) => [center, coefficients[name][key]]);
        const band = [...getPoints("lower"), ...getPoints("upper").reverse()];
        appendElement(svg, "path", { class: "band", fill: colours[j], d: buildLinePath(band, x, y) });
        appendElement(svg, "path", { class: "series", stroke: colours[j], d: buildLinePath(getPoints("estimate"), x, y) });
      }
      for (const { j, name } of differences) {
        const { estimate, lower, upper } = state.coefficients[name];
        const intervalX = x(state.center) + (j === 1 ? 2 : -2);
        appendElement(svg, "path", { class: "arrow", d: `M${intervalX},${y(lower)}V${y(upper)}` });
        appendElement(svg, "path", { class: "now", d: buildMarkerPath(j, intervalX, y(estimate), 4.5) });
      }
      drawLabel(svg, frame, { class: "start strong", x: x(5), y: y(42) }, "type[prof]");
      drawLabel(svg, frame, { class: "end strong", x: x(9), y: y(-16) }, "type[wc]");
    }

    function draw() {
      drawLines(linePlot);
      drawDifferences(differencePlot);
    }

    function update() {
      state = states[slider.getIndex()];
      const { center, coefficients } = state;
      setValues(root, { center: formatDollars(center) });
      const body = root.querySelector("tbody");
      body.replaceChildren();
      for (const [name, { estimate, lower, upper, pvalue }] of Object.entries(coefficients)) {
        const row = appendElement(body, "tr");
        appendElement(row, "th", { scope: "row" }, name);
        appendElement(row, "td", {}, formatFixed(estimate, 2));
        appendElement(row, "td", {}, `${formatFixed(lower, 1)} to ${formatFixed(upper, 1)}`);
        appendElement(row, "td", {}, formatPValue(pvalue));
      }
      const isExtrapolated = groups.some(({ line: [[min], [max]] }) => center < min || center > max);
      setStatus(
        root,
        `At an income of ${formatDollars(center)}, blue collar has a fitted prestige of ` +
          `${formatFixed(state.means[0], 2)}, with white collar ${describeDifference(coefficients["type[wc]"])} ` +
          `it and professional ${describeDifference(coefficients["type[prof]"])} it. ` +
          (isExtrapolated ? "This extrapolates beyond the data." : "All three types have incomes in this range."),
      );
      draw();
    }

    linePlot.ariaLabel =
      "Prestige against income, with a fixed line for each type. At the centre, arrows run from " +
      "the blue-collar line to the other two.";
    differencePlot.ariaLabel =
      "Both coefficients of type fall from positive to negative as the centre rises. " +
      "Their intervals widen away from the data.";
    return { update, draw };
  }

  mountExplorer("centering", createCenteringExplorer);
});
