"""`daymem close`: the person's word that a task is no longer in progress."""

import time

from daymem.core.changes import CloseTask
from daymem.core.errors import DaymemError
from daymem.diary.reports import read_tasks, read_work
from daymem.operations.change import SENT, make_change
from daymem.operations.memory import open_memory
from daymem.site.report_items import ID_SEPARATOR
from daymem.site.task_lines import whole_line
from daymem.site.tasks import Task
from daymem.store.folder import Store

SHORTEST_START = 4  # characters of an id that may stand for it


def close_task(store: Store, typed: str, undo: bool, for_person: bool) -> list[str]:
    """`typed` is an id, or those of a shared line, a branch or a ticket. Returns what to tell the person."""
    memory = open_memory(store, for_person=for_person)
    index = memory.diary.index()
    tasks, closings = read_tasks(index), read_work(index).get("closed", {})
    chosen = [_find(tasks, one.strip()) for one in typed.split(ID_SEPARATOR)]
    for task in chosen:
        if undo and not task.is_closed(closings) and not store.joined:
            raise DaymemError(f"That task is not closed: {whole_line(task).name}")
        if not undo and not task.is_unfinished:
            raise DaymemError(f"That task is not in progress: {whole_line(task).name}")
    for task in chosen:
        ids = [one for one in task.ids if one in closings] if undo else []
        until = 0 if undo else task.last_moment
        make_change(memory, CloseTask(date=str(memory.today), ids=ids or task.ids[:1], until=until, at=time.time()))
    told = [f"{'Open again' if undo else 'Closed'}: {whole_line(task).name}" for task in chosen]
    return told + [SENT] * store.joined


def _find(tasks: list[Task], typed: str) -> Task:
    wanted = typed.casefold()
    found = [
        task for task in tasks if len(wanted) >= SHORTEST_START and any(one.startswith(wanted) for one in task.ids)
    ]
    if not found:
        unfinished = (whole_line(task) for task in tasks if task.is_unfinished)
        found = [line.task for line in unfinished if wanted in map(str.casefold, line.branches + line.tickets)]
    if not found:
        raise DaymemError(f"There is no task {typed[:60]!r}. `daymem close` lists those in progress.")
    if len(found) > 1:
        raise DaymemError(f"{typed[:60]!r} may be {' or '.join(task.ids[0] for task in found[:5])}. Say which.")
    return found[0]
