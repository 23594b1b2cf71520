"""What redaction takes out of texts that were stored without it, and how long that takes.

    python benchmarks/redaction.py FOLDER...

A folder is a store that was filled with `redactSecrets` off, or holds files named chat.jsonl. Each hit is printed
with the text around it, to be read: in logs without secrets, every hit is a false one.
"""

import json
import time
from collections.abc import Iterator
from pathlib import Path

import click

from daymem.core.redact import MARK, redact
from daymem.core.redact_command import redact_command

CONTEXT = 60


def records(folder: Path) -> Iterator[dict[str, str]]:
    for pattern in ("l3/**/*.jsonl", "actions/**/*.jsonl", "**/chat.jsonl"):
        for path in sorted(folder.glob(pattern)):
            with path.open(encoding="utf-8") as lines:
                yield from map(json.loads, lines)


def before_and_after(record: dict[str, str]) -> list[tuple[str, str]]:
    if record.get("kind") == "command":
        line, output = record.get("target", ""), record.get("detail", "")
        return list(zip((line, output), redact_command(line, output), strict=True))
    return [(record[key], redact(record[key])) for key in ("text", "target", "detail") if key in record]


def show_hits(before: str, after: str) -> int:
    hits = after.count(MARK) - before.count(MARK)
    at = 0
    for kept in after.split(MARK)[:-1]:
        at = before.find(kept, at) + len(kept)
        click.echo(f"{before[max(0, at - CONTEXT) : at]!r} >>> {before[at : at + CONTEXT]!r}")
    return hits


@click.command(help=__doc__)
@click.argument("folders", nargs=-1, required=True, type=click.Path(exists=True, file_okay=False, path_type=Path))
def main(folders: tuple[Path, ...]) -> None:
    everything = [record for folder in folders for record in records(folder)]
    started = time.process_time()
    texts = [pair for record in everything for pair in before_and_after(record) if pair[0]]
    seconds = time.process_time() - started
    changed = [(before, after) for before, after in texts if before != after]
    hits = sum(show_hits(before, after) for before, after in changed)
    characters = sum(len(before) for before, _ in texts)
    click.echo(f"{hits} hits in {len(changed)} of {len(texts):,} texts; {characters:,} characters in {seconds:.2f} s")


if __name__ == "__main__":
    main()
