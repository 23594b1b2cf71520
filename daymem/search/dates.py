"""Finds the date phrases in a query.

Rules in `data/dates.json` turn words into pieces (去年, 秋天). Neighbouring pieces that fill different slots join
into one phrase, and phrases join into ranges and lists. A rule's flags:

- `weak`: a date only beside another piece ("may", 初).
- `vague`: perhaps an ordinary word (秋天). It stays in the query, and boosts less.
- `ignore`: uses up words that would be misread (the 前天 in 之前天气).
- `anyOrder`: may follow a finer piece, as all English pieces may.
- `rangeEnd`: a weak piece that may end a range (the 5 in "March 2-5").
"""

import re
from collections.abc import Iterator
from datetime import date, timedelta
from typing import Literal

import msgspec

from daymem.search.calendar import (
    ANCHORS,
    SPANS,
    WITHIN_MONTH,
    WITHIN_YEAR,
    Fields,
    Range,
    add_months,
    has_any,
    resolve,
)
from daymem.search.tables import DateRule, Grammar

# Each set of rules, with a pattern that a text must hold for the set to be tried.
RULE_SETS: tuple[tuple[Literal["numberRules", "chineseRules", "englishRules"], str], ...] = (
    ("numberRules", "[0-9]"),
    ("chineseRules", "[天日月年周号晚早晨夜季旬期拜儿]"),
    ("englishRules", "[a-z]{2}"),
)
FLAGS = ("weak", "vague", "anyOrder", "rangeEnd")


class Piece(msgspec.Struct):
    start: int
    end: int
    fields: Fields


class DatePhrase(msgspec.Struct):
    """Where a phrase stands in the query, and what it means."""

    start: int
    end: int
    first: date
    last: date
    vague: bool = False
    hour: int | None = None
    yearless: bool = False  # it names a month, and no year


def find_dates(text: str, today: date, grammar: Grammar) -> list[DatePhrase]:
    """Return the date phrases of a folded query, in order."""
    phrases = []
    pieces = join_pieces(text, find_pieces(text, grammar), grammar)
    previous: Piece | None = None
    while pieces:
        piece = pieces.pop(0)
        if previous and matches(grammar["also"], text[previous.end : piece.start]):
            inherit(piece.fields, previous.fields, grammar)
        days = None
        if pieces and is_range(text, piece, pieces[0], grammar):
            days = resolve_range(piece.fields, pieces[0].fields, today, grammar)
        if days:
            range_end = pieces.pop(0)
            piece.end = range_end.end
            piece.fields.pop("vague", None)
            piece.fields |= {name: value for name, value in range_end.fields.items() if name in ANCHORS}
        elif "weak" not in piece.fields:
            days = resolve(piece.fields, today, grammar)
        if days:
            phrases.append(to_phrase(text, piece, days, today, grammar))
            previous = piece
    return phrases


def matches(pattern: str, text: str) -> bool:
    return re.fullmatch(pattern, text, re.ASCII) is not None


def with_macros(pattern: str, grammar: Grammar) -> str:
    return re.sub("<[A-Z]+>", lambda macro: grammar["macros"][macro[0]], pattern)


def read_number(word: str, grammar: Grammar) -> int:
    """Read a number in digits, in Chinese (二十一, 二〇二六) or by name (friday, 上上)."""
    if word in grammar["names"]:
        return grammar["names"][word]
    total = current = 0
    for char in word:
        if char in grammar["tens"]:
            total += (current or 1) * grammar["tens"][char]
            current = 0
        else:
            current = current * 10 + int(grammar["digits"].get(char, char))
    return total + current


def rule_pieces(text: str, rule_set: str, rule: DateRule, grammar: Grammar) -> Iterator[Piece]:
    pattern, template = rule
    pattern = with_macros(pattern, grammar)
    if not _may_match(rule_set, pattern, text):
        return
    for match in re.finditer(pattern, text, re.ASCII):
        fields = {}
        if rule_set == "englishRules":
            fields["anyOrder"] = 1
        for name, value in template.items():
            if isinstance(value, str):
                value = read_number(match[int(value.removeprefix("$"))], grammar)
            fields[name] = value
        yield Piece(match.start(), match.end(), fields)


def _may_match(rule_set: str, pattern: str, text: str) -> bool:
    """Return False if the text has none of a rule's words. Compiling all rules would be a good part of a search."""
    if rule_set == "chineseRules":
        return not "".join(set(text) & set(pattern)).isascii()
    if rule_set == "englishRules" and not re.search("[0-9]", text):
        words = re.findall("[a-z]{3,}", re.sub(r"\\b|[a-z]\?", " ", pattern))  # without their optional letters
        return any(word in text and word != "the" for word in words)
    return True


