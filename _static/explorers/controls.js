// The controls, readouts and life cycle that the explorers share. Script order is unspecified,
// so an explorer reads this object and bookExplorerDrawing only on DOMContentLoaded.
window.bookExplorers = (() => {
  "use strict";

  const DRAG_THRESHOLD_PIXELS = 8;

  const formatMinusSign = (text) => String(text).replace(/^-(?=[0.]*$)/, "").replace("-", "−");
  const formatFixed = (value, digits = 3) => formatMinusSign(value.toFixed(digits));
  const formatSigned = (value, digits = 3) =>
    (Number(value.toFixed(digits)) > 0 ? "+" : "") + formatFixed(value, digits);
  const formatPercent = (proportion) => `${formatFixed(100 * proportion, 1)}%`;

  const getSliderInput = (root, name) => root.querySelector(`[type=range][name=${name}]`);

  // Sets each [data-value] element named in `texts`, and the value text of a slider of that name.
  function setValues(root, texts) {
    for (const [name, text] of Object.entries(texts)) {
      root.querySelector(`[data-value=${name}]`).textContent = text;
      getSliderInput(root, name)?.setAttribute("aria-valuetext", text);
    }
  }

  function setStatus(root, text) {
    root.querySelector("[role=status]").textContent = text;
  }

  // The slider `name`, whose value is an index into `values`.
  function createSlider(root, name, values) {
    const input = getSliderInput(root, name);

    // Dragging on `svg` selects the value nearest to the pointer on the scale `x`.
    function bindDrag(svg, x) {
      function selectNearest({ clientX, clientY }) {
        const point = new DOMPoint(clientX, clientY).matrixTransform(svg.getScreenCTM().inverse());
        const distances = values.map((value) => Math.abs(x(value) - point.x));
        const index = distances.indexOf(Math.min(...distances));
        if (index === input.valueAsNumber) return;
        input.value = index;
        input.dispatchEvent(new Event("input", { bubbles: true }));
      }
      svg.classList.add("draggable");
      // Selection waits for a click or horizontal movement, because a touch may start a scroll.
      svg.onclick = selectNearest;
      svg.onpointerdown = ({ pointerId, clientX: startX }) => {
        let isDragging = false;
        svg.setPointerCapture(pointerId);
        svg.onpointermove = (event) => {
          isDragging ||= Math.abs(event.clientX - startX) > DRAG_THRESHOLD_PIXELS;
          if (isDragging) selectNearest(event);
        };
      };
      svg.onlostpointercapture = () => (svg.onpointermove = null);
    }

    return { getIndex: () => input.valueAsNumber, bindDrag };
  }

  function setUpPresets(root) {
    for (const button of root.querySelectorAll("[data-preset]")) {
      const settings = Object.entries(JSON.parse(button.dataset.preset)).map(([name, index]) => ({
        input: getSliderInput(root, name),
        index,
      }));
      const updatePressedState = () => {
        button.ariaPressed = settings.every(({ input, index }) => input.valueAsNumber === index);
      };
      button.onclick = () => {
        for (const { input, index } of settings) input.value = index;
        root.dispatchEvent(new Event("input"));
      };
      root.addEventListener("input", updatePressedState);
      updatePressedState();
    }
  }

  function setUpFullScreen(root) {
    const button = root.querySelector(".explorer-enlarge");
    button.hidden = !document.fullscreenEnabled;
    button.onclick = () =>
      document.fullscreenElement ? document.exitFullscreen() : root.requestFullscreen();
    root.onfullscreenchange = () => {
      button.textContent = document.fullscreenElement ? "Leave full screen" : "Full screen";
    };
  }

  // `createExplorer(root, plots, data)` returns `update`, for input, and `draw`, for a resize.
  function mountExplorer(name, createExplorer) {
    const root = document.querySelector(`.explorer#explorer-${name}`);
    if (!root) return;
    const plots = root.querySelectorAll(".explorer-plot svg");
    const data = JSON.parse(root.querySelector("script").textContent);
    const { update, draw } = createExplorer(root, plots, data);
    root.hidden = false;
    update();
    root.addEventListener("input", update);
    // A hidden explorer, as in print, has no width to draw in.
    const redraw = () => root.clientWidth && draw();
    new ResizeObserver(redraw).observe(plots[0].parentElement);
    document.fonts.ready.then(redraw); // label positions depend on text widths
    setUpPresets(root);
    setUpFullScreen(root);
  }

  return {
    createSlider,
    formatFixed,
    formatPercent,
    formatSigned,
    mountExplorer,
    setStatus,
    setValues,
  };
})();
