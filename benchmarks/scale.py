"""Speed and memory with one and with ten years of diary, as ratios from one run.

    python benchmarks/scale.py [--years 1 --years 10] [--keep DIR]

P is the time that Pagefind takes only to index the same text as plain HTML. S is the start of
`python -c "import click, json"`. Times are whole processes; short ones are the median of five.
"""

import compileall
import html
import json
import os
import shutil
import subprocess
import sys
import tempfile
import time
from collections import defaultdict
from contextlib import suppress
from datetime import date, timedelta
from pathlib import Path
from statistics import median
from urllib.parse import quote

import click
import psutil
from corpus import Generator

from daymem.core import files

LAST_DAY = date(2026, 6, 20)  # late in a month, when the newest index file is large
REPEATS = 5
Figures = dict[str, str]


def seconds(command: list[str]) -> float:
    start = time.perf_counter()
    subprocess.run(command, check=True, capture_output=True)
    return time.perf_counter() - start


def typical(command: list[str]) -> float:
    return median(seconds(command) for _ in range(REPEATS))


def watched(command: list[str]) -> tuple[float, int]:
    """Time, and the peak memory of a process together with its workers."""
    start, peak = time.perf_counter(), 0
    with psutil.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL) as process:
        while True:
            with suppress(psutil.Error):
                peak = max(peak, sum(one.memory_info().rss for one in [process, *process.children(recursive=True)]))
            with suppress(psutil.TimeoutExpired):
                if process.wait(0.1):
                    raise click.ClickException(f"{command} failed")
                return time.perf_counter() - start, peak


def python_start() -> float:
    return median(seconds([sys.executable, "-c", "import click, json"]) for _ in range(3 * REPEATS))


def pagefind_time(chat: Path, folder: Path) -> float:
    pages = defaultdict(list)
    for row in map(json.loads, chat.read_bytes().splitlines()):
        pages[row["time"][:10]].append(f"<p>{html.escape(row['text'])}</p>")
    folder.mkdir()
    for day, paragraphs in pages.items():
        page = f'<html lang="zh"><body><h1>{day}</h1>{"".join(paragraphs)}</body></html>'
        (folder / f"{day}.html").write_text(page, encoding="utf-8")
    return seconds([sys.executable, "-m", "pagefind", "--site", str(folder)])


def browser_times(site: Path, question: str) -> tuple[float, float, float]:
    """Seconds to the first results and to the final ones in a new browser, and the longest pause while typing."""
    from playwright.sync_api import sync_playwright

    watch = """window.marks = {};
      new MutationObserver(() => {
        if (document.querySelector("[data-day]")) marks.first ??= performance.now();
        if (document.querySelector("[data-done]")) marks.final ??= performance.now();
      }).observe(document, { subtree: true, childList: true, attributes: true });"""
    beat = """() => { let last = performance.now(); marks.pause = 0;
      setInterval(() => { marks.pause = Math.max(marks.pause, -last + (last = performance.now())); }, 4); }"""
    runs = []
    with sync_playwright() as playwright:
        for _ in range(3):
            program = os.environ.get("DAYMEM_BROWSER") or shutil.which("chromium")
            browser = playwright.chromium.launch(executable_path=program, args=["--disable-background-networking"])
            page = browser.new_page()
            page.add_init_script(watch)
            time.sleep(1)  # the browser's own start is not the page's
            page.goto(f"{(site / 'search.html').as_uri()}#q={quote(question)}")
            page.wait_for_selector("[data-done]", timeout=120_000)
            page.evaluate(beat)
            page.fill("input", "")
            page.type("input", question, delay=150)
            page.wait_for_selector("[data-done]")
            runs.append(page.evaluate("[marks.first, marks.final, marks.pause]"))
            browser.close()
    first, final, pause = (median(column) / 1000 for column in zip(*runs, strict=True))
    return first, final, pause


