// Twin of daymem/search/passages.py.
"use strict";

const WINDOW = 3;

function saturate(count, relativeLength, k1, b) {
  return count / (count + k1 * (1 - b + b * relativeLength));
}

// Kept with the section, since each keystroke asks again.
function foldedTexts(section, analyser) {
  return (section.folded ??= section.passages.map((passage) => analyser.foldWithJoints(passage.text)));
}

function hasPhrases(section, phrases, analyser) {
  const text = phrases.length ? foldedTexts(section, analyser).map(asSeen).join("\0") : "";
  return phrases.every((phrase) => text.includes(phrase));
}

function scorePassages(section, query, matcher, meanLength, weights) {
  const { passages } = section, texts = foldedTexts(section, matcher.analyser);
  const counts = texts.map((text) => matcher.count(text)), named = namedSpeakers(passages, matcher), scored = [];
  const isWork = passages.some((passage) => passage.action);
  passages.forEach((passage, at) => {
    const hasPhrase = !query.phrases.length || query.phrases.some((phrase) => asSeen(texts[at]).includes(phrase));
    if (!counts[at].size || !passage.weight || !hasPhrase) return;
    const isExact = [...counts[at].keys()].some((index) => isExactTerm(matcher.terms[index]));
    let prior;
    if (passage.action) prior = actionPrior(passage.action, isExact, query, weights);
    else if (isWork) prior = passage.weight === 1 ? 1 : weights.reportPassage;
    else prior = messagePrior(passage, texts[at], named, matcher.analyser, weights);
    scored.push({ score: prior * windowScore(passages, texts, counts, at, matcher.terms, meanLength, weights), passage });
  });
  return scored.sort((one, other) => other.score - one.score);
}

function isExactTerm(term) {
  return term.kind === "name" || HASH.test(term.text);
}

function actionPrior(action, isExact, query, weights) {
  const isDeed = action.ok && (action.kind === "commit" || (action.kind === "edit" && query.wantsChange));
  if (isDeed && isExact) return 1 + weights.askedDeed;
  return isWritten(action) ? 1 : weights.action;
}

function windowScore(passages, texts, counts, centre, terms, meanLength, weights) {
  const totals = new Map();
  let length = 0;
  for (let at = Math.max(0, centre - 1); at < Math.min(passages.length, centre + 2); at++) {
    if (at !== centre && !(passages[centre].message && passages[at].message)) continue;
    length += lengthOf(texts[at]);
    const share = passages[at].weight * (at === centre ? 1 : weights.neighbour);
    for (const [index, count] of counts[at]) addTo(totals, index, share * count);
  }
  const relative = length / (WINDOW * meanLength), inOrder = [...totals.keys()].sort(compare);
  return total(inOrder.map((index) => terms[index].weight * saturate(totals.get(index), relative, weights.passageK1, weights.passageB)));
}

function speakerOf(passage) {
  return passage.message?.speaker ?? "";
}

function namedSpeakers(passages, matcher) {
  const isAskedFor = (name) => [...matcher.count(matcher.analyser.fold(name)).keys()].some((at) => matcher.terms[at].strong);
  return [...new Set(passages.map(speakerOf))].filter((name) => name && isAskedFor(name));
}

function messagePrior(passage, text, named, analyser, weights) {
  let prior = 1;
  if (analyser.hasAny(text, analyser.words.tellingWords)) prior *= 1 + weights.telling;
  if (analyser.hasAny(text, analyser.words.firstPersonWords)) prior *= 1 + weights.firstPerson;
  if (named.length && !named.includes(speakerOf(passage))) prior *= weights.otherSpeaker;
  if (passage.weight !== 1) prior *= weights.assistantPassage;
  return prior;
}
