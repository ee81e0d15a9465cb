// Chapter 12's explorer. The data come from tools/sphinx/explorers/odds.py.
document.addEventListener("DOMContentLoaded", () => {
  "use strict";

  const { appendElement, buildArrowPath, buildLinePath, buildMarkerPath, drawAxes, drawLabel } =
    bookExplorerDrawing;
  const { createSlider, formatFixed, formatPercent, formatSigned, mountExplorer, setStatus, setValues } =
    bookExplorers;

  function createOddsExplorer(root, [riskPlot, ratioPlot], { axes, colours, baselineRisks, curves }) {
    const percentages = baselineRisks.map((risk) => 100 * risk);
    const baselineSlider = createSlider(root, "baseline", percentages);
    const ratioSlider = createSlider(root, "oddsRatio", curves.map(({ oddsRatio }) => oddsRatio));
    const layout = { xAxis: axes.risk, xLabel: "Risk on placebo (%)", top: 24, bottom: 42 };
    let curve, index;

    function drawRisks(svg) {
      const frame = drawAxes(svg, { ...layout, yAxis: axes.risk, yLabel: "Risk of success (%)" });
      const { x, y } = frame;
      baselineSlider.bindDrag(svg, x);
      const groups = [
        { label: "Placebo", risks: baselineRisks },
        { label: "Treated", risks: curve.risks },
      ].map((group) => ({ ...group, points: group.risks.map((risk, i) => [percentages[i], 100 * risk]) }));
      const band = [...groups[0].points, ...groups[1].points.toReversed()];
      appendElement(svg, "path", { class: "band", fill: colours[1], d: buildLinePath(band, x, y) });
      const [markerX, ...markerYs] = [x(percentages[index]), ...groups.map(({ risks }) => y(100 * risks[index]))];
      groups.forEach(({ points }, j) => {
        appendElement(svg, "path", { class: "series", stroke: colours[j], d: buildLinePath(points, x, y) });
        appendElement(svg, "path", { fill: colours[j], d: buildMarkerPath(j, markerX, markerYs[j], 5.5) });
      });
      appendElement(svg, "path", { class: "arrow difference", d: buildArrowPath(markerX, ...markerYs) });
      groups.forEach(({ label, risks }, j) => {
        const isUpper = j === (curve.oddsRatio >= 1 ? 1 : 0);
        const attributes = isUpper
          ? { class: "strong end", x: markerX - 6, y: markerYs[j] - 12 }
          : { class: "strong start", x: markerX + 10, y: Math.min(markerYs[j] + 18, frame.plotBottom) };
        drawLabel(svg, frame, attributes, `${label} ${formatPercent(risks[index])}`);
      });
    }

    function drawRatios(svg) {
      const frame = drawAxes(svg, { ...layout, yAxis: axes.ratio, yLabel: "Ratio (log scale)" });
      const { x, y, left, right } = frame;
      baselineSlider.bindDrag(svg, x);
      const points = curve.riskRatios.map((ratio, i) => [percentages[i], ratio]);
      const [markerX, markerY, oddsRatioY] = [x(percentages[index]), y(curve.riskRatios[index]), y(curve.oddsRatio)];
      appendElement(svg, "path", { class: "guide", d: `M${left},${y(1)}H${right}` });
      appendElement(svg, "path", { class: "gap", d: `M${markerX},${oddsRatioY}V${markerY}` });
      appendElement(svg, "path", { class: "dashed", d: `M${left},${oddsRatioY}H${right}` });
      appendElement(svg, "path", { class: "series", stroke: colours[1], d: buildLinePath(points, x, y) });
      appendElement(svg, "path", { class: "now", d: buildMarkerPath(0, markerX, markerY, 5.5) });
      const [oddsRatioOffset, riskRatioOffset] = curve.oddsRatio >= 1 ? [-8, 26] : [17, -18];
      const oddsRatioLabel = `Odds ratio ${formatFixed(curve.oddsRatio, 2)}`;
      const riskRatioLabel = `Risk ratio ${formatFixed(curve.riskRatios[index], 2)}`;
      drawLabel(svg, frame, { class: "strong end", x: right, y: oddsRatioY + oddsRatioOffset }, oddsRatioLabel);
      drawLabel(svg, frame, { class: "strong end", x: markerX + 10, y: markerY + riskRatioOffset }, riskRatioLabel);
    }

    function draw() {
      drawRisks(riskPlot);
      drawRatios(ratioPlot);
    }

    function update() {
      [curve, index] = [curves[ratioSlider.getIndex()], baselineSlider.getIndex()];
      const [placeboRisk, treatedRisk] = [baselineRisks[index], curve.risks[index]];
      const [oddsRatio, riskRatio] = [curve.oddsRatio, curve.riskRatios[index]].map((ratio) => formatFixed(ratio, 2));
      setValues(root, {
        baseline: formatPercent(placeboRisk),
        oddsRatio,
        placeboRisk: formatPercent(placeboRisk),
        treatedRisk: formatPercent(treatedRisk),
        riskRatio,
        riskDifference: formatSigned(100 * curve.riskDifferences[index], 1),
      });
      setStatus(
        root,
        `Of 1,000 patients, about ${Math.round(1000 * placeboRisk)} would improve markedly on placebo and ` +
          `${Math.round(1000 * treatedRisk)} if treated: ${oddsRatio} times the odds, and ${riskRatio} times the risk.`,
      );
      draw();
    }

    riskPlot.ariaLabel =
      "Both risks against the risk on placebo. An arrow marks the risk difference, which shrinks " +
      "to zero at both ends.";
    ratioPlot.ariaLabel =
      "The risk ratio starts at the odds ratio and approaches 1 as the risk on placebo rises.";
    return { update, draw };
  }

  mountExplorer("odds", createOddsExplorer);
});
