// The search page: reads the query, and renders the results as the user types.
(() => {
  const PAGE_SIZE = 10;
  const DEBOUNCE_MS = 80;
  const [input, status, help, list, moreButton] = [
    "query",
    "status",
    "help",
    "matches",
    "more",
  ].map((name) => document.getElementById(`search-${name}`));
  let index, results, timer;

  /** Build an element from text nodes, so that neither the query nor a record is parsed as HTML. */
  function createMarkedElement(tagName, text) {
    const element = document.createElement(tagName);
    let offset = 0;
    for (const { start, end } of SearchSnippets.findMatches(text, results.alternatives)) {
      const mark = document.createElement("mark");
      mark.textContent = text.slice(start, end);
      element.append(text.slice(offset, start), mark);
      offset = end;
    }
    element.append(text.slice(offset));
    return element;
  }

  function createResult(record) {
    const { url, excerpt } = SearchSnippets.selectSnippet(record, results.alternatives);
    const [item, heading, page] = ["li", "h2", "p"].map((name) => document.createElement(name));
    heading.append(Object.assign(createMarkedElement("a", record.heading), { href: url }));
    page.className = "search-page-title";
    page.textContent = record.page.replace(/^(?=\d+\. )/, "Chapter ");
    item.append(heading, page, createMarkedElement("p", excerpt));
    return item;
  }

  function appendResults() {
    const start = list.children.length;
    const items = results.records.slice(start, start + PAGE_SIZE).map(createResult);
    list.append(...items);
    moreButton.hidden = list.children.length === results.records.length;
    return items;
  }

  function renderResults() {
    const query = input.value.trim();
    index ??= new SectionIndex(SEARCH_RECORDS);
    results = index.search(input.value);
    const count = results.records.length;
    list.replaceChildren();
    appendResults();
    help.hidden = count > 0;
    if (!query) status.textContent = "";
    else if (count)
      status.textContent = `${count} ${count > 1 ? "results" : "result"} for “${query}”`;
    else status.textContent = `Nothing matches “${query}”. Check the spelling, or try other words.`;
  }

  function submitQuery() {
    clearTimeout(timer);
    renderResults();
    // The Back button then returns to these results.
    const url = new URL(location);
    url.search = input.value ? new URLSearchParams({ q: input.value }) : "";
    history.replaceState(null, "", url);
  }

  input.addEventListener("input", () => {
    clearTimeout(timer);
    timer = setTimeout(submitQuery, DEBOUNCE_MS);
  });
  input.form.addEventListener("submit", (event) => {
    event.preventDefault();
    submitQuery();
  });
  moreButton.addEventListener("click", () => appendResults()[0].querySelector("a").focus());

  input.value ||= (new URLSearchParams(location.search).get("q") ?? "").slice(0, input.maxLength);
  input.focus();
  if (input.value) status.textContent = "Searching…";
  // Indexing blocks the main thread, so let the page paint first.
  requestAnimationFrame(() => setTimeout(renderResults));
})();
