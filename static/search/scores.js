// Twin of daymem/search/scores.py.
"use strict";

const ROUNDING_STEPS = 4096;

class Sizes {
  constructor(units, today) {
    this.days = new Map();
    const past = units.filter((unit) => unit.day <= today);
    for (const unit of past) addTo(this.days, unit.day, unit.length);
    this.length = Math.max(1, total([...this.days.values()]));
    this.messages = total(past.map((unit) => unit.messages)) + this.days.size;
    this.unitsWithText = past.filter((unit) => unit.length).length;
    const numbers = new Map([...this.days.keys()].map((day, number) => [day, number]));
    this.dayNumbers = units.map((unit) => numbers.get(unit.day) ?? numbers.size);
  }

  byDay(postings) {
    const counts = Array(this.days.size + 1).fill(0);
    for (const [number, count] of postings) counts[this.dayNumbers[number]] += count;
    return counts.slice(0, -1);
  }
}

function scoreDays(index, query, lookup, scope, weights) {
  const { units } = index;
  const sizes = new Sizes(units, scope.today);
  if (!sizes.days.size) return { candidates: [], terms: lookup.terms, meanLength: 1 };
  const dayCounts = lookup.postings.map((postings) => sizes.byDay(postings));
  const worth = weighTerms(lookup.terms, dayCounts, sizes, weights);

  const allowed = allowedUnits(units, scope);
  const meanUnit = sizes.length / Math.max(1, sizes.unitsWithText);
  const ofUnits = new Bm25(units.map((unit) => unit.length / meanUnit), weights);
  const ofDays = new Bm25([...sizes.days.values()].map((length) => (length * sizes.days.size) / sizes.length), weights);
  for (const [at, term] of lookup.terms.entries()) {
    let postings = lookup.postings[at], counts = dayCounts[at];
    if (allowed.size < units.length) {
      postings = [...postings].filter(([number]) => allowed.has(number));
      counts = sizes.byDay(postings);
    }
    ofUnits.add(postings, worth.get(term.text).inDay);
    ofDays.add(counts.entries(), worth.get(term.text).inDay);
  }

  const matching = [...candidateUnits(units, query, lookup)].filter((number) => allowed.has(number)).sort(compare);
  const dayScores = new Map([...sizes.days.keys()].map((day, number) => [day, ofDays.scores[number]]));
  const bonuses = changeBonuses(index, query, lookup, weights);
  const candidates = makeCandidates(units, matching, ofUnits.scores, dayScores, bonuses, weights);
  addDates(candidates, query, weights);
  const terms = lookup.terms.map((term) => ({ ...term, weight: worth.get(term.text).inPassage }));
  return { candidates: inOrder(candidates, 0, weights), terms, meanLength: sizes.length / sizes.messages };
}

class Bm25 {
  constructor(relativeLengths, weights) {
    const k1 = 2 * weights.dayK1, b = weights.dayB;
    this.dampings = relativeLengths.map((length) => k1 * (1 - b + b * length));
    this.scores = new Float64Array(relativeLengths.length);
  }

  add(counts, weight) {
    for (const [number, count] of counts) this.scores[number] += weight * (count / (this.dampings[number] + count));
  }
}

function rounded(value) {
  return Math.floor(value * ROUNDING_STEPS + 0.5) / ROUNDING_STEPS;
}

function termWorth(dayCounts, sizes, weights) {
  const days = dayCounts.length;
  const daysWithTerm = dayCounts.filter(Boolean).length;
  const count = total(dayCounts) / 2;
  const byDay = rounded(Math.log(1 + (days - daysWithTerm + 0.5) / (daysWithTerm + 0.5)));
  const byMessage = rounded(Math.log(1 + sizes.messages / (count + 0.5)));
  const repeats = (count + 1) / (daysWithTerm + 1) / (1 + (weights.burstDamping * count) / days);
  const burst = rounded(repeats ** weights.burst);
  return { inDay: burst * byDay, inPassage: burst * (byDay + weights.messageIdf * (byMessage - byDay)) };
}

function weighTerms(terms, dayCounts, sizes, weights) {
  const own = new Map(terms.map((term, at) => [term.text, termWorth(dayCounts[at], sizes, weights)]));
  const worth = new Map();
  for (const term of terms) {
    let { inDay, inPassage } = own.get(term.text);
    if (term.kind === "pair") {
      inPassage = total(term.text.split(" ").map((word) => own.get(word).inPassage)) / 2;
    } else if (term.like) {
      inDay = Math.min(inDay, own.get(term.like).inDay);
      inPassage = Math.min(inPassage, own.get(term.like).inPassage);
    }
    worth.set(term.text, { inDay: term.weight * inDay, inPassage: term.weight * inPassage });
  }
  return worth;
}

