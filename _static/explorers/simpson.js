// Chapter 14's explorer. The data come from tools/sphinx/explorers/simpson.py.
document.addEventListener("DOMContentLoaded", () => {
  "use strict";

  const { appendElement, buildLinePath, buildMarkerPath, drawAxes, drawLabel, drawLegendEntry } =
    bookExplorerDrawing;
  const { createSlider, formatFixed, formatPercent, formatSigned, mountExplorer, setStatus, setValues } =
    bookExplorers;

  const GENDERS = [
    { label: "Men", dashArray: "none" },
    { label: "Women", dashArray: "8 4" },
  ];

  function createSimpsonExplorer(root, [departmentPlot, pooledPlot], { axes, colours, departments, rates, states }) {
    const slider = createSlider(root, "shift", states.map(({ shift }) => shift));
    const maxWeight = Math.max(...states.flatMap(({ weights }) => weights.flat()));
    const getLineStyle = (j) => ({ class: "series", stroke: colours[j], "stroke-dasharray": GENDERS[j].dashArray });
    let state;

    function drawDepartments(svg) {
      const { x, y, left, right, plotBottom } = drawAxes(svg, {
        xAxis: { range: [-0.5, departments.length - 0.5], ticks: [] },
        yAxis: axes.rate,
        xLabel: "Department (men left, women right)",
        yLabel: "Admitted (%)",
        top: 10,
        bottom: 58,
      });
      const columnWidth = x(1) - x(0);
      GENDERS.forEach(({ label }, j) => {
        state.weights[j].forEach((weight, k) => {
          const [width, top] = [(0.47 * columnWidth * weight) / maxWeight, y(100 * rates[j][k])];
          const bounds = { x: j ? x(k) + 0.5 : x(k) - width - 0.5, y: top, width, height: plotBottom - top };
          appendElement(svg, "rect", { class: "bar", fill: colours[j], ...bounds });
        });
        appendElement(svg, "path", { ...getLineStyle(j), d: `M${left},${y(100 * state.pooledRates[j])}H${right}` });
        const legendLabel = `All ${label.toLowerCase()} ${formatPercent(state.pooledRates[j])}`;
        drawLegendEntry(svg, right - 140, j + 2, getLineStyle(j), legendLabel);
      });
      departments.forEach((department, k) => {
        appendElement(svg, "text", { class: "strong", x: x(k), y: plotBottom + 32 }, department);
        GENDERS.forEach((_, j) => {
          const anchor = { class: `small ${j ? "start" : "end"}`, x: x(k) + (j ? 3 : -3) };
          appendElement(svg, "text", { ...anchor, y: y(100 * rates[j][k]) - 4 }, formatFixed(100 * rates[j][k], 0));
          appendElement(svg, "text", { ...anchor, y: plotBottom + 16 }, formatFixed(100 * state.weights[j][k], 0));
        });
      });
      appendElement(svg, "text", { class: "small end", x: left - 2, y: plotBottom + 16 }, "Mix (%)");
    }

    function drawPooledRates(svg) {
      const frame = drawAxes(svg, {
        xAxis: axes.shift,
        yAxis: axes.pooledRate,
        xLabel: "Shift to the same mix (%)",
        yLabel: "Admitted overall (%)",
        top: 10,
        bottom: 42,
      });
      const { x, y } = frame;
      slider.bindDrag(svg, x);
      const markerYs = state.pooledRates.map((rate) => y(100 * rate));
      appendElement(svg, "path", { class: "gap", d: `M${x(state.shift)},${markerYs[0]}V${markerYs[1]}` });
      GENDERS.forEach(({ label }, j) => {
        const points = states.map(({ shift, pooledRates }) => [shift, 100 * pooledRates[j]]);
        appendElement(svg, "path", { ...getLineStyle(j), d: buildLinePath(points, x, y) });
        appendElement(svg, "path", { fill: colours[j], d: buildMarkerPath(j, x(state.shift), markerYs[j], 6) });
        drawLabel(svg, frame, { class: "start strong", x: x(0), y: y(points[0][1]) + (j ? 21 : -11) }, label);
      });
    }

    function draw() {
      drawDepartments(departmentPlot);
      drawPooledRates(pooledPlot);
    }

    function update() {
      state = states[slider.getIndex()];
      const { shift, pooledRates, difference } = state;
      setValues(root, {
        shift: `${shift}%`,
        maleRate: formatPercent(pooledRates[0]),
        femaleRate: formatPercent(pooledRates[1]),
        difference: formatSigned(100 * difference, 1),
      });
      setStatus(
        root,
        `${shift ? "In this hypothetical table" : "As observed in 1973"}, women are ` +
          `${formatFixed(100 * Math.abs(difference), 1)} percentage points ${difference < 0 ? "behind" : "ahead"} ` +
          `overall, and ${shift ? "still " : ""}ahead in four of the six departments.`,
      );
      draw();
    }

    departmentPlot.ariaLabel =
      "A bar for men and for women in each department. Its height, the admission rate, is fixed. " +
      "Its width is the proportion of applications.";
    pooledPlot.ariaLabel =
      "As the mixes converge, the men's pooled rate falls and the women's rises, until they cross.";
    return { update, draw };
  }

  mountExplorer("simpson", createSimpsonExplorer);
});
