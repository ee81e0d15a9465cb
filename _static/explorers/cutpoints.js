// Chapter 21's explorer. The data come from tools/sphinx/explorers/cutpoints.py.
document.addEventListener("DOMContentLoaded", () => {
  "use strict";

  const { appendElement, buildLinePath, buildMarkerPath, drawAxes, drawLabel } = bookExplorerDrawing;
  const { createSlider, formatFixed, formatPercent, mountExplorer, setStatus, setValues } = bookExplorers;

  function createCutpointsExplorer(root, [latentPlot, probabilityPlot], data) {
    const { axes, colours, levels, cutpoints, density, influenceIndices, states } = data;
    const slider = createSlider(root, "eta", states.map(({ eta }) => eta));
    let state;

    function drawDensity(svg) {
      const frame = drawAxes(svg, {
        xAxis: axes.latent,
        yAxis: axes.density,
        xLabel: "Latent satisfaction",
        yLabel: "Density",
        top: 56,
        bottom: 42,
      });
      const { x, y, left, right, plotBottom } = frame;
      slider.bindDrag(svg, x);
      const outline = buildLinePath(density, (error) => x(state.eta + error), y);
      const d = `${outline}V${plotBottom}H${x(state.eta + density[0][0])}z`;
      const cutXs = cutpoints.map(x);
      const edges = [left, ...cutXs, right];
      const labelXs = [(left + cutXs[0]) / 2, (cutXs[0] + cutXs[1]) / 2, (cutXs[1] + right) / 2];
      levels.forEach((level, j) => {
        const id = `${root.id}-clip-${j}`;
        const bounds = { x: edges[j], width: edges[j + 1] - edges[j], height: plotBottom };
        appendElement(appendElement(svg, "clipPath", { id }), "rect", bounds);
        appendElement(svg, "path", { class: "area", fill: colours[j], "clip-path": `url(#${id})`, d });
        appendElement(svg, "text", { x: labelXs[j], y: 14 }, level);
        const probability = formatPercent(state.probabilities[j]);
        appendElement(svg, "text", { class: "strong probability", x: labelXs[j], y: 31 }, probability);
      });
      cutXs.forEach((cutX, j) => {
        appendElement(svg, "path", { class: "arrow cutpoint", d: `M${cutX},40V${plotBottom}` });
        const attributes = { class: j ? "start" : "end", x: cutX + (j ? 6 : -6), y: 54 };
        appendElement(svg, "text", attributes, `θ${"₁₂"[j]} = ${formatFixed(cutpoints[j], 2)}`);
      });
      const peakY = y(Math.max(...density.map(([, height]) => height)));
      appendElement(svg, "path", { class: "dotted", d: `M${x(state.eta)},${peakY}V${plotBottom}` });
      appendElement(svg, "path", { class: "now", d: buildMarkerPath(0, x(state.eta), peakY, 5) });
      drawLabel(svg, frame, { class: "strong", x: x(state.eta), y: peakY - 11 }, "η");
    }

    function drawProbabilities(svg) {
      const frame = drawAxes(svg, {
        xAxis: axes.eta,
        yAxis: axes.probability,
        xLabel: "Linear predictor η",
        yLabel: "Probability",
        top: 24,
        bottom: 42,
      });
      const { x, y, plotBottom } = frame;
      slider.bindDrag(svg, x);
      appendElement(svg, "path", { class: "dotted", d: `M${x(state.eta)},${y(1)}V${plotBottom}` });
      levels.forEach((level, j) => {
        const points = states.map(({ eta, probabilities }) => [eta, probabilities[j]]);
        const marker = buildMarkerPath(j, x(state.eta), y(state.probabilities[j]), 5.5);
        appendElement(svg, "path", { class: "series", stroke: colours[j], d: buildLinePath(points, x, y) });
        appendElement(svg, "path", { fill: colours[j], d: marker });
        const [eta, probability] = points.at(j === 2 ? -1 : 0);
        drawLabel(svg, frame, { class: "strong", x: x(eta), y: y(probability) - (j === 1 ? 30 : 10) }, level);
      });
    }

    function draw() {
      drawDensity(latentPlot);
      drawProbabilities(probabilityPlot);
    }

    function update() {
      const index = slider.getIndex();
      state = states[index];
      const eta = formatFixed(state.eta, 2);
      const influence = Object.keys(influenceIndices).find((level) => influenceIndices[level] === index);
      const [low, medium, high] = state.probabilities.map(formatPercent);
      setValues(root, { eta });
      setStatus(
        root,
        `${influence ? `With ${influence.toLowerCase()} influence, η = ${eta}` : `At a hypothetical η of ${eta}`}, ` +
          `the model has ${low} of tenants answering Low, ${medium} Medium and ${high} High.`,
      );
      draw();
    }

    latentPlot.ariaLabel =
      "A logistic density centred at the linear predictor. Two fixed cut points divide it into " +
      "three areas, the probabilities of Low, Medium and High.";
    probabilityPlot.ariaLabel =
      "As the linear predictor rises, Low falls, High rises, and Medium peaks midway between the cut points.";
    return { update, draw };
  }

  mountExplorer("cutpoints", createCutpointsExplorer);
});
