// Twin of daymem/search/rank.py. Days are loaded as they are needed, so whatever reads one is asynchronous.
"use strict";

const HOURS_MEANT = 7;
const MOST_READ = 4;
const MOST_SHOWN = 3;
const LONG_WORD = 3;
const MOST_CHECKED = 30;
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
    const lookup = lookUp(index, query, analyser);
    this.needs = new Needs(index.units, query, lookup, scope, analyser);
    this.lookup = { ...lookup, terms: this.needs.terms };
    this.scores = scoreDays(index, query, this.lookup, scope, weights);
    this.matcher = new Matcher(this.scores.terms, analyser);
  }

  // All days that may have a phrase are loaded at once, which is quicker here than only those that are needed.
  async days() {
    let { candidates } = this.scores;
    const needsText = this.needsText();
    if (needsText) {
      const sections = await Promise.all(candidates.map((candidate) => this.sections(candidate)));
      candidates = candidates.filter((_, at) => sections[at].length);
    }
    let matches = this.matches(candidates);
    if (needsText || matches.length <= MOST_CHECKED) {
      await this.checkLongWords(matches);
      matches = this.matches(matches);
    }
    const matching = new Set(matches.map((candidate) => candidate.day));
    const days = [];
    let room = this.weights.nearDays;
    for (const candidate of candidates) {
      candidate.near = !matching.has(candidate.day);
      if (!candidate.near) days.push(candidate);
      else if (room && this.isNear(candidate, matching.size > 0)) {
        days.push(candidate);
        room--;
      }
    }
    return days;
  }

  matches(candidates) {
    const matching = this.needs.matching(candidates.map((candidate) => candidate.day));
    return candidates.filter((candidate) => matching.has(candidate.day));
  }

  async checkLongWords(candidates) {
    for (const { text } of this.needs.words) {
      if (lengthOf(text) !== LONG_WORD || this.analyser.runs(text)[0] !== text) continue;
      for (const [at, sections] of (await Promise.all(candidates.map((candidate) => this.sections(candidate)))).entries()) {
        if (sections.length && !sections.some((section) => hasPhrases(section, [text], this.analyser))) this.needs.ruleOut(text, candidates[at].day);
      }
    }
  }

  needsText() {
    return !this.query.phrases.every((phrase) => lengthOf(phrase) <= 2 && this.analyser.runs(phrase)[0] === phrase);
  }

  isNear(candidate, someDayMatches) {
    if (this.query.phrases.length || this.needs.hasASubject(candidate.day)) return true;
    const areKeywords = this.needs.areFew && !this.query.isQuestion;
    return !someDayMatches && !(areKeywords && this.query.dates.length);
  }

  async bestFirst() {
    const candidates = await this.days();
    const leading = this.leading(candidates);
    const readings = await this.readAll(leading);
    const top = greatest(readings.map((reading) => reading.score));
    for (const [at, candidate] of leading.entries()) candidate.passage = readings[at].score / (top || 1);
    const ordered = inOrder(candidates, this.weights.passageShare, this.weights);
    return this.needs.areFew ? ordered.sort((left, right) => left.near - right.near) : ordered;
  }

  leading(candidates) {
    const leading = [];
    let length = 0;
    for (const candidate of candidates.slice(0, this.weights.rerankDays)) {
      if (length > this.weights.rerankCharacters || !this.scores.terms.length) break;
      leading.push(candidate);
      length += total(candidate.units.slice(0, MOST_READ).map((number) => this.index.units[number].length));
    }
    return leading;
  }

  async sections(candidate) {
    const day = await this.index.loadDay(candidate.day);
    if (!day) return [];
    day.sections ??= daySections(day, this.weights);
    const matching = candidate.units.map((number) => day.sections[this.index.units[number].place]).filter(Boolean);
    return matching.filter((section) => admits(this.scope, section) && hasPhrases(section, this.query.phrases, this.analyser));
  }

  // The days load together, and are read one after another, so that no more than one piece waits ahead of a key.
  async readAll(candidates) {
    for (const { day } of candidates) this.index.loadDay(day);
    const readings = [];
    for (const candidate of candidates) readings.push(await this.read(candidate));
    return readings;
  }

  async read(candidate) {
    if (!this.readings.has(candidate.day)) this.readings.set(candidate.day, await this.readSections(await this.sections(candidate)));
    return this.readings.get(candidate.day);
  }

  async readSections(sections) {
    const best = [];
    for (const section of sections.slice(0, MOST_READ)) {
      await letTypingThrough(this.signal);
      const scored = scorePassages(section, this.query, this.matcher, this.scores.meanLength, this.weights);
      if (scored.length) best.push(bestQuote(scored));
    }
    best.sort(byScore);
    let shown = worthShowing(best);
    if (!shown.length || !this.scores.terms.some((term) => term.strong && lengthOf(term.text) > 1)) {
      shown = [atHour(sections, this.query), shown].find((choice) => choice.length) ?? openings(sections);
    }
    return { score: best[0]?.score ?? 0, shown };
  }
}

function bestQuote(scored) {
  const quoted = scored.find(({ passage }) => passage.message || passage.action);
  return { ...(quoted ?? scored[0]), score: scored[0].score };
}

function worthShowing(best) {
  if (best.some((match) => match.section.session)) best = best.filter((match) => match.section.session);
  return best.slice(0, MOST_SHOWN).filter((match) => match.score >= LEAST_SHOWN * best[0].score);
}

function atHour(sections, query) {
  const starts = query.dates.map((phrase) => phrase.hour).filter((hour) => hour !== null);
  const isMeant = ({ time, role }) => {
    const hour = Number(time.slice(11, 13));
    return role === "user" && starts.some((start) => hour >= start && hour - start < HOURS_MEANT);
  };
  const firsts = [];
  for (const section of sections) {
    const at = section.messages.findIndex(isMeant);
    if (at >= 0) firsts.push({ section, passage: section.passages[at] });
  }
  return firsts.sort((left, right) => compare(left.passage.message.time, right.passage.message.time)).slice(0, MOST_SHOWN);
}

function openings(sections) {
  const entries = sections.filter((section) => !section.session);
  return (entries.length ? entries : sections.slice(0, MOST_SHOWN)).map((section) => ({ section, passage: section.passages[0] }));
}
