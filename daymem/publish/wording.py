"""The words of the interface, in Chinese and English."""

import json
from collections.abc import Mapping
from datetime import date
from functools import cache
from typing import Any

from daymem.core import files
from daymem.core.days import month_of


@cache
def strings(language: str) -> Mapping[str, Any]:
    """The interface's words. Each is a pair in the file, Chinese and English, so neither can be forgotten."""
    pairs = json.loads((files.bundled("templates") / "strings.json").read_bytes())
    return {key: english if language == "en" else chinese for key, (chinese, english) in pairs.items()}


def format_date(day: str, form: str, language: str) -> str:
    """`day` may be just a month. `form` names a pattern in the strings."""
    words = strings(language)
    when = date.fromisoformat(f"{day}-01" if day == month_of(day) else day)
    names = {"month": words["monthNames"][when.month - 1], "weekday": words["weekdayNames"][when.weekday()]}
    short = {"mon": words["shortMonthNames"][when.month - 1], "wd": words["shortWeekdayNames"][when.weekday()]}
    return str(words[form].format(year=when.year, day=when.day, **names, **short))


def format_count(number: int, noun: str, language: str) -> str:
    singular, plural = strings(language)[noun]
    return str((singular if number == 1 else plural).format(n=number))
