// Twin of daymem/search/matching.py.
"use strict";

const CHANGED_END = /(?<=.)(?:ie|(?<=b)le?|[eiy])$/u;

function rootsOf(terms, analyser) {
  const stems = terms.filter((term) => ["word", "pair", "prefix"].includes(term.kind)).flatMap((term) => term.text.split(" "));
  const roots = stems.map((stem) => stem.replace(CHANGED_END, ""));
  const forms = [...analyser.irregular].filter(([, plain]) => roots.some((root) => plain.startsWith(root))).map(([form]) => form);
  return [...new Set([...roots, ...forms])];
}

class Matcher {
  constructor(terms, analyser) {
    Object.assign(this, { terms, analyser, chunksRead: new Map() });
    const entries = [...terms.entries()];
    const ofKind = (...kinds) => entries.filter(([, term]) => kinds.includes(term.kind));
    this.runs = ofKind("run");
    this.codes = ofKind("code");
    this.names = entries.filter(([, term]) => term.text.includes(".") && term.kind !== "code");
    this.prefixes = ofKind("prefix");
    this.places = new Map(ofKind("word", "pair").map(([at, term]) => [term.text, at]));
    const roots = rootsOf(terms, analyser).map((root) => characters(root).map(escaped).join(`${JOINT}*`));
    this.root = roots.length ? new RegExp(`(?:${roots.join("|")})[^ ]*`, "g") : null;
  }

  count(folded) {
    const counts = new Map();
    for (const [at, { text }] of this.runs) if (folded.includes(text)) counts.set(at, folded.split(text).length - 1);
    this.countCodes(folded, counts);
    this.countNames(folded, counts);
    this.countWords(folded, counts);
    return counts;
  }

  chunks(folded) {
    if (!this.root) return [];
    return Array.from(folded.matchAll(this.root), (match) => [folded.lastIndexOf(" ", match.index) + 1, match.index + match[0].length]);
  }

  countCodes(folded, counts) {
    for (const [at, { text: asked }] of this.codes) {
      if (!folded.includes(asked.replace("#", "").split("-").at(-1))) continue;
      for (const code of findCodes(folded)) if (isCodeFor(asked, code)) addTo(counts, at, 1);
    }
  }

  countNames(folded, counts) {
    for (const [at, term] of this.names) {
      if (!folded.replaceAll(JOINT, "").includes(term.text)) continue;
      for (const name of this.analyser.names(folded)) {
        if (name === term.text || (term.kind === "prefix" && name.startsWith(term.text))) addTo(counts, at, 1);
      }
    }
  }

  countWords(folded, counts) {
    let lastStem = "", lastEnd = 0;
    for (const [start, end] of this.chunks(folded)) {
      const { places, stems } = this.readChunk(folded.slice(start, end));
      for (const at of places) addTo(counts, at, 1);
      for (const stem of stems) {
        const pair = this.places.get(`${lastStem} ${stem}`);
        if (pair !== undefined && this.hasOnlyStopWords(folded.slice(lastEnd, start))) addTo(counts, pair, 1);
        [lastStem, lastEnd] = [stem, end];
      }
    }
  }

  hasOnlyStopWords(folded) {
    return this.analyser.spacedWords(folded).every((word) => this.analyser.stopWords.has(word));
  }

  readChunk(chunk) {
    if (this.chunksRead.has(chunk)) return this.chunksRead.get(chunk);
    const places = [], stems = [];
    for (const word of this.analyser.spacedWords(chunk)) {
      const terms = this.analyser.wordTerms(word);
      for (const term of terms) if (this.places.has(term)) places.push(this.places.get(term));
      for (const [at, prefix] of this.prefixes) if (terms.some((term) => term.startsWith(prefix.text))) places.push(at);
      if (!this.analyser.stopWords.has(word)) stems.push(...stemsForPairs(word, terms));
    }
    this.chunksRead.set(chunk, { places, stems });
    return { places, stems };
  }
}
