// Twin of daymem/search/passages.py.
"use strict";

const SNIPPET_LENGTH = 160;
const SNIPPET_LEAD = 30;
const SUPPORT_RANK = 3;

function entryText(day) {
  return [day.title, day.summary, ...day.events.map((event) => event.text), ...day.keywords, ...day.entities, ...day.aliases].join("\n");
}

function dayPassages(day, weights) {
  const passages = [], titled = new Set();
  for (const message of day.messages) {
    const { speaker = "", title = "" } = message;
    const parts = [speaker ? `${speaker}: ${message.text}` : message.text];
    parts.push(...message.images.map((image) => image.caption).filter(Boolean));
    if (title && !titled.has(title) && !message.text.includes(title)) parts.push(title);
    titled.add(title);
    passages.push({ text: parts.join("\n"), weight: message.role === "user" || speaker ? 1 : weights.assistant, message });
  }
  return [...passages, { text: entryText(day), weight: day.by === "offline" && passages.length ? 0 : 1, message: null }];
}

function countMatches(folded, terms, analyser) {
  const counts = new Map();
  terms.forEach((term, at) => {
    if (term.kind === "run" && folded.includes(term.text)) counts.set(at, folded.split(term.text).length - 1);
  });
  if (terms.some((term) => term.kind !== "run")) {
    const words = analyser.spacedWords(folded);
    const stems = words.filter((word) => !analyser.stopWords.has(word)).map((word) => analyser.wordTerms(word)[0]);
    const found = [...words.flatMap((word) => analyser.wordTerms(word)), ...pairwise(stems).map((pair) => pair.join(" "))];
    terms.forEach((term, at) => {
      if (term.kind === "run") return;
      const same = term.kind === "prefix" ? stems.filter((stem) => stem.startsWith(term.text)) : found.filter((one) => one === term.text);
      if (same.length) counts.set(at, same.length);
    });
  }
  return counts;
}

function saturate(count, relativeLength, k1, b) {
  return count / (count + k1 * (1 - b + b * relativeLength));
}

function bestPassage(day, terms, phrases, meanLength, analyser, weights) {
  // Kept with the day, since each keystroke asks again.
  const passages = (day.passages ??= dayPassages(day, weights));
  const texts = (day.folded ??= passages.map((passage) => analyser.fold(passage.text)));
  const squeezed = phrases.length ? texts.map(squeeze) : [];
  if (!phrases.every((phrase) => squeezed.some((text) => text.includes(phrase)))) return [0, null];
  const counts = texts.map((text) => countMatches(text, terms, analyser));
  const priors = messagePriors(passages, texts, terms, analyser, weights);
  const scored = [];
  passages.forEach((_, at) => {
    if (counts[at].size && passages[at].weight && (!phrases.length || phrases.some((phrase) => squeezed[at].includes(phrase)))) {
      scored.push([priors[at] * windowScore(passages, texts, counts, at, terms, meanLength, weights), at]);
    }
  });
  scored.sort((one, other) => other[0] - one[0] || one[1] - other[1]);
  if (!scored.length) return [0, passages.at(-1)];
  const support = scored[SUPPORT_RANK]?.[0] ?? 0;
  const shown = scored.map(([, at]) => passages[at]).find((passage) => passage.message) ?? passages.at(-1);
  return [scored[0][0] + weights.support * support, shown];
}

function windowScore(passages, texts, counts, centre, terms, meanLength, weights) {
  const totals = new Map(), middle = passages[centre].message;
  let length = 0;
  for (let at = Math.max(0, centre - 1); at < Math.min(passages.length, centre + 2); at++) {
    const other = passages[at].message;
    if (at !== centre && !(middle && other && other.session === middle.session)) continue;
    length += lengthOf(texts[at]);
    const share = passages[at].weight * (at === centre ? 1 : weights.neighbour);
    for (const [index, count] of counts[at]) totals.set(index, (totals.get(index) ?? 0) + share * count);
  }
  const relative = length / (3 * meanLength);
  let score = 0;
  for (const index of [...totals.keys()].sort((one, other) => one - other)) {
    score += terms[index].weight * saturate(totals.get(index), relative, weights.passageK1, weights.passageB);
  }
  return score;
}

