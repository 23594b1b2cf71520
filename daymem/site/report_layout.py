"""Which tasks get a line of a report to themselves, and which share one, so that it can be read in a minute."""

from collections import defaultdict

import msgspec

from daymem.core.translation import Translator
from daymem.site.report_items import TaskItem, numbers_item, shared_item, task_item
from daymem.site.task_lines import TaskLine

FEWEST_ALONE, FEW_FIXES = 2, 3
SHARED_ROOM, SHARED_ROOM_OF_A_MONTH = 450, 120  # characters of names in one line
FEW = 6  # so many tasks are no burden to read one by one


class Group(msgspec.Struct):
    """Tasks of one section, status and role. Only such may share a line."""

    lines: list[TaskLine]  # the weightiest first, and the small ones last
    alone: int  # how many of the first have a line to themselves. The rest share one

    @property
    def length(self) -> int:
        return min(self.alone + 1, len(self.lines))

    def items(self, is_long: bool, translate: Translator) -> list[TaskItem]:
        rest = self.lines[self.alone :]
        if len(rest) < 2:
            return [task_item(line, translate) for line in self.lines]
        if all(map(_is_small_help, rest)):
            shared = numbers_item(rest, translate("A few commits in "), translate)
        else:
            room = SHARED_ROOM_OF_A_MONTH if is_long else SHARED_ROOM
            shared = shared_item(rest, self._lead(rest, translate), room, translate)
        return [*(task_item(line, translate) for line in self.lines[: self.alone]), shared]

    def _lead(self, lines: list[TaskLine], translate: Translator) -> str:
        """Return the words that the shared line starts with."""
        first = lines[0]
        if first.section == "open" and all(line.task.status == line.status for line in lines):
            state = translate("not merged") if first.status == "unmerged" else translate("not committed")
            return translate("Also") + translate(", ") + state if self.alone else state.capitalize()
        if first.status == "merged" and first.is_small:
            return translate("Smaller")
        return translate("Also") if self.alone else ""


def lay_out(lines: list[TaskLine], most_lines: int) -> list[Group]:
    """Group the tasks, which are given the weightiest first, so that they take at most so many lines."""
    # Among a few tasks, or where all are small, none needs to make way.
    small_ones_share = len(lines) > FEW and not all(line.is_small for line in lines)
    by_kind: defaultdict[tuple[object, ...], Group] = defaultdict(lambda: Group([], 0))
    for line in sorted(lines, key=lambda line: small_ones_share and line.is_small):
        group = by_kind[line.section, line.role, line.status != "merged", line.status]
        group.lines.append(line)
        if not (small_ones_share and line.is_small):
            group.alone += 1
    groups = [by_kind[kind] for kind in sorted(by_kind)]
    if groups:  # the first is what was done, whose greatest tasks are named however small they are
        groups[0].alone = max(groups[0].alone, min(FEWEST_ALONE, len(groups[0].lines)))
    # The lightest task that has a line to itself gives that up, until the lines are few enough.
    while sum(group.length for group in groups) > max(most_lines, len(groups)):
        longer = [group for group in groups if group.length > 1]
        min(longer, key=lambda group: _worth(group.lines[group.alone - 1])).alone -= 1
    return groups


def _is_small_help(line: TaskLine) -> bool:
    is_merged_help = line.role == "helper" and line.status == "merged"
    return is_merged_help and len(line.commits) <= FEW_FIXES and bool(line.pull_requests)


def _worth(line: TaskLine) -> float:
    """What the person has delivered counts most."""
    return line.weight * (1 if line.section == "done" and line.role == "author" else 0.5)
