// Ranks records. MiniSearch scores each term; this file expands the query and combines the scores.
class SectionIndex {
  static FIELD_BOOSTS = {
    heading: 1.5,
    terms: 1.5,
    page: 0.8,
    definitions: 0.5,
    text: 1,
    details: 0.4,
    code: 0.6,
  };
  static KIND_WEIGHTS = {
    section: 1,
    troubleshooting: 1,
    software: 0.9,
    dataset: 0.8,
    glossary: 0.75,
    api: 0.65,
    supplement: 0.55,
    summary: 0.45,
    exercise: 0.45,
    citation: 0.3,
  };
  static MATCH_WEIGHTS = { synonym: 0.75, prefix: 0.8, typo: 0.8, weakWord: 0.3 };
  static BM25 = { k: 1.2, b: 0.5, d: 0.3 };
  static COVERAGE_EXPONENT = 1.5;
  static PHRASE_BONUS = 0.6;
  static TITLE_BONUS = 0.8;
  static WHOLE_TITLE_BONUS = 2;
  static REPEATED_KIND_DECAY = 0.75; // keeps one reference page from filling the first results

  #records;
  #index;
  #words; // the unstemmed words, for prefixes and typos
  #stemsByWord;
  #fieldTerms; // by record: each field's terms, joined and padded with spaces to match phrases
  #titles; // by record: the terms of its heading, and of each glossary term that it teaches
  #synonyms = SEARCH_VOCABULARY.synonyms.map((phrases) =>
    phrases.map((phrase) => SearchTokens.extractTerms(phrase)),
  );
  #weakTerms = new Set(SearchTokens.extractTerms(SEARCH_VOCABULARY.weakWords.join(" ")));

  constructor(records) {
    const fields = Object.keys(SectionIndex.FIELD_BOOSTS);
    const joinTerms = (value = "") =>
      typeof value === "string"
        ? SearchTokens.extractTerms(value).join(" ")
        : Object.values(value).map(joinTerms).join("  "); // no phrase spans two values
    this.#records = records;
    this.#fieldTerms = records.map((record) =>
      Object.fromEntries(fields.map((field) => [field, ` ${joinTerms(record[field])} `])),
    );
    this.#titles = records.map(({ heading, terms = [] }) =>
      [heading.replace(/^(Trap:|\d+\.) /, ""), ...terms].map(SearchTokens.extractTerms),
    );
    this.#index = new MiniSearch({
      fields,
      tokenize: (terms) => terms.match(/\S+/g) ?? [],
      processTerm: (term) => term,
      searchOptions: { boost: SectionIndex.FIELD_BOOSTS, bm25: SectionIndex.BM25 },
    });
    this.#index.addAll(this.#fieldTerms.map((terms, id) => ({ ...terms, id })));
    this.#stemsByWord = SearchTokens.getStemsByWord();
  }

  /** Return the matching records, best first, and the alternatives to mark for each word. */
  search(query) {
    const clauses = this.#parseQuery(query);
    const ids = new Set(clauses.flatMap(({ matches }) => [...matches.keys()]));
    const results = [...ids].map((id) => ({
      record: this.#records[id],
      score: this.#scoreRecord(id, clauses, query),
    }));
    const compareScores = (first, second) => second.score - first.score;
    const kindCounts = {};
    for (const result of results.sort(compareScores)) {
      const { kind } = result.record;
      if (kind === "section") continue;
      kindCounts[kind] = (kindCounts[kind] ?? -1) + 1;
      result.score *= SectionIndex.REPEATED_KIND_DECAY ** Math.min(kindCounts[kind], 3);
    }
    const strongClauses = clauses.filter(({ isWeak }) => !isWeak);
    return {
      records: results.sort(compareScores).map(({ record }) => record),
      alternatives: (strongClauses.length ? strongClauses : clauses).map((c) => c.alternatives),
    };
  }

  /** Return one clause for each word: its alternatives, its weight, and the records it matches. */
  #parseQuery(query) {
    const { synonym, weakWord } = SectionIndex.MATCH_WEIGHTS;
    const tokens = SearchTokens.findTokens(query);
    const clauses = tokens.map((token) => ({
      alternatives: this.#expandToken(token, token.end === query.length),
      isWeak: this.#weakTerms.has(token.term) || /^\d/.test(token.word),
    }));
    const terms = clauses.map(({ alternatives }) => alternatives[0].terms[0]);
    for (const phrases of this.#synonyms) {
      for (const phrase of phrases) {
        terms.forEach((_, start) => {
          if (!phrase.every((term, offset) => terms[start + offset] === term)) return;
          const others = phrases.filter((other) => other !== phrase);
          for (const clause of clauses.slice(start, start + phrase.length)) {
            clause.alternatives.push(
              ...others.map((terms) => ({ terms, weight: synonym, span: phrase.length })),
            );
          }
        });
      }
    }
    return clauses.map((clause) => {
      const matches = this.#matchAlternatives(clause.alternatives);
      const scale = clause.isWeak ? weakWord : 1;
      const rarity = Math.log(1 + this.#records.length / (1 + matches.size));
      return { ...clause, matches, scale, weight: matches.size ? scale * rarity : 0 };
    });
  }

  /** Return the token's stem if it is indexed, and otherwise its completions or corrections. */
  #expandToken({ word, term }, isLast) {
    const { prefix, typo } = SectionIndex.MATCH_WEIGHTS;
    const exact = { terms: [term], weight: 1 };
    const findSimilar = (options, weight) => {
      const stems = this.#getWordIndex()
        .search(word, options)
        .map(({ id }) => this.#stemsByWord.get(id));
      return [...new Set(stems)]
        .map((stem) => ({ terms: [stem], weight, count: this.#index.search(stem).length }))
        .sort((first, second) => second.count - first.count)
        .slice(0, 4);
    };
    const recordCount = this.#index.search(term).length;
    if (recordCount || this.#synonyms.some((phrases) => phrases.flat().includes(term))) {
      // A rare last word may be the start of a common one.
      const isPartial = isLast && word.length > 2 && recordCount < 3;
      return [exact, ...(isPartial ? findSimilar({ prefix: true }, prefix / 2) : [])];
    }
    const completions = word.length > 1 ? findSimilar({ prefix: true }, prefix) : [];
    if (completions.length) return completions;
    // MiniSearch counts a transposition as two edits.
    for (let index = 1; index < word.length; index++) {
      const swapped =
        word.slice(0, index - 1) + word[index] + word[index - 1] + word.slice(index + 1);
      if (this.#stemsByWord.has(swapped))
        return [{ terms: [this.#stemsByWord.get(swapped)], weight: 1 }];
    }
    for (const distance of [1, 2]) {
      const corrections =
        word.length > 1 + 3 * distance ? findSimilar({ fuzzy: distance }, typo) : [];
      if (corrections.length) return corrections;
    }
    return [exact];
  }

  /** Return a map from record id to the `{score, weight}` of its best alternative. */
  #matchAlternatives(alternatives) {
    const matches = new Map();
    let firstCount;
    for (const { terms, weight, span = 1 } of alternatives) {
      const phrase = ` ${terms.join(" ")} `;
      const hits = this.#index
        .search(phrase, { combineWith: "AND" })
        .filter(({ id }) => terms.length === 1 || this.#containsPhrase(id, phrase));
      firstCount ??= hits.length;
      // A rare synonym must not outscore the common word that was typed.
      const getRarity = (count) => Math.log(1 + this.#records.length / (1 + count));
      const rarityRatio = Math.min(1, getRarity(firstCount) / getRarity(hits.length));
      for (const hit of hits) {
        // MiniSearch multiplies a score by the number of matching terms.
        const score =
          (weight * rarityRatio * hit.score) /
          hit.queryTerms.length /
          Math.min(span, terms.length + 1);
        const best = matches.get(hit.id) ?? { score: 0, weight: 0 };
        matches.set(hit.id, {
          score: Math.max(score, best.score),
          weight: Math.max(weight, best.weight),
        });
      }
    }
    return matches;
  }

  #getWordIndex() {
    if (!this.#words) {
      this.#words = new MiniSearch({ fields: ["id"], tokenize: (word) => [word] });
      this.#words.addAll([...this.#stemsByWord.keys()].map((id) => ({ id })));
    }
    return this.#words;
  }

  #containsPhrase(id, phrase) {
    return Object.values(this.#fieldTerms[id]).some((terms) => terms.includes(phrase));
  }

  /** Return a multiplier for the record's title that overlaps the query most. */
  #scoreTitles(id, clauses, totalWeight) {
    const { TITLE_BONUS, WHOLE_TITLE_BONUS } = SectionIndex;
    const { heading, page } = this.#records[id];
    const bonuses = this.#titles[id].map((title) => {
      const matchedTerms = new Set();
      let queryShare = 0;
      for (const { alternatives, weight } of clauses) {
        const match = alternatives.find(({ terms }) => terms.every((term) => title.includes(term)));
        if (!match) continue;
        for (const term of match.terms) matchedTerms.add(term);
        queryShare += (weight * match.weight) / totalWeight;
      }
      const titleShare = matchedTerms.size / Math.max(1, new Set(title).size);
      // A page's title within a longer query is context, and should not favour the introduction.
      const wholeShare = titleShare < 1 ? 0 : queryShare ** (heading === page ? 4 : 1.5);
      return TITLE_BONUS * queryShare ** 2 * titleShare + WHOLE_TITLE_BONUS * wholeShare;
    });
    return 1 + Math.max(...bonuses);
  }

  #scoreRecord(id, clauses, query) {
    const { KIND_WEIGHTS, COVERAGE_EXPONENT, PHRASE_BONUS } = SectionIndex;
    const sum = (getValue) => clauses.reduce((total, clause) => total + getValue(clause), 0);
    const totalWeight = sum(({ weight }) => weight);
    const termScore = sum(({ matches, scale }) => scale * (matches.get(id)?.score ?? 0));
    const coverage =
      sum(({ matches, weight }) => weight * Math.sqrt(matches.get(id)?.weight ?? 0)) / totalWeight;

    const terms = clauses.map(({ alternatives }) => alternatives[0].terms[0]);
    const bigramCount = clauses.filter(
      ({ matches }, index) =>
        index &&
        matches.has(id) &&
        this.#containsPhrase(id, ` ${terms[index - 1]} ${terms[index]} `),
    ).length;
    const phraseShare = bigramCount / Math.max(1, clauses.length - 1);

    const { kind, heading } = this.#records[id];
    const isApiName =
      kind === "api" && query.trim().replace(/^(cl|catlib)\.|\(\)?$/g, "") === heading;
    // `adjusted_means` and `cl.factor` are identifiers, but "factor" may be a statistical term.
    const kindWeight = isApiName ? (/[_.(]/.test(query) ? 3 : 1) : KIND_WEIGHTS[kind];
    return (
      kindWeight *
      termScore *
      coverage ** COVERAGE_EXPONENT *
      (1 + PHRASE_BONUS * phraseShare) *
      this.#scoreTitles(id, clauses, totalWeight)
    );
  }
}
