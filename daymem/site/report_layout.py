"""Which tasks get a line of a report to themselves, and which share one, so that it can be read in a minute."""

import math
from collections import defaultdict
from dataclasses import dataclass

from daymem.site.report_items import MOST_NAMED, TaskItem, shared_item, task_item
from daymem.site.report_words import ReportWords
from daymem.site.task_lines import TaskLine

SMALL = 20  # the weight of a commit or two, and a few minutes
FEW = 6  # so many tasks are no burden to read one by one
MOST_SHARED_LINES = 3  # in one group


@dataclass
class Group:
    """Tasks of one section, status and role. Only such may share a line."""

    lines: list[TaskLine]  # the weightiest first
    alone: int  # how many of the first have a line to themselves
    most_shared: int  # lines

    @property
    def shared(self) -> list[list[TaskLine]]:
        rest = self.lines[self.alone :]
        count = min(math.ceil(len(rest) / MOST_NAMED), self.most_shared)
        size = min(MOST_NAMED, math.ceil(len(rest) / max(count, 1)))
        return [rest[at * size : None if at == count - 1 else (at + 1) * size] for at in range(count)]

    @property
    def length(self) -> int:
        return self.alone + len(self.shared)

    def items(self, words: ReportWords) -> list[TaskItem]:
        items = [task_item(line, words) for line in self.lines[: self.alone]]
        for lines in self.shared:
            items.append(
                shared_item(lines, self._lead(lines, words), words) if lines[1:] else task_item(lines[0], words)
            )
        return items

    def _lead(self, lines: list[TaskLine], words: ReportWords) -> str:
        first = lines[0]
        if first.section == "open" and all(line.task.status == line.status for line in lines):
            state = words.not_merged if first.status == "unmerged" else words.not_committed
            return words.also + words.comma + state if self.alone else state.capitalize()
        if first.status == "merged" and first.weight < 2 * SMALL:
            return words.smaller
        return words.also if self.alone else ""


def lay_out(lines: list[TaskLine], most_lines: int, is_long: bool) -> list[Group]:
    """`lines` stand with the weightiest first. A long range has too many lesser tasks to name them all."""
    alike = defaultdict(list)
    for line in lines:
        alike[line.section, line.role, line.status != "merged", line.status].append(line)
    groups = []
    for _, its_lines in sorted(alike.items()):
        small = sum(line.weight < SMALL for line in its_lines)
        # Where everything is small, nothing is smaller.
        has_greater = len(lines) > FEW and any(line.weight >= SMALL for line in lines)
        alone = len(its_lines) - (small if has_greater and small > 1 else 0)
        groups.append(Group(its_lines, alone, 1 if is_long else MOST_SHARED_LINES))
    _shorten(groups, most_lines)
    return groups


def _shorten(groups: list[Group], most_lines: int) -> None:
    """The lightest task that has a line to itself gives that up, until the lines are few enough."""
    while sum(group.length for group in groups) > most_lines:
        if can_give := [group for group in groups if group.alone and len(group.lines) > 1]:
            min(can_give, key=lambda group: _worth(group.lines[group.alone - 1])).alone -= 1
        elif crowded := [group for group in groups if len(group.shared) > 1]:
            crowded[-1].most_shared -= 1
        else:
            return


def _worth(line: TaskLine) -> float:
    """What the person has delivered counts most."""
    return line.weight * (1 if line.section == "done" and line.role == "author" else 0.5)
