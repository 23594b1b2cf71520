// Twin of daymem/search/scores.py.
"use strict";

const ROUNDING_STEPS = 4096;
const LONGEST_WHOLE_WORD = 3;

function rounded(value) {
  return Math.floor(value * ROUNDING_STEPS + 0.5) / ROUNDING_STEPS;
}

function termWeights(found, days, messages, weights) {
  const count = total([...found.values()]) / 2;
  const byDay = rounded(Math.log(1 + (days - found.size + 0.5) / (found.size + 0.5)));
  const byMessage = rounded(Math.log(1 + messages / (count + 0.5)));
  const repeats = (count + 1) / (found.size + 1) / (1 + (weights.burstDamping * count) / days);
  const burst = rounded(repeats ** weights.burst);
  return [burst * byDay, burst * (byDay + weights.messageIdf * (byMessage - byDay))];
}

function weighTerms(terms, postings, days, messages, weights) {
  const own = new Map(terms.map((term, at) => [term.text, termWeights(postings[at], days, messages, weights)]));
  const worth = new Map();
  for (const term of terms) {
    let [inDay, inPassage] = own.get(term.text);
    if (term.kind === "pair") inPassage = total(term.text.split(" ").map((word) => own.get(word)[1])) / 2;
    else if (term.like) [inDay, inPassage] = [Math.min(inDay, own.get(term.like)[0]), Math.min(inPassage, own.get(term.like)[1])];
    worth.set(term.text, [term.weight * inDay, term.weight * inPassage]);
  }
  return worth;
}

function scoreDays(index, query, found, scope, weights) {
  const { units } = index, past = units.filter((unit) => unit.day <= scope.today), lengths = new Map();
  for (const unit of past) addTo(lengths, unit.day, unit.length);
  if (!past.length) return { candidates: [], terms: found.terms, meanLength: 1 };
  const length = Math.max(1, total([...lengths.values()])), messages = total(past.map((unit) => unit.messages)) + lengths.size;
  const counts = found.postings.map((postings) => byDay(postings, units, lengths));
  const worth = weighTerms(found.terms, counts, lengths.size, messages, weights);
  const allowed = units.map((unit) => isAllowed(unit, scope));
  const meanUnit = length / Math.max(1, past.filter((unit) => unit.length > 0).length);
  const share = (count, relative) => saturate(count / 2, relative, weights.dayK1, weights.dayB);
  const ofUnit = new Map(), ofDay = new Map();
  found.terms.forEach((term, at) => {
    const [inDay] = worth.get(term.text), inDays = new Map();
    for (const [number, count] of found.postings[at]) {
      if (!allowed[number]) continue;
      addTo(ofUnit, number, inDay * share(count, units[number].length / meanUnit));
      addTo(inDays, units[number].day, count);
    }
    for (const [day, count] of inDays) addTo(ofDay, day, inDay * share(count, (lengths.get(day) * lengths.size) / length));
  });
  const matching = matchingUnits(units, query, found).filter((number) => allowed[number]);
  const candidates = makeCandidates(units, matching, ofUnit, ofDay, findDeeds(index, query, found, weights), weights);
  const newest = dayNumber(candidates.map((one) => one.day).sort().at(-1) ?? scope.today);
  for (const one of candidates) {
    one.closeness = closeness(dayNumber(one.day), query, weights);
    one.recency = recency(newest - dayNumber(one.day), query, weights);
  }
  const terms = found.terms.map((term) => ({ ...term, weight: worth.get(term.text)[1] }));
  return { candidates: inOrder(candidates, 0, weights), terms, meanLength: length / messages };
}

function admits(scope, { project, source }) {
  return ["", project.toLowerCase()].includes(scope.project) && ["", source.toLowerCase()].includes(scope.source);
}

function isAllowed(unit, scope) {
  return scope.first <= unit.day && unit.day <= scope.last && unit.day <= scope.today && admits(scope, unit);
}

function byDay(postings, units, days) {
  const counts = new Map();
  for (const [number, count] of postings) if (days.has(units[number].day)) addTo(counts, units[number].day, count);
  return counts;
}

