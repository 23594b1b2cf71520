"""Speed and memory on years of chat and on real working days, as ratios from one run.

    python benchmarks/scale.py [--only chat|work|growth] [--years 1 --years 10] [--keep DIR]

P is the time that Pagefind takes only to index the same text as plain HTML. S is the start of
`python -c "import click, json"`. Times are whole processes; short ones are the median of five.
"""

import compileall
import json
import os
import sys
import tempfile
from datetime import date, timedelta
from pathlib import Path
from statistics import median
from typing import NamedTuple

import click
import working
from corpus import Generator
from timing import (
    REPEATS,
    browser_times,
    bytes_read,
    in_starts,
    pagefind_time,
    python_start,
    seconds,
    until_tools,
    watched,
)

from daymem.core import files

LAST_DAY = date(2026, 6, 20)  # late in a month, when the index has the most files
FIRST_OF_NEXT_MONTH = date(2026, 7, 1)
WORK_QUESTIONS = (
    "when did we fix the checkpoint rewind bug",
    "when did we change hooks.go",
    "why did the session tests fail",
)
SHAPES = {  # megabytes of log, messages, and sessions of one day
    "20 MB of log, 600 messages, 10 conversations": (20, 600, 10),
    "Ten times the log": (200, 600, 10),
    "Ten times the day: 6,000 messages, 100 conversations": (200, 6000, 100),
    "Ten times each conversation: 6,000 messages": (200, 6000, 10),
}
PARTS = ("work", "growth", "chat")
Figures = dict[str, str]


def measure_diary(years: int, folder: Path) -> Figures:
    folder.mkdir(parents=True)
    generator, days, site = Generator(), 365 * years, folder / "store" / "site"
    chat = generator.write(folder / "chat.jsonl", LAST_DAY - timedelta(days - 1), days)
    question = f"我们上次讨论{generator.topics[-900]}和{generator.topics[-905]}的时候决定了什么问题？"
    daymem = new_store(folder / "store", "Asia/Shanghai", chat)

    p = pagefind_time(chat, folder / "html")
    first_run, first_peak = watched([*daymem, "run"])
    full, full_peak = watched([*daymem, "build", "--full"])

    def add_night(day: date) -> tuple[float, int]:
        """The build in S, and the bytes of the site that it changes."""
        new_day = generator.write(folder / f"{day}.jsonl", day, 1)
        before = files.stamp_tree(site)
        seconds([*daymem, "ingest", str(new_day)])
        seconds([*daymem, "distill"])
        return seconds([*daymem, "build"]) / python_start(), bytes_changed(site, before)

    builds, changes = zip(*(add_night(LAST_DAY + timedelta(night)) for night in range(1, REPEATS + 1)), strict=True)
    seconds([*daymem, "run"])
    idle, search = in_starts([*daymem, "run"]), in_starts([*daymem, "search", question])
    s = python_start()
    first, final, pause = browser_times(site, question)
    new_month, month_changes = add_night(FIRST_OF_NEXT_MONTH)
    return {
        "P": f"{p:.1f} s",
        "S": f"{s:.3f} s",
        "First run: ingest, offline distill, build": f"{first_run / p:.2f} P",
        "`build --full`": f"{full / p:.2f} P",
        "`build` after one new day": f"{median(builds):.1f} S",
        "Bytes of the site that a night changes": f"{max(changes) / 1e6:.2f} MB",
        "The first night of a month": f"{new_month:.1f} S; {month_changes / 1e6:.1f} MB",
        "`run` with nothing new": f"{idle:.1f} S",
        "`search` with a Chinese question, cold": f"{search:.1f} S",
        "Browser from `file://`: first results, cold": f"{first / s:.1f} S",
        "Browser: final results": f"{final / s:.1f} S",
        "Browser: longest pause while typing": f"{pause / s:.1f} S",
        "Peak memory, with the workers": f"{max(first_peak, full_peak) / 1e6:.0f} MB",
        "One month of the index": f"{(site / 'index' / '2026-05.json').stat().st_size / 1e6:.1f} MB",
        "The whole site": f"{sum(path.stat().st_size for path in site.rglob('*')) / 1e6:.0f} MB",
    }


