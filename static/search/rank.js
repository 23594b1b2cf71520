// Twin of daymem/search/rank.py. Days are loaded as they are needed, so whatever reads one is asynchronous.
"use strict";

const HOURS_MEANT = 7;
const MOST_READ = 4;
const MOST_SHOWN = 3;
const LEAST_SHOWN = 0.6;

// Long work is done in pieces, between which the browser takes keys. A timer would be slowed in a hidden tab.
async function letTypingThrough(signal) {
  const { port1, port2 } = new MessageChannel();
  port2.postMessage(null);
  await new Promise((resolve) => (port1.onmessage = () => resolve(port1.close())));
  signal?.throwIfAborted(); // a key has changed the question
}

class Ranker {
  constructor(index, query, scope, analyser, weights, signal) {
    Object.assign(this, { index, query, scope, analyser, weights, signal, readings: new Map() });
    this.found = lookUp(index, query, analyser);
    this.scores = scoreDays(index, query, this.found, scope, weights);
    this.matcher = new Matcher(this.scores.terms, analyser);
  }

  async matchingDays() {
    const { candidates } = this.scores;
    if (this.query.phrases.every((phrase) => lengthOf(phrase) <= 2 && this.analyser.runs(phrase)[0] === phrase)) return [...candidates];
    const sections = await Promise.all(candidates.map((one) => this.sections(one)));
    return candidates.filter((_, at) => sections[at].length);
  }

  async bestFirst() {
    const candidates = await this.matchingDays(), leading = [];
    let length = 0;
    for (const one of candidates.slice(0, this.scores.terms.length ? this.weights.rerankDays : 0)) {
      if (length > this.weights.rerankCharacters) break;
      leading.push(one);
      length += total(one.units.slice(0, MOST_READ).map((number) => this.index.units[number].length));
    }
    const readings = await this.readAll(leading);
    const top = greatest(readings.map((reading) => reading.score));
    leading.forEach((one, at) => (one.passage = readings[at].score / (top || 1)));
    return inOrder(candidates, this.weights.passageShare, this.weights);
  }

  async sections(candidate) {
    const day = await this.index.loadDay(candidate.day);
    const every = day ? (day.sections ??= daySections(day, this.weights)) : [];
    const chosen = candidate.units.map((number) => every[this.index.units[number].place]).filter(Boolean);
    return chosen.filter((one) => admits(this.scope, one) && hasPhrases(one, this.query.phrases, this.analyser));
  }

  // The days load together, and are read one after another, so that no more than one piece waits ahead of a key.
  async readAll(candidates) {
    const readings = [];
    for (const one of candidates) this.index.loadDay(one.day);
    for (const one of candidates) readings.push(await this.read(one));
    return readings;
  }

  read(candidate) {
    if (!this.readings.has(candidate.day)) this.readings.set(candidate.day, this.readAfresh(candidate));
    return this.readings.get(candidate.day);
  }

  async readAfresh(candidate) {
    const sections = await this.sections(candidate);
    let best = [];
    for (const section of sections.slice(0, MOST_READ)) {
      await letTypingThrough(this.signal);
      const scored = scorePassages(section, this.query, this.matcher, this.scores.meanLength, this.weights);
      const quoted = scored.find(({ passage }) => passage.message || passage.action) ?? scored[0];
      if (quoted) best.push({ score: scored[0].score, section, passage: quoted.passage });
    }
    best.sort((one, other) => other.score - one.score);
    const top = best[0]?.score ?? 0;
    if (best.some((one) => one.section.session)) best = best.filter((one) => one.section.session);
    let shown = best.slice(0, MOST_SHOWN).filter((one) => one.score >= LEAST_SHOWN * best[0].score);
    if (!shown.length || !this.scores.terms.some((term) => term.strong && lengthOf(term.text) > 1)) {
      shown = [this.atHour(sections), shown].find((choice) => choice.length) ?? opening(sections);
    }
    return { score: top, shown };
  }

  atHour(sections) {
    const hours = this.query.dates.map((one) => one.hour).filter((hour) => hour !== null);
    const isMeant = ({ message }) => {
      const hour = Number(message?.time.slice(11, 13));
      return message?.role === "user" && hours.some((start) => hour >= start && hour - start < HOURS_MEANT);
    };
    const firsts = sections.map((section) => ({ section, passage: section.passages.find(isMeant) })).filter((one) => one.passage);
    return firsts.sort((one, other) => compare(one.passage.message.time, other.passage.message.time)).slice(0, MOST_SHOWN);
  }
}

function opening(sections) {
  const entry = sections.filter((one) => !one.session);
  return (entry.length ? entry : sections.slice(0, MOST_SHOWN)).map((section) => ({ section, passage: section.passages[0] }));
}