function matchingUnits(units, query, { terms, postings }) {
  if (query.phrases.length) return withAll(postings.filter((_, at) => terms[at].required), units);
  const strong = postings.filter((_, at) => terms[at].strong);
  const isOneWord = query.runs.length === 1 && lengthOf(query.runs[0]) === LONGEST_WHOLE_WORD && strong.length === 2;
  const whole = isOneWord ? withAll(strong, units) : [];
  const matched = new Set(whole.length ? whole : strong.flatMap((found) => [...found.keys()]));
  for (const one of query.dates.filter((phrase) => query.dateOnly || !phrase.vague)) {
    const first = isoDay(one.first), last = isoDay(one.last);
    units.forEach((unit, number) => first <= unit.day && unit.day <= last && matched.add(number));
  }
  return [...matched].sort(compare);
}

function withAll(needed, units) {
  return [...(needed[0] ?? units).keys()].filter((number) => needed.every((one) => one.has(number))).sort(compare);
}

function findDeeds(index, query, found, weights) {
  const gains = new Map(), subjects = found.terms.filter((term) => term.typed && term.strong);
  for (const { typed, kind } of subjects) {
    const isHash = HASH.test(typed) || (/^[0-9]+$/.test(typed) && typed.length >= SHORT_HASH);
    const isAsked = isHash || (query.wantsChange && (kind === "name" || subjects.length === 1));
    if (!isAsked && kind !== "name") continue;
    for (const number of index.lookup(DEED + (isHash ? typed.slice(0, SHORT_HASH) : typed), isHash).keys()) {
      gains.set(number, Math.max(gains.get(number) ?? 0, isAsked ? weights.askedDeed : weights.deed));
    }
  }
  return gains;
}

function makeCandidates(units, matching, ofUnit, ofDay, deeds, weights) {
  const deed = (number) => deeds.get(number) ?? 0, own = (number) => ofUnit.get(number) ?? 0, days = new Map();
  const bestFirst = (one, other) => deed(other) - deed(one) || own(other) - own(one) || units[one].place - units[other].place;
  for (const number of [...matching].sort(bestFirst)) days.set(units[number].day, [...(days.get(units[number].day) ?? []), number]);
  const topDay = greatest([...days.keys()].map((day) => ofDay.get(day) ?? 0)) || 1, topUnit = greatest(matching.map(own)) || 1;
  const share = weights.conversationShare;
  return [...days].map(([day, numbers]) => {
    const words = ((1 - share) * (ofDay.get(day) ?? 0)) / topDay + (share * own(numbers[0])) / topUnit;
    return { day, units: numbers, words, passage: 0, deed: deed(numbers[0]) };
  });
}

function closeness(day, query, weights) {
  return greatest(
    query.dates.map((phrase) => {
      const after = day - phrase.last, before = phrase.first - day;
      let value = 1;
      if (after > 0) value = (weights.dateOutside * weights.daysAfter) / (weights.daysAfter + after);
      else if (before > 0) value = (weights.dateOutside * weights.daysBefore) / (weights.daysBefore + before);
      const length = phrase.last - phrase.first;
      value *= 1 - (weights.longRange * length) / (length + weights.longRangeDays);
      return value * (phrase.vague && !query.dateOnly ? weights.vagueDate : 1);
    }),
  );
}

function recency(age, query, weights) {
  let decay = weights.timeDecay, days = weights.decayDays;
  if (query.wantsRecent) [decay, days] = [Math.max(decay, weights.askedDecay), weights.askedDecayDays];
  return 1 - decay + (decay * days) / (days + age);
}

function inOrder(candidates, passageShare, weights) {
  for (const one of candidates) {
    const text = (1 - passageShare) * one.words + passageShare * one.passage + one.deed;
    one.score = text * (1 + weights.dateFactor * one.closeness) * one.recency;
    one.score += weights.dateBonus * one.closeness;
  }
  return [...candidates].sort((one, other) => other.score - one.score || (one.day < other.day ? 1 : -1));
}
