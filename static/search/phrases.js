// Twin of daymem/search/phrases.py.
"use strict";

const EMPHASIS = /\*\*|`|~~/g;
const STAR_IN_CHINESE = /(?<=[^\0-\x7f])\*(?=[^\0-\x7f])/g;
const LINK = /(?<![A-Za-z0-9_\]])\[((?:[^[\]]|\[[^[\]]{0,99}\]){1,500})\]\(((?=[^ \n)]{0,2000}[./:#])(?:[^ \n()]|\([^ \n()]{0,200}\)){1,2000}(?: "[^"\n]{0,200}")?)\)/gu;
const UNSEEN = /[*`~\u02c8\u00ad\u200b\u2060\ufe0f\ufeff]/g;
const ENTITIES = { "&lt;": "<", "&gt;": ">", "&quot;": '"', "&#39;": "'", "&nbsp;": " ", "&amp;": "&" };
const MARKUP = [
  [/(?:^|\n)(?:[ \t]*(?:>|(?:[-+*]|[0-9]+[.)]|#{1,6}|\[[ x]\]) ))+/g, "\n"],
  [/\n[ |:]*---[ |:-]*(?=\n)|<br ?\/?>|(?<!\\)\|/g, " "],
  [/\[([^[\]]{1,500})\](?:\[[^[\]]{0,99}\]|\([^ \n()]{0,2000}\))/gu, "$1"],
  [/<([a-z]+:[^ <>]+|[^ <>@]+@[^ <>]+)>/g, "$1"],
  [/(?<![a-z0-9\\_])_+|(?<![\\_])_+(?![a-z0-9_])/g, ""],
  [/\\([!-/:-@[-`{-~\n])/g, "$1"],
];

function readable(text) {
  text = text.replace(EMPHASIS, "").replace(STAR_IN_CHINESE, "");
  if (!text.includes("](")) return text;
  const addresses = Array.from(text.matchAll(LINK), (link) => link[2]);
  return [text.replace(LINK, "$1"), ...addresses].join("\n");
}

function asSeen(folded) {
  if (folded.includes("](")) folded = folded.replace(LINK, "$1");
  return squeeze(folded.replace(UNSEEN, "")).replaceAll("\u2010", "-");
}

function asShown(folded) {
  for (const [pattern, seen] of MARKUP) folded = folded.replace(pattern, seen);
  for (const [entity, char] of Object.entries(ENTITIES)) folded = folded.replaceAll(entity, char);
  return folded;
}

function hasPhrase(folded, phrase) {
  const longest = (phrase.match(WORD) ?? []).reduce((best, word) => (lengthOf(word) > lengthOf(best) ? word : best), "");
  if (!folded.replace(UNSEEN, "").includes(longest)) return false;
  let pattern = escaped(phrase);
  if (/^[0-9]/.test(phrase)) pattern = String.raw`(?<![0-9])(?<![0-9]\.)${pattern}`;
  if (/[0-9]$/.test(phrase)) pattern += String.raw`(?!\.?[0-9])`;
  return asSeen(folded).search(pattern) >= 0 || asSeen(asShown(folded)).search(pattern) >= 0;
}
