"""Every command and tool takes the same dates."""

import re
from datetime import date, timedelta

import click
import pytest
from support.user import User, said

from daymem.agent.tools import ALL_TOOLS
from daymem.cli.commands import cli
from daymem.cli.terminal import DateType
from daymem.core.days import Clock
from daymem.core.errors import DaymemError
from daymem.search.when import read_day, read_when

TODAY = date(2026, 3, 12)  # a Thursday
DAYS = {
    "2026-03-05": ["2026-03-05", "2026/3/5", "2026年3月5日", "20260305", "２０２６／３／５", "Mar 5", "5 MARCH 2026"],
    "2026-03-11": ["yesterday", " Yesterday ", "昨天", "WED", "Wed, Mar 11", "on Wednesday"],
    "2026-03-04": ["上周三", "上週三", "8 days ago"],
    "2026-02-25": ["25/2/2026", "2/25"],
}
REFUSED = {
    "3/5": "ambiguous: 2025-05-03 / 2026-03-05",
    "5.3.2026": "ambiguous: 2026-03-05 / 2026-05-03",
    "26/03/05": "ambiguous",
    "Friday, March 5": "another day of the week",
    "2026-02-30": "no such day",
    "Feb 30": "no such day",
    "Mar 5 and Mar 7": "2 of them",
    "the day after Monday": "is not a date",
    "not yesterday": "is not a date",
    "2026111": "is not a date",
    "soon": "is not a date",
}
SOUNDS_LIKE_A_DATE = re.compile("(.*_)?(dates?|days?|today|when|from|to|since|until|before|after|reopen|start|end)")
OTHER_ARGUMENTS = {"search": ["x"], "share": ["out.html"]}  # that stand before the date
TOOL_ARGUMENTS = {"query": "kettle", "text": "A note", "image": "none", "caption": "A caption", "from": "2026-01-01"}


def all_parameters(command=cli, path=()):
    for parameter in command.params:
        yield path, parameter
    for name in getattr(command, "commands", {}):
        yield from all_parameters(command.get_command(click.Context(command), name), (*path, name))


def is_a_date(parameter):
    names = [parameter.name, parameter.metavar or "", *parameter.opts]
    by_name = any(SOUNDS_LIKE_A_DATE.fullmatch(name.strip("-[].").lower()) for name in names)
    return isinstance(parameter.type, DateType) or (by_name and not getattr(parameter, "is_flag", False))


COMMAND_DATES = [(path, parameter) for path, parameter in all_parameters() if is_a_date(parameter)]
TOOL_DATES = [(tool, name) for tool in ALL_TOOLS for name in tool.parameters if SOUNDS_LIKE_A_DATE.fullmatch(name)]


@pytest.fixture(autouse=True)
def fixed_today(monkeypatch):
    monkeypatch.setattr(Clock, "today", lambda _: TODAY)


@pytest.fixture
def diary(user):
    user.add(*(said(day, f"the kettle on {day}", session=day) for day in DAYS))
    return user


def test_the_walk_finds_the_dates():
    assert {"read", "share", "forget", "note", "ingest", "prompt", "report"} <= {path[0] for path, _ in COMMAND_DATES}
    assert {"memory_read", "memory_report", "journal_write"} <= {tool.name for tool, _ in TOOL_DATES}


@pytest.mark.parametrize(
    ("path", "parameter"), COMMAND_DATES, ids=lambda value: getattr(value, "name", None) or value[0]
)
def test_every_date_of_every_command_is_read_alike(user, monkeypatch, path, parameter):
    assert isinstance(parameter.type, DateType), "Give it one of the date types of cli/terminal.py."
    received, invoke = [], click.Command.invoke

    def receive(command, ctx):  # in place of carrying the command out
        return invoke(command, ctx) if command is cli else received.append(ctx.params[parameter.name])

    monkeypatch.setattr(click.Command, "invoke", receive)

    def typed(text, fails=False):
        before = OTHER_ARGUMENTS.get(path[0], [])
        if isinstance(parameter, click.Option):
            return user(*path, *before, parameter.opts[0], text, fails=fails)
        after = {"title": ["A title"], "caption": ["id", "A caption"]}.get(path[0], [])
        return user(*path, *before, text, *after, fails=fails)

    if parameter.type.part is None:  # a report reads its own, as the next test shows
        assert path[0] in ("report", "share")
        return
    for day, spellings in DAYS.items():
        for text in spellings:
            typed(text)
            assert received[-1] in (date.fromisoformat(day), (date.fromisoformat(day),)), text
    for text, cause in REFUSED.items():
        assert cause in typed(text, fails=True).stderr
    if parameter.type.part == "only":
        assert "2026-03-02 to 2026-03-08, and one day is needed" in typed("last week", fails=True).stderr
    else:
        typed("last week")
        assert str(received[-1]) == {"first": "2026-03-02", "last": "2026-03-08"}[parameter.type.part]


