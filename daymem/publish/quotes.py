"""For each name and keyword of a day, the sentence that mentions it: what a thread's row shows.

They are kept in a file for each batch, apart from the index. A thread's page then needs no day's file, and a search
loads none of this.
"""

import re
from collections.abc import Iterator
from functools import lru_cache
from pathlib import Path
from typing import NamedTuple, TypedDict, cast

import msgspec

from daymem.core import files
from daymem.core.patterns import regex
from daymem.core.text import is_chinese, one_line
from daymem.search.sections import message_url
from daymem.site import paths
from daymem.site.shapes import PublishedDay

# In characters.
LONGEST_CHINESE_QUOTE = 80
LONGEST_ENGLISH_QUOTE = 180
MOST_READ = 20_000  # of a message

SENTENCE_END = regex(r"\n|[。！？；][”’」）]?|[!?](?=\s|[^ -~])|(?<=\w\w)(?<!\b[A-Z][a-z])(?<!Mrs)\.(?=\s)")
CLAUSE_END = regex("[，：]|[,:] ")
MARKUP = regex(r"^\s*(?:#{1,6}|[-*+>•]|\d{1,2}[.)])\s|\*\*|`")


class Quote(NamedTuple):
    text: str
    url: str  # of its message, or of its day


class StoredQuote(TypedDict):
    labels: list[str]  # case-folded
    text: str
    url: str


def day_quotes(day: PublishedDay) -> list[StoredQuote]:
    wanted = {label.casefold(): label for label in day["entities"] + day["keywords"] if label.strip()}
    labels_of: dict[Quote, list[str]] = {}
    for source in _sources(day) if wanted else ():
        folded = source.text.casefold()
        for key in [key for key in wanted if key in folded]:
            if sentence := sentence_with(wanted[key], source.text):
                labels_of.setdefault(Quote(sentence, source.url), []).append(key)
                del wanted[key]
        if not wanted:
            break
    return [StoredQuote(labels=labels, text=quote.text, url=quote.url) for quote, labels in labels_of.items()]


def _sources(day: PublishedDay) -> Iterator[Quote]:
    """Best first: the events, what the person said, the answers, and the summary, which outlasts the messages."""
    by_id = {message["id"]: message for message in day["messages"]}
    for event in day["events"]:
        yield Quote(event["text"], message_url(day["date"], by_id.get(event["message"] or "")))
    for role in ("user", "assistant"):
        for message in day["messages"]:
            if message["role"] == role:
                yield Quote(message["text"][:MOST_READ], message_url(day["date"], message))
    yield Quote(day["summary"], message_url(day["date"], None))


def sentence_with(label: str, text: str) -> str:
    """The first sentence that holds the label as a word of its own, so that "AI" is not found in "said"."""
    for found in re.finditer(re.escape(label), text, re.IGNORECASE):
        if _splits_a_word(text, found.start()) or _splits_a_word(text, found.end()):
            continue
        start = max((end.end() for end in SENTENCE_END.finditer(text, 0, found.start())), default=0)
        end = SENTENCE_END.search(text, found.end())
        before = MARKUP.sub("", text[start : found.start()])
        after = text[found.end() : end.end() if end else len(text)].replace("**", "").replace("`", "")
        return _around(before, found[0], after)
    return ""


def _splits_a_word(text: str, at: int) -> bool:
    pair = text[max(0, at - 1) : at + 1]
    return len(pair) == 2 and pair.isascii() and pair.isalpha()


def _around(before: str, label: str, after: str) -> str:
    """A long sentence loses its start too, if the label would otherwise be cut off."""
    limit = LONGEST_CHINESE_QUOTE if is_chinese(before + label + after) else LONGEST_ENGLISH_QUOTE
    if len(before + label + after) > limit and len(before) > limit // 2:
        near = before[-(limit // 2) :]
        gap = CLAUSE_END.search(near) or re.search(" ", near)
        before = "…" + (near[gap.end() :] if gap else near)
    return one_line(before + label + after, limit + len(label))


def read_quotes(site: Path, label: str, batches: dict[str, str]) -> dict[str, Quote]:
    """A label's sentence on each of some days, given with their batches. A day that never spells the label has none."""
    key = label.casefold()
    quotes = {}
    for day, batch in batches.items():
        path = site / paths.batch_quotes(batch)
        for quote in _batch_quotes(path, files.stamp(path))[day]:
            if key in quote["labels"]:
                quotes[day] = Quote(quote["text"], quote["url"])
    return quotes


@lru_cache(maxsize=256)  # many threads run through one batch
def _batch_quotes(path: Path, _stamp: str) -> dict[str, list[StoredQuote]]:
    return cast(dict[str, list[StoredQuote]], msgspec.json.decode(path.read_bytes()))
