"""Day recall: daymem beside bm25s and SQLite FTS5.

    python benchmarks/recall.py FOLDER... [--kinds] [--set timeDecay=0]

A FOLDER holds `<set>/<person>/chat.jsonl` (the plain chat format) and `questions.jsonl` (`q`, `days`, `kind`, `today`).
Agents' logs, in `projects.tar.xz` with a `timezone` file, may stand for the chat; they are reported by kind.
daymem goes through its real pipeline with the offline distiller. Days after a question's `today` are dropped.
"""

import json
import logging
import re
import sqlite3
import tarfile
import tempfile
from collections import defaultdict
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from datetime import datetime
from functools import partial
from pathlib import Path
from statistics import mean
from typing import Any

import click

from daymem.diary import Diary
from daymem.ingest.run import ingest
from daymem.operations.run import refresh
from daymem.store.migrations import open_store

Ranker = Callable[[str, str], list[str]]  # from a question and today to days, best first
Row = dict[str, Any]
DEPTH = 30


def read_rows(path: Path) -> list[Row]:
    return [json.loads(line) for line in path.read_bytes().splitlines() if line.strip()]


def daymem_ranker(chat: Path, scratch: Path, settings: dict[str, str]) -> Ranker:
    """A message's day is the date written in its time, so the store takes the chat's own offset."""
    offset = datetime.fromisoformat(read_rows(chat)[0]["time"]).utcoffset()
    zone = f"Etc/GMT{-int(offset.total_seconds() // 3600):+}" if offset else "UTC"
    return ranker_of(chat, zone, scratch, settings)


def ranker_of(logs: Path, zone: str, scratch: Path, settings: dict[str, str]) -> Ranker:
    store = open_store(scratch)
    store.configure(time_zone=zone, sources=[], dictionary=False, **settings)
    ingest(store, [logs])
    refresh(store)
    return lambda question, today: [str(hit.date) for hit in Diary(store.site).search(question, DEPTH, today).hits]


def work_ranker(person: Path, scratch: Path, settings: dict[str, str]) -> Ranker:
    with tarfile.open(person / "projects.tar.xz") as archive:
        archive.extractall(scratch / "logs", filter="data")
    return ranker_of(scratch / "logs", (person / "timezone").read_text("utf-8").strip(), scratch / "store", settings)


def day_texts(chat: Path) -> dict[str, str]:
    texts: defaultdict[str, str] = defaultdict(str)
    for row in read_rows(chat):
        texts[row["time"][:10]] += f"{row.get('speaker', '')} {row['text']}\n"
    return texts


def words(text: str) -> list[str]:
    import jieba

    jieba.setLogLevel(logging.ERROR)
    return [word for word in jieba.cut(text.lower()) if re.search(r"\w", word)]


def bm25s_ranker(chat: Path) -> Ranker:
    """Each day's whole text, cut by jieba, with English stop words and the Snowball stemmer."""
    import bm25s
    import Stemmer
    from bm25s.stopwords import STOPWORDS_EN

    def tokens(text: str) -> list[str]:
        return list(Stemmer.Stemmer("english").stemWords([word for word in words(text) if word not in STOPWORDS_EN]))

    texts, index = day_texts(chat), bm25s.BM25()
    index.index([tokens(text) for text in texts.values()], show_progress=False)

    def rank(question: str, today: str) -> list[str]:
        scores = dict(zip(texts, index.get_scores(tokens(question)), strict=True))
        return sorted((day for day in texts if day <= today and scores[day]), key=scores.__getitem__, reverse=True)

    return rank


def fts5_ranker(chat: Path) -> Ranker:
    """Each day's whole text, cut by jieba, with the Porter tokenizer and FTS5's own BM25."""
    database = sqlite3.connect(":memory:")
    database.execute("create virtual table days using fts5(day unindexed, text, tokenize='porter unicode61')")
    for day, text in day_texts(chat).items():
        database.execute("insert into days values (?, ?)", (day, " ".join(words(text))))

    def rank(question: str, today: str) -> list[str]:
        query = " OR ".join('"{}"'.format(word.replace('"', "")) for word in words(question))
        rows = database.execute("select day from days where days match ? and day <= ? order by rank", (query, today))
        return [day for (day,) in rows]

    return rank


def scores(days: list[str], evidence: set[str]) -> list[float]:
    """Return Hit@1, Hit@5, Recall@5 and the reciprocal rank of one answer."""
    in_five = len(evidence.intersection(days[:5]))
    reciprocal_rank = next((1 / rank for rank, day in enumerate(days[:DEPTH], 1) if day in evidence), 0)
    return [reciprocal_rank == 1, in_five > 0, in_five / len(evidence), reciprocal_rank]


def measure(person: Path, settings: dict[str, str], baselines: bool) -> list[Row]:
    chat = person / "chat.jsonl"
    results = []
    with tempfile.TemporaryDirectory() as scratch:
        if chat.exists():
            rankers = {"daymem": daymem_ranker(chat, Path(scratch), settings)}
            if baselines:
                rankers |= {"bm25s": bm25s_ranker(chat), "SQLite FTS5": fts5_ranker(chat)}
        else:
            rankers = {"daymem": work_ranker(person, Path(scratch), settings)}
        for question in read_rows(person / "questions.jsonl"):
            for name, ranker in rankers.items():
                days = ranker(question["q"], question["today"])
                row = {"set": person.parent.name, "kind": question["kind"], "ranker": name}
                results.append(row | {"scores": scores(days, set(question["days"]))})
    return results


@click.command(help=__doc__)
@click.argument("folders", nargs=-1, required=True, type=click.Path(exists=True, file_okay=False, path_type=Path))
@click.option("--kinds", is_flag=True, help="Also show daymem by kind of question.")
@click.option("--set", "assignments", multiple=True, metavar="KEY=VALUE", help="A daymem setting.")
@click.option("--baselines/--no-baselines", default=True)
def main(folders: tuple[Path, ...], kinds: bool, assignments: tuple[str, ...], baselines: bool) -> None:
    from daymem.core.config import name_of

    settings = {name_of(key): value for key, _, value in (item.partition("=") for item in assignments)}
    people = []
    for folder in folders:
        people += sorted(path.parent.absolute() for path in folder.rglob("questions.jsonl"))
    groups = defaultdict(list)
    with ProcessPoolExecutor() as pool:
        for results in pool.map(partial(measure, settings=settings, baselines=baselines), people):
            for row in results:
                groups[row["set"], row["ranker"]].append(row["scores"])
                if (kinds or row["set"] == "work") and row["ranker"] == "daymem":
                    groups[row["set"], f"daymem: {row['kind']}"].append(row["scores"])
    click.echo("| Set | Ranker | Questions | Hit@1 | Hit@5 | Recall@5 | MRR |\n|---|---|--:|--:|--:|--:|--:|")
    for (name, ranker), rows in sorted(groups.items()):
        figures = " | ".join(f"{100 * mean(column):.1f}" for column in zip(*rows, strict=True))
        click.echo(f"| {name} | {ranker} | {len(rows)} | {figures} |")


if __name__ == "__main__":
    main()
