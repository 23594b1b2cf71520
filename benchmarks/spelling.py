"""Corrections both ways: slips that are found again, and right words that are wrongly corrected.

    python benchmarks/spelling.py SITE SITE... [--count 100] [--show]

A slip is made in a word of seven letters or more, or in a Chinese name of three or four characters. A right word is
one that this diary lacks and another of the SITEs has; a Chinese one is from jieba's dictionary.
"""

import random
import re
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from string import ascii_lowercase

import click
import jieba

from daymem.diary.results import Results
from daymem.diary.searching import make_scope, search_site
from daymem.search.terms import Analyser
from daymem.site.index import SiteIndex
from daymem.site.index_files import open_index

LEXICON = Path(__file__).parents[1] / "daymem/search/data/lexicon.json"
NAME_TAGS = ("nr", "ns", "nt", "nz")


def search(index: SiteIndex, text: str) -> Results:
    scope = make_scope(index, max(index.cards), ("0001-01-01", "9999-12-31"), "", "", "")
    return search_site(index, [], text, scope, True, slice(0, 1))


def whole_text(index: SiteIndex) -> str:
    return "\n".join(message["text"] for day in index.cards for message in index.load_day(day)["messages"])


def slips(word: str, chance: random.Random) -> Iterator[tuple[str, str]]:
    at = chance.randrange(len(word) - 1)
    letter = chance.choice(ascii_lowercase.replace(word[at], ""))
    yield "a letter dropped", word[:at] + word[at + 1 :]
    yield "a letter added", word[:at] + letter + word[at:]
    yield "a letter changed", word[:at] + letter + word[at + 1 :]
    if word[at] != word[at + 1]:
        yield "two letters swapped", word[:at] + word[at + 1] + word[at] + word[at + 2 :]


def english_trials(index: SiteIndex, text: str, others: str, count: int) -> Iterator[tuple[str, bool, str]]:
    chance, stem = random.Random(1), Analyser(index.tables["words"]).stem
    words = sorted(set(re.findall(r"\b[a-z]{7,}\b", text.lower())))
    for word in chance.sample(words, min(count, len(words))):
        for kind, typed in slips(word, chance):
            results = search(index, typed)
            is_found = bool(results.total) and stem(results.corrected.get(typed, word)) == stem(word)
            yield f"found again: {kind}", is_found, f"{word} as {typed}: {results.corrected}"
    absent = [
        word for word in sorted(set(re.findall(r"\b[a-z]{5,}\b", others.lower()))) if not index.lookup(stem(word))
    ]
    for word in chance.sample(absent, min(5 * count, len(absent))):
        corrected = search(index, word).corrected
        yield "left alone: a word", not corrected, str(corrected)


def chinese_trials(index: SiteIndex, text: str, count: int) -> Iterator[tuple[str, bool, str]]:
    chance = random.Random(1)
    rows = [line.split() for line in jieba.get_dict_file().read().decode().splitlines()]
    common = [(word, tag) for word, uses, tag in rows if int(uses) >= 20 and 2 <= len(word) <= 4]
    stretches = {text[at : at + length] for length in (2, 3, 4) for at in range(len(text))}
    names = [word for word, tag in common if tag in NAME_TAGS and len(word) > 2 and word in stretches]
    groups = re.findall(r'"([^\0-\x7f]+)"', LEXICON.read_text("utf-8"))
    for name in chance.sample(names, min(count, len(names))):
        at = chance.randrange(len(name))
        alike = [char for group in groups if name[at] in group for char in group if char != name[at] and char in text]
        if alike:
            typed = name[:at] + chance.choice(alike) + name[at + 1 :]
            corrected = search(index, typed).corrected
            is_found = any(typed.replace(old, new) == name for old, new in corrected.items())
            yield "found again: a character that sounds alike", is_found, f"{name} as {typed}: {corrected}"
    for word in chance.sample([word for word, _ in common if word not in stretches], 5 * count):
        corrected = search(index, word).corrected
        yield "left alone: a Chinese word", not corrected, str(corrected)


@click.command(help=__doc__)
@click.argument("sites", nargs=-1, required=True, type=click.Path(exists=True, file_okay=False, path_type=Path))
@click.option("--count", default=100, help="Words to make slips in, for each site.")
@click.option("--show", is_flag=True, help="Print each failure.")
def main(sites: tuple[Path, ...], count: int, show: bool) -> None:
    indexes = list(map(open_index, sites))
    texts = list(map(whole_text, indexes))
    tried: Counter[str] = Counter()
    right: Counter[str] = Counter()
    for index, text in zip(indexes, texts, strict=True):
        is_chinese = len(text.encode()) > 2 * len(text)
        others = "\n".join(other for other in texts if other is not text)
        trials = chinese_trials(index, text, count) if is_chinese else english_trials(index, text, others, count)
        for kind, is_right, detail in trials:
            tried[kind] += 1
            right[kind] += is_right
            if show and not is_right:
                click.echo(f"{kind}: {detail}")
    click.echo("| Trial | Right | Of |\n|---|--:|--:|")
    for kind in sorted(tried):
        click.echo(f"| {kind} | {right[kind]} | {tried[kind]} |")


if __name__ == "__main__":
    main()
