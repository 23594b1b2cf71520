// Twin of daymem/search/diary_dates.py.
"use strict";

const MAY_OPEN_A_NAME = /^(?:[今明昨]日|[一二三四五六七八九十]{1,2}月)$/;
const MOST_YEARS_BACK = 30;

function withoutTitles(text, titles) {
  const blotted = text.split("");
  for (const title of titles) {
    for (const { index } of text.matchAll(escaped(title))) blotted.fill("|", index, index + title.length);
  }
  return blotted.join("");
}

function inThisDiary(dates, text, index, analyser) {
  for (const phrase of dates) {
    phrase.vague ||= isPartOfAName(phrase, text, index, analyser);
    if (phrase.yearless) moveToKnownYear(phrase, index);
  }
  return dates;
}

function isPartOfAName(phrase, text, index, analyser) {
  const written = text.slice(phrase.start, phrase.end), following = firstOf(text.slice(phrase.end), 1);
  if (!MAY_OPEN_A_NAME.test(written) || !analyser.runs(following).length) return false;
  if (`${analyser.words.dropAlone}${analyser.words.lightCharacters}份里`.includes(following)) return false;
  return unitsWithAll(pairwise(characters(written + following)).map((pair) => index.lookup(pair.join("")))).size > 0;
}

function moveToKnownYear(phrase, index) {
  const months = [...new Set(index.units.map((unit) => unit.day.slice(0, 7)))];
  for (let years = 0; years < Math.min(MOST_YEARS_BACK, yearOf(phrase.first) - 1); years++) {
    const first = addMonths(phrase.first, -12 * years), last = addMonths(phrase.last + 1, -12 * years) - 1;
    if (months.some((month) => isoDay(first).slice(0, 7) <= month && month <= isoDay(last).slice(0, 7))) {
      Object.assign(phrase, { first, last: Math.max(first, last) });
      return;
    }
  }
}
