// Twin of daymem/search/matching.py.
"use strict";

class Matcher {
  constructor(terms, analyser) {
    Object.assign(this, { terms, analyser, words: new Map() });
    const ofKind = (...kinds) => [...terms.entries()].filter(([, term]) => kinds.includes(term.kind));
    this.places = new Map(ofKind("word", "pair").map(([at, term]) => [term.text, at]));
    this.prefixes = ofKind("prefix");
    this.starts = new Set(ofKind("word", "prefix").map(([, term]) => term.text[0]));
  }

  count(folded) {
    const counts = new Map();
    this.terms.forEach((term, at) => {
      if (term.kind === "run" && folded.includes(term.text)) counts.set(at, folded.split(term.text).length - 1);
      else if (term.text.includes(".") && folded.replaceAll(JOINT, "").includes(term.text)) {
        const same = this.analyser.names(folded).filter((name) => name === term.text || (term.kind === "prefix" && name.startsWith(term.text)));
        if (same.length) counts.set(at, same.length);
      }
    });
    let before = "";
    for (const word of this.starts.size ? this.analyser.spacedWords(folded) : []) {
      const { places, stems } = this.words.get(word) ?? this.read(word);
      for (const at of places) addTo(counts, at, 1);
      for (const stem of stems) {
        if (before && stem && this.places.has(`${before} ${stem}`)) addTo(counts, this.places.get(`${before} ${stem}`), 1);
        before = stem;
      }
    }
    return counts;
  }

  read(word) {
    const { analyser } = this, isPlain = PLAIN_WORD.test(word) && !analyser.irregular.has(word);
    const own = isPlain && !this.starts.has(word[0]) ? [""] : analyser.wordTerms(word);
    const places = own.filter((term) => this.places.has(term)).map((term) => this.places.get(term));
    places.push(...this.prefixes.filter(([, start]) => own.some((term) => term.startsWith(start.text))).map(([at]) => at));
    const stems = word.includes(JOINT) && own.length > 1 ? own.slice(1) : own.slice(0, 1);
    this.words.set(word, { places, stems: analyser.stopWords.has(word) ? [] : stems });
    return this.words.get(word);
  }
}
