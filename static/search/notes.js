// Twin of daymem/search/notes.py.
"use strict";

const NAME_WEIGHT = 3;
const TIMELY_BONUS = 1;

function rankNotes(notes, query, needs, scope, matcher) {
  if (hasFilter(scope)) return [];
  const ranked = [];
  for (const note of notes) {
    let isTimely = false;
    if ("from" in note) {
      if (!overlaps(note, scope.first, scope.last)) continue;
      isTimely = query.dates.some((phrase) => overlaps(note, isoDay(phrase.first), isoDay(phrase.last)));
    }
    let [score, found] = noteScore(note, query, matcher);
    if (isTimely && (score || query.dateOnly)) score += TIMELY_BONUS;
    if (!score) continue;
    const absent = needs.words.filter((word) => !isAmong(word, found));
    const lacks = absent.filter((word) => word.part !== DATE || !isTimely).map((word) => word.text);
    const isOtherDate = needs.hasSureDate && "from" in note && !isTimely;
    ranked.push({ ...note, score, lacks, near: isOtherDate || lacks.length > 0 });
  }
  return ranked.sort((left, right) => left.near - right.near || byScore(left, right));
}

function missingWords(query, lookup, needs, notes) {
  const quoted = lookup.missing.filter((word) => !notes.length && query.phrases.some((phrase) => phrase.includes(word)));
  const unquoted = needs.nowhere().filter((word) => notes.every((note) => note.lacks.includes(word)));
  return [...new Set([...quoted, ...unquoted])];
}

function overlaps(note, first, last) {
  return note.from <= last && first <= note.to;
}

function noteScore(note, query, matcher) {
  const { terms, analyser } = matcher;
  if (!terms.length) return [0, new Set()];
  const [names, text] = (note.folded ??= [analyser.foldWithJoints(note.names.join(" ")), analyser.foldWithJoints(note.text)]);
  if (!query.phrases.every((phrase) => hasPhrase(`${names} ${text}`, phrase))) return [0, new Set()];
  const inNames = matcher.count(names), inText = matcher.count(text);
  let score = 0;
  for (const [at, term] of terms.entries()) {
    const count = inText.get(at) ?? 0;
    if (term.strong) score += term.weight * (NAME_WEIGHT * inNames.has(at) + count / (count + 1));
  }
  return [score, new Set([...inNames.keys(), ...inText.keys()].map((at) => terms[at].text))];
}