function messagePriors(passages, texts, terms, analyser, weights) {
  const speakers = passages.map((passage) => passage.message?.speaker ?? "");
  const strong = terms.filter((term) => term.strong);
  const named = [...new Set(speakers)].filter((name) => name && countMatches(analyser.fold(name), strong, analyser).size);
  return passages.map(
    (passage, at) =>
      (1 + weights.telling * analyser.hasAny(texts[at], "tellingWords")) *
      (1 + weights.firstPerson * analyser.hasAny(texts[at], "firstPersonWords")) *
      (texts[at].endsWith("?") ? weights.question : 1) *
      (named.length && !named.includes(speakers[at]) ? weights.otherSpeaker : 1) *
      (passage.weight === 1 ? 1 : weights.assistantPassage),
  );
}

// `text` is a list of characters here.
function findMarks(text, terms, analyser) {
  const forms = new Map([...new Set(text)].map((char) => [char, analyser.fold(char)]));
  const folded = text.map((char) => forms.get(char)).join("");
  const origin = text.flatMap((char, at) => Array(forms.get(char).length).fill(at));
  const spans = [];
  for (const term of terms.filter((one) => one.strong && one.kind === "run")) {
    for (let at = folded.indexOf(term.text); at >= 0; at = folded.indexOf(term.text, at + 1)) spans.push([at, at + term.text.length]);
  }
  const wanted = terms.filter((term) => term.strong && term.kind !== "run");
  for (const word of wanted.length ? folded.replace(analyser.run, (run) => " ".repeat(run.length)).matchAll(analyser.word) : []) {
    if (countMatches(word[0], wanted, analyser).size) spans.push([word.index, word.index + word[0].length]);
  }
  const marks = [];
  const written = spans.map(([start, end]) => [origin[start], origin[end - 1] + 1]);
  for (const [start, end] of written.sort((one, other) => one[0] - other[0] || one[1] - other[1])) {
    if (marks.length && start <= marks.at(-1)[1]) marks.at(-1)[1] = Math.max(end, marks.at(-1)[1]);
    else marks.push([start, end]);
  }
  return marks;
}

function makeSnippet(whole, terms, analyser) {
  const text = characters(squeeze(whole)), marks = findMarks(text, terms, analyser);
  const cut = (from, to) => text.slice(from, to).join("");
  const worths = marks.map(([from], at) => {
    const within = marks.slice(at, at + 40).filter(([, end]) => end <= from + SNIPPET_LENGTH - SNIPPET_LEAD);
    return lengthOf([...new Set(within.map((mark) => cut(...mark)))].join(""));
  });
  const first = marks[worths.reduce((best, worth, at) => (worth > worths[best] ? at : best), 0)]?.[0] ?? 0;
  let start = Math.max(0, Math.min(first - SNIPPET_LEAD, text.length - SNIPPET_LENGTH));
  if (start && text.slice(start, first).includes(" ")) start = text.indexOf(" ", start) + 1;
  const end = Math.min(text.length, start + SNIPPET_LENGTH), pieces = [[start ? "…" : "", false]];
  let at = start;
  for (const [left, right] of marks.filter(([from, to]) => to > start && from < end)) {
    pieces.push([cut(at, Math.max(at, left)), false], [cut(Math.max(at, left), Math.min(right, end)), true]);
    at = Math.min(right, end);
  }
  pieces.push([cut(at, end), false], [end < text.length ? "…" : "", false]);
  return pieces.filter(([piece]) => piece);
}

function messageUrl(day, message) {
  return message ? `days/${day}${message.page ? `-${message.page}` : ""}.html#m-${message.id}` : `days/${day}.html`;
}
