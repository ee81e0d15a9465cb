// Give each slide the layout and the largest font size at which it fits.
// The minimum, 24px on a slide 1280px wide, is 18 points in PowerPoint's terms. A slide that is
// still too full overflows, and fails the browser tests.
const TITLE_FONT_SIZES = [44, 42, 40, 38, 36];
const BODY_FONT_SIZES = [34, 32, 30, 28, 26, 24];

function hasNoOverflow(body) {
  return [body, ...body.children].every(
    (box) => box.scrollWidth <= box.clientWidth + 1 && box.scrollHeight <= box.clientHeight + 1,
  );
}

function fitTitle(title) {
  for (const size of TITLE_FONT_SIZES) {
    title.style.fontSize = `${size}px`;
    if (title.scrollWidth <= title.clientWidth) return;
  }
}

function fitText(body, layouts) {
  for (const size of BODY_FONT_SIZES) {
    for (const layout of layouts) {
      body.dataset.layout = layout;
      body.style.setProperty("--size", `${size}px`);
      if (hasNoOverflow(body)) return;
    }
  }
}

function layOut(slide) {
  const body = slide.querySelector(".body");
  if (!body) return;
  // A figure is drawn for one layout, which the slide's class names.
  const figureLayout = slide.className.match(/figure-(\w+)/)?.[1];
  const layouts = body.querySelector(".exhibit + .points") ? ["under", "beside"] : ["under"];
  slide.classList.add("measured");
  fitTitle(slide.querySelector("h2"));
  fitText(body, figureLayout ? [figureLayout] : layouts);
  slide.classList.remove("measured");
}

window.MathJax = {
  options: { enableMenu: false },
  startup: {
    async pageReady() {
      await MathJax.startup.defaultPageReady();
      if (!Reveal.isReady()) await new Promise((resolve) => Reveal.on("ready", resolve));
      // A font loads only once some visible text uses it.
      await Promise.allSettled([...document.fonts].map((font) => font.load()));
      Reveal.getSlides().forEach(layOut);
      document.body.dataset.ready = "true";
    },
  },
};