def test_reports_and_python_take_them_too(diary):
    for day, spellings in DAYS.items():
        for text in spellings:
            assert diary.json("report", text)["from"] == diary.diary.read(text)["date"] == day
    for text, cause in REFUSED.items():
        assert cause in diary("report", text, fails=True).stderr
        assert cause in diary("share", "--report", text, "out.html", fails=True).stderr
    assert [str(day.date) for day in diary.diary.days("last week", "上周")] == ["2026-03-05", "2026-03-04"]


@pytest.mark.parametrize(("tool", "name"), TOOL_DATES, ids=lambda value: getattr(value, "name", value))
def test_every_date_of_every_tool_is_read_alike(diary, monkeypatch, tool, name):
    monkeypatch.setattr("daymem.operations.change.publish_soon", lambda *_: True)
    others = {key: TOOL_ARGUMENTS.get(key) for key, parameter in tool.parameters.items() if parameter.required}

    def answer(text):
        return diary.tool(tool.name, **others | {name: text}).text

    for day, spellings in DAYS.items():
        assert {answer(text) for text in spellings} == {answer(day)} and "not a date" not in answer(day)
    for text, cause in REFUSED.items():
        assert cause in answer(text)


@pytest.mark.parametrize(
    ("text", "first", "last"),
    [
        ("2026-w10", "2026-03-02", "2026-03-08"),
        ("2026-02..2026-03-05", "2026-02-01", "2026-03-05"),
        ("from 2026/3/1 to yesterday", "2026-03-01", "2026-03-11"),
        ("从上周三到昨天", "2026-03-04", "2026-03-11"),
        ("between March 2 and March 5", "2026-03-02", "2026-03-05"),
        ("since Monday", "2026-03-09", "2026-03-12"),
        ("the past week", "2026-03-06", "2026-03-12"),
        ("2025-Q3", "2025-07-01", "2025-09-30"),
        ("2025-秋", "2025-09-01", "2025-11-30"),
    ],
)
def test_periods_and_ranges(text, first, last):
    assert [str(read_day(text, TODAY, part)) for part in ("first", "last")] == [first, last]


def test_a_range_the_wrong_way_round_says_so():
    with pytest.raises(DaymemError, match="Swap"):
        read_when("2026-03-09..2026-03-02", TODAY)


def test_read_share_and_forget_take_yesterday(diary, tmp_path):
    assert diary.json("read", "last", "Wednesday")["date"] == diary.json("read", "yesterday")["date"] == "2026-03-11"
    diary("share", "--day", "昨天", "out.html")
    assert "kettle on 2026-03-11" in (tmp_path / "out.html").read_text("utf-8")
    shown = diary("forget", "--day", "yesterday", typed="n\n", fails=True).output
    assert (
        shown.index("The day to forget: Wednesday, 2026-03-11") < shown.index("for good?") and len(diary.texts()) == 4
    )
    diary("forget", "--day", "last week", "--yes", fails=True)
    diary("forget", "--day", "yesterday", typed="y\n")
    assert len(diary.texts()) == 3 and "2026-03-11" not in diary("days").stdout


def test_other_dates_count_from_the_today_that_is_given(diary):
    hits = diary.json("search", "kettle", "--from", "yesterday", "--today", "Mar 5")["hits"]
    assert {hit["date"] for hit in hits} == {"2026-03-04", "2026-03-05"}


def test_yesterday_is_that_of_the_diary_which_is_read(diary, tmp_path, monkeypatch):
    monkeypatch.setattr(Clock, "today", lambda clock: TODAY - timedelta(clock.zone.key != "Asia/Shanghai"))
    abroad = User(tmp_path / "abroad", time_zone="America/Los_Angeles")
    assert abroad.json("read", "yesterday", "--site", diary.site)["date"] == "2026-03-11"
