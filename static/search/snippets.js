// Twin of daymem/search/snippets.py.
"use strict";

const SNIPPET_LENGTH = 160;
const SNIPPET_LEAD = 30;
const MOST_MARKS_WEIGHED = 40;
const HEADING_MARK = /(?<![^\n])#{2,6} /g;

// `text` is a list of characters in this file.
function findMarks(text, matcher) {
  const { analyser } = matcher, byChar = new Map([...new Set(text)].map((char) => [char, analyser.fold(char)]));
  const forms = text.map((char) => byChar.get(char)), jointed = [...forms];
  const oneUnitEach = text.map((char) => char[0]).join("");
  for (const hump of oneUnitEach.matchAll(HUMP)) jointed[hump.index] = JOINT + forms[hump.index];
  const spans = asWritten(literalSpans(forms.join(""), matcher), forms), folded = jointed.join("");
  spans.push(...asWritten([...wordSpans(folded, matcher), ...codeSpans(folded, matcher)], jointed));
  const marks = [];
  for (const [start, end] of spans.sort((left, right) => left[0] - right[0] || left[1] - right[1])) {
    if (marks.length && start <= marks.at(-1)[1]) marks.at(-1)[1] = Math.max(end, marks.at(-1)[1]);
    else marks.push([start, end]);
  }
  return marks;
}

function literalSpans(folded, matcher) {
  const spans = [];
  for (const { text } of matcher.terms.filter((term) => term.kind === "run" || (term.text.includes(".") && term.kind !== "code"))) {
    for (let at = folded.indexOf(text); at >= 0; at = folded.indexOf(text, at + 1)) spans.push([at, at + text.length]);
  }
  return spans;
}

function wordSpans(folded, matcher) {
  const spans = [];
  for (const [start, end] of matcher.chunks(folded)) {
    const spaced = folded.slice(start, end).replace(matcher.analyser.run, (run) => " ".repeat(run.length));
    for (const { 0: word, index } of spaced.matchAll(WORD)) {
      if (matcher.count(word).size) spans.push([start + index, start + index + word.length]);
    }
  }
  return spans;
}

function codeSpans(folded, matcher) {
  const spans = [];
  for (const [, { text: asked }] of matcher.codes) {
    for (const match of folded.matchAll(CODE)) if (isCodeFor(asked, codeOf(match))) spans.push([match.index, match.index + match[0].length]);
  }
  return spans;
}

function asWritten(spans, forms) {
  const origin = spans.length ? forms.flatMap((form, at) => Array(form.length).fill(at)) : [];
  return spans.map(([start, end]) => [origin[start], origin[end - 1] + 1]);
}

function snippetStart(text, marks) {
  const lengths = marks.map(([markStart], at) => {
    const reach = markStart + SNIPPET_LENGTH - SNIPPET_LEAD;
    const within = marks.slice(at, at + MOST_MARKS_WEIGHED).filter(([, end]) => end <= reach);
    const different = new Set(within.map(([start, end]) => text.slice(start, end).join("")));
    return lengthOf([...different].join(""));
  });
  const first = marks[lengths.indexOf(greatest(lengths))]?.[0] ?? 0;
  const start = Math.max(0, Math.min(first - SNIPPET_LEAD, text.length - SNIPPET_LENGTH));
  return start && text.slice(start, first).includes(" ") ? text.indexOf(" ", start) + 1 : start;
}

// Returns the snippet as pieces that are marked or not, which is what the page needs.
function makeSnippet(passage, matcher) {
  const text = characters(squeeze(passage.replace(HEADING_MARK, "")));
  const marks = findMarks(text, matcher);
  const start = snippetStart(text, marks);
  const end = Math.min(text.length, start + SNIPPET_LENGTH);
  const cut = (from, to) => text.slice(from, to).join("");
  const pieces = [[start ? "…" : "", false]];
  let at = start;
  for (const [left, right] of marks.filter(([from, to]) => to > start && from < end)) {
    pieces.push([cut(at, Math.max(at, left)), false], [cut(Math.max(at, left), Math.min(right, end)), true]);
    at = Math.min(right, end);
  }
  pieces.push([cut(at, end), false], [end < text.length ? "…" : "", false]);
  return pieces.filter(([piece]) => piece);
}

function marker(terms, analyser) {
  return new Matcher(terms.filter((term) => term.strong), analyser);
}
