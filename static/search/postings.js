// Twin of daymem/search/postings.py. The units of a file have the numbers from `start` up to `end` here.
"use strict";

const DIGITS = Array.from({ length: 92 }, (_, at) => String.fromCharCode(35 + at)).filter((digit) => !":<\\".includes(digit));
const VALUES = new Map(DIGITS.map((digit, value) => [digit, value]));

function findPostings(groups, term, prefix) {
  const rest = characters(term).slice(1).join("");
  const needle = prefix ? ` ${rest}` : ` ${rest}:`;
  const postings = new Map();
  for (const group of groups) {
    for (let at = group.text.indexOf(needle); at >= 0; at = group.text.indexOf(needle, at + 1)) {
      readPostings(group, at, postings);
      if (!prefix) break;
    }
  }
  return postings;
}

// Adds those of the entry that starts at `at` to `postings`.
function readPostings({ text, start, end }, at, postings) {
  const entryEnd = text.indexOf(" ", at + 1);
  const digits = text.slice(at, entryEnd >= 0 ? entryEnd : text.length).split(":")[1] ?? "";
  let number = start;
  for (let place = 0; place + 1 < digits.length; place += 2) {
    number += VALUES.get(digits[place]) ?? 0;
    const count = VALUES.get(digits[place + 1]);
    if (count && number < end) addTo(postings, number, count);
  }
}

function wordsIn(text, letter) {
  return Array.from(text.matchAll(/ ([a-z]+):/g), (match) => letter + match[1]);
}

function unitsWithAll(needed) {
  return new Set([...needed[0].keys()].filter((number) => needed.every((postings) => postings.has(number))));
}
