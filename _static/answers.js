// Checks the answer boxes and choices of tools/sphinx/answers.py, and keeps the reader's progress
// in localStorage.
document.addEventListener("DOMContentLoaded", () => {
  const STORAGE_KEY = "categorical-regression:progress:1";
  const getPageName = (url) => url.pathname.split("/").pop().replace(".html", "");
  const pageName = getPageName(location);
  const forms = [...document.querySelectorAll("form[data-question]")];
  // By page: the number of questions, and the accepted response for each question's id.
  let progress = {};

  // A browser may refuse storage. The answers are then checked, and kept only on this page.
  function loadProgress() {
    try {
      progress = JSON.parse(localStorage.getItem(STORAGE_KEY)) ?? {};
    } catch {}
  }

  function updateResponses(change) {
    loadProgress(); // another tab may have changed it
    const responses = change(progress[pageName]?.responses ?? {});
    progress[pageName] = { total: forms.length, responses };
    try {
      localStorage.setItem(STORAGE_KEY, JSON.stringify(progress));
    } catch {}
    showProgress();
  }

  function showProgress() {
    for (const link of document.querySelectorAll(".bd-docs-nav a")) {
      link.querySelector(".progress-badge")?.remove();
      const { total, responses = {} } = progress[getPageName(new URL(link.href))] ?? {};
      const count = Object.keys(responses).length;
      if (!count) continue;
      const badge = link.appendChild(document.createElement("span"));
      badge.className = "progress-badge";
      badge.textContent = `${count === total ? "✓ " : ""}${count}/${total} solved`;
    }
    const summary = document.querySelector(".chapter-progress");
    if (!summary) return;
    const responses = progress[pageName].responses;
    const count = Object.keys(responses).length;
    summary.hidden = false;
    summary.querySelector("span").textContent = `Solved ${count} of ${forms.length}`;
    summary.querySelector("button").hidden = !count;
    for (const link of summary.querySelectorAll("a")) {
      const isSolved = document.querySelector(link.hash).dataset.question in responses;
      link.classList.toggle("is-solved", isSolved);
      link.ariaLabel = `${link.textContent}, ${isSolved ? "solved" : "not solved"}`;
    }
  }

  function judgeNumber(form) {
    const text = form.elements.response.value.trim();
    const value = answerRules.parseNumber(text);
    if (Number.isNaN(value)) return [false, "Type one number, such as −5.11, without its unit."];
    if (answerRules.isCorrect(value, form.dataset)) return [true, `${text} is right.`];
    const advice =
      answerRules.diagnoseNearMiss(value, form.dataset) ??
      form.querySelector("template").content.cloneNode(true);
    return [false, `${text} is not right, to three significant digits. `, advice];
  }

  function judgeChoice(form) {
    const choice = form.querySelector(":checked")?.closest(".choice");
    if (!choice) return [false, "Choose an answer first."];
    const feedback = choice.querySelector(".choice-feedback");
    if (!feedback) {
      form.closest(".self-check").querySelector("details").open = true;
      return [true, "Right."];
    }
    return [false, "Not quite. ", ...feedback.cloneNode(true).childNodes];
  }

  function checkResponse(form) {
    const [isRight, ...message] = form.dataset.digest ? judgeNumber(form) : judgeChoice(form);
    form.dataset.verdict = isRight ? "right" : "wrong";
    form.querySelector("[role=status]").replaceChildren(...message);
    return isRight;
  }

  function clearVerdict(form) {
    delete form.dataset.verdict;
    form.querySelector("[role=status]").replaceChildren();
  }

  loadProgress();
  if (!forms.length) return showProgress();
  // A question's id changes with its answer, so a response to an older version is dropped.
  const ids = forms.map((form) => form.dataset.question);
  updateResponses((responses) =>
    Object.fromEntries(Object.entries(responses).filter(([id]) => ids.includes(id))),
  );
  for (const form of forms) {
    const [id, field] = [form.dataset.question, form.elements.response];
    form.hidden = false;
    if (id in progress[pageName].responses) {
      field.value = progress[pageName].responses[id];
      checkResponse(form);
    }
    form.oninput = () => clearVerdict(form);
    form.onsubmit = (event) => {
      event.preventDefault();
      if (checkResponse(form)) updateResponses((responses) => ({ ...responses, [id]: field.value }));
    };
  }
  document.querySelector(".chapter-progress button").onclick = () => {
    if (!confirm("Clear your answers in this chapter?")) return;
    for (const form of forms) {
      form.reset();
      clearVerdict(form);
    }
    updateResponses(() => ({}));
  };
});
