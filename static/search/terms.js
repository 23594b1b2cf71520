// Twin of daymem/search/terms.py.
"use strict";

const ACCENTS = /[\u0300-\u036f]/g;
const SPACES = /[\t-\r \x85\u2028\u2029]+/g;
const LETTERS_OR_DIGITS = /[0-9]+|[^0-9]+/g;
const PLAIN_WORD = /^[a-z]+$/;
const JOINT = "\u02c8";
const HUMP = /(?<=[a-z0-9])(?=[A-Z][a-z])|(?<=[a-z])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z]{2})/g;
const WORD = /[a-z](?:\+\+|#(?![0-9a-z]))|[\p{L}\p{N}]+/gu;
const NAME = /(?<![a-z0-9_-])[a-z0-9_][a-z0-9_-]{0,99}(?:\.[a-z0-9_-]{1,99}){0,5}\.[a-z][a-z0-9]{0,5}(?![a-z0-9_-])/g;
const HASH = /^(?=[0-9]*[a-f])(?=[a-f]*[0-9])[0-9a-f]{4,64}$/;
const SHORT_HASH = 7;
const CHANGED = "=";
const LONGEST_WORD = 64;
const MOST_WORD_PARTS = 3;
const MOST_IDENTIFIER_PARTS = 10;

// Python counts code points, so lengths and slices here must too.
const characters = (text) => Array.from(text);
const lengthOf = (text) => text.length - (text.match(/[\u{10000}-\u{10ffff}]/gu)?.length ?? 0);
const firstOf = (text, count) => characters(text).slice(0, count).join("");
const pairwise = (items) => items.slice(1).map((item, at) => [items[at], item]);
const total = (numbers) => numbers.reduce((sum, number) => sum + number, 0);
const greatest = (numbers) => numbers.reduce((top, number) => Math.max(top, number), 0);
const addTo = (counts, key, amount) => counts.set(key, (counts.get(key) ?? 0) + amount);
const compare = (left, right) => Number(left > right) - Number(left < right);
const escaped = (text) => text.replace(/[.+*?^$|\\()[\]{}]/g, "\\$&");
const byScore = (left, right) => right.score - left.score;

function squeeze(text) {
  return text.replace(SPACES, " ").replace(/^ | $/g, "");
}

class Analyser {
  constructor(words) {
    this.words = words;
    const simplified = characters(words.simplified);
    const variants = characters(words.traditional).map((char, at) => [char, simplified[at]]);
    this.folds = new Map([...variants, ...Object.entries(words.letterFolds)]);
    this.foldable = new RegExp(`[${[...this.folds.keys()].join("")}]`, "gu");
    this.run = new RegExp(`[${words.unspaced}]+`, "gu");
    this.stopWords = new Set(words.stopWords);
    this.irregular = new Map(Object.entries(words.irregular));
    this.stems = new Map();
  }

  fold(text) {
    const bare = text.normalize("NFKD").replace(ACCENTS, "").toLowerCase();
    return bare.normalize("NFC").replace(this.foldable, (char) => this.folds.get(char));
  }

  foldWithJoints(text) {
    return this.fold(text.replace(HUMP, JOINT));
  }

  names(folded) {
    return folded.replaceAll(JOINT, "").match(NAME) ?? [];
  }

  runs(folded) {
    return folded.match(this.run) ?? [];
  }

  spacedWords(folded) {
    return folded.replace(this.run, " ").match(WORD) ?? [];
  }

  stem(word) {
    return PLAIN_WORD.test(word) ? porter2(this.irregular.get(word) ?? word) : word;
  }

  wordTerms(word) {
    if (!this.stems.has(word)) {
      const whole = firstOf(word.replaceAll(JOINT, "") || word, LONGEST_WORD);
      this.stems.set(word, [whole, ...wordParts(firstOf(word, LONGEST_WORD), whole)].map((part) => this.stem(part)));
    }
    return this.stems.get(word);
  }
}

function wordParts(word, whole) {
  if (whole.length >= SHORT_HASH && HASH.test(whole)) return whole.length > SHORT_HASH ? [whole.slice(0, SHORT_HASH)] : [];
  const [parts, most] = word.includes(JOINT) ? [word.split(JOINT), MOST_IDENTIFIER_PARTS] : [word.match(LETTERS_OR_DIGITS), MOST_WORD_PARTS];
  return parts.length > 1 && parts.length <= most ? parts.filter((part) => lengthOf(part) > 1) : [];
}
