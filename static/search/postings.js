// Twin of daymem/search/postings.py.
"use strict";

const DIGITS = Array.from({ length: 92 }, (_, at) => String.fromCharCode(35 + at)).filter((digit) => !":<\\".includes(digit));
const VALUES = new Map(DIGITS.map((digit, value) => [digit, value]));

function* findDigits(group, term, prefix) {
  const rest = characters(term).slice(1).join("");
  const needle = prefix ? ` ${rest}` : ` ${rest}:`;
  for (let at = group.indexOf(needle); at >= 0; at = prefix ? group.indexOf(needle, at + 1) : -1) {
    const end = group.indexOf(" ", at + 1);
    const digits = group.slice(at, end >= 0 ? end : group.length).split(":")[1] ?? "";
    yield Array.from(digits, (digit) => VALUES.get(digit) ?? 0);
  }
}

function* findPostings(group, term, prefix) {
  for (const values of findDigits(group, term, prefix)) {
    let place = 0;
    for (let at = 0; at + 1 < values.length; at += 2) {
      place += values[at];
      if (values[at + 1]) yield [place, values[at + 1]];
    }
  }
}

function wordsIn(group, letter) {
  return Array.from(group.matchAll(/ ([a-z]+):/g), (match) => letter + match[1]);
}
