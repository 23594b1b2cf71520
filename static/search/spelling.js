// Twin of daymem/search/spelling.py.
"use strict";

const SHORTEST_PREFIX = 3;
const NAME_AND_NUMBER = /^([a-z]{2,})-?([0-9]+)$/;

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
    if (!term.required && (other = otherSpelling(index, term))) {
      substitute(lookup, at, other, index);
      lookup.corrected.push(other);
    } else if (!term.required && (other = completed(index, term, at === typed.at(-1), analyser))) {
      substitute(lookup, at, other, index);
    } else if (promoteParts(term, lookup)) {
      continue;
    } else if (term.strong) {
      lookup.missing.push(term.typed);
    }
  }
  lookup.missing.push(...missingStretches(query, lookup, analyser));
  return lookup;
}

function termPostings(index, term) {
  return term.kind === "pair" ? new Map() : index.lookup(term.text, term.kind === "prefix" || term.text.endsWith("."));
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

function otherSpelling(index, term) {
  const parts = term.typed.match(NAME_AND_NUMBER)?.slice(1);
  if (!parts) return null;
  const [text, kind] = term.kind === "code" ? [parts.join(""), "word"] : [parts.join("-"), "code"];
  return index.lookup(text).size ? { ...term, text, kind } : null;
}

function completed(index, term, isLast, analyser) {
  const { typed } = term, short = typed.slice(0, SHORT_HASH);
  if (term.kind === "code") {
    const isSeries = term.text.split(".").length === 2 && index.lookup(`${term.text}.`, true).size;
    return isSeries ? { ...term, text: `${term.text}.` } : null;
  }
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
