"""Finds the titles and names in a question that would be read as dates: Black Friday, 五月天.

The diary must have those very words. That is not enough, since it may also have "deployed Friday" or 周五开会.
"""

import re
from datetime import date

from daymem.core.patterns import regex
from daymem.search.dates import DatePhrase, cut_out, find_dates, with_macros
from daymem.search.postings import units_with_all
from daymem.search.terms import squeeze
from daymem.search.wording import Wording

IN_TITLE_MARKS = regex("《([^《》]+)》")
TITLE_CASE = regex(r"(?<![A-Za-z])[A-Z][A-Za-z]+(?: (?:[a-z]{1,4} ){0,2}[A-Z][A-Za-z]+)+")
WORD_BEFORE = regex(r"(?<![a-z0-9'])[a-z]{2,30} $")
WORD_AFTER = regex(r" [a-z]{2,30}(?![a-z0-9])")
MOST_TITLES = 4  # that are looked for in one question


def find_titles(text: str, today: date, wording: Wording) -> list[str]:
    """Return them folded."""
    fold = wording.analyser.fold_with_joints
    grammar = wording.tables["dates"]
    text = squeeze(text)
    folded = squeeze(fold(text))
    titles = [marked[0] for marked in IN_TITLE_MARKS.finditer(folded)]
    for written in TITLE_CASE.findall(text)[:MOST_TITLES]:
        if is_title_with_a_date(written, today, wording):
            titles.append(fold(written))
    names = list(re.finditer(with_macros(grammar["named"], grammar), folded, re.ASCII))[:MOST_TITLES]
    dates = find_dates(folded, today, grammar) if names else []
    for name in names:
        if not overlaps(dates, *name.span()):
            continue
        for start, end in neighbours(folded, name, wording):
            if not overlaps(dates, start, end) and (title := title_with(text, name, start, end, wording)):
                titles.append(title)
    return titles


def overlaps(dates: list[DatePhrase], start: int, end: int) -> bool:
    return any(phrase.start < end and start < phrase.end for phrase in dates)


def is_subject(word: str, wording: Wording) -> bool:
    words = wording.analyser.words
    if word.isascii():
        return word not in wording.analyser.stop_words and word not in words["emptyWords"] + words["verbs"]
    return set(word).isdisjoint(words["dropAlone"] + words["lightCharacters"]) and word not in words["questionWords"]


def is_title_with_a_date(written: str, today: date, wording: Wording) -> bool:
    """Recognise "Last Night in Soho" by its capitals. "Paris in October" has none that grammar does not ask for."""
    grammar = wording.tables["dates"]
    folded = wording.analyser.fold_with_joints(written)
    dates = find_dates(folded, today, grammar)
    if not any(is_subject(word, wording) for word in wording.analyser.spaced_words(cut_out(folded, dates))):
        return False
    dated = " ".join(folded[phrase.start : phrase.end] for phrase in dates).split()
    for word in written.split()[1:]:
        is_name = re.fullmatch(with_macros("<DAYNAME>|<MONTH>", grammar), word.lower())
        if word[0].isupper() and word.lower() in dated and not is_name:
            return bool(wording.texts_saying(folded))
    return False


def neighbours(folded: str, name: re.Match[str], wording: Wording) -> list[tuple[int, int]]:
    """Return where the words stand that touch a weekday or month. In Chinese, two characters stand for a word."""
    start, end = name.span()
    spans = []
    if name[0].isascii():
        if before := WORD_BEFORE.search(folded[:start]):
            spans.append((before.start(), start - 1))
        if after := WORD_AFTER.match(folded[end:]):
            spans.append((end + 1, end + after.end()))
    else:
        run = wording.analyser.run
        if start >= 2 and run.fullmatch(folded[start - 2 : start]):
            spans.append((start - 2, start))
        if after := run.match(folded[end : end + 2].removesuffix("的")):
            spans.append((end, end + after.end()))
        if run.fullmatch(following := folded[end : end + 3]) and len(following) == 3:
            has_first, has_second = (bool(wording.index.lookup(pair)) for pair in (following[:2], following[1:]))
            if has_second and (following[0] == "的" or not has_first):
                spans.append((end, end + (3 if following[0] == "的" else 1)))  # 星期三的情事, 五月天演唱会
    return [(first, last) for first, last in spans if is_subject(folded[first:last].removeprefix("的"), wording)]


def title_with(text: str, name: re.Match[str], start: int, end: int, wording: Wording) -> str | None:
    """Return a weekday or month with the word from `start` to `end`, if together they are a title."""
    folded = name.string
    neighbour = folded[start:end]
    title = folded[min(start, name.start()) : max(end, name.end())]
    texts = wording.texts_saying(title)
    if not texts:
        return None
    is_all = title == folded.strip("?!.。 ")
    if title.isascii():
        is_title = is_all or any(title.title() in written for written in [text, *texts])
    else:
        marked = IN_TITLE_MARKS.findall(wording.analyser.fold("\n".join(texts)))
        is_title = any(title in words for words in marked)
        if neighbour[0] == "的":  # as after any date
            return title if is_title else None
        if len(neighbour) == 1:  # which is no word by itself. After a weekday it is more often a verb
            return title if is_title or name[0].endswith("月") else None
        is_title = is_title or (is_all and start < name.start())  # a date would stand before its event
    return title if is_title or needs_the_date(neighbour, title, wording) else None


def needs_the_date(neighbour: str, title: str, wording: Wording) -> bool:
    """Return whether the diary seldom has a word without the date, as 头条 without 今日."""
    alone = units_with_all([wording.index.lookup(term) for term in wording.terms_of(neighbour)])
    together = units_with_all([wording.index.lookup(term) for term in wording.terms_of(title)])
    return 2 * len(together) > len(alone) or not alone  # or only a note has it
