// Twin of daymem/search/homophones.py. A run and a name are lists of characters in this file.
"use strict";

const SHORTEST_NAME = 3;
const SHORT_QUESTION = 12;

const stretchOf = (run, start, end) => run.slice(Math.max(0, start), end).join("");
const inBoth = (left, right) => new Set([...left].filter((number) => right.has(number)));

function meantNames(query, lookup, wording, homophones) {
  const known = new Set(lookup.terms.filter((_, at) => lookup.postings[at].size).map((term) => term.text));
  const names = new Names(known, wording, homophones, lengthOf(query.runs.join("")) <= SHORT_QUESTION);
  const corrections = new Map();
  for (const run of query.runs.filter((text) => !query.phrases.some((phrase) => phrase.includes(text))).map(characters)) {
    let first, done = 0;
    for (let start = 0; start + SHORTEST_NAME <= run.length; start++) {
      const meant = start >= done && names.correctedRun(run, start);
      if (!meant) continue;
      [first, done] = names.extent(meant, start, done);
      corrections.set(stretchOf(run, first, done), stretchOf(meant, first, done));
    }
  }
  return corrections;
}

class Names {
  constructor(known, wording, homophones, isShort) {
    const { dropAlone: particles, lightCharacters } = wording.analyser.words;
    Object.assign(this, { known, wording, homophones, isShort, particles, light: particles + lightCharacters });
  }

  correctedRun(run, start) {
    const typed = run.slice(start, start + SHORTEST_NAME);
    if (this.light.includes(typed[0]) || this.light.includes(typed.at(-1))) return null;
    const strays = typed.map((_, at) => this.isStray(run, start + at));
    if (!strays.includes(true)) return null;
    const least = this.straysAround(run, start + strays.indexOf(true)) === 2 ? 2 : 1;
    const end = start + SHORTEST_NAME;
    const standsAlone = this.isShort && this.light.includes(run[start - 1] ?? "") && this.light.includes(run[end] ?? "");
    let best = null, most = least - 1;
    for (const at of this.suspects(run, start, strays)) {
      for (const name of this.alike(typed, at)) {
        const count = this.mentions(name, at, standsAlone);
        if (count > most) [best, most] = [[...run.slice(0, start), ...name, ...run.slice(end)], count];
      }
    }
    return best;
  }

  has(pair) {
    return this.known.has(pair) || this.wording.foldedNotes.some((note) => note.includes(pair));
  }

  isStray(run, at) {
    const pairs = [stretchOf(run, at - 1, at + 1), stretchOf(run, at, at + 2)].filter((pair) => lengthOf(pair) === 2);
    return !this.light.includes(run[at]) && !pairs.some((pair) => this.has(pair));
  }

  straysAround(run, at) {
    let first = at, last = at;
    while (first && this.isStray(run, first - 1)) first--;
    while (last + 1 < run.length && this.isStray(run, last + 1)) last++;
    return last - first + 1;
  }

  suspects(run, start, strays) {
    const typed = run.slice(start, start + SHORTEST_NAME);
    const suspects = this.particles.includes(typed[1]) ? [] : [1];
    if (strays[0] && this.isShort && this.belongTogether(stretchOf(typed, 1, 3), stretchOf(run, start + 2, start + 4))) suspects.push(0);
    if (strays[2] && this.belongTogether(stretchOf(typed, 0, 2), stretchOf(run, start - 1, start + 1))) suspects.push(2);
    return suspects;
  }

  belongTogether(pair, rival) {
    return this.has(pair) && (lengthOf(rival) < 2 || this.holders(rival).size <= this.holders(pair).size);
  }

  alike(typed, at) {
    const chars = new Set(this.homophones.filter((group) => group.includes(typed[at])).join(""));
    const others = [...chars].filter((char) => char !== typed[at] && !this.particles.includes(char)).sort();
    return others.map((char) => [...typed.slice(0, at), char, ...typed.slice(at + 1)]);
  }

  holders(pair) {
    const holders = new Set(this.wording.index.lookup(pair).keys());
    for (const [at, note] of this.wording.foldedNotes.entries()) if (note.includes(pair)) holders.add(-1 - at);
    return holders;
  }

  mentions(name, at, standsAlone) {
    const opening = this.holders(stretchOf(name, 0, 2));
    if (!opening.size) return 0;
    const ending = this.holders(stretchOf(name, 1, 3));
    const count = inBoth(opening, ending).size;
    let others = [ending.size, Math.max(opening.size, ending.size), opening.size][at];
    if (standsAlone) others = Math.min(opening.size, ending.size);
    return 2 * count >= others ? count : 0;
  }

  extent(run, start, earliest) {
    let end = start + SHORTEST_NAME;
    const holders = inBoth(this.holders(stretchOf(run, start, start + 2)), this.holders(stretchOf(run, start + 1, end)));
    const isAlwaysThere = (at) => inBoth(holders, this.holders(stretchOf(run, at - 1, at + 1))).size === holders.size;
    while (start > earliest && !this.light.includes(run[start - 1]) && isAlwaysThere(start)) start--;
    while (end < run.length && !this.particles.includes(run[end]) && isAlwaysThere(end)) end++;
    return [start, end];
  }
}
