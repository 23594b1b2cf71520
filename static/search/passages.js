// Twin of daymem/search/passages.py.
"use strict";

const WINDOW = 3;

// Kept with the section, since each keystroke asks again.
function foldedTexts(section, analyser) {
  return (section.folded ??= section.passages.map((passage) => analyser.foldWithJoints(passage.text)));
}

function hasPhrases(section, phrases, analyser) {
  if (!phrases.length) return true;
  return phrases.every((phrase) => foldedTexts(section, analyser).some((text) => hasPhrase(text, phrase)));
}

function scorePassages(section, query, matcher, meanLength, weights) {
  const { passages } = section;
  const texts = foldedTexts(section, matcher.analyser);
  const counts = texts.map((text) => matcher.count(text));
  const scored = [];
  for (const [at, passage] of passages.entries()) {
    if (!counts[at].size || !passage.weight) continue;
    if (query.phrases.length && !query.phrases.some((phrase) => hasPhrase(texts[at], phrase))) continue;
    const { totals, length } = windowCounts(passages, texts, counts, at, weights);
    let score = windowScore(totals, length / (WINDOW * meanLength), matcher.terms, weights);
    if (passage.action) score *= actionFactor(passage.action, [...counts[at].keys()].map((place) => matcher.terms[place]), query, weights);
    scored.push({ score, section, passage });
  }
  return scored.sort(byScore);
}

function windowCounts(passages, texts, counts, centre, weights) {
  const totals = new Map();
  let length = 0;
  for (let at = Math.max(0, centre - 1); at < Math.min(passages.length, centre + 2); at++) {
    let share = passages[at].weight;
    if (at !== centre) {
      if (!(passages[centre].message && passages[at].message)) continue;
      share *= weights.neighbour;
    }
    length += lengthOf(texts[at]);
    for (const [place, count] of counts[at]) addTo(totals, place, share * count);
  }
  return { totals, length };
}

function windowScore(totals, relativeLength, terms, weights) {
  const damping = weights.passageK1 * (1 - weights.passageB + weights.passageB * relativeLength);
  let score = 0;
  for (const place of [...totals.keys()].sort(compare)) {
    const count = totals.get(place);
    score += terms[place].weight * (count / (count + damping));
  }
  return score;
}

function actionFactor(action, matched, query, weights) {
  const isChange = action.ok && (action.kind === "commit" || (action.kind === "edit" && query.wantsChange));
  if (isChange && matched.some((term) => term.kind === "name" || HASH.test(term.text))) return 1 + weights.askedChangeBonus;
  return WRITTEN_ACTIONS.includes(action.kind) ? 1 : weights.action;
}
