// Twin of daymem/search/notes.py.
"use strict";

const NAME_WEIGHT = 3;
const TIMELY_BONUS = 1;

function rankNotes(notes, query, [earliest, latest], analyser) {
  const scored = [], matcher = marker(query.terms, analyser);
  for (const note of notes) {
    const isDated = "from" in note;
    if (isDated && (note.to < earliest || note.from > latest)) continue;
    const score = matcher.terms.length ? noteScore(note, query, matcher) : 0;
    const timely = isDated && query.dates.some((one) => note.from <= isoDay(one.last) && isoDay(one.first) <= note.to);
    if (score || (timely && query.dateOnly)) scored.push({ note, score: timely ? score + TIMELY_BONUS : score });
  }
  return scored.sort((one, other) => other.score - one.score).map((one) => one.note);
}

function noteScore(note, query, matcher) {
  const { terms, analyser } = matcher;
  const [names, text] = (note.folded ??= [note.names.join(" "), note.text].map((one) => analyser.foldWithJoints(one)));
  if (!query.phrases.every((phrase) => asSeen(`${names} ${text}`).includes(phrase))) return 0;
  const inNames = matcher.count(names), inText = matcher.count(text);
  return total(terms.map((term, at) => term.weight * ((inNames.has(at) ? NAME_WEIGHT : 0) + saturate(inText.get(at) ?? 0, 1, 1, 0))));
}