def new_store(folder: Path, zone: str, logs: Path) -> list[str]:
    daymem = [sys.executable, "-m", "daymem", "--data-dir", str(folder)]
    for key, value in (("timeZone", zone), ("sources", str(logs))):
        seconds([*daymem, "config", "set", key, value])
    return daymem


def bytes_changed(site: Path, before: dict[str, str]) -> int:
    changed = [name for name, stamp in files.stamp_tree(site).items() if before.get(name) != stamp]
    return sum((site / name).stat().st_size for name in changed)


class Turn(NamedTuple):
    first_run: float  # seconds
    peak: int  # bytes of memory, in the first run
    starts: float  # one more turn, in S
    changed: int  # bytes of the site, the most of any turn
    read: int  # bytes of the log


def measure_turn(person: Path, folder: Path, megabytes: int, messages: int, sessions: int = 1) -> Turn:
    logs = [
        working.LiveLog(person, folder / "logs" / f"{n}.jsonl", megabytes // sessions, messages // sessions)
        for n in range(sessions)
    ]
    daymem = new_store(folder / "store", "UTC", folder / "logs")
    first = watched([*daymem, "run"])
    site = folder / "store" / "site"
    times, starts, changes = [], [], []
    for _ in range(REPEATS):
        logs[-1].add_turn()
        before = files.stamp_tree(site)
        times.append(seconds([*daymem, "run"]))
        changes.append(bytes_changed(site, before))
        starts.append(python_start())
    logs[-1].add_turn()
    return Turn(*first, median(times) / median(starts), max(changes), bytes_read([*daymem, "run"], logs[-1].path))


def measure_work(person: Path, folder: Path) -> Figures:
    copies = [new_store(folder / f"person-{number}", working.zone(), person) for number in range(REPEATS)]
    large = new_store(folder / "year", working.zone(), working.write_year(person, folder / "year-logs"))
    os.sync()  # or writing out the year's logs would slow down whatever is timed next
    firsts = [(seconds([*small, "run"]), python_start()) for small in copies]
    first, s = (median(column) for column in zip(*firsts, strict=True))
    first_of_year, peak = watched([*large, "run"])
    searches = [
        median(in_starts([*store, "search", question]) for question in WORK_QUESTIONS) for store in (copies[0], large)
    ]
    results, _, pause = browser_times(folder / "year" / "site", WORK_QUESTIONS[0])
    tools = median(until_tools([*large, "mcp"]) for _ in range(REPEATS))
    turn = measure_turn(person, folder / "live", 100, 600)
    return {
        "S": f"{s:.3f} s",
        "`run` after one more turn in a 100 MB log, with 600 messages that day": f"{turn.starts:.1f} S",
        "What that run changes in the site": f"{turn.changed / 1e6:.2f} MB",
        "What that run reads of the log": f"{turn.read / 1e6:.1f} MB",
        "Cold search, `person-a`": f"{searches[0]:.1f} S",
        "Cold search, a working year": f"{searches[1]:.1f} S",
        "Browser, a working year: first results; longest pause": f"{results / s:.1f} S; {pause / s:.1f} S",
        "First run, `person-a`": f"{first / s:.0f} S",
        "First run, a working year: time; memory": f"{first_of_year / first:.1f} times that; {peak / 1e6:.0f} MB",
        "`daymem mcp`, from start to its list of tools": f"{tools / s:.1f} S",
    }


def measure_growth(person: Path, folder: Path) -> Figures:
    figures = {}
    for number, (name, shape) in enumerate(SHAPES.items()):
        turn = measure_turn(person, folder / f"shape-{number}", *shape)
        first = f"first run {turn.first_run / python_start():.0f} S, {turn.peak / 1e6:.0f} MB"
        figures[name] = f"{first}; a turn {turn.starts:.1f} S, {turn.changed / 1e6:.2f} MB"
    return figures


def measure_dictionary(folder: Path) -> str:
    generator, entries = Generator(), folder / "dictionary" / "spaces" / "日常" / "词条"
    entries.mkdir(parents=True)
    for offset in range(125):
        next(generator.day(LAST_DAY + timedelta(offset)))
    for name in generator.topics:
        facts = "".join(f"- {generator.sentence(generator.topics)}\n" for _ in range(5))
        head = f"---\nname: {name}\naliases: [{name}别名]\nsummary: {generator.sentence([name])}\n---\n"
        (entries / f"{name}.md").write_text(f"{head}\n# {name}\n\n## 事实\n\n{facts}", encoding="utf-8")
    daymem = [sys.executable, "-m", "daymem", "--data-dir", str(folder / "recall")]
    for key, value in (("timeZone", "Asia/Shanghai"), ("dictionaryDir", str(folder / "dictionary"))):
        seconds([*daymem, "config", "set", key, value])
    took = in_starts([*daymem, "recall", f"{generator.topics[7]}的问题和时间"])
    return f"Recall over {len(generator.topics):,} entries: {took:.1f} S"


def measure_export(folder: Path, gigabytes: float) -> str:
    generator, path = Generator(), folder / "conversations.json"
    texts = [row["text"] * 8 for row in generator.day(LAST_DAY)]
    with path.open("w", encoding="utf-8") as file:
        for number in range(int(gigabytes * 1e9 / len("".join(texts).encode())) + 1):
            when = f"{LAST_DAY - timedelta(number // 4)}T12:00:00Z"
            messages = [
                {"uuid": str(at), "sender": "human", "created_at": when, "text": t} for at, t in enumerate(texts)
            ]
            file.write(
                "[,"[number > 0] + json.dumps({"uuid": str(number), "chat_messages": messages}, ensure_ascii=False)
            )
        file.write("]")
    _, peak = watched([sys.executable, "-m", "daymem", "--data-dir", str(folder / "export"), "ingest", str(path)])
    return f"Ingest of a {path.stat().st_size / 1e9:.1f} GB export: {peak / 1e6:.0f} MB of memory"


def show(headings: list[str], columns: list[Figures]) -> None:
    click.echo(f"\n| Work | {' | '.join(headings)} |\n|---|{'--:|' * len(headings)}")
    for name in columns[0]:
        click.echo(f"| {name} | {' | '.join(column[name] for column in columns)} |")


@click.command(help=__doc__)
@click.option("--only", "parts", type=click.Choice(PARTS), multiple=True, default=PARTS)
@click.option("--years", "spans", type=click.IntRange(1, 20), multiple=True, default=(1, 10))
@click.option("--export-gb", type=float, default=0, help="Also ingest a generated export of this size.")
@click.option("--keep", type=Path, help="Work in this new folder, and leave it for profiling.")
def main(parts: tuple[str, ...], spans: tuple[int, ...], export_gb: float, keep: Path | None) -> None:
    with tempfile.TemporaryDirectory() as scratch:
        folder = (keep or Path(scratch)).absolute()
        os.environ |= {"DSH_HOME": str(folder / "dsh"), "HOME": str(folder / "home")}
        compileall.compile_dir(files.PACKAGE, quiet=1)  # as pip does on installing
        for part, measure in (("work", measure_work), ("growth", measure_growth)):
            if part in parts:
                show(["Measured"], [measure(working.unpack(folder / "person-logs"), folder)])
        if "chat" in parts:
            show(
                [f"{years} year(s)" for years in spans], [measure_diary(years, folder / str(years)) for years in spans]
            )
            click.echo(measure_dictionary(folder))
        if export_gb:
            click.echo(measure_export(folder, export_gb))


if __name__ == "__main__":
    main()
