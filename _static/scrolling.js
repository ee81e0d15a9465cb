// Marks each table or printed output that is wider than the page, and pins a table's row labels.
document.addEventListener("DOMContentLoaded", () => {
  const MAX_LABEL_FRACTION = 0.45;

  function pinRowLabels(table, width) {
    const firstRow = table.tBodies[0]?.rows[0];
    if (!firstRow) return;
    const cells = [...firstRow.cells];
    const labelCount = Math.max(1, cells.findIndex((cell) => cell.tagName === "TD"));
    table.style.setProperty("--label-width", `${(MAX_LABEL_FRACTION * width) / labelCount}px`);
    const getOffset = (cell, side) =>
      cell.getBoundingClientRect()[side] - table.getBoundingClientRect().left;
    const limit = getOffset(cells[labelCount - 1], "right") + 1;
    const labels = [...table.querySelectorAll("th, td")].filter(
      (cell) => getOffset(cell, "right") <= limit,
    );
    labels.forEach((cell) => cell.classList.add("row-label"));
    const offsets = labels.map((cell) => getOffset(cell, "left")); // after the labels have wrapped
    labels.forEach((cell, index) => (cell.style.left = `${offsets[index]}px`));
  }

  function updateEdge(scroller) {
    const hiddenWidth = scroller.scrollWidth - scroller.clientWidth - scroller.scrollLeft;
    scroller.parentElement.classList.toggle("has-more", hiddenWidth > 2);
  }

  function updateFrame(scroller) {
    const [frame, content] = [scroller.parentElement, scroller.firstChild];
    const isWide = () => scroller.scrollWidth > scroller.clientWidth + 1;
    scroller.scrollLeft = 0;
    for (const cell of content.querySelectorAll(".row-label")) {
      cell.classList.remove("row-label");
      cell.style.left = "";
    }
    if (isWide() && content.tBodies) pinRowLabels(content, scroller.clientWidth);
    frame.classList.toggle("is-wide", isWide());
    if (isWide()) scroller.tabIndex = 0;
    else scroller.removeAttribute("tabindex");
    updateEdge(scroller);
  }

  const widths = new WeakMap();
  const observer = new ResizeObserver((entries) => {
    for (const { target, contentRect } of entries) {
      if (widths.get(target) === contentRect.width) continue; // only the height changed
      widths.set(target, contentRect.width);
      requestAnimationFrame(() => updateFrame(target));
    }
  });

  const selector = ".bd-article :is(table, .cell_output pre):not(.explorer *, table *)";
  const scrollers = [...document.querySelectorAll(selector)].map((content) => {
    const frame = document.createElement("div");
    frame.className = "scroll-frame";
    frame.innerHTML =
      '<div class="scroller"></div><p class="scroll-hint" aria-hidden="true">Scroll for more →</p>';
    content.replaceWith(frame);
    const scroller = frame.firstChild;
    scroller.append(content);
    scroller.addEventListener("scroll", () => updateEdge(scroller), { passive: true });
    observer.observe(scroller);
    return scroller;
  });
  // Fonts and formulas change the width of the content.
  addEventListener("load", async () => {
    await Promise.all([document.fonts.ready, window.MathJax?.startup?.promise]);
    scrollers.forEach(updateFrame);
  });
});
