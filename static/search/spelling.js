// Twin of daymem/search/spelling.py.
"use strict";

const SHORTEST_PREFIX = 3;
const SHORTEST_CORRECTED = 6;
const MOST_CORRECTED = 8;

function lookUp(index, query, analyser) {
  const terms = [...query.terms];
  const postings = terms.map((term) => termPostings(index, term));
  const lookup = { terms, postings, missing: [], corrected: [] };
  const typed = [...terms.keys()].filter((at) => terms[at].typed);
  for (const at of typed) {
    const term = terms[at];
    const hasSynonym = terms.some((other, place) => other.like === term.text && postings[place].size);
    if (postings[at].size || hasSynonym) continue;
    let other;
    if (!term.required && (other = completed(index, term, at === typed.at(-1), analyser))) {
      substitute(lookup, at, other, index);
    } else if (promoteParts(term, lookup)) {
      continue;
    } else if (!term.required && lookup.corrected.length < MOST_CORRECTED && (other = corrected(index, term))) {
      substitute(lookup, at, other, index);
      lookup.corrected.push(other);
    } else if (term.strong) {
      lookup.missing.push(term.typed);
    }
  }
  lookup.missing.push(...missingStretches(query, lookup, analyser));
  return lookup;
}

function termPostings(index, term) {
  return term.kind === "pair" ? new Map() : index.lookup(term.text, term.kind === "prefix");
}

function substitute({ terms, postings }, at, other, index) {
  const old = terms[at].text;
  terms[at] = other;
  postings[at] = termPostings(index, other);
  for (const [place, term] of terms.entries()) {
    if (term.kind === "pair") terms[place] = { ...term, text: term.text.split(" ").map((word) => (word === old ? other.text : word)).join(" ") };
    else if (term.like === old) terms[place] = { ...term, like: other.text };
  }
}

function completed(index, term, isLast, analyser) {
  const { typed } = term, short = typed.slice(0, SHORT_HASH);
  if (term.kind === "word" && typed.length > SHORT_HASH && HASH.test(typed) && index.lookup(short).size) return { ...term, text: short };
  if (lengthOf(typed) < SHORTEST_PREFIX || !(isLast || HASH.test(typed))) return null;
  if (index.lookup(typed, true).size) return { ...term, text: typed, kind: "prefix" };
  for (const ending of analyser.words.endings) {
    for (let length = 1; length < ending.length; length++) {
      if (!typed.endsWith(ending.slice(0, length))) continue;
      const stem = analyser.stem(typed + ending.slice(length));
      if (stem.length >= SHORTEST_PREFIX && index.lookup(stem).size) return { ...term, text: stem };
    }
  }
  const stem = analyser.stem(`${typed}ing`);
  return typed.at(-1) === typed.at(-2) && index.lookup(stem).size ? { ...term, text: stem } : null;
}

function promoteParts(term, { terms, postings }) {
  const parts = [...terms.keys()].filter((at) => terms[at].partOf === term.text);
  if (term.kind !== "word" || parts.length < 2 || !unitsWithAll(parts.map((at) => postings[at])).size) return false;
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
  while (typed && typed[0] === word[0]) [typed, word] = [typed.slice(1), word.slice(1)];
  const isSwap = typed[0] === word[1] && typed[1] === word[0] && typed.slice(2) === word.slice(2);
  return typed.slice(1) === word || typed === word.slice(1) || typed.slice(1) === word.slice(1) || isSwap;
}

function missingStretches(query, { terms, postings }, analyser) {
  const known = new Set(terms.filter((_, at) => postings[at].size).map((term) => term.text));
  const strong = new Set(terms.filter((term) => term.strong).map((term) => term.text));
  const missing = query.runs.map(characters).flatMap((run) => {
    let uncovered = "";
    run.forEach((char, at) => {
      const pairs = pairwise(run.slice(Math.max(0, at - 1), at + 2)).map((pair) => pair.join(""));
      const isLight = !uncovered.slice(-1).trim() && analyser.words.lightCharacters.includes(char);
      const isCovered = isLight || analyser.words.dropAlone.includes(char) || pairs.some((pair) => known.has(pair));
      uncovered += isCovered ? " " : char;
    });
    return uncovered.split(" ").filter((word) => lengthOf(word) > 1 || (strong.has(word) && !known.has(word)));
  });
  return [...new Set(missing)];
}