def find_pieces(text: str, grammar: Grammar) -> list[Piece]:
    """Return every rule's matches; where they overlap, the leftmost, then the longest, then the strong one."""
    candidates: list[Piece] = []
    for rule_set, hint in RULE_SETS:
        if re.search(hint, text):
            for rule in grammar[rule_set]:
                candidates += rule_pieces(text, rule_set, rule, grammar)
    candidates.sort(key=lambda piece: (piece.start, -piece.end, piece.fields.get("weak", 0), "vague" in piece.fields))
    pieces: list[Piece] = []
    for piece in candidates:
        if not pieces or piece.start >= pieces[-1].end:
            pieces.append(piece)
    return [piece for piece in pieces if "ignore" not in piece.fields]


def slots_of(fields: Fields, grammar: Grammar) -> list[int]:
    """Return the slots that these fields fill, numbered from coarse to fine."""
    slots = "".join(grammar["slots"].get(name, "") for name in fields)
    return list(map(grammar["slotOrder"].index, slots))


def can_join(left: Fields, right: Fields, grammar: Grammar) -> bool:
    filled = slots_of(left, grammar)
    wanted = slots_of(right, grammar)
    if not filled or any(slot in filled for slot in wanted) or ("rangeEnd" in right and "weak" in left):
        return False
    if "weak" in left and "weak" in right and not has_any(left | right, WITHIN_YEAR):
        return False
    return "anyOrder" in right or min(wanted) > max(filled)


def join_pieces(text: str, pieces: list[Piece], grammar: Grammar) -> list[Piece]:
    joined: list[Piece] = []
    for piece in pieces:
        is_adjacent = joined and matches(grammar["glue"], text[joined[-1].end : piece.start])
        if not is_adjacent or not can_join(joined[-1].fields, piece.fields, grammar):
            joined.append(piece)
            continue
        last = joined[-1]
        # Two pieces that each say something about the date confirm each other; a time of day confirms nothing.
        if has_any(piece.fields, ANCHORS + WITHIN_YEAR + WITHIN_MONTH) or "weak" not in piece.fields:
            last.fields = without_flags(last.fields)
        last.fields |= without_flags(piece.fields)
        last.end = piece.end
    return joined


def without_flags(fields: Fields) -> Fields:
    return {name: value for name, value in fields.items() if name not in FLAGS}


def inherit(fields: Fields, source: Fields, grammar: Grammar) -> None:
    """Copy the coarser fields of the phrase before: the 23日 in 12月21日和23日 is in December too."""
    own = slots_of(fields, grammar)
    for name, value in source.items():
        slots = slots_of({name: value}, grammar)
        if own and slots and max(slots) < min(own) and name != "day":
            fields[name] = value


def is_range(text: str, left: Piece, right: Piece, grammar: Grammar) -> bool:
    gap = text[left.end : right.start]
    if "weak" in left.fields and "month" not in left.fields:
        return False
    if "weak" in right.fields and "month" not in right.fields and not ("day" in left.fields and "day" in right.fields):
        return False
    between = re.search(grammar["between"], text[: left.start]) and matches(grammar["also"], gap)
    return bool(between) or matches(grammar["through"], gap)


def resolve_range(left: Fields, right: Fields, today: date, grammar: Grammar) -> Range | None:
    """An end that names no year, month or week of its own is the first one after the start."""
    if "year" in right and not has_any(left, ANCHORS):
        if "month" in left and not has_any(right, WITHIN_YEAR):
            right = right | {"month": left["month"]}
        end = resolve(right, today, grammar)
        start = end and resolve(left, end[1], grammar)
    else:
        start = resolve(left, today, grammar)
        end = start and resolve(right, horizon(right, start[0], today), grammar)
    if not start or not end or start[0] > end[1]:
        return None
    return start[0], end[1]


def horizon(fields: Fields, start: date, today: date) -> date:
    """Return the day to look back from for a range's end: just under a year, a month or a week after its start."""
    if has_any(fields, ANCHORS + SPANS) or "past" in fields:
        return today
    if has_any(fields, WITHIN_YEAR):
        return add_months(start, 12) - timedelta(1)
    if has_any(fields, WITHIN_MONTH):
        return add_months(start, 1) - timedelta(1)
    return start + timedelta(6)


def to_phrase(text: str, piece: Piece, days: Range, today: date, grammar: Grammar) -> DatePhrase:
    first, last = days
    phrase = DatePhrase(piece.start, piece.end, first, last, "vague" in piece.fields, piece.fields.get("hour"))
    phrase.yearless = "month" in piece.fields and not has_any(piece.fields, ANCHORS)
    before = re.search(grammar["sinceBefore"], text[: piece.start])
    after = re.match(grammar["sinceAfter"], text[piece.end :])
    if (before or after) and phrase.first <= today:
        if before:
            phrase.start -= len(before[0])
        if after:
            phrase.end += len(after[0])
        phrase.last = today
        phrase.yearless = False
    return phrase


def cut_out(text: str, dates: list[DatePhrase]) -> str:
    for phrase in reversed(dates):
        text = f"{text[: phrase.start]} | {text[phrase.end :]}"
    return text
