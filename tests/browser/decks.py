"""Iterate over the slides of a deck and detect rendering problems."""

FIND_PROBLEMS_SCRIPT = r"""() => {
  const slide = Reveal.getCurrentSlide();
  const frame = document.querySelector(".slides").getBoundingClientRect();
  const visibleNodes = [...slide.querySelectorAll("*")].filter(
    (node) => node.checkVisibility() && !node.closest("mjx-assistive-mml, svg *"),
  );
  const isOutOfBounds = (node) => {
    const box = node.getBoundingClientRect();
    return Math.max(box.right - frame.right, frame.left - box.left, box.bottom - frame.bottom) > 2;
  };
  const hasOverflow = (node) => node.scrollWidth > node.clientWidth + 2;
  const isUnrendered = (node) => !node.querySelector("svg") || node.querySelector(
    "[data-mjx-error], [fill=red]",
  );
  const hasText = (node) => [...node.childNodes].some((child) => child.data?.trim());
  const hasSmallText = (node) => !node.closest("sub, sup") && hasText(node)
    && parseFloat(getComputedStyle(node).fontSize) < 24;
  const hasSmallFigureText = (text) => {
    const scale = text.getScreenCTM();
    const pixels = parseFloat(getComputedStyle(text).fontSize) * Math.hypot(scale.a, scale.b);
    return pixels / Reveal.getScale() < 23.9;
  };
  // Of a formula's characters, only the first is sure to be no subscript.
  const figureTexts = [...slide.querySelectorAll(".exhibit > svg text")].map(
    (text) => text.querySelector("tspan") ?? text,
  );
  const checks = {
    "has figure text too small for a lecture hall": figureTexts.some(hasSmallFigureText),
    "overflows": visibleNodes.some(isOutOfBounds)
      || [...slide.querySelectorAll("h2, .body > *")].some(hasOverflow),
    "has text too small for a lecture hall": visibleNodes.some(hasSmallText),
    "has an unrendered formula": [...slide.querySelectorAll(".body .tex, h2 .tex")]
      .some(isUnrendered),
    "has a bitmap, or a figure with no text or alt text": slide.querySelector("img")
      || [...slide.querySelectorAll(".exhibit > svg")].some(
        (figure) => !figure.ariaLabel || !figure.querySelector("text"),
      ),
    "is empty": slide.matches(".slide") && !slide.querySelector(".body > *"),
  };
  const title = slide.querySelector("h1, h2").textContent;
  return Object.keys(checks).filter((name) => checks[name]).map((name) => `"${title}" ${name}`);
}"""


def open_deck(page, path):
    page.goto(path.as_uri())
    page.wait_for_selector("body[data-ready]", state="attached")


def iterate_slide_problems(page):
    """Show each slide in turn, with its answer revealed, and yield its problems."""
    for index in range(page.evaluate("Reveal.getTotalSlides()")):
        page.evaluate("index => Reveal.slide(index, 0, 0)", index)
        yield page.evaluate(FIND_PROBLEMS_SCRIPT)
