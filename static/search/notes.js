// Twin of daymem/search/notes.py.
"use strict";

const NAME_WEIGHT = 3;
const TIMELY_BONUS = 1;

function rankNotes(notes, query, scope, matcher) {
  if (hasFilter(scope)) return [];
  const scored = [];
  for (const note of notes) {
    let isTimely = false;
    if ("from" in note) {
      if (!overlaps(note, scope.first, scope.last)) continue;
      isTimely = query.dates.some((phrase) => overlaps(note, isoDay(phrase.first), isoDay(phrase.last)));
    }
    let score = noteScore(note, query, matcher);
    if (isTimely && (score || query.dateOnly)) score += TIMELY_BONUS;
    if (score) scored.push({ note, score });
  }
  return scored.sort(byScore).map(({ note }) => note);
}

function overlaps(note, first, last) {
  return note.from <= last && first <= note.to;
}

function noteScore(note, query, matcher) {
  const { terms, analyser } = matcher;
  if (!terms.length) return 0;
  const [names, text] = (note.folded ??= [analyser.foldWithJoints(note.names.join(" ")), analyser.foldWithJoints(note.text)]);
  if (!query.phrases.every((phrase) => asSeen(`${names} ${text}`).includes(phrase))) return 0;
  const inNames = matcher.count(names), inText = matcher.count(text);
  let score = 0;
  for (const [at, term] of terms.entries()) {
    const count = inText.get(at) ?? 0;
    score += term.weight * (NAME_WEIGHT * inNames.has(at) + count / (count + 1));
  }
  return score;
}
