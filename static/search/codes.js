// Twin of daymem/search/codes.py.
"use strict";

const CODE_END = String.raw`(?![a-z0-9\u02c8]|\.[0-9])`;
const NUMBER_SIGN = String.raw`(?<!&)#|/(?:pulls?|issues|merge_requests)/`;
const NUMBER_WORD = String.raw`(?:pr|pull request|issue)[ \u2010-]?#?|gh (?:pr|issue) [a-z]+ `;
const TICKET_KEY = String.raw`[a-z][a-z0-9\u02c8]{1,15}`;
const VERSION = String.raw`[0-9]{1,20}(?:\.[0-9]{1,20}){1,9}(?:-?(?:alpha|beta|rc|dev|a|b)\.?[0-9]+(?![a-z]))?`;
const CODE = new RegExp([
  String.raw`(?:${NUMBER_SIGN}|(?<![a-z0-9\u02c8])(?:${NUMBER_WORD}))([0-9]{1,9})${CODE_END}`,
  String.raw`(?<![a-z0-9\u02c8])(${TICKET_KEY})[\u2010-]([0-9]{1,9})${CODE_END}`,
  String.raw`(?<![a-z0-9\u02c8])(?<![0-9]\.)(?<![0-9][0-9]:)[a-z\u02c8]*(${VERSION})[a-z0-9\u02c8]*`,
].join("|"), "g");

function codeOf([, number, key, ticket, version]) {
  if (number) return `#${number}`;
  return (version ?? `${key}-${ticket}`).replaceAll(JOINT, "");
}

function findCodes(folded) {
  return Array.from(folded.matchAll(CODE), codeOf);
}

function splitCodes(folded) {
  return [[...folded.matchAll(CODE)], folded.replace(CODE, " ")];
}

function isCodeFor(asked, code) {
  return code === asked || (asked.endsWith(".") && code.startsWith(asked));
}
