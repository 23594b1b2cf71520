// Twin of daymem/search/query.py.
"use strict";

const LONGEST_QUERY = 1000;
const QUOTED = /["“”「『]([^"“”「」『』]*)["“”」』]/g;
const ASKED_VERB = /\b(?:did|do|have|had) (?:i|we|you) (?:(?:ever|first|last) )?([a-z]+)|([^ ]过)/gu;

const makeTerm = (text, kind, weight, strong, more = {}) => ({ text, kind, weight, strong, required: false, ...more });
const isAscii = (word) => word < "\x80";

function removeWords(text, words) {
  const longestFirst = words.filter((word) => text.includes(word)).sort((left, right) => right.length - left.length);
  const patterns = longestFirst.map((word) => (isAscii(word) ? `\\b${word}\\b` : word));
  return patterns.length ? text.replace(new RegExp(patterns.join("|"), "g"), " ") : text;
}

function removePatterns(text, patterns) {
  return patterns.reduce((rest, pattern) => squeeze(rest.replace(new RegExp(pattern, "gu"), " ")), text);
}

function hasAnyWord(text, words) {
  return removeWords(text, words) !== text;
}

function parseQuery(text, today, index, analyser, tables, titles = []) {
  const { words } = analyser, { weights } = tables;
  const folded = squeeze(analyser.foldWithJoints(text.replace(EMPHASIS, "")));
  const phrases = [...folded.matchAll(QUOTED)].map((match) => asSeen(match[1])).filter(Boolean);
  const request = squeeze(folded.replace(QUOTED, " | "));
  const unquoted = removePatterns(request, words.requests) || request;
  let dates = inThisDiary(findDates(withoutTitles(unquoted, titles), today, tables.dates), unquoted, index, analyser);
  const undated = cutOut(unquoted, dates);
  const wantsRecent = hasAnyWord(undated, words.recencyWords);
  const wantsChange = hasAnyWord(undated, words.changeWords);

  const askingWords = [...words.recencyWords, ...words.questionWords];
  let subject = removeWords(undated, [...askingWords, ...words.emptyWords]);
  if (!dates.length && !phrases.length && index.units.length && asksForFirstDay(undated, subject, analyser, weights)) {
    const first = dayNumber(index.units.map((unit) => unit.day).sort()[0]);
    dates = [{ start: 0, end: 0, first, last: first, vague: false, hour: null }];
    subject = "";
  }
  const hasSubject = phrases.length > 0 || findTerms(subject, analyser, weights).length > 0;
  const asksOnlyWhen = !hasSubject && (dates.length > 0 || wantsRecent);

  let searched, wanted;
  if (asksOnlyWhen) {
    searched = wanted = dates.filter((phrase) => phrase.vague).map((phrase) => unquoted.slice(phrase.start, phrase.end)).join(" ");
  } else {
    const worded = cutOut(unquoted, dates.filter((phrase) => !phrase.vague));
    searched = removeWords(worded, askingWords);
    wanted = removeWords(removePatterns(worded, words.questionForms), askingWords);
    if (!findTerms(wanted, analyser, weights).length) wanted = searched;
  }
  let terms = weakenVerbs(findTerms(searched, analyser, weights), searched, analyser);
  terms.push(...synonymsOf(terms, analyser, weights), ...otherWaysToGo(searched, analyser));
  if (terms.length && !asksOnlyWhen) terms.push(...dateTerms(unquoted, dates, analyser, weights));
  for (const phrase of phrases) terms.unshift(...phraseTerms(phrase, analyser, weights));
  if (!terms.length && !asksOnlyWhen) {
    searched = wanted = unquoted;
    terms = findTerms(searched, analyser, weights, true);
  }
  const runs = analyser.runs([searched, ...phrases].join(" "));
  const dateOnly = asksOnlyWhen && dates.length > 0;
  const isQuestion = unquoted !== request || hasAnyWord(unquoted, [...askingWords, ...words.askingWords]);
  return { terms: distinct(terms), phrases, dates, dateOnly, wantsRecent, wantsChange, isQuestion, runs, text: unquoted, wanted };
}

function asksForFirstDay(text, subject, analyser, weights) {
  const rest = removeWords(subject, analyser.words.earliestWords);
  return text !== subject && subject !== rest && !findTerms(rest, analyser, weights).length;
}

function weakenVerbs(terms, text, analyser) {
  const light = analyser.words.lightCharacters + analyser.words.dropAlone;
  const asked = [...text.matchAll(ASKED_VERB)].map((match) => match[1] ?? match[2]);
  const verbs = new Set([...analyser.words.verbs, ...asked].map((word) => analyser.stem(word)));
  const isVerb = (term) => verbs.has(term.text) || (term.kind === "run" && characters(term.text).every((char) => light.includes(char)));
  const weakened = terms.map((term) => (isVerb(term) ? { ...term, strong: false } : term));
  return weakened.some((term) => term.strong) ? weakened : terms;
}

function dateTerms(text, dates, analyser, weights) {
  const terms = dates.flatMap((phrase) => findTerms(text.slice(phrase.start, phrase.end), analyser, weights));
  return terms.filter((term) => term.weight === 1).map((term) => makeTerm(term.text, term.kind, weights.dateWords, false));
}

function phraseTerms(phrase, analyser, weights) {
  const terms = findTerms(phrase, analyser, weights, true);
  return terms.map((term) => ({ ...term, required: ["run", "word", "code"].includes(term.kind) && !term.partOf }));
}

function distinct(terms) {
  const byText = new Map();
  for (const term of terms) {
    const kept = byText.get(term.text) ?? term;
    byText.set(term.text, { ...kept, strong: kept.strong || term.strong, required: kept.required || term.required });
  }
  return [...byText.values()];
}

function findTerms(text, analyser, weights, keepAll = false) {
  const terms = analyser.runs(text).flatMap((run) => runTerms(characters(run), analyser, weights, keepAll));
  const names = analyser.names(text);
  terms.push(...names.map((name) => makeTerm(name, "name", 1, true, { typed: name })));
  const [codes, rest] = splitCodes(text);
  for (const code of codes) {
    if (!names.some((name) => name.includes(code[0]))) terms.push(makeTerm(codeOf(code), "code", 1, true, { typed: code[0].replaceAll(JOINT, "") }));
  }
  const stems = [];
  for (const word of analyser.spacedWords(rest)) {
    if (analyser.stopWords.has(word) && !keepAll) continue;
    const [stem, ...parts] = analyser.wordTerms(word);
    const typed = word.replaceAll(JOINT, "");
    const name = names.find((dotted) => dotted.split(/[._-]/).includes(typed));
    if (name) terms.push(makeTerm(stem, "word", weights.wordPart, false, { partOf: name }));
    else terms.push(makeTerm(stem, "word", 1, true, { typed }));
    terms.push(...parts.map((part) => makeTerm(part, "word", weights.wordPart, false, { partOf: name ?? stem })));
    stems.push(...stemsForPairs(word, [stem, ...parts]));
  }
  return [...terms, ...pairwise(stems).map((pair) => makeTerm(pair.join(" "), "pair", weights.wordPair, false))];
}

function stemsForPairs(word, terms) {
  return word.includes(JOINT) && terms.length > 1 ? terms.slice(1) : terms.slice(0, 1);
}

function runTerms(run, analyser, weights, keepAll) {
  const { dropAlone: notAlone = "", dropFirst: notFirst = "", dropSecond: notSecond = "" } = keepAll ? {} : analyser.words;
  const terms = [];
  for (const [at, char] of run.entries()) {
    const before = run[at - 1] ?? "", after = run[at + 1] ?? "";
    if (!notAlone.includes(char)) {
      const standsAlone = notAlone.includes(before) && notAlone.includes(after);
      terms.push(makeTerm(char, "run", weights.character, standsAlone));
    }
    if (after && !notFirst.includes(char) && !notSecond.includes(after)) terms.push(makeTerm(char + after, "run", 1, true));
  }
  return terms;
}

function synonymsOf(terms, analyser, weights) {
  const groups = analyser.words.synonyms.map((group) => [group, group]);
  groups.push(...Object.entries(analyser.words.kinds).map(([word, kinds]) => [[word], kinds]));
  const synonyms = [];
  for (const [askedWords, others] of groups) {
    const stems = askedWords.map((word) => analyser.wordTerms(word)[0]); // which are cached
    const asked = terms.find((term) => stems.includes(term.text) && !term.partOf);
    if (!asked) continue;
    const kind = isAscii(others[0]) ? "word" : "run";
    for (const word of others) synonyms.push(makeTerm(analyser.stem(word), kind, weights.synonym, asked.strong, { like: asked.text }));
  }
  return synonyms;
}

function otherWaysToGo(text, analyser) {
  const [go, ...others] = analyser.words.goingCharacters;
  const terms = [];
  for (const run of analyser.runs(text).map(characters)) {
    for (let at = 0; at < run.length - 2; at++) {
      if (run[at] === go) terms.push(...others.map((verb) => makeTerm(verb + run[at + 1], "run", 1, false)));
    }
  }
  return terms;
}
