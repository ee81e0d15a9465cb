// SVG drawing functions that the explorers share.
window.bookExplorerDrawing = (() => {
  "use strict";

  const formatTick = (tick) => String(tick).replace("-", "−");

  function appendElement(parent, tag, attributes = {}, text = "") {
    const node = document.createElementNS(parent.namespaceURI, tag);
    for (const [name, value] of Object.entries(attributes)) node.setAttribute(name, value);
    node.textContent = text;
    return parent.appendChild(node);
  }

  function createScale({ range, log }, from, to) {
    const transform = log ? Math.log : Number;
    const [low, high] = range.map(transform);
    return (value) => from + ((transform(value) - low) / (high - low)) * (to - from);
  }

  // Clears the plot and draws its axes. Units follow the font size, not the width, so that
  // labels keep their size on a phone and grow in full screen.
  function drawAxes(svg, { xAxis, yAxis, xLabel, yLabel, top, bottom }) {
    const zoom = parseFloat(getComputedStyle(svg).fontSize) / 14;
    const box = svg.getBoundingClientRect();
    const [width, height] = [box.width / zoom, box.height / zoom];
    const [left, right, plotBottom] = [52, width - 4, height - bottom];
    const [x, y] = [createScale(xAxis, left, right), createScale(yAxis, plotBottom, top)];
    svg.replaceChildren();
    svg.setAttribute("viewBox", `0 0 ${width} ${height}`);
    for (const tick of yAxis.ticks) {
      appendElement(svg, "path", { class: "rule", d: `M${left},${y(tick)}H${right}` });
      appendElement(svg, "text", { class: "end", x: left - 5, y: y(tick) + 4 }, formatTick(tick));
    }
    for (const tick of xAxis.ticks) appendElement(svg, "text", { x: x(tick), y: plotBottom + 16 }, formatTick(tick));
    appendElement(svg, "text", { transform: `translate(12,${(top + plotBottom) / 2}) rotate(-90)` }, yLabel);
    appendElement(svg, "text", { x: (left + right) / 2, y: height - 5 }, xLabel);
    return { x, y, left, right, plotBottom };
  }

  // The shapes of cl.MARKERS, so that colour is never the only cue.
  function buildMarkerPath(level, x, y, r) {
    const shapes = [
      `m${-r},0a${r},${r} 0 1 0 ${2 * r},0a${r},${r} 0 1 0 ${-2 * r},0`,
      `m${-r},${-r}h${2 * r}v${2 * r}h${-2 * r}z`,
      `m0,${-r}l${r},${2 * r}h${-2 * r}z`,
      `m0,${-r}l${r},${r}l${-r},${r}l${-r},${-r}z`,
      `m0,${r}l${r},${-2 * r}h${-2 * r}z`,
    ];
    return `M${x},${y}${shapes[level]}`;
  }

  const buildLinePath = (points, x, y) => `M${points.map(([u, v]) => [x(u), y(v)]).join("L")}`;

  function buildArrowPath(x, fromY, toY) {
    const head = Math.sign(fromY - toY) * Math.min(9, Math.abs(fromY - toY));
    return `M${x},${fromY}V${toY}m-5,${head}l5,${-head}l5,${head}`;
  }

  // Draws `text`, translated horizontally if it would extend beyond `left` or `right`.
  function drawLabel(svg, { left, right }, attributes, text) {
    const label = appendElement(svg, "text", attributes, text);
    const { x, width } = label.getBBox();
    const offset = Math.max(0, left - x) - Math.max(0, x + width - right);
    label.setAttribute("x", attributes.x + offset);
  }

  // One row of a legend: a line segment, then `label`.
  function drawLegendEntry(svg, left, row, attributes, label) {
    appendElement(svg, "path", { ...attributes, d: `M${left},${10 + 18 * row}h30` });
    appendElement(svg, "text", { class: "start", x: left + 36, y: 14 + 18 * row }, label);
  }

  return {
    appendElement,
    buildArrowPath,
    buildLinePath,
    buildMarkerPath,
    drawAxes,
    drawLabel,
    drawLegendEntry,
  };
})();
