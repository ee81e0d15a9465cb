// Chapter 6's explorer. The data come from tools/sphinx/explorers/coding.py.
document.addEventListener("DOMContentLoaded", () => {
  "use strict";

  const { appendElement, buildArrowPath, buildMarkerPath, drawAxes } = bookExplorerDrawing;
  const { formatFixed, formatSigned, mountExplorer } = bookExplorers;

  function createCodingExplorer(root, [svg], { levels, colours, points, axes, fits }) {
    const getSelectedValue = (name) => root.querySelector(`[name=explorer-${name}]:checked`).value;
    let fit, baseline, animationFrameId;

    function draw() {
      const respondents = root.querySelector("[type=checkbox]").checked;
      const { x, y, left, right, plotBottom } = drawAxes(svg, {
        xAxis: { range: [-0.5, levels.length - 0.5], ticks: [] },
        yAxis: respondents ? axes.points : axes.means,
        xLabel: "Region and its fitted mean",
        yLabel: "Support (scale units)",
        top: 24,
        bottom: 60,
      });
      const [intercept, ...rows] = fit.rows;
      const halfWidth = 0.36 * (x(1) - x(0));
      for (const [j, group] of respondents ? points.entries() : []) {
        // Steps of the golden ratio spread the points evenly, and the same way each time.
        const getJitteredX = (i) => x(j) + halfWidth * (2 * ((i * 0.618034) % 1) - 1);
        const d = group.map((value, i) => buildMarkerPath(j, getJitteredX(i), y(value), 1.5)).join("");
        appendElement(svg, "path", { class: "points", fill: colours[j], d });
      }
      if (intercept.estimate === null) {
        appendElement(svg, "path", { class: "arrow", d: `M${left},${y(baseline)}H${right}` });
        appendElement(svg, "text", { class: "start strong", x: left, y: 15 }, "No intercept");
      } else {
        appendElement(svg, "path", { class: "dashed", d: `M${left},${y(baseline)}H${right}M${left},10h30` });
        const label = `Intercept ${formatFixed(intercept.estimate)}`;
        appendElement(svg, "text", { class: "start strong", x: left + 36, y: 15 }, label);
      }
      rows.forEach(({ estimate }, j) => {
        const [centerX, from, to] = [x(j), y(baseline), y(fit.means[j])];
        const bar = `M${centerX - halfWidth},${to - 2.5}h${2 * halfWidth}v5h${-2 * halfWidth}z`;
        appendElement(svg, "path", { class: "mean", fill: colours[j], d: bar });
        appendElement(svg, "path", { fill: colours[j], d: buildMarkerPath(j, centerX - halfWidth + 4, to, 6) });
        appendElement(svg, "text", { class: "strong", x: centerX, y: plotBottom + 16 }, levels[j]);
        appendElement(svg, "text", { x: centerX, y: plotBottom + 33 }, formatFixed(fit.means[j]));
        const direction = from >= to ? 1 : -1; // from the arrow's tip towards its tail
        const labelPosition = { x: centerX, y: to + (direction > 0 ? -12 : 22) };
        if (estimate === null) {
          appendElement(svg, "text", labelPosition, getSelectedValue("scheme") === "treatment" ? "reference" : "omitted");
          return;
        }
        const d = buildArrowPath(centerX, from, to);
        appendElement(svg, "path", { class: "arrow coefficient", d });
        appendElement(svg, "text", { class: "strong estimate", ...labelPosition }, formatSigned(estimate));
      });
    }

    // Animates `baseline` to `target`, which shows that the fitted means do not change.
    function animateBaseline(target) {
      cancelAnimationFrame(animationFrameId);
      const skipAnimation = baseline === undefined || matchMedia("(prefers-reduced-motion)").matches;
      const [origin, startTime] = [baseline ?? target, performance.now()];
      (function step() {
        const progress = skipAnimation ? 1 : Math.min(1, (performance.now() - startTime) / 500);
        baseline = target + (origin - target) * (1 - progress) ** 3;
        draw();
        if (progress < 1) animationFrameId = requestAnimationFrame(step);
      })();
    }

    function update() {
      const scheme = getSelectedValue("scheme");
      fit = fits[scheme][getSelectedValue("level")];
      const levelFieldset = root.querySelector("fieldset[name=level]");
      levelFieldset.disabled = scheme === "means";
      levelFieldset.querySelector("legend").textContent =
        { treatment: "Reference level", means: "Every level has a coefficient" }[scheme] ??
        "Omitted level";
      const body = root.querySelector("tbody");
      body.replaceChildren();
      for (const { name, estimate, meaning } of fit.rows) {
        const row = appendElement(body, "tr", estimate === null ? { class: "absent" } : {});
        appendElement(row, "th", { scope: "row" }, name);
        appendElement(row, "td", {}, estimate === null ? "none" : formatFixed(estimate));
        appendElement(row, "td", {}, meaning);
      }
      root.querySelector(".explorer-code").textContent = fit.code;
      const present = fit.rows.filter((row) => row.estimate !== null);
      const statusText = present.map((row) => `${row.name} ${formatFixed(row.estimate)}`).join(", ");
      const means = levels.map((level, j) => `${level} ${formatFixed(fit.means[j])}`).join(", ");
      root.querySelector("[role=status]").textContent = statusText;
      svg.setAttribute("aria-label", `Each coefficient is an arrow that ends at a fitted mean: ${means}.`);
      animateBaseline(fit.rows[0].estimate ?? 0);
    }

    return { update, draw };
  }

  mountExplorer("coding", createCodingExplorer);
});
