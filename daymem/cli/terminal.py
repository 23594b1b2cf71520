"""What the commands share: printing, and the options that several of them take."""

import json
import os
import sys
from collections.abc import Iterable
from pathlib import Path

import click

from daymem.core.days import DayOfPeriod
from daymem.core.patterns import regex

# A chat may hold escape sequences, which a terminal would obey.
CONTROL = regex("[\x00-\x08\x0b-\x1f\x7f-\x9f]")
# The variables that are set by those agents that may run their commands in a terminal of their own.
AGENT_VARIABLES = ("GEMINI_CLI", "QWEN_CODE", "CODEX_THREAD_ID", "CURSOR_AGENT", "COPILOT_CLI", "AI_AGENT")


def printable(text: str) -> str:
    return CONTROL.sub("\ufffd", text.replace("\r\n", "\n"))


def say(text: str = "") -> None:
    click.echo(printable(text))


def say_all(lines: Iterable[str]) -> None:
    for line in lines:
        say(line)


def styled(text: str, colour: str | None = None, bold: bool = False, dim: bool = False) -> str:
    return click.style(printable(text), fg=colour, bold=bold or None, dim=dim or None)


def say_json(value: object) -> None:
    """Prints UTF-8 into a pipe, whatever the locale. A terminal that is not UTF-8 gets escapes, so nothing is lost."""
    is_utf8 = (getattr(sys.stdout, "encoding", None) or "").lower().replace("-", "") == "utf8"
    is_terminal = bool(sys.stdout) and sys.stdout.isatty()
    text = json.dumps(value, ensure_ascii=is_terminal and not is_utf8, indent=2)
    click.echo(text if is_terminal else text.encode("utf-8", "replace"))


def say_list(as_json: bool, items: object, rows: list[str], if_empty: str) -> None:
    if as_json:
        say_json(items)
    else:
        say_all(rows or [if_empty])


def is_attended() -> bool:
    """Whether someone can answer a question."""
    return bool(sys.stdin) and sys.stdin.isatty()


def is_read_by_person() -> bool:
    """Whether the output goes to a terminal, and not to one that an agent has opened for its commands."""
    return bool(sys.stdout) and sys.stdout.isatty() and not any(map(os.environ.get, AGENT_VARIABLES))


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}" if number == 1 else f"{number:,} {noun}s"


class DateType(click.types.StringParamType):
    """Leaves the text as typed. `commands.py` reads it once it has the options that say which day today is."""

    def __init__(self, name: str, part: DayOfPeriod | None) -> None:
        self.name = name  # as the help shows it
        self.part = part


def as_one_text(_context: click.Context, _parameter: click.Parameter, words: tuple[str, ...]) -> str | None:
    """The callback of an argument that takes `last Friday` without quotes."""
    return " ".join(words) if words else None


DAY = DateType("date", "only")
FIRST_DAY, LAST_DAY = DateType("when", "first"), DateType("when", "last")
PERIOD = DateType("when", None)  # the command gets the text, for `read_when`
site_option = click.option("--site", type=Path, help="The site folder. Default: siteDir, else site in the store.")
json_option = click.option("--json", "as_json", is_flag=True, help="Print JSON.")
today_option = click.option("--today", type=DAY, help="Ask as if on this day.")
from_option = click.option("--from", "start", type=FIRST_DAY, help="Only from this day or period on.")
to_option = click.option("--to", "end", type=LAST_DAY, help="Only up to the end of this day or period.")
