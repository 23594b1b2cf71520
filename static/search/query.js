// Twin of daymem/search/query.py.
"use strict";

const LONGEST_QUERY = 1000;
const QUOTED = /["“”「『]([^"“”「」『』]*)["“”」』]/g;
const UNSEEN = /[*`~\u02c8]/g;
const ASKED_VERB = /\b(?:did|do|have|had) (?:i|we|you) (?:(?:ever|first|last) )?([a-z]+)|([^ ]过)/gu;
const SPACES = /[\t-\r \x85\u2028\u2029]+/g;

const makeTerm = (text, kind, weight, strong, more = {}) => ({ text, kind, weight, strong, required: false, ...more });

function squeeze(text) {
  return text.replace(SPACES, " ").replace(/^ | $/g, "");
}

function asSeen(folded) {
  return squeeze(folded.replace(UNSEEN, ""));
}

function anyOf(words) {
  const longestFirst = [...words].sort((one, other) => other.length - one.length);
  return longestFirst.map((word) => (word < "\x80" ? `\\b${word}\\b` : word)).join("|");
}

function removeWords(text, words) {
  return text.replace(new RegExp(anyOf(words), "g"), " ");
}

function parseQuery(text, today, index, analyser, tables) {
  const words = analyser.words, weights = tables.weights;
  const folded = squeeze(analyser.foldWithJoints(text.replace(EMPHASIS, "")));
  const phrases = [...folded.matchAll(QUOTED)].map((match) => asSeen(match[1])).filter(Boolean);
  const outside = squeeze(folded.replace(QUOTED, " | "));
  let dates = inThisDiary(findDates(outside, today, tables.dates), outside, index, analyser);
  const undated = cutOut(outside, dates);
  const wantsRecent = removeWords(undated, words.recencyWords) !== undated;
  const asking = [...words.recencyWords, ...words.questionWords];
  let aim = removeWords(undated, [...asking, ...words.emptyWords]);
  if (!dates.length && !phrases.length && index.units.length && asksForFirstDay(undated, aim, analyser, weights)) {
    const first = dayNumber(index.units.map((unit) => unit.day).sort()[0]);
    [dates, aim] = [[{ start: 0, end: 0, first, last: first, vague: false, hour: null }], ""];
  }
  const subject = findTerms(aim, analyser, weights, true);
  const aimless = !subject.length && !phrases.length && (dates.length > 0 || wantsRecent);
  const kept = aimless
    ? dates.filter((phrase) => phrase.vague).map((phrase) => outside.slice(phrase.start, phrase.end)).join(" ")
    : removeWords(cutOut(outside, dates.filter((phrase) => !phrase.vague)), asking);
  let terms = withoutMereVerbs(findTerms(kept, analyser, weights, true), kept, analyser);
  terms.push(...synonymsOf(terms, analyser, weights));
  for (const one of terms.length && !aimless ? dates : []) {
    const named = findTerms(outside.slice(one.start, one.end), analyser, weights, true).filter((term) => term.weight === 1);
    terms.push(...named.map((term) => makeTerm(term.text, term.kind, weights.dateWords, false)));
  }
  for (const phrase of phrases) {
    const isRequired = (term) => ["run", "word"].includes(term.kind) && !term.partOf;
    terms = [...findTerms(phrase, analyser, weights, false).map((term) => ({ ...term, required: isRequired(term) })), ...terms];
  }
  if (!terms.length && !aimless) terms = findTerms(outside, analyser, weights, false);
  const wantsChange = analyser.hasAny(undated, words.changeWords), runs = analyser.runs([kept, ...phrases].join(" "));
  return { terms: distinct(terms), phrases, dates, dateOnly: aimless && dates.length > 0, wantsRecent, wantsChange, runs };
}

function asksForFirstDay(text, aim, analyser, weights) {
  const rest = removeWords(aim, analyser.words.earliestWords);
  return text !== aim && aim !== rest && !findTerms(rest, analyser, weights, true).length;
}

function withoutMereVerbs(terms, text, analyser) {
  const words = analyser.words, light = words.lightCharacters + words.dropAlone;
  const asked = [...text.matchAll(ASKED_VERB)].map((match) => match[1] ?? match[2]);
  const verbs = new Set([...words.verbs, ...asked].map((word) => analyser.stem(word)));
  const isVerb = (term) => verbs.has(term.text) || (term.kind === "run" && characters(term.text).every((char) => light.includes(char)));
  if (!terms.some((term) => term.strong && !isVerb(term))) return terms;
  return terms.map((term) => (isVerb(term) ? { ...term, strong: false } : term));
}

function cutOut(text, dates) {
  return dates.reduceRight((rest, phrase) => `${rest.slice(0, phrase.start)} | ${rest.slice(phrase.end)}`, text);
}

function distinct(terms) {
  const first = new Map();
  for (const term of terms) {
    const kept = first.get(term.text) ?? term;
    first.set(term.text, { ...kept, strong: kept.strong || term.strong, required: kept.required || term.required });
  }
  return [...first.values()];
}

function findTerms(text, analyser, weights, drop) {
  const terms = analyser.runs(text).flatMap((run) => runTerms(characters(run), analyser, weights, drop));
  const names = analyser.names(text), stems = [];
  terms.push(...names.map((name) => makeTerm(name, "name", 1, true, { typed: name })));
  for (const word of analyser.spacedWords(text)) {
    if (drop && analyser.stopWords.has(word)) continue;
    const [stem, ...parts] = analyser.wordTerms(word), typed = word.replaceAll(JOINT, "");
    const name = names.find((one) => one.split(/[._-]/).includes(typed));
    terms.push(name ? makeTerm(stem, "word", weights.wordPart, false, { partOf: name }) : makeTerm(stem, "word", 1, true, { typed }));
    terms.push(...parts.map((part) => makeTerm(part, "word", weights.wordPart, false, { partOf: name ?? stem })));
    stems.push(...(word.includes(JOINT) && parts.length ? parts : [stem]));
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
  const kinds = Object.entries(analyser.words.kinds).map(([word, others]) => [[word], others]);
  return [...analyser.words.synonyms.map((group) => [group, group]), ...kinds].flatMap(([askedWords, others]) => {
    const kind = others[0] < "\x80" ? "word" : "run";
    const stems = askedWords.filter((word) => terms.some((term) => term.text[0] === word[0])).map((word) => analyser.stem(word));
    const asked = terms.find((term) => stems.includes(term.text) && !term.partOf);
    return asked ? others.map((word) => makeTerm(analyser.stem(word), kind, weights.synonym, asked.strong, { like: asked.text })) : [];
  });
}
