// Twin of daymem/search/query.py.
"use strict";

const LONGEST_QUERY = 1000;
const QUOTED = /["“”「『]([^"“”「」『』]*)["“”」』]/g;
const SPACES = /[\t-\r \x85\u2028\u2029]+/g;

const makeTerm = (text, kind, weight, strong) => ({ text, kind, weight, strong, required: false });
const pairwise = (items) => items.slice(1).map((item, at) => [items[at], item]);

function squeeze(text) {
  return text.replace(SPACES, " ").replace(/^ | $/g, "");
}

function anyOf(words) {
  const longestFirst = [...words].sort((one, other) => other.length - one.length);
  return longestFirst.map((word) => (word < "\x80" ? `\\b${word}\\b` : word)).join("|");
}

function removeWords(text, words) {
  return text.replace(new RegExp(anyOf(words), "g"), " ");
}

function parseQuery(text, today, analyser, tables) {
  const words = analyser.words, weights = tables.weights;
  const folded = squeeze(analyser.fold(text));
  const phrases = [...folded.matchAll(QUOTED)].map((match) => squeeze(match[1])).filter(Boolean);
  const outside = squeeze(folded.replace(QUOTED, " | "));
  const dates = findDates(outside, today, tables.dates);
  const undated = cutOut(outside, dates);
  const wantsRecent = removeWords(undated, words.recencyWords) !== undated;
  const asking = [...words.recencyWords, ...words.questionWords];
  const subject = findTerms(removeWords(undated, [...asking, ...words.emptyWords]), analyser, weights, true);
  const aimless = !subject.length && !phrases.length && (dates.length > 0 || wantsRecent);
  const kept = aimless
    ? dates.filter((phrase) => phrase.vague).map((phrase) => outside.slice(phrase.start, phrase.end)).join(" ")
    : removeWords(cutOut(outside, dates.filter((phrase) => !phrase.vague)), asking);
  let terms = findTerms(kept, analyser, weights, true);
  terms.push(...synonymsOf(terms, analyser, weights));
  for (const one of terms.length && !aimless ? dates : []) {
    const named = findTerms(outside.slice(one.start, one.end), analyser, weights, true).filter((term) => term.weight === 1);
    terms.push(...named.map((term) => makeTerm(term.text, term.kind, weights.dateWords, false)));
  }
  for (const phrase of phrases) {
    terms = [...findTerms(phrase, analyser, weights, false).map((term) => ({ ...term, required: true })), ...terms];
  }
  if (!terms.length && !aimless) terms = findTerms(outside, analyser, weights, false);
  return { terms: distinct(terms), phrases, dates, dateOnly: aimless && dates.length > 0, wantsRecent };
}

function cutOut(text, dates) {
  return dates.reduceRight((rest, phrase) => `${rest.slice(0, phrase.start)} | ${rest.slice(phrase.end)}`, text);
}

function distinct(terms) {
  const first = new Map();
  for (const term of terms) {
    const kept = first.get(term.text) ?? term;
    first.set(term.text, { ...kept, strong: kept.strong || term.strong });
  }
  return [...first.values()];
}

function findTerms(text, analyser, weights, drop) {
  const terms = analyser.runs(text).flatMap((run) => runTerms(characters(run), analyser, weights, drop));
  const stems = [];
  for (const word of analyser.spacedWords(text)) {
    if (drop && analyser.stopWords.has(word)) continue;
    const [stem, ...parts] = analyser.wordTerms(word);
    terms.push(makeTerm(stem, "word", 1, true), ...parts.map((part) => makeTerm(part, "word", weights.wordPart, false)));
    stems.push(stem);
  }
  return [...terms, ...pairwise(stems).map((pair) => makeTerm(pair.join(" "), "pair", weights.wordPair, false))];
}

function runTerms(run, analyser, weights, drop) {
  const [alone, first, second] = ["dropAlone", "dropFirst", "dropSecond"].map((key) => (drop ? analyser.words[key] : ""));
  const terms = [];
  run.forEach((char, at) => {
    const before = run[at - 1] ?? "", after = run[at + 1] ?? "";
    if (!alone.includes(char)) {
      const standsAlone = [before, after].every((other) => other === "" || alone.includes(other));
      terms.push(makeTerm(char, "run", weights.character, standsAlone));
    }
    if (after && !first.includes(char) && !second.includes(after)) terms.push(makeTerm(char + after, "run", 1, true));
  });
  return terms;
}

function synonymsOf(terms, analyser, weights) {
  return analyser.words.synonyms.flatMap((group) => {
    const kind = group[0] < "\x80" ? "word" : "run";
    const stems = terms.some((term) => term.kind === kind) ? group.map((word) => analyser.stem(word)) : [];
    const like = terms.find((term) => stems.includes(term.text))?.text;
    return like ? stems.map((stem) => ({ ...makeTerm(stem, kind, weights.synonym, true), like })) : [];
  });
}