function hasFilter(scope) {
  return Boolean(scope.project || scope.source);
}

function admits(scope, { project, source }) {
  return ["", project.toLowerCase()].includes(scope.project) && ["", source.toLowerCase()].includes(scope.source);
}

function unitsBetween(units, first, last) {
  return [...units.keys()].filter((number) => first <= units[number].day && units[number].day <= last);
}

function allowedUnits(units, scope) {
  const inTime = unitsBetween(units, scope.first, [scope.last, scope.today].sort()[0]);
  return new Set(hasFilter(scope) ? inTime.filter((number) => admits(scope, units[number])) : inTime);
}

function candidateUnits(units, query, { terms, postings }) {
  if (query.phrases.length) {
    const required = postings.filter((_, at) => terms[at].required);
    return required.length ? unitsWithAll(required) : new Set(units.keys());
  }
  const strong = postings.filter((_, at) => terms[at].strong);
  const matching = new Set(strong.flatMap((ofTerm) => [...ofTerm.keys()]));
  for (const phrase of query.dates) {
    if (!query.dateOnly && phrase.vague) continue;
    for (const number of unitsBetween(units, isoDay(phrase.first), isoDay(phrase.last))) matching.add(number);
  }
  return matching;
}

function changeBonuses(index, query, lookup, weights) {
  const bonuses = new Map();
  const subjects = lookup.terms.filter((term) => term.typed && term.strong);
  for (const { typed, kind } of subjects) {
    const isHash = HASH.test(typed) || (/^[0-9]+$/.test(typed) && typed.length >= SHORT_HASH);
    let bonus;
    if (isHash || (query.wantsChange && (kind === "name" || subjects.length === 1))) bonus = weights.askedChangeBonus;
    else if (kind === "name") bonus = weights.changeBonus;
    else continue;
    const name = isHash ? typed.slice(0, SHORT_HASH) : typed;
    for (const number of index.lookup(CHANGED + name, isHash).keys()) bonuses.set(number, Math.max(bonuses.get(number) ?? 0, bonus));
  }
  return bonuses;
}

function makeCandidates(units, matching, unitScores, dayScores, bonuses, weights) {
  const bonus = (number) => bonuses.get(number) ?? 0;
  const ranked = [...matching].sort((left, right) => unitScores[right] - unitScores[left]);
  const topUnit = unitScores[ranked[0]] || 1;
  if (bonuses.size) ranked.sort((left, right) => bonus(right) - bonus(left));
  const unitsByDay = new Map();
  for (const number of ranked) {
    const { day } = units[number];
    if (!unitsByDay.has(day)) unitsByDay.set(day, []);
    unitsByDay.get(day).push(number);
  }
  const topDay = greatest([...unitsByDay.keys()].map((day) => dayScores.get(day))) || 1;
  const share = weights.conversationShare;
  return [...unitsByDay].map(([day, numbers]) => {
    const words = ((1 - share) * dayScores.get(day)) / topDay + (share * unitScores[numbers[0]]) / topUnit;
    return { day, units: numbers, words, change: bonus(numbers[0]), passage: 0 };
  });
}

function addDates(candidates, query, weights) {
  let decay = weights.timeDecay, decayDays = weights.decayDays;
  if (query.wantsRecent) [decay, decayDays] = [Math.max(decay, weights.askedDecay), weights.askedDecayDays];
  const days = candidates.map((candidate) => dayNumber(candidate.day));
  const newest = days.reduce((latest, day) => Math.max(latest, day), -Infinity);
  for (const [at, candidate] of candidates.entries()) {
    candidate.closeness = closeness(days[at], query, weights);
    candidate.recency = 1 - decay + (decay * decayDays) / (decayDays + (newest - days[at]));
  }
}

function closeness(day, query, weights) {
  let best = 0;
  for (const phrase of query.dates) {
    const after = day - phrase.last, before = phrase.first - day;
    let value = 1;
    if (after > 0) value = (weights.dateOutside * weights.daysAfter) / (weights.daysAfter + after);
    else if (before > 0) value = (weights.dateOutside * weights.daysBefore) / (weights.daysBefore + before);
    const length = phrase.last - phrase.first;
    value *= 1 - (weights.longRange * length) / (length + weights.longRangeDays);
    if (phrase.vague && !query.dateOnly) value *= weights.vagueDate;
    best = Math.max(best, value);
  }
  return best;
}

function inOrder(candidates, passageShare, weights) {
  for (const candidate of candidates) {
    const text = (1 - passageShare) * candidate.words + passageShare * candidate.passage + candidate.change;
    candidate.score = text * (1 + weights.dateFactor * candidate.closeness) * candidate.recency;
    candidate.score += weights.dateBonus * candidate.closeness;
  }
  return [...candidates].sort((left, right) => byScore(left, right) || compare(right.day, left.day));
}
