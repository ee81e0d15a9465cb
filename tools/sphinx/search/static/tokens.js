// Converts text to index terms, so that R², R^2 and r-squared, or centring and centering, agree.
const SearchTokens = (() => {
  const stemmer = new Stemmer(); // Sphinx's, in language_data.js
  const stopWords = new Set(SEARCH_VOCABULARY.stopWords);
  const TOKEN_PATTERN = new RegExp(
    [
      String.raw`(?:r|chi|χ|eta|η)(?:\^?[2²]|[-\s]?sq(?:uared?)?)(?![\p{L}\p{N}])`,
      String.raw`type[-\s](?:[123]|i{1,3})\b`,
      String.raw`\d+(?:\.\d+)+`,
      String.raw`(?:non-)?[\p{L}\p{N}\p{M}]+(?:['’]\p{L}+)?`,
    ].join("|"),
    "giu",
  );
  const SPELLING_RULES = [
    [/['’]s$|['’]|\p{M}/gu, ""],
    [/^non-/, "non"],
    [/χ/, "chi"],
    [/η/, "eta"],
    [/^β\d*$/, "beta"],
    [/^α$/, "alpha"],
    [/^(r|chi|eta)(?:\^?2|[-\s]?sq(?:uared?)?)$/, "$12"],
    [/^type[-\s](i+)$/, (_, numeral) => `type${numeral.length}`],
    [/^type[-\s]/, "type"],
    [/^cent(?:re|er)(?:d|ed|s)?$|^cent(?:r|er)ing$/, "center"],
    [/(?<=\w{3}[iy])s(?=(?:e|ed|es|ing|ation)$)/, "z"],
    [/(?<=\w{3})our(?=s?$)/, "or"],
    [/skedast/, "scedast"],
    [/^licenc/, "licens"],
  ];
  const NUMBER_WORDS = "zero one two three four five six seven eight nine ten".split(" ");
  const cache = new Map();

  /** Return the normalized word and its stem. The stem of a stop word is null. */
  function analyzeToken(token) {
    if (!cache.has(token)) {
      let word = token.normalize("NFKD").toLowerCase();
      for (const [pattern, replacement] of SPELLING_RULES)
        word = word.replace(pattern, replacement);
      if (/^\d+$/.test(word)) word = NUMBER_WORDS[word] ?? word;
      const stem = SEARCH_VOCABULARY.unstemmedWords.includes(word) ? word : stemmer.stemWord(word);
      cache.set(token, { word, term: stopWords.has(word) ? null : stem });
    }
    return cache.get(token);
  }

  /** Return `{word, term, start, end}` for each word of `text` that is not a stop word. */
  function findTokens(text) {
    return [...text.matchAll(TOKEN_PATTERN)]
      .map(({ 0: token, index }) => ({
        ...analyzeToken(token),
        start: index,
        end: index + token.length,
      }))
      .filter(({ term }) => term);
  }

  function extractTerms(text) {
    return (text.match(TOKEN_PATTERN) ?? [])
      .map((token) => analyzeToken(token).term)
      .filter(Boolean);
  }

  /** Return a map from each word analyzed so far to its stem. */
  function getStemsByWord() {
    return new Map(
      [...cache.values()].filter(({ term }) => term).map(({ word, term }) => [word, term]),
    );
  }

  return { findTokens, extractTerms, getStemsByWord };
})();
