"""Where a program keeps its logs, as plain data: an idle run has it from the last run, and imports no reader."""

import os
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from daymem.core.patterns import regex

VARIABLE = regex(r"\$(\w+)")


class Program(NamedTuple):
    """What its module in `sources/` says."""

    name: str
    label: str
    homes: Sequence[str]
    logs: Sequence[str]
    beside: Sequence[Sequence[str]] = ()

    @property
    def home(self) -> Path:
        return Path(next(filter(None, map(with_variable, self.homes)))).expanduser().absolute()

    @property
    def usual_home(self) -> Path:
        """Within a user's folder."""
        return Path(self.homes[-1].removeprefix("~/"))


def with_variable(place: str) -> str:
    """With its opening `$VARIABLE` filled in. Empty if that is not set."""
    if not (variable := VARIABLE.match(place)):
        return place
    value = os.environ.get(variable[1], "")
    return value and value + place[variable.end() :]
