"""Answers one question from one build of a site, and tells the reader of the files that could not be used.

While a build runs, the files that it replaces stay under `previous/`. Once it has ended they are gone, so a question
that began before its end is asked again. A fault that is left after that is a real one.
"""

from collections.abc import Callable, Iterable
from contextvars import ContextVar
from functools import wraps
from pathlib import Path
from typing import NamedTuple, ParamSpec, TypeVar

from daymem.core.errors import DaymemError, log
from daymem.site import paths
from daymem.site.folder import Fault
from daymem.site.hashes import read_own_hash

MOST_ATTEMPTS = 4
MOST_NAMED = 5  # files in a warning
Answer = TypeVar("Answer")
Arguments = ParamSpec("Arguments")


class OpenedIndex(NamedTuple):
    site: Path
    index_hash: str
    faults: list[Fault]  # which grow as it is read

    @property
    def was_overtaken(self) -> bool:
        return bool(self.faults) and read_own_hash(self.site / paths.INDEX) != self.index_hash


# Those of the question that this thread is answering. It may open the site several times, at any depth.
_opened: ContextVar[list[OpenedIndex] | None] = ContextVar("opened", default=None)


def note_opened(index: OpenedIndex) -> None:
    if (opened := _opened.get()) is not None:
        opened.append(index)


def fault_warnings(faults: Iterable[Fault]) -> list[str]:
    """Return one warning for all the faults, or none."""
    named = list(dict.fromkeys(map(str, faults)))
    if not named:
        return []
    if more := named[MOST_NAMED:]:
        named[MOST_NAMED:] = [f"{len(more)} more file(s) cannot be used"]
    advice = "Let the sync finish, or run `daymem build` on the device that writes the diary."
    return [f"{'; '.join(named)}. So this answer may be incomplete. {advice}"]


def read_steadily(read: Callable[[], Answer], warn: Callable[[str], object] = log.warning) -> Answer:
    """Call `read`, which opens the site, and again if a build overtook it. Warns of faults that no error names."""
    if _opened.get() is not None:  # this is part of a larger question, which is asked again and warns as a whole
        return read()
    attempt = 0
    while True:
        attempt += 1
        opened: list[OpenedIndex] = []
        token = _opened.set(opened)
        failure = None
        try:
            answer = read()
        except DaymemError as error:
            failure = error
        finally:
            _opened.reset(token)
        if attempt == MOST_ATTEMPTS or not any(index.was_overtaken for index in opened):
            break
    faults = [fault for index in opened for fault in index.faults]
    for warning in fault_warnings(fault for fault in faults if str(fault) not in str(failure)):
        warn(warning)
    if failure:
        raise failure
    return answer


def once_per_attempt(open_site: Callable[[], Answer]) -> Callable[[], Answer]:
    """Let the steps of a question share one opened site. When it is asked again, the site is opened again."""
    last: tuple[list[OpenedIndex] | None, Answer] | None = None

    def open_once() -> Answer:
        nonlocal last
        if not last or last[0] is not _opened.get():
            last = _opened.get(), open_site()
        return last[1]

    return open_once


def steadily(read: Callable[Arguments, Answer]) -> Callable[Arguments, Answer]:
    """`read_steadily`, as a decorator."""

    @wraps(read)
    def steady(*arguments: Arguments.args, **keywords: Arguments.kwargs) -> Answer:
        return read_steadily(lambda: read(*arguments, **keywords))

    return steady
