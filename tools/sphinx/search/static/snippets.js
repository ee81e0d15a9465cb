// Chooses the excerpt of a result and the ranges to mark. It does not use the DOM.
const SearchSnippets = (() => {
  const SNIPPET_LENGTH = 240;
  const MAX_LEAD_LENGTH = 100; // characters before the first match

  /** Return `{start, end, clause, weight}` for each match in `text`, in order, with no overlap. */
  function findMatches(text, alternatives) {
    const tokens = SearchTokens.findTokens(text);
    const matches = [];
    alternatives.forEach((clauseAlternatives, clause) => {
      for (const { terms, weight } of clauseAlternatives) {
        tokens.forEach(({ start }, index) => {
          if (terms.every((term, offset) => tokens[index + offset]?.term === term)) {
            matches.push({ start, end: tokens[index + terms.length - 1].end, clause, weight });
          }
        });
      }
    });
    matches.sort((first, second) => first.start - second.start || second.weight - first.weight);
    let lastEnd = 0;
    return matches.filter(({ start, end }) => start >= lastEnd && (lastEnd = end));
  }

  /** Sum the weight of each clause's best match. */
  function scoreMatches(matches) {
    const weights = [];
    for (const { clause, weight } of matches)
      weights[clause] = Math.max(weight, weights[clause] ?? 0);
    return weights.reduce((total, weight) => total + weight, 0);
  }

  /** Return the part of `text` with the best matches, from a sentence's start if one is near. */
  function selectExcerpt(text, alternatives) {
    const matches = findMatches(text, alternatives);
    let best = { start: 0, score: 0 };
    for (const match of matches) {
      const lead = text.slice(0, match.start);
      let start = Math.max(...[". ", "? "].map((mark) => lead.lastIndexOf(mark)));
      start = start < 0 ? 0 : start + 2;
      const isCut = match.start - start > MAX_LEAD_LENGTH;
      if (isCut) start = lead.lastIndexOf(" ", match.start - MAX_LEAD_LENGTH / 2) + 1;
      const score = scoreMatches(
        matches.filter((m) => m.start >= start && m.end <= start + SNIPPET_LENGTH),
      );
      if (score > best.score) best = { start, score, isCut };
    }
    const end = text.indexOf(" ", best.start + SNIPPET_LENGTH);
    const excerpt = end < 0 ? text.slice(best.start) : `${text.slice(best.start, end)} …`;
    return best.isCut ? `… ${excerpt}` : excerpt;
  }

  /** Return the `url` and `excerpt` of a result: those of a <details> if it matches best. */
  function selectSnippet(record, alternatives) {
    const scoreText = (text) => scoreMatches(findMatches(text, alternatives));
    const visibleText = [record.heading, ...(record.terms ?? []), record.text].join(". ");
    let best = { url: record.url, text: record.text, score: 1.5 * scoreText(visibleText) };
    for (const [anchor, text] of Object.entries(record.details ?? {})) {
      const score = scoreText(text);
      if (score > best.score) best = { url: record.url.replace(/#.*/, `#${anchor}`), text, score };
    }
    return { url: best.url, excerpt: selectExcerpt(best.text, alternatives) };
  }

  return { findMatches, selectSnippet };
})();
