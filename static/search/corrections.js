// Twin of daymem/search/corrections.py. Python's dictionaries are Maps here.
"use strict";

const SHORTEST_CORRECTED = 5;
const LONGEST_CORRECTED = 30;
const MOST_CORRECTED = 8;
const MOST_TRIED = 4;
const LETTERS = "abcdefghijklmnopqrstuvwxyz";
const BASE64 = `${LETTERS.toUpperCase()}${LETTERS}0123456789+/`;
const BITS_PER_WORD = 8;
const LATIN_WORD = /[a-z0-9\u02c8]+/g;

async function findCorrections(query, lookup, wording, signal) {
  const { spelling } = wording.tables;
  const unknown = [], corrections = new Map();
  if (!spelling) return corrections;
  for (const [at, term] of lookup.terms.entries()) {
    const isUnknown = lookup.missing.includes(term.typed) || !(term.strong || lookup.postings[at].size);
    if (!term.typed || !isUnknown || term.required) continue;
    const spaced = term.text.replaceAll("-", " ");
    if (mayBeMistyped(term.typed, spelling)) unknown.push(term.typed);
    else if (term.kind === "code" && term.text.includes("-") && (await wording.textsSaying(spaced)).length) corrections.set(term.typed, spaced);
  }
  for (const typed of unknown.slice(0, MOST_CORRECTED)) {
    await letTypingThrough(signal);
    const meant = await (wording.speller ??= new Speller(wording, spelling)).meantWord(typed);
    if (meant) corrections.set(typed, meant);
  }
  return new Map([...corrections, ...meantNames(query, lookup, wording, spelling.homophones)]);
}

function respelled(text, corrections, analyser) {
  let folded = analyser.foldWithJoints(text.replace(EMPHASIS, ""));
  for (const [typed, meant] of corrections) if (!PLAIN_WORD.test(typed)) folded = folded.replaceAll(typed, meant);
  return folded.replace(LATIN_WORD, (word) => corrections.get(word.replaceAll(JOINT, "")) ?? word);
}

function mayBeMistyped(typed, spelling) {
  const isLong = typed.length >= SHORTEST_CORRECTED && typed.length <= LONGEST_CORRECTED;
  return isLong && PLAIN_WORD.test(typed) && !isEnglish(typed, spelling);
}

function isEnglish(word, { english: bits }) {
  return bitsOf(word, 6 * bits.length).every((bit) => (BASE64.indexOf(bits[Math.floor(bit / 6)]) >> bit % 6) & 1);
}

function bitsOf(word, size) {
  const bits = [];
  let value = 0x811c9dc5;
  for (let count = 0; count < BITS_PER_WORD; count++) {
    for (const char of word) value = Math.imul(value ^ char.charCodeAt(0), 0x01000193) >>> 0;
    value = (value ^ (value >>> 15)) >>> 0;
    bits.push(value % size);
  }
  return bits;
}

function slipsAt(typed, first, end) {
  const slips = new Map();
  for (let at = first; at < end; at++) {
    const start = typed.slice(0, at), rest = typed.slice(at);
    if (typed.length > SHORTEST_CORRECTED + (at === 0)) {
      for (const word of ["", ...LETTERS].map((letter) => start + letter + rest.slice(1))) if (!slips.has(word)) slips.set(word, 1);
    }
    for (const letter of LETTERS) slips.set(start + letter + rest, LETTERS.length);
    slips.set(start + rest.slice(1, 2) + rest.slice(0, 1) + rest.slice(2), LETTERS.length);
  }
  slips.delete(typed);
  return slips;
}

function soundsOf(words, spelling) {
  let text = words.join(" ");
  for (const [pattern, sound] of spelling.sounds) text = text.replace(new RegExp(pattern, "g"), sound);
  return words.length ? text.split(" ") : [];
}

function groupedByStem(words, analyser) {
  const groups = new Map();
  for (const word of words) {
    const stem = analyser.stem(word);
    groups.set(stem, [...(groups.get(stem) ?? []), word]);
  }
  return groups;
}

class Speller {
  constructor(wording, spelling) {
    const { index, analyser } = wording;
    Object.assign(this, { wording, index, analyser, spelling });
    this.inNotes = groupedByStem(plainWords(wording.foldedNotes.join("\n")), analyser);
  }

  async meantWord(typed) {
    if (this.inNotes.has(this.analyser.stem(typed))) return null;
    const stems = this.stemsStarting(typed[0]);
    const slips = [...slipsAt(typed, 1, typed.length + 1)];
    const meant = await this.bySlip(new Map(slips.filter(([word]) => stems.has(this.analyser.stem(word)))));
    if (meant || typed.length === SHORTEST_CORRECTED) return meant;
    return (await this.bySound(typed)) ?? this.bySlip(slipsAt(typed, 0, 1));
  }

  stemsStarting(letter) {
    return new Set([...this.index.wordsStarting(letter), ...[...this.inNotes.keys()].filter((stem) => stem[0] === letter)]);
  }

  async bySlip(slips) {
    const likeliestFirst = [...slips.keys()].sort((left, right) => slips.get(right) - slips.get(left) || compare(left, right));
    const wordsByStem = groupedByStem(likeliestFirst, this.analyser);
    let otherForm = null;
    for (const stem of this.likeliest(new Map(Array.from(wordsByStem, ([stem, words]) => [stem, slips.get(words[0])])))) {
      const written = await this.written(stem);
      for (const word of wordsByStem.get(stem)) {
        if (written.includes(word)) return word;
        if (!otherForm && isEnglish(word, this.spelling)) otherForm = word;
      }
    }
    return otherForm;
  }

  async bySound(typed) {
    const [sound] = soundsOf([typed], this.spelling);
    const stems = [...(this.spelling.initials[typed[0]] ?? typed[0])].flatMap((letter) => [...this.stemsStarting(letter)]);
    const alike = new Map();
    for (const [at, start] of soundsOf(stems, this.spelling).entries()) {
      if (2 * start.length > sound.length && sound.startsWith(start.slice(0, -1))) alike.set(stems[at], sound.startsWith(start) ? LETTERS.length : 1);
    }
    for (const stem of this.likeliest(alike)) {
      const written = await this.written(stem);
      const at = soundsOf(written, this.spelling).indexOf(sound);
      if (at >= 0) return written[at];
    }
    return null;
  }

  likeliest(odds) {
    const weights = new Map(Array.from(odds, ([stem, odd]) => [stem, odd * (this.index.lookup(stem).size + this.inNotes.has(stem))]));
    const used = [...odds.keys()].filter((stem) => weights.get(stem));
    return used.sort((left, right) => weights.get(right) - weights.get(left) || compare(left, right)).slice(0, MOST_TRIED);
  }

  async written(stem) {
    const words = plainWords(this.analyser.foldWithJoints((await this.wording.textsWith([stem])).join("\n")));
    return [...words.filter((word) => this.analyser.stem(word) === stem), ...(this.inNotes.get(stem) ?? [])];
  }
}

function plainWords(folded) {
  const words = [...new Set(folded.match(LATIN_WORD))].flatMap((word) => [word.replaceAll(JOINT, ""), ...(word.match(/[a-z]+/g) ?? [])]);
  return [...new Set(words)].filter((word) => PLAIN_WORD.test(word)).sort();
}
