// Twin of daymem/search/notes.py.
"use strict";

const MOST_NOTES = 5;
const NAME_WEIGHT = 3;

function rankNotes(notes, query, allowed, analyser) {
  const scored = [], terms = query.terms.filter((term) => term.strong);
  notes.forEach((note, at) => {
    if (note.from && (note.to < allowed[0] || note.from > allowed[1])) return;
    const score = terms.length ? noteScore(note, query, analyser) : 0;
    const timely = "from" in note && query.dates.some((one) => note.from <= isoDay(one.last) && isoDay(one.first) <= note.to);
    if (score || (timely && query.dateOnly)) scored.push([-score - timely, at]);
  });
  return scored.sort((one, other) => one[0] - other[0] || one[1] - other[1]).slice(0, MOST_NOTES).map(([, at]) => notes[at]);
}

function noteScore(note, query, analyser) {
  const terms = query.terms.filter((term) => term.strong);
  const [names, text] = (note.folded ??= [analyser.fold(note.names.join(" ")), analyser.fold(note.text)]);
  if (!query.phrases.every((phrase) => squeeze(`${names} ${text}`).includes(phrase))) return 0;
  const inNames = countMatches(names, terms, analyser), inText = countMatches(text, terms, analyser);
  return total(terms.map((term, at) => term.weight * (NAME_WEIGHT * inNames.has(at) + saturate(inText.get(at) ?? 0, 1, 1, 0))));
}
