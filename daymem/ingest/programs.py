"""Where a program keeps its logs, as plain data: an idle run has it from the last run, and imports no reader."""

import os
from collections.abc import Sequence
from pathlib import Path
from typing import Any, NamedTuple

from daymem.core.patterns import regex

VARIABLE = regex(r"\$(\w+)")


class Program(NamedTuple):
    """The constants of its module, which `sources/__init__.py` explains."""

    name: str
    label: str
    homes: Sequence[str]
    logs: Sequence[str]
    beside: Sequence[Sequence[str]]
    resume: str

    @property
    def home(self) -> Path:
        return Path(next(filter(None, map(with_variable, self.homes)))).expanduser().absolute()

    @property
    def usual_home(self) -> Path:
        """Its default folder, relative to the user's."""
        return Path(self.homes[-1].removeprefix("~/"))


def program_of(source: Any) -> Program:
    beside, resume = getattr(source, "BESIDE", ()), getattr(source, "RESUME", "")
    return Program(source.NAME, source.LABEL, source.HOMES, source.LOGS, beside, resume)


def with_variable(place: str) -> str:
    """Fill in the `$VARIABLE` that a path begins with. Returns an empty text if that is not set."""
    if not (variable := VARIABLE.match(place)):
        return place
    value = os.environ.get(variable[1], "")
    return value and value + place[variable.end() :]
