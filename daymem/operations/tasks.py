"""`daymem close`: marks a task as no longer in progress."""

import time

from daymem.core.changes import CloseTask
from daymem.core.errors import DaymemError, Phrase
from daymem.diary.reports import read_tasks, read_work
from daymem.operations.change import SENT, make_change
from daymem.operations.memory import open_memory
from daymem.site.report_items import ID_SEPARATOR
from daymem.site.task_lines import whole_line
from daymem.site.tasks import Task
from daymem.store.folder import Store

SHORTEST_START = 4  # characters of an id that may stand for it


def close_task(store: Store, typed: str, undo: bool, for_person: bool) -> list[str]:
    """Close or reopen the tasks that `typed` names by ids, a branch or a ticket. Returns the lines to print."""
    memory = open_memory(store, for_person=for_person)
    index = memory.diary.index()
    tasks = read_tasks(index)
    closings = read_work(index).get("closed", {})
    chosen = [_find(tasks, name.strip()) for name in typed.split(ID_SEPARATOR)]
    for task in chosen:
        if undo and not task.is_closed(closings) and not store.joined:
            raise DaymemError(Phrase("That task is not closed: {}", whole_line(task).name))
        if not undo and not task.is_unfinished:
            raise DaymemError(Phrase("That task is not in progress: {}", whole_line(task).name))
    today = str(memory.today)
    lines = []
    for task in chosen:
        if undo:
            ids = [identity for identity in task.ids if identity in closings] or task.ids[:1]
            make_change(memory, CloseTask(date=today, ids=ids, until=0, at=time.time()))
            lines.append(f"Open again: {whole_line(task).name}")
        else:
            make_change(memory, CloseTask(date=today, ids=task.ids[:1], until=task.last_moment, at=time.time()))
            lines.append(f"Closed: {whole_line(task).name}")
    if store.joined:
        lines.append(SENT)
    return lines


def _find(tasks: list[Task], typed: str) -> Task:
    wanted = typed.casefold()
    matches = []
    if len(wanted) >= SHORTEST_START:
        matches = [task for task in tasks if any(identity.startswith(wanted) for identity in task.ids)]
    if not matches:
        unfinished = (whole_line(task) for task in tasks if task.is_unfinished)
        matches = [line.task for line in unfinished if wanted in map(str.casefold, line.branches + line.tickets)]
    if not matches:
        raise DaymemError(Phrase("There is no task {}. `daymem close` lists those in progress.", repr(typed[:60])))
    if len(matches) > 1:
        raise DaymemError(f"{typed[:60]!r} may be {' or '.join(task.ids[0] for task in matches[:5])}. Say which.")
    return matches[0]
