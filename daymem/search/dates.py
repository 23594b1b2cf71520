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
from dataclasses import dataclass
from datetime import date, timedelta
from typing import Literal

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
from daymem.search.tables import Grammar

# Each set of rules, with a pattern that a text must hold for the set to be tried.
RULE_SETS: tuple[tuple[Literal["numberRules", "chineseRules", "englishRules"], str], ...] = (
    ("numberRules", "[0-9]"),
    ("chineseRules", "[天日月年周号晚早晨夜季旬期拜儿]"),
    ("englishRules", "[a-z]{2}"),
)
FLAGS = ("weak", "vague", "anyOrder", "rangeEnd")


@dataclass
class Piece:
    start: int
    end: int
    fields: Fields


@dataclass
class DatePhrase:
    """Where a phrase stands in the query, and what it means."""

    start: int
    end: int
    first: date
    last: date
    vague: bool
    hour: int | None
    yearless: bool = False  # it names a month, and no year


def find_dates(text: str, today: date, grammar: Grammar) -> list[DatePhrase]:
    """The date phrases of a folded query, in order."""
    found: list[DatePhrase] = []
    pieces = join_pieces(text, find_pieces(text, grammar), grammar)
    previous: Piece | None = None
    index = 0
    while index < len(pieces):
        piece = pieces[index]
        following = pieces[index + 1] if index + 1 < len(pieces) else None
        index += 1
        if previous and matches(grammar["also"], text[previous.end : piece.start]):
            inherit(piece.fields, previous.fields, grammar)
        days = None
        if following and is_range(text, piece, following, grammar):
            days = resolve_range(piece.fields, following.fields, today, grammar)
            if days:
                piece.end = following.end
                piece.fields.pop("vague", None)
                piece.fields |= {name: value for name, value in following.fields.items() if name in ANCHORS}
                index += 1
        if not days and "weak" not in piece.fields:
            days = resolve(piece.fields, today, grammar)
        if days:
            found.append(to_phrase(text, piece, days, today, grammar))
            previous = piece
    return found


def matches(pattern: str, text: str) -> bool:
    return re.fullmatch(pattern, text, re.ASCII) is not None


def read_number(word: str, grammar: Grammar) -> int:
    """A number in digits, in Chinese (二十一, 二〇二六) or by name (friday, 上上)."""
    if word in grammar["names"]:
        return int(grammar["names"][word])
    total = current = 0
    for char in word:
        if char in grammar["tens"]:
            total += (current or 1) * grammar["tens"][char]
            current = 0
        else:
            current = current * 10 + (grammar["digits"][char] if char in grammar["digits"] else int(char))
    return total + current


def find_pieces(text: str, grammar: Grammar) -> list[Piece]:
    """Every rule's matches; where they overlap, the leftmost, then the longest, then the strong one."""
    candidates = []
    for name, hint in RULE_SETS:
        if not re.search(hint, text):
            continue
        for pattern, template in grammar[name]:
            expanded = re.sub("<[A-Z]+>", lambda macro: grammar["macros"][macro[0]], pattern)
            if name == "chineseRules" and all(char.isascii() for char in set(text) & set(expanded)):
                continue  # it cannot match, and compiling the rules is a good part of a cold search
            for match in re.finditer(expanded, text, re.ASCII):
                fields = {"anyOrder": 1} if name == "englishRules" else {}
                for key, value in template.items():
                    if isinstance(value, str):
                        group = int(value.removeprefix("$"))
                        fields[key] = read_number(match[group], grammar)
                    else:
                        fields[key] = value
                candidates.append(Piece(match.start(), match.end(), fields))
    candidates.sort(key=lambda piece: (piece.start, -piece.end, piece.fields.get("weak", 0), "vague" in piece.fields))
    pieces: list[Piece] = []
    for piece in candidates:
        if not pieces or piece.start >= pieces[-1].end:
            pieces.append(piece)
    return [piece for piece in pieces if "ignore" not in piece.fields]


def slots_of(fields: Fields, grammar: Grammar) -> list[int]:
    """The slots that these fields fill, numbered from coarse to fine."""
    return [grammar["slotOrder"].index(slot) for name in fields for slot in grammar["slots"].get(name, "")]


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
        last = joined[-1] if joined else None
        adjacent = last and matches(grammar["glue"], text[last.end : piece.start])
        if not (last and adjacent and can_join(last.fields, piece.fields, grammar)):
            joined.append(piece)
            continue
        # Two pieces that each say something about the date confirm each other; a time of day confirms nothing.
        confirms = has_any(piece.fields, ANCHORS + WITHIN_YEAR + WITHIN_MONTH) or "weak" not in piece.fields
        kept = {key: value for key, value in last.fields.items() if not (confirms and key in FLAGS)}
        last.fields = kept | {key: value for key, value in piece.fields.items() if key not in FLAGS}
        last.end = piece.end
    return joined


def inherit(fields: Fields, source: Fields, grammar: Grammar) -> None:
    """The 23日 in 12月21日和23日 is in December too."""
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
        shared = {"month": left["month"]} if "month" in left and not has_any(right, WITHIN_YEAR) else {}
        end = resolve(right | shared, today, grammar)
        if not end:
            return None
        _, last = end
        start = resolve(left, last, grammar)
        if not start:
            return None
        first, _ = start
    else:
        start = resolve(left, today, grammar)
        if not start:
            return None
        first, _ = start
        end = resolve(right, horizon(right, first, today), grammar)
        if not end:
            return None
        _, last = end
    return (first, last) if first <= last else None


def horizon(fields: Fields, start: date, today: date) -> date:
    """The day to look back from for the end of a range: just under a year, a month or a week after its start."""
    if has_any(fields, ANCHORS + SPANS) or "past" in fields:
        return today
    if has_any(fields, WITHIN_YEAR + WITHIN_MONTH):
        return add_months(start, 12 if has_any(fields, WITHIN_YEAR) else 1) - timedelta(1)
    return start + timedelta(6)


def to_phrase(text: str, piece: Piece, days: Range, today: date, grammar: Grammar) -> DatePhrase:
    first, last = days
    phrase = DatePhrase(
        piece.start, piece.end, first, last, vague="vague" in piece.fields, hour=piece.fields.get("hour")
    )
    phrase.yearless = "month" in piece.fields and not has_any(piece.fields, ANCHORS)
    before = re.search(grammar["sinceBefore"], text[: piece.start])
    after = re.match(grammar["sinceAfter"], text[piece.end :])
    if (before or after) and phrase.first <= today:
        if before:
            phrase.start -= len(before[0])
        if after:
            phrase.end += len(after[0])
        phrase.last, phrase.yearless = today, False
    return phrase