def measure_diary(years: int, folder: Path) -> Figures:
    daymem = [sys.executable, "-m", "daymem", "--data-dir", str(folder / "store")]
    generator, days, site = Generator(), 365 * years, folder / "store" / "site"
    chat = generator.write(folder / "chat.jsonl", LAST_DAY - timedelta(days - 1), days)
    question = f"我们上次讨论{generator.topics[-900]}和{generator.topics[-905]}的时候决定了什么问题？"
    for key, value in (("timeZone", "Asia/Shanghai"), ("sources", str(chat))):
        seconds([*daymem, "config", "set", key, value])

    p = pagefind_time(chat, folder / "html")
    first_run, first_peak = watched([*daymem, "run"])
    full, full_peak = watched([*daymem, "build", "--full"])
    builds, changes = [], []
    for night in range(1, REPEATS + 1):
        new_day = generator.write(folder / f"night-{night}.jsonl", LAST_DAY + timedelta(night), 1)
        before = files.stamp_tree(site)
        seconds([*daymem, "ingest", str(new_day)])
        seconds([*daymem, "distill"])
        builds.append(seconds([*daymem, "build"]))
        changed = [name for name, stamp in files.stamp_tree(site).items() if before.get(name) != stamp]
        changes.append(sum((site / name).stat().st_size for name in changed))
    seconds([*daymem, "run"])
    s = python_start()
    idle, search = typical([*daymem, "run"]), typical([*daymem, "search", question])
    first, final, pause = browser_times(site, question)
    return {
        "P": f"{p:.1f} s",
        "S": f"{s:.3f} s",
        "First run: ingest, offline distill, build": f"{first_run / p:.2f} P",
        "`build --full`": f"{full / p:.2f} P",
        "`build` after one new day": f"{median(builds) / s:.1f} S",
        "Bytes of the site that a night changes": f"{max(changes) / 1e6:.1f} MB",
        "`run` with nothing new": f"{idle / s:.1f} S",
        "`search` with a Chinese question, cold": f"{search / s:.1f} S",
        "Browser from `file://`: first results, cold": f"{first / s:.1f} S",
        "Browser: final results": f"{final / s:.1f} S",
        "Browser: longest pause while typing": f"{pause / s:.1f} S",
        "Peak memory, with the workers": f"{max(first_peak, full_peak) / 1e6:.0f} MB",
        "One month of the index": f"{(site / 'index' / '2026-05.json').stat().st_size / 1e6:.1f} MB",
        "The whole site": f"{sum(path.stat().st_size for path in site.rglob('*')) / 1e6:.0f} MB",
    }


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
    took = typical([*daymem, "recall", f"{generator.topics[7]}的问题和时间"])
    return f"Recall over {len(generator.topics):,} entries: {took / python_start():.1f} S"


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


@click.command(help=__doc__)
@click.option("--years", "spans", type=click.IntRange(1, 20), multiple=True, default=(1, 10))
@click.option("--export-gb", type=float, default=0, help="Also ingest a generated export of this size.")
@click.option("--keep", type=Path, help="Work in this new folder, and leave it for profiling.")
def main(spans: tuple[int, ...], export_gb: float, keep: Path | None) -> None:
    with tempfile.TemporaryDirectory() as scratch:
        folder, columns = (keep or Path(scratch)).absolute(), []
        os.environ["DSH_HOME"] = str(folder / "dsh")
        compileall.compile_dir(Path(files.__file__).parent, quiet=1)  # as pip does on installing
        for years in spans:
            (folder / str(years)).mkdir(parents=True)
            columns.append(measure_diary(years, folder / str(years)))
        click.echo(f"| Work | {' | '.join(f'{years} year(s)' for years in spans)} |\n|---|{'--:|' * len(spans)}")
        for name in columns[0]:
            click.echo(f"| {name} | {' | '.join(column[name] for column in columns)} |")
        click.echo(measure_dictionary(folder))
        if export_gb:
            click.echo(measure_export(folder, export_gb))


if __name__ == "__main__":
    main()
