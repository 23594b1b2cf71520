// Twin of daymem/search/needed.py.
"use strict";

const [SUBJECT, VERB, DATE, LIGHT, FRAME] = ["subject", "verb", "date", "light", "frame"];
const MOST_KEYWORDS = 3;

const isAmong = (word, terms) => word.ways.some((way) => way.every((term) => terms.has(term)));

class Needs {
  constructor(units, query, lookup, scope, analyser) {
    this.words = neededWords(query, lookup, analyser);
    this.terms = withTrueStrength(lookup.terms, this.words);
    this.areFew = this.words.length <= MOST_KEYWORDS;
    this.hasSureDate = query.dates.some((phrase) => !phrase.vague);
    this.ranges = query.dates.map((phrase) => [isoDay(phrase.first), isoDay(phrase.last)]);
    this.days = new Map();
    this.elsewhere = new Set();
    const postings = new Map(lookup.terms.map((term, at) => [term.text, lookup.postings[at]]));
    for (const word of this.words) {
      let numbers = word.ways.flatMap((way) => [...unitsWithAll(way.map((term) => postings.get(term) ?? new Map()))]);
      if (hasFilter(scope) && numbers.length) this.elsewhere.add(word.text);
      if (hasFilter(scope)) numbers = numbers.filter((number) => admits(scope, units[number]));
      this.days.set(word.text, new Set(numbers.map((number) => units[number].day)));
    }
  }

  isInDates(day) {
    return this.ranges.some(([first, last]) => first <= day && day <= last);
  }

  matching(days) {
    const whole = this.withAllWords(days);
    return whole.size ? whole : this.withMostWords(days);
  }

  withMostWords(days) {
    const ofWords = this.words.filter((word) => word.part !== DATE).map((word) => this.days.get(word.text));
    if (ofWords.length <= MOST_KEYWORDS || ofWords.some((ofWord) => !ofWord.size)) return new Set();
    const count = (day) => ofWords.filter((ofWord) => ofWord.has(day)).length;
    const timely = days.filter((day) => !this.ranges.length || this.isInDates(day));
    const most = Math.max(0, ...timely.map(count));
    return new Set(2 * most > ofWords.length ? timely.filter((day) => count(day) === most) : []);
  }

  withAllWords(days) {
    return new Set(days.filter((day) => !this.lacks(day).length && (!this.hasSureDate || this.isInDates(day))));
  }

  lacks(day) {
    const absent = this.words.filter((word) => !this.days.get(word.text).has(day));
    return absent.filter((word) => word.part !== DATE || !this.isInDates(day)).map((word) => word.text);
  }

  hasASubject(day) {
    return this.words.some((word) => word.part === SUBJECT && this.days.get(word.text).has(day));
  }

  nowhere() {
    const absent = this.words.filter((word) => !this.days.get(word.text).size && !this.elsewhere.has(word.text));
    return absent.filter((word) => word.part !== DATE).map((word) => word.text);
  }

  ruleOut(word, day) {
    this.days.get(word).delete(day);
  }
}

function neededWords(query, lookup, analyser) {
  const parts = new Parts(query, analyser);
  const all = [...unspacedWords(query, lookup, parts), ...spacedWords(query, lookup, parts)];
  const asked = [...new Map(all.map((word) => [word.text, word])).values()];
  const present = new Set(asked.map((word) => word.part));
  if (present.has(SUBJECT) || query.phrases.length) return asked.filter((word) => [SUBJECT, VERB, DATE].includes(word.part));
  const nextBest = [VERB, LIGHT].find((part) => present.has(part)) ?? (query.dates.length ? "" : FRAME);
  const searched = new Set(lookup.terms.map((term) => term.text));
  const needed = [];
  for (const word of asked) {
    if (word.part === DATE) needed.push(word);
    else if (word.part === nextBest && isAmong(word, searched)) needed.push({ ...word, part: SUBJECT });
  }
  return needed;
}

