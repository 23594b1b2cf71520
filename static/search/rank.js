// Twin of daymem/search/rank.py. Days are loaded as they are needed, so `rank` is asynchronous.
"use strict";

const SHORTEST_PREFIX = 3;
const HOURS_MEANT = 7;

const total = (numbers) => numbers.reduce((sum, number) => sum + number, 0);
const greatest = (numbers) => numbers.reduce((top, number) => Math.max(top, number), 0);

function rounded(value) {
  return Math.floor(value * 4096 + 0.5) / 4096;
}

async function rank(index, query, today, allowed, limit, analyser, weights) {
  const cards = new Map([...index.cards].filter(([day]) => day <= today));
  const [terms, postings] = lookUp(index, query.terms, cards);
  const ranking = scoreDays(query, terms, postings, cards, allowed, weights);
  const { candidates } = ranking, wanted = Math.max(limit, terms.length || query.phrases.length ? weights.rerankDays : 0);
  let kept = [];
  for (const [at, candidate] of candidates.entries()) {
    if (kept.length >= wanted) {
      if (!query.phrases.length) kept = kept.concat(candidates.slice(at));
      break;
    }
    for (const { day } of candidates.slice(at, at + wanted - kept.length)) index.loadDay(day); // side by side
    if (await readCandidate(index, candidate, query, ranking, analyser, weights)) {
      candidate.passage *= kept.length < weights.rerankDays;
      kept.push(candidate);
    }
  }
  const top = greatest(kept.map((candidate) => candidate.passage));
  for (const candidate of kept) candidate.passage /= top || 1;
  return { ...ranking, candidates: inOrder(kept, weights.passageShare, weights) };
}

function lookUp(index, asked, cards) {
  const terms = [...asked], postings = index.lookup(terms);
  const at = terms.findLastIndex((term) => term.kind === "word" && term.weight === 1);
  if (at >= 0 && !postings[at].size && lengthOf(terms[at].text) >= SHORTEST_PREFIX) {
    terms[at] = { ...terms[at], kind: "prefix" };
    postings[at] = index.lookup([terms[at]])[0];
  }
  return [terms, postings.map((found) => new Map([...found].filter(([day]) => cards.has(day))))];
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

function scoreDays(query, terms, postings, cards, allowed, weights) {
  if (!cards.size) return { candidates: [], terms, meanLength: 1 };
  const length = Math.max(1, total([...cards.values()].map((card) => card.length)));
  const messages = total([...cards.values()].map((card) => card.messages + 1));
  const scores = new Map(), worth = weighTerms(terms, postings, cards.size, messages, weights);
  const passageTerms = terms.map((term) => ({ ...term, weight: worth.get(term.text)[1] }));
  terms.forEach((term, at) => {
    const [inDay] = worth.get(term.text);
    for (const [day, count] of postings[at]) {
      const relative = (cards.get(day).length * cards.size) / length;
      scores.set(day, (scores.get(day) ?? 0) + inDay * saturate(count / 2, relative, weights.dayK1, weights.dayB));
    }
  });
  const days = matchingDays(query, terms, postings, [...cards.keys()]).filter((day) => allowed[0] <= day && day <= allowed[1]);
  const top = greatest(days.map((day) => scores.get(day) ?? 0));
  const newest = dayNumber(days.reduce((one, other) => (one > other ? one : other), ""));
  const candidates = days.map((day) => ({
    day,
    words: (scores.get(day) ?? 0) / (top || 1),
    passage: 0,
    closeness: closeness(dayNumber(day), query, weights),
    recency: recency(newest - dayNumber(day), query, weights),
    best: null,
  }));
  return { candidates: inOrder(candidates, 0, weights), terms: passageTerms, meanLength: length / messages };
}

function matchingDays(query, terms, postings, days) {
  if (query.phrases.length) {
    const needed = postings.filter((_, at) => terms[at].required && terms[at].kind !== "pair");
    return days.filter((day) => needed.every((found) => found.has(day)));
  }
  const strong = postings.filter((_, at) => terms[at].strong);
  const ranges = query.dates.filter((one) => query.dateOnly || !one.vague).map((one) => [isoDay(one.first), isoDay(one.last)]);
  return days.filter((day) => strong.some((found) => found.has(day)) || ranges.some(([first, last]) => first <= day && day <= last));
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
    const text = (1 - passageShare) * one.words + passageShare * one.passage;
    one.score = text * (1 + weights.dateFactor * one.closeness) * one.recency;
    one.score += weights.dateBonus * one.closeness;
  }
  return [...candidates].sort((one, other) => other.score - one.score || (one.day < other.day ? 1 : -1));
}

async function readCandidate(index, candidate, query, ranking, analyser, weights) {
  const day = await index.loadDay(candidate.day);
  if (!day) return !query.phrases.length;
  const [score, best] = bestPassage(day, ranking.terms, query.phrases, ranking.meanLength, analyser, weights);
  if (!best) return false;
  Object.assign(candidate, { passage: score, best });
  if (!score || !ranking.terms.some((term) => term.strong && lengthOf(term.text) > 1)) {
    candidate.best = passageAtHour(day, query, weights) ?? best;
  }
  return true;
}

function passageAtHour(day, query, weights) {
  return dayPassages(day, weights).find(({ message }) => {
    const hour = Number(message?.time.slice(11, 13));
    return message?.role === "user" && query.dates.some((one) => one.hour !== null && hour >= one.hour && hour - one.hour < HOURS_MEANT);
  });
}
