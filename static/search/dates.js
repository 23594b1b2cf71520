// Twin of daymem/search/dates.py.
"use strict";

const RULE_SETS = [["numberRules", /[0-9]/], ["chineseRules", /[天日月年周号晚早晨夜季旬期拜儿]/], ["englishRules", /[a-z]{2}/]];
const FLAGS = ["weak", "vague", "anyOrder", "rangeEnd"];

function findDates(text, today, grammar) {
  const phrases = [];
  const pieces = joinPieces(text, findPieces(text, grammar), grammar);
  let previous = null;
  while (pieces.length) {
    const piece = pieces.shift();
    if (previous && matches(grammar.also, text.slice(previous.end, piece.start))) inherit(piece.fields, previous.fields, grammar);
    let days = null;
    if (pieces.length && isRange(text, piece, pieces[0], grammar)) days = resolveRange(piece.fields, pieces[0].fields, today, grammar);
    if (days) {
      const rangeEnd = pieces.shift();
      piece.end = rangeEnd.end;
      delete piece.fields.vague;
      for (const name of ANCHORS) if (name in rangeEnd.fields) piece.fields[name] = rangeEnd.fields[name];
    } else if (!("weak" in piece.fields)) {
      days = resolve(piece.fields, today, grammar);
    }
    if (days) {
      phrases.push(toPhrase(text, piece, days, today, grammar));
      previous = piece;
    }
  }
  return phrases;
}

function matches(pattern, text) {
  return new RegExp(`^(?:${pattern})$`).test(text);
}

function withMacros(pattern, grammar) {
  return pattern.replace(/<[A-Z]+>/g, (macro) => grammar.macros[macro]);
}

function readNumber(word, grammar) {
  if (Object.hasOwn(grammar.names, word)) return grammar.names[word];
  let total = 0, current = 0;
  for (const char of word) {
    if (char in grammar.tens) {
      total += (current || 1) * grammar.tens[char];
      current = 0;
    } else current = current * 10 + (grammar.digits[char] ?? Number(char));
  }
  return total + current;
}

function* rulePieces(text, ruleSet, [pattern, template], grammar) {
  for (const match of text.matchAll(new RegExp(withMacros(pattern, grammar), "g"))) {
    const fields = ruleSet === "englishRules" ? { anyOrder: 1 } : {};
    for (const [name, value] of Object.entries(template)) {
      fields[name] = typeof value === "string" ? readNumber(match[value[1]], grammar) : value;
    }
    yield { start: match.index, end: match.index + match[0].length, fields };
  }
}

function findPieces(text, grammar) {
  const candidates = [];
  for (const [ruleSet, hint] of RULE_SETS) {
    if (hint.test(text)) for (const rule of grammar[ruleSet]) candidates.push(...rulePieces(text, ruleSet, rule, grammar));
  }
  const doubt = ({ fields }) => 2 * (fields.weak ?? 0) + (fields.vague ?? 0);
  candidates.sort((left, right) => left.start - right.start || right.end - left.end || doubt(left) - doubt(right));
  const pieces = [];
  for (const piece of candidates) if (!pieces.length || piece.start >= pieces.at(-1).end) pieces.push(piece);
  return pieces.filter((piece) => !("ignore" in piece.fields));
}

function slotsOf(fields, grammar) {
  return Object.keys(fields).flatMap((name) => [...(grammar.slots[name] ?? "")].map((slot) => grammar.slotOrder.indexOf(slot)));
}

function canJoin(left, right, grammar) {
  const filled = slotsOf(left, grammar), wanted = slotsOf(right, grammar);
  if (!filled.length || wanted.some((slot) => filled.includes(slot)) || ("rangeEnd" in right && "weak" in left)) return false;
  if ("weak" in left && "weak" in right && !hasAny({ ...left, ...right }, WITHIN_YEAR)) return false;
  return "anyOrder" in right || Math.min(...wanted) > Math.max(...filled);
}

function joinPieces(text, pieces, grammar) {
  const joined = [];
  for (const piece of pieces) {
    const last = joined.at(-1);
    if (!(last && matches(grammar.glue, text.slice(last.end, piece.start)) && canJoin(last.fields, piece.fields, grammar))) {
      joined.push(piece);
      continue;
    }
    if (hasAny(piece.fields, [...ANCHORS, ...WITHIN_YEAR, ...WITHIN_MONTH]) || !("weak" in piece.fields)) last.fields = withoutFlags(last.fields);
    Object.assign(last.fields, withoutFlags(piece.fields));
    last.end = piece.end;
  }
  return joined;
}

function withoutFlags(fields) {
  return Object.fromEntries(Object.entries(fields).filter(([name]) => !FLAGS.includes(name)));
}

function inherit(fields, source, grammar) {
  const own = slotsOf(fields, grammar);
  for (const [name, value] of Object.entries(source)) {
    const slots = slotsOf({ [name]: value }, grammar);
    if (own.length && slots.length && Math.max(...slots) < Math.min(...own) && name !== "day") fields[name] = value;
  }
}

function isRange(text, left, right, grammar) {
  const gap = text.slice(left.end, right.start);
  if ("weak" in left.fields && !("month" in left.fields)) return false;
  if ("weak" in right.fields && !("month" in right.fields) && !("day" in left.fields && "day" in right.fields)) return false;
  const between = new RegExp(grammar.between).test(text.slice(0, left.start)) && matches(grammar.also, gap);
  return between || matches(grammar.through, gap);
}

function resolveRange(left, right, today, grammar) {
  let start, end;
  if ("year" in right && !hasAny(left, ANCHORS)) {
    const shared = "month" in left && !hasAny(right, WITHIN_YEAR) ? { month: left.month } : {};
    end = resolve({ ...right, ...shared }, today, grammar);
    start = end && resolve(left, end[1], grammar);
  } else {
    start = resolve(left, today, grammar);
    end = start && resolve(right, horizon(right, start[0], today), grammar);
  }
  return start && end && start[0] <= end[1] ? [start[0], end[1]] : null;
}

function horizon(fields, start, today) {
  if (hasAny(fields, [...ANCHORS, ...SPANS]) || "past" in fields) return today;
  if (hasAny(fields, WITHIN_YEAR)) return addMonths(start, 12) - 1;
  if (hasAny(fields, WITHIN_MONTH)) return addMonths(start, 1) - 1;
  return start + 6;
}

function toPhrase(text, piece, [first, last], today, grammar) {
  const phrase = { start: piece.start, end: piece.end, first, last, vague: "vague" in piece.fields, hour: piece.fields.hour ?? null };
  phrase.yearless = "month" in piece.fields && !hasAny(piece.fields, ANCHORS);
  const before = text.slice(0, piece.start).match(grammar.sinceBefore);
  const after = text.slice(piece.end).match(`^(?:${grammar.sinceAfter})`);
  if ((before || after) && first <= today) {
    phrase.start -= before ? before[0].length : 0;
    phrase.end += after ? after[0].length : 0;
    phrase.last = today;
    phrase.yearless = false;
  }
  return phrase;
}

function cutOut(text, dates) {
  return dates.reduceRight((rest, phrase) => `${rest.slice(0, phrase.start)} | ${rest.slice(phrase.end)}`, text);
}
