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
    Object.assign(this, { terms, analyser, words: new Map() });
    const ofKind = (...kinds) => [...terms.entries()].filter(([, term]) => kinds.includes(term.kind));
    this.places = new Map(ofKind("word", "pair").map(([at, term]) => [term.text, at]));
    this.prefixes = ofKind("prefix");
    this.roots = rootsOf(terms, analyser);
    this.hasPairs = ofKind("pair").length > 0;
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
    const words = this.mayMatch(folded) ? this.analyser.spacedWords(folded) : [];
    for (const word of words) for (const at of (this.words.get(word) ?? this.read(word)).places) addTo(counts, at, 1);
    if (this.hasPairs) this.countPairs(words, counts);
    return counts;
  }

  matchesWord(word) {
    return this.count(word).size > 0;
  }

  countPairs(words, counts) {
    let before = "";
    for (const word of words) {
      for (const stem of this.words.get(word).stems) {
        if (before && stem && this.places.has(`${before} ${stem}`)) addTo(counts, this.places.get(`${before} ${stem}`), 1);
        before = stem;
      }
    }
  }

  mayMatch(folded) {
    const whole = folded.replaceAll(JOINT, "");
    return this.roots.some((root) => whole.includes(root));
  }

  read(word) {
    const { analyser } = this, own = this.mayMatch(word) ? analyser.wordTerms(word) : [""];
    const places = own.filter((term) => this.places.has(term)).map((term) => this.places.get(term));
    places.push(...this.prefixes.filter(([, start]) => own.some((term) => term.startsWith(start.text))).map(([at]) => at));
    const stems = word.includes(JOINT) && own.length > 1 ? own.slice(1) : own.slice(0, 1);
    this.words.set(word, { places, stems: analyser.stopWords.has(word) ? [] : stems });
    return this.words.get(word);
  }
}
