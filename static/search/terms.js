// Twin of daymem/search/terms.py.
"use strict";

const ACCENTS = /[\u0300-\u036f]/g;
const LETTERS_OR_DIGITS = /[0-9]+|[^0-9]+/g;
const PLAIN_WORD = /^[a-z]+$/;
const SHORTEST_STEM = 3;
const LONGEST_WORD = 64;

// Python counts code points, so lengths and slices here must too.
const characters = (text) => Array.from(text);
const lengthOf = (text) => text.length - (text.match(/[\u{10000}-\u{10ffff}]/gu)?.length ?? 0);

class Analyser {
  constructor(words) {
    this.words = words;
    const simplified = characters(words.simplified);
    const variants = characters(words.traditional).map((char, at) => [char, simplified[at]]);
    this.folds = new Map([...variants, ...Object.entries(words.letterFolds)]);
    this.foldable = new RegExp(`[${[...this.folds.keys()].join("")}]`, "gu");
    this.run = new RegExp(`[${words.unspaced}]+`, "gu");
    this.word = /[\p{L}\p{N}]+/gu;
    this.stopWords = new Set(words.stopWords);
    this.irregular = new Map(Object.entries(words.irregular));
    this.stems = new Map();
  }

  fold(text) {
    const bare = text.normalize("NFKD").replace(ACCENTS, "").toLowerCase();
    return bare.normalize("NFC").replace(this.foldable, (char) => this.folds.get(char));
  }

  hasAny(folded, wordList) {
    return this.words[wordList].some((word) => folded.includes(word) && (word >= "\x80" || new RegExp(`\\b${word}\\b`).test(folded)));
  }

  runs(folded) {
    return folded.match(this.run) ?? [];
  }

  spacedWords(folded) {
    return folded.replace(this.run, " ").match(this.word) ?? [];
  }

  stem(word) {
    if (!PLAIN_WORD.test(word)) return word;
    word = this.irregular.get(word) ?? word;
    this.words.suffixes.forEach((rules, step) => {
      const shortest = step === 2 ? SHORTEST_STEM + 2 : SHORTEST_STEM;
      const [suffix, replacement] = rules.find(([ending]) => word.endsWith(ending)) ?? [];
      if (suffix && word.length - suffix.length + replacement.length >= shortest) {
        word = word.slice(0, -suffix.length) + replacement;
      }
    });
    return word.length > SHORTEST_STEM && word.at(-1) === word.at(-2) ? word.slice(0, -1) : word;
  }

  wordTerms(word) {
    if (!this.stems.has(word)) {
      const kept = characters(word).slice(0, LONGEST_WORD).join("");
      const parts = kept.match(LETTERS_OR_DIGITS);
      const extra = parts.length > 1 && parts.length <= 3 ? parts.filter((part) => lengthOf(part) > 1) : [];
      this.stems.set(word, [kept, ...extra].map((part) => this.stem(part)));
    }
    return this.stems.get(word);
  }
}
