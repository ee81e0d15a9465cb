// Corrections to the theme's behaviour.

// The theme leaves a drawer open after a link to the same page.
document.addEventListener("click", ({ target }) => {
  target.closest("dialog[id$='sidebar-modal'] a")?.closest("dialog").close();
});

// Folded code has a generic label, which hides its visible one from screen readers.
document.addEventListener("DOMContentLoaded", () => {
  for (const summary of document.querySelectorAll("details.hide > summary")) {
    summary.removeAttribute("aria-label");
  }
});

// Formulas and scripts move a link's target after the browser has scrolled to it.
(() => {
  let shouldScroll = performance.getEntriesByType("navigation")[0]?.type === "navigate";
  for (const type of ["wheel", "pointerdown", "keydown"]) {
    addEventListener(type, () => (shouldScroll = false), { passive: true });
  }
  addEventListener("load", async () => {
    await Promise.all([document.fonts.ready, window.MathJax?.startup?.promise]);
    await new Promise(requestAnimationFrame);
    const target = document.querySelector(":target");
    if (!target || !shouldScroll) return;
    target.closest("details")?.setAttribute("open", "");
    target.scrollIntoView({ behavior: "instant" });
  });
})();
