"""The words of the interface, in Chinese and English."""

import json
from collections.abc import Mapping
from datetime import date
from functools import cache
from typing import Any

from daymem.core import files
from daymem.core.days import month_of
from daymem.core.translation import Translator


@cache
def strings(language: str) -> Mapping[str, Any]:
    """Return the templates' `t`. The file has the English, and each key is its texts' context in the catalogue."""
    translate = Translator(language)
    words: dict[str, Any] = json.loads((files.bundled("templates") / "strings.json").read_bytes())
    for key, english in words.items():
        if isinstance(english, dict):
            words[key] = {name: translate(text, context=key) for name, text in english.items()}
        elif isinstance(english, list):
            words[key] = [translate(text, context=key) for text in english]
        else:
            words[key] = translate(english, context=key)
    return words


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
