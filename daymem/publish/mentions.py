"""Which days mention which entry of the dictionary."""

import re
from collections import defaultdict
from itertools import pairwise
from operator import add
from pathlib import Path
from typing import NamedTuple

from daymem.core import files
from daymem.core.chinese import jieba_tables
from daymem.core.patterns import regex
from daymem.core.text import count_han
from daymem.core.workers import Workers
from daymem.publish.batches import DAYS_WORTH_WORKERS, Batches, analyser
from daymem.publish.built_files import BuiltFiles
from daymem.publish.output import built_day
from daymem.search.sections import day_sections
from daymem.search.tables import load_tables

CLAUSE_END = regex(r"[^\w ]")
VERB_ENDINGS = ("了", "过", "着", "掉", "完", "光")
OBJECT_TAGS = ("m", "n", "t")  # jieba's, for a number, a noun and a time

Mentions = dict[str, list[str]]  # entry ids by day


class MentionJob(NamedTuple):
    site: Path
    days: list[str]
    ids: dict[str, list[str]]  # entry ids by folded name or alias


def find_mentions(
    site: Path, names: dict[str, list[str]], batches: Batches, built_files: BuiltFiles, workers: Workers
) -> Mentions:
    """`names` has each entry's name and aliases, by its id."""
    ids = defaultdict(list)
    for entry_id, own_names in names.items():
        for name in dict.fromkeys(map(analyser().fold, own_names)):
            ids[name].append(entry_id)
    of_names = files.fingerprint(ids)
    published = {card["date"] for card in batches.cards}
    jobs = {}
    for name, batch in batches.by_name.items():
        if not built_files.keep(f"mentions/{name}", batch.inputs + of_names):
            jobs[name] = MentionJob(site, [day for day in batch.days if day in published], dict(ids))
    is_large = sum(len(job.days) for job in jobs.values()) >= 5 * DAYS_WORTH_WORKERS
    for name, found in zip(jobs, workers.map(batch_mentions, list(jobs.values()), "Linking", is_large), strict=True):
        built_files.record(f"mentions/{name}", batches.by_name[name].inputs + of_names, [], found)
    mentions: Mentions = {}
    for name in batches.by_name:
        mentions |= built_files.findings(f"mentions/{name}")
    return mentions


def batch_mentions(job: MentionJob) -> Mentions:
    # With thousands of entries, only those whose first two characters occur in a day are looked for.
    by_start = defaultdict(list)
    for name in job.ids:
        by_start[name[:2]].append(name)
    mentions = {}
    for day in job.days:
        sections = day_sections(built_day(job.site, day), load_tables()["weights"])
        passages = [passage for section in sections for passage in section.passages if not passage.action]
        text = analyser().fold("\n".join(passage.text for passage in passages))
        starts = by_start.keys() & {*text, *map(add, text, text[1:])}
        named = [name for start in starts for name in by_start[start] if is_named(name, text)]
        mentions[day] = sorted({identity for name in named for identity in job.ids[name]})
    return mentions


def is_named(name: str, text: str) -> bool:
    if name not in text:
        return False
    if len(name) == 1:
        return stands_as_word(name, text)
    if not name.isascii():
        return True
    return re.search(rf"(?<![a-z0-9]){re.escape(name)}(?![a-z0-9])", text) is not None


def stands_as_word(character: str, text: str) -> bool:
    if count_han(character):
        clauses = (clause for clause in CLAUSE_END.split(text) if character in clause)
        return any(is_chinese_name(clause, character) for clause in clauses)
    if not character.isalnum():
        return True
    letter = r"[^\W\u3400-\u9fff]"  # Chinese leaves no space around a foreign word
    return re.search(rf"(?<!{letter})(?<!{letter}['’]){character}(?!{letter})", text) is not None


def is_chinese_name(clause: str, character: str) -> bool:
    """花 is a name in 买了花. It is no word in 花生, and a verb in 花了 and 花三百."""
    tables = jieba_tables()
    words = [word for word in tables.tokenizer.cut(clause, HMM=False) if word.strip()]
    may_be_verb = tables.tags.get(character, "").startswith("v")
    for word, following in pairwise([*words, ""]):
        has_object = following.isdigit() or tables.tags.get(following, "").startswith(OBJECT_TAGS)
        is_verb = may_be_verb and (following in VERB_ENDINGS or has_object)
        if word == character and not is_verb:
            return True
    return False
