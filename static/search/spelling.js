// Twin of daymem/search/spelling.py.
"use strict";

const SHORTEST_PREFIX = 3;
const SHORTEST_CORRECTED = 6;
const MOST_CORRECTED = 8;

function lookUp(index, query, analyser) {
  const terms = [...query.terms];
  const postings = terms.map((term) => (term.kind === "pair" ? new Map() : index.lookup(term.text)));
  const found = { terms, postings, missing: [], corrected: [] };
  const typed = [...terms.keys()].filter((at) => terms[at].typed);
  for (const at of typed) {
    const term = terms[at];
    const hasSynonym = terms.some((one, place) => one.like === term.text && postings[place].size);
    if (postings[at].size || hasSynonym) continue;
    let other = !term.required && standIn(index, term, at === typed.at(-1), analyser);
    if (!other) {
      if (promoteParts(term, found)) continue;
      other = !term.required && found.corrected.length < MOST_CORRECTED && corrected(index, term);
      if (other) found.corrected.push(other);
    }
    if (other) substitute(found, at, other, index);
    else if (term.strong) found.missing.push(term.typed);
  }
  found.missing.push(...missingStretches(query, found, analyser));
  return found;
}

function substitute({ terms, postings }, at, other, index) {
  const old = terms[at].text;
  [terms[at], postings[at]] = [other, index.lookup(other.text, other.kind === "prefix")];
  terms.forEach((term, place) => {
    if (term.kind === "pair") terms[place] = { ...term, text: term.text.split(" ").map((word) => (word === old ? other.text : word)).join(" ") };
    else if (term.like === old) terms[place] = { ...term, like: other.text };
  });
}

function standIn(index, term, isLast, analyser) {
  const { typed } = term, short = typed.slice(0, SHORT_HASH);
  if (term.kind === "word" && typed.length > SHORT_HASH && HASH.test(typed) && index.lookup(short).size) return { ...term, text: short };
  if (lengthOf(typed) < SHORTEST_PREFIX || !(isLast || HASH.test(typed))) return null;
  if (index.lookup(typed, true).size) return { ...term, text: typed, kind: "prefix" };
  for (const ending of analyser.words.endings) {
    for (let length = 1; length < ending.length; length++) {
      const stem = typed.endsWith(ending.slice(0, length)) ? analyser.stem(typed + ending.slice(length)) : "";
      if (stem.length >= SHORTEST_PREFIX && index.lookup(stem).size) return { ...term, text: stem };
    }
  }
  const stem = typed.at(-1) === typed.at(-2) ? analyser.stem(`${typed}ing`) : "";
  return stem && index.lookup(stem).size ? { ...term, text: stem } : null;
}

function promoteParts(term, { terms, postings }) {
  const parts = [...terms.keys()].filter((at) => terms[at].partOf === term.text && term.kind === "word");
  if (parts.length < 2 || ![...postings[parts[0]].keys()].some((unit) => parts.every((at) => postings[at].has(unit)))) return false;
  for (const at of parts) terms[at] = { ...terms[at], weight: 1, strong: term.strong };
  return true;
}

function corrected(index, term) {
  if (!term.strong || term.typed.length < SHORTEST_CORRECTED || !PLAIN_WORD.test(term.typed)) return null;
  const near = [...index.wordsStarting(term.text[0])].filter((word) => isOneSlip(term.text, word)).sort();
  const sizes = near.map((word) => index.lookup(word).size);
  return near.length ? { ...term, text: near[sizes.indexOf(greatest(sizes))] } : null;
}

function isOneSlip(typed, word) {
  if (Math.abs(typed.length - word.length) > 1 || word.length < SHORTEST_CORRECTED - 1) return false;
  let at = 0;
  while (at < Math.min(typed.length, word.length) && typed[at] === word[at]) at++;
  const one = typed.slice(at), other = word.slice(at);
  const isSwap = one[0] === other[1] && one[1] === other[0] && one.slice(2) === other.slice(2);
  return one.slice(1) === other || one === other.slice(1) || one.slice(1) === other.slice(1) || isSwap;
}

function missingStretches(query, { terms, postings }, analyser) {
  const known = new Set(terms.filter((_, at) => postings[at].size).map((term) => term.text));
  const strong = new Set(terms.filter((term) => term.strong).map((term) => term.text));
  const missing = query.runs.map(characters).flatMap((run) => {
    let stretch = "";
    run.forEach((char, at) => {
      const pairs = pairwise(run.slice(Math.max(0, at - 1), at + 2)).map((pair) => pair.join(""));
      const isLight = !stretch.slice(-1).trim() && analyser.words.lightCharacters.includes(char);
      const isCovered = isLight || analyser.words.dropAlone.includes(char) || pairs.some((pair) => known.has(pair));
      stretch += isCovered ? " " : char;
    });
    return stretch.split(" ").filter((word) => lengthOf(word) > 1 || (strong.has(word) && !known.has(word)));
  });
  return [...new Set(missing)];
}
