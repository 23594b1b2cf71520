// Twin of daymem/search/postings.py.
"use strict";

const DIGITS = Array.from({ length: 92 }, (_, at) => String.fromCharCode(35 + at)).filter((digit) => !":<\\".includes(digit));
const VALUES = new Map(DIGITS.map((digit, value) => [digit, value]));

function findPostings(group, term, prefix) {
  const found = [], rest = characters(term).slice(1).join("");
  const needle = prefix ? ` ${rest}` : ` ${rest}:`;
  for (let at = group.indexOf(needle); at >= 0; at = prefix ? group.indexOf(needle, at + 1) : -1) {
    const end = group.indexOf(" ", at + 1);
    const digits = group.slice(at, end >= 0 ? end : group.length).split(":")[1] ?? "";
    for (let place = 0; place + 1 < digits.length; place += 2) {
      found.push([VALUES.get(digits[place]) ?? 0, VALUES.get(digits[place + 1]) ?? 0]);
    }
  }
  return found;
}
