// Twin of daymem/search/titles.py.
"use strict";

const IN_TITLE_MARKS = /《([^《》]+)》/g;
const TITLE_CASE = /(?<![A-Za-z])[A-Z][A-Za-z]+(?: (?:[a-z]{1,4} ){0,2}[A-Z][A-Za-z]+)+/g;
const WORD_BEFORE = /(?<![a-z0-9'])[a-z]{2,30} $/;
const WORD_AFTER = /^ [a-z]{2,30}(?![a-z0-9])/;
const MOST_TITLES = 4;

async function findTitles(text, today, wording) {
  const { analyser } = wording, grammar = wording.tables.dates;
  text = squeeze(text);
  const folded = squeeze(analyser.foldWithJoints(text));
  const titles = folded.match(IN_TITLE_MARKS) ?? [];
  for (const written of (text.match(TITLE_CASE) ?? []).slice(0, MOST_TITLES)) {
    if (await isTitleWithADate(written, today, wording)) titles.push(analyser.foldWithJoints(written));
  }
  const names = [...folded.matchAll(withMacros(grammar.named, grammar))].slice(0, MOST_TITLES);
  const dates = names.length ? findDates(folded, today, grammar) : [];
  for (const name of names) {
    if (!overlapsADate(dates, name.index, name.index + name[0].length)) continue;
    for (const [start, end] of neighbours(folded, name, wording)) {
      const title = !overlapsADate(dates, start, end) && (await titleWith(text, name, start, end, wording));
      if (title) titles.push(title);
    }
  }
  return titles;
}

function overlapsADate(dates, start, end) {
  return dates.some((phrase) => phrase.start < end && start < phrase.end);
}

function isSubject(word, { analyser: { words, stopWords } }) {
  if (isAllAscii(word)) return !stopWords.has(word) && !words.emptyWords.includes(word) && !words.verbs.includes(word);
  const light = words.dropAlone + words.lightCharacters;
  return !characters(word).some((char) => light.includes(char)) && !words.questionWords.includes(word);
}

async function isTitleWithADate(written, today, wording) {
  const { analyser } = wording, grammar = wording.tables.dates;
  const folded = analyser.foldWithJoints(written);
  const dates = findDates(folded, today, grammar);
  if (!analyser.spacedWords(cutOut(folded, dates)).some((word) => isSubject(word, wording))) return false;
  const dated = dates.flatMap((phrase) => folded.slice(phrase.start, phrase.end).split(" "));
  for (const word of written.split(" ").slice(1)) {
    const isName = matches(withMacros("<DAYNAME>|<MONTH>", grammar), word.toLowerCase());
    if (/^[A-Z]/.test(word) && dated.includes(word.toLowerCase()) && !isName) return (await wording.textsSaying(folded)).length > 0;
  }
  return false;
}

function neighbours(folded, name, wording) {
  const start = name.index, end = start + name[0].length;
  const spans = [];
  if (isAllAscii(name[0])) {
    const before = folded.slice(0, start).match(WORD_BEFORE), after = folded.slice(end).match(WORD_AFTER);
    if (before) spans.push([before.index, start - 1]);
    if (after) spans.push([end + 1, end + after[0].length]);
  } else {
    const before = characters(folded.slice(0, start)).slice(-2).join(""), following = firstOf(folded.slice(end), 2).replace(/的$/, "");
    const [after] = wording.analyser.runs(following);
    if (lengthOf(before) === 2 && wording.analyser.runs(before)[0] === before) spans.push([start - before.length, start]);
    if (after && following.startsWith(after)) spans.push([end, end + after.length]);
    const three = firstOf(folded.slice(end), 3), chars = characters(three);
    if (chars.length === 3 && wording.analyser.runs(three)[0] === three) {
      const [hasFirst, hasSecond] = pairwise(chars).map((pair) => wording.index.lookup(pair.join("")).size > 0);
      if (hasSecond && (chars[0] === "的" || !hasFirst)) spans.push([end, end + (chars[0] === "的" ? three : chars[0]).length]);
    }
  }
  return spans.filter(([first, last]) => isSubject(folded.slice(first, last).replace(/^的/, ""), wording));
}

async function titleWith(text, name, start, end, wording) {
  const folded = name.input;
  const neighbour = folded.slice(start, end);
  const title = folded.slice(Math.min(start, name.index), Math.max(end, name.index + name[0].length));
  const texts = await wording.textsSaying(title);
  if (!texts.length) return null;
  const isAll = title === folded.replace(/^[?!.。 ]+|[?!.。 ]+$/g, "");
  let isTitle;
  if (isAllAscii(title)) {
    const capitalised = title.replace(/\b[a-z]/g, (letter) => letter.toUpperCase());
    isTitle = isAll || [text, ...texts].some((written) => written.includes(capitalised));
  } else {
    const marked = wording.analyser.fold(texts.join("\n")).match(IN_TITLE_MARKS) ?? [];
    isTitle = marked.some((words) => words.includes(title));
    if (neighbour[0] === "的") return isTitle ? title : null;
    if (lengthOf(neighbour) === 1) return isTitle || name[0].endsWith("月") ? title : null;
    isTitle ||= isAll && start < name.index;
  }
  return isTitle || needsTheDate(neighbour, title, wording) ? title : null;
}

function needsTheDate(neighbour, title, wording) {
  const [alone, together] = [neighbour, title].map((words) => unitsWithAll(wording.termsOf(words).map((term) => wording.index.lookup(term))));
  return 2 * together.size > alone.size || !alone.size;
}