class Parts {
  constructor(query, analyser) {
    const { words } = analyser;
    const stems = (list) => new Set(list.map((word) => analyser.wordTerms(word)[0])); // which are cached
    const frames = query.isQuestion ? [...words.emptyWords, ...words.framingWords, ...words.earliestWords, ...words.changeWords] : [];
    Object.assign(this, { analyser, words });
    this.frames = stems([...words.functionWords, ...frames]);
    this.light = stems(query.isQuestion ? words.verbs : []);
    this.dates = query.dates.filter((phrase) => phrase.vague).map((phrase) => query.text.slice(phrase.start, phrase.end)).join(" ");
    this.wanted = query.wanted.replaceAll(JOINT, "");
  }

  ofSpaced(term) {
    if (this.analyser.spacedWords(this.dates).includes(term.typed)) return DATE;
    if (term.kind === "word" && !this.wanted.includes(term.typed)) return FRAME;
    return this.listed(term.text) || (term.strong ? SUBJECT : VERB);
  }

  ofUnspaced(word) {
    if (this.dates.includes(word)) return DATE;
    if (this.listed(word)) return this.listed(word);
    const chars = characters(word), { nounEndings, lightCharacters, dropAlone, functionCharacters, freeCharacters } = this.words;
    const isNoun = nounEndings.includes(chars.at(-1));
    const loose = lightCharacters + dropAlone + functionCharacters;
    const isLight = lightCharacters.includes(chars[0]);
    if (chars.every((char) => loose.includes(char)) && (chars.length === 1 || isLight || !isNoun)) return isLight ? LIGHT : FRAME;
    return chars.length === 1 && freeCharacters.includes(word) && !isNoun ? VERB : SUBJECT;
  }

  listed(text) {
    if (this.frames.has(text)) return FRAME;
    return this.light.has(text) ? LIGHT : "";
  }
}

function unspacedWords(query, lookup, parts) {
  const counts = new Map();
  for (const [at, term] of lookup.terms.entries()) if (term.kind === "run") counts.set(term.text, total([...lookup.postings[at].values()]));
  const listed = new Set([...parts.frames, ...parts.light, ...lookup.terms.map((term) => term.like)]);
  let runs = parts.analyser.runs(removeWords(query.wanted, [...parts.words.earliestWords, ...parts.words.functionWords]));
  if (!runs.length) runs = parts.analyser.runs(query.wanted);
  const words = runs.flatMap((run) => new Segmenter(run, counts, listed, parts.words).cut());
  return words.map((word) => ({ text: word, part: parts.ofUnspaced(word), ways: [coveringPairs(word), ...synonymWays(word, lookup)] }));
}

function coveringPairs(word) {
  const pairs = pairwise(characters(word)).map((pair) => pair.join(""));
  return pairs.length ? pairs.filter((_, at) => at % 2 === 0 || at === pairs.length - 1) : [word];
}

function spacedWords(query, lookup, parts) {
  const words = [];
  for (const [at, term] of lookup.terms.entries()) {
    if (!term.typed || term.required) continue;
    const typed = query.terms[at];
    const ways = [[term.text], ...synonymWays(term.text, lookup)];
    if (typed.text !== term.text) ways.push([typed.text]);
    const promoted = lookup.terms.filter((part) => part.partOf === term.text && part.weight === 1);
    if (promoted.length) ways.push(promoted.map((part) => part.text));
    words.push({ text: term.typed, part: parts.ofSpaced(typed), ways });
  }
  return words;
}

function synonymWays(text, lookup) {
  return lookup.terms.filter((term) => term.like === text).map((term) => [term.text]);
}

function withTrueStrength(terms, words) {
  const ofSubjects = new Set(words.filter((word) => [SUBJECT, DATE].includes(word.part)).flatMap((word) => word.ways.flat()));
  return terms.map((term) => {
    const staysStrong = term.strong && (term.kind !== "run" || term.required || !words.length);
    return { ...term, strong: staysStrong || ofSubjects.has(term.text) };
  });
}
