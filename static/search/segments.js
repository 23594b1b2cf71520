// Twin of daymem/search/segments.py.
"use strict";

const LEAST_COHESION = 0.05;
const LISTED_COHESION = 2;
const AFTER_A_VERB = "过着";
const [NOT_AT_ALL, LIGHT_VERB, UNKNOWN_ENDING, LOOSE_NEIGHBOUR, KNOWN_ENDING, UNKNOWN_WORD, SURE_ENDING] = [0, 1, 2, 3, 4, 5, 6];

class Segmenter {
  constructor(run, counts, listed, words) {
    Object.assign(this, { run: characters(run), counts, listed, words });
    this.loose = words.dropAlone + words.lightCharacters + words.functionCharacters;
    this.pairs = pairwise(this.run).map((pair) => pair.join(""));
    this.cohesions = this.pairs.map((pair) => this.cohesion(pair));
    this.paired = this.run.map(() => false);
    this.joined = this.pairs.map(() => false);
  }

  cut() {
    this.takePairs();
    const standsAlone = (at) => this.standsAlone(this.run[at]);
    for (const at of [...this.run.keys()].sort((left, right) => standsAlone(left) - standsAlone(right))) {
      if (!this.joined.slice(Math.max(0, at - 1), at + 1).includes(true)) this.attach(at);
    }
    const words = [];
    for (const [at, char] of this.run.entries()) words.push(this.joined[at - 1] ? words.pop() + char : char);
    return words;
  }

  cohesion(pair) {
    if (this.listed.has(pair)) return LISTED_COHESION;
    if (pair[0] === this.words.goingCharacters[0]) return 0;
    const uses = characters(pair).map((char) => this.counts.get(char)).filter(Boolean);
    return uses.length ? (this.counts.get(pair) ?? 0) / Math.min(...uses) : 0;
  }

  standsAlone(char) {
    return this.loose.includes(char) || this.words.freeCharacters.includes(char);
  }

  takePairs() {
    const { cohesions, paired, joined } = this;
    for (const gap of [...this.pairs.keys()].sort((left, right) => cohesions[right] - cohesions[left] || this.uses(right) - this.uses(left))) {
      if (this.isWord(gap) && !(paired[gap] || paired[gap + 1])) joined[gap] = paired[gap] = paired[gap + 1] = true;
    }
  }

  uses(gap) {
    return this.counts.get(this.pairs[gap]) ?? 0;
  }

  isWord(gap) {
    const [first, second] = characters(this.pairs[gap]).map((char) => this.standsAlone(char));
    if (!(first || second) || this.cohesions[gap] === LISTED_COHESION) return this.cohesions[gap] > 0;
    const rival = first && second ? 0 : this.uses(first ? gap + 1 : gap - 1);
    return this.cohesions[gap] > LEAST_COHESION && this.uses(gap) >= rival;
  }

  attach(at) {
    let best = null;
    for (const neighbour of [at - 1, at + 1]) {
      const gap = Math.min(at, neighbour);
      if (!this.counts.has(this.pairs[gap])) continue;
      const bond = this.bond(at, neighbour, gap), cohesion = this.cohesions[gap];
      if (bond !== NOT_AT_ALL && (!best || (bond - best.bond || cohesion - best.cohesion) > 0)) best = { bond, cohesion, gap };
    }
    if (best) this.joined[best.gap] = true;
  }

  bond(at, neighbour, gap) {
    const char = this.run[at], cohesion = this.cohesions[gap];
    if (!this.paired[neighbour] && this.isParticle(neighbour)) return NOT_AT_ALL;
    if (this.standsAlone(char)) return this.bondOfLoneCharacter(at, neighbour, cohesion);
    if (!this.paired[neighbour]) {
      const other = this.run[neighbour];
      if (other === this.words.goingCharacters[0] || (this.words.lightCharacters.includes(other) && !cohesion)) return LIGHT_VERB;
      return this.standsAlone(other) ? LOOSE_NEIGHBOUR : UNKNOWN_WORD;
    }
    if (cohesion > LEAST_COHESION) return SURE_ENDING;
    return cohesion ? KNOWN_ENDING : UNKNOWN_ENDING;
  }

  bondOfLoneCharacter(at, neighbour, cohesion) {
    const char = this.run[at];
    const endsANoun = neighbour < at && this.words.nounEndings.includes(char) && !this.words.dropAlone.includes(char);
    if (endsANoun && (cohesion || at === this.run.length - 1)) return KNOWN_ENDING;
    if (at === 0 && this.words.placeCharacters.includes(char) && !this.paired[neighbour]) {
      return this.standsAlone(this.run[neighbour]) ? NOT_AT_ALL : UNKNOWN_WORD;
    }
    if (this.loose.includes(char)) return NOT_AT_ALL;
    if (!this.joined.slice(Math.max(0, at - 2), at + 2).includes(true)) return LOOSE_NEIGHBOUR;
    return cohesion && neighbour > at && this.paired[neighbour] ? KNOWN_ENDING : NOT_AT_ALL;
  }

  isParticle(at) {
    const char = this.run[at], { words } = this;
    if (AFTER_A_VERB.includes(char)) return at > 0 && (words.lightCharacters + words.freeCharacters).includes(this.run[at - 1]);
    return words.dropAlone.includes(char) && !words.nounEndings.includes(char);
  }
}
