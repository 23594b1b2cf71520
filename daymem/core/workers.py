"""Long work: a progress bar, and worker processes where they pay for their start."""

import os
import sys
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import TYPE_CHECKING, TypeVar

if TYPE_CHECKING:
    from concurrent.futures import ProcessPoolExecutor

Job = TypeVar("Job")
Result = TypeVar("Result")

GC_THRESHOLD = 1_000_000  # the work makes many short-lived objects and few cycles
WORKER_GC_THRESHOLD = 50_000  # over thousands of pages, those few cycles would hold hundreds of megabytes
MOST_WORKERS = 2  # each one that distills holds jieba's tables, about 130 MB
JOBS_AHEAD = 6


def track(items: Iterable[Result], total: int, label: str) -> Iterator[Result]:
    """Show a bar on a terminal, if there is enough to wait for."""
    if total < 3 or not (sys.stderr and sys.stderr.isatty()):
        yield from items
        return
    import click

    with click.progressbar(items, length=total, label=f"{label:<10}", file=sys.stderr, show_pos=True) as bar:
        yield from bar


class Workers:
    """Processes that start at first need. They are spawned, as Windows requires, on every system."""

    _pool: "ProcessPoolExecutor | None" = None

    def stop(self) -> None:
        if self._pool:
            self._pool.shutdown(cancel_futures=True)
            self._pool = None

    def map(self, work: Callable[[Job], Result], jobs: Sequence[Job], label: str, is_worth: bool) -> Iterator[Result]:
        """Results in order. Unless the jobs are worth the start of workers, they run in this process."""
        if not is_worth or min(_count(), len(jobs)) < 2:
            return track(map(work, jobs), len(jobs), label)
        return track(self._started().map(work, jobs, chunksize=1 + len(jobs) // 100), len(jobs), label)

    def ahead(self, work: Callable[[Job], Result], jobs: Sequence[Job]) -> Iterator[Result]:
        """Results in order, made only a few jobs before they are asked for, so that they do not fill the memory."""
        if min(_count(), len(jobs)) < 2:
            yield from map(work, jobs)
            return
        waiting = deque(self._started().submit(work, job) for job in jobs[:JOBS_AHEAD])
        for job in jobs[JOBS_AHEAD:]:
            waiting.append(self._started().submit(work, job))
            yield waiting.popleft().result()
        yield from (future.result() for future in waiting)

    def _started(self) -> "ProcessPoolExecutor":
        if not self._pool:
            from concurrent.futures import ProcessPoolExecutor
            from multiprocessing import get_context

            self._pool = ProcessPoolExecutor(_count(), get_context("spawn"), initializer=_end_with_parent)
        return self._pool


def _count() -> int:
    return min(MOST_WORKERS, os.cpu_count() or 1)


def _end_with_parent() -> None:
    """A killed parent cannot stop its workers, so each watches for that itself."""
    import gc
    import signal
    from multiprocessing import parent_process
    from threading import Thread

    def watch() -> None:
        if parent := parent_process():
            parent.join()
            os._exit(1)

    gc.set_threshold(WORKER_GC_THRESHOLD)
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    Thread(target=watch, daemon=True).start()
