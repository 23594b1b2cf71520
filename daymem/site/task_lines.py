"""How a task stands in a range of days, and its name, from what the person or their agent has already written."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from datetime import date, timedelta
from functools import cached_property
from itertools import chain
from typing import Literal, NamedTuple

import msgspec

from daymem.core.conversations import Commit, PullRequest
from daymem.core.folders import without_homes
from daymem.core.git_facts import TaskRole
from daymem.core.patterns import regex
from daymem.core.shapes import Closing
from daymem.core.text import as_title
from daymem.site.shapes import DatedConversation
from daymem.site.tasks import GitChange, Talk, Task, TaskStatus, is_feature_branch, main_titles, tickets_of

Section = Literal["done", "open", "explored"]
SMALL_WEIGHT, SMALL_FILES = 20, 2
SMALL_TASK_MINUTES = 45  # minutes
DAYS_IN_PROGRESS = 21  # a task that nobody has touched for longer is no longer in progress
LONGEST_NAME = 140  # characters
MOST_TITLES = 4  # in one name
MANY_COMMITS = 5  # of so much work, the name of a branch says too little
BRANCH_LABEL = regex(r"^(?:[\d-]{4,}|[A-Za-z]{2,10}-\d+|\d+)[-_]")  # a date, a ticket or a number before its words
RANDOM_ENDING = regex(r"-(?=\w+[A-Z\d])(?=\w*[a-z])[A-Za-z\d]{5,}$")  # that a tool gives its branches
WORD = regex(r"[a-z]{4}|[^\W\x00-\x7f]{2}")


class DateRange(NamedTuple):
    first: str
    last: str
    now: str  # today; or the diary's newest day, since a build reads no clock

    @property
    def end(self) -> str:
        return min(self.last, self.now)

    @property
    def days(self) -> int:
        return (date.fromisoformat(self.last) - date.fromisoformat(self.first)).days + 1

    def has(self, day: str) -> bool:
        return self.first <= day <= self.last


class TaskLine(msgspec.Struct, dict=True):
    """A task, as far as one line of a report or a page tells of it."""

    task: Task
    section: Section
    status: TaskStatus  # as it was at the end of the range
    changes: list[GitChange]  # that it tells of
    talks: list[Talk]
    days: list[str]
    lands_later: Sequence[GitChange] = ()  # the merges that have landed it since

    @cached_property
    def _all_changes(self) -> list[GitChange]:
        return [*self.changes, *self.lands_later]

    @property
    def members(self) -> list[DatedConversation]:
        """The conversations that its name and its facts come from."""
        return [change.source for change in self._all_changes] + [talk.conversation for talk in self.talks]

    @cached_property
    def name(self) -> str:
        return task_name(self._all_changes, self.talks)

    @cached_property
    def shown_name(self) -> str:
        return without_homes(self.name)

    @property
    def url(self) -> str:
        """The link to its main conversation, or else to its last commit."""
        main = max(self.talks, key=lambda talk: talk.minutes, default=None)
        return main.conversation["url"] if main else self.changes[-1].source["url"]

    @property
    def role(self) -> TaskRole:
        changes = self._all_changes
        return "helper" if changes and all(change.role == "helper" for change in changes) else "author"

    @cached_property
    def branches(self) -> list[str]:
        return _branches_in(self._all_changes, self.talks)

    @cached_property
    def tickets(self) -> list[str]:
        return _tickets_in(self._all_changes, self.talks, self.branches)

    @cached_property
    def pull_requests(self) -> dict[str, str]:
        """The address of each pull request, if that is known, by a label such as "#118"."""
        urls: dict[str, str] = {}
        for change in self._all_changes:
            if change.pr and not urls.get(change.pr):
                urls[change.pr] = next((pull["url"] for pull in change.source.get("pulls", ())), "")
        # The log of `gh pr create` shows the address on any host. A branch may have had other pull requests before.
        for pull in _opened_pulls(self.talks, self.branches):
            number = pull["url"].rpartition("/")[2]
            if known := [label for label in urls if label[1:] == number]:
                urls[known[0]] = pull["url"]
            elif self.status != "merged" and self.branches and not self.lands_later:
                sign = "!" if "/merge_requests/" in pull["url"] else "#"
                urls[sign + number] = pull["url"]
        return urls

    @cached_property
    def commits(self) -> list[Commit]:
        if self.status == "unknown":
            return logged_commits(self.talks)
        commits = [change for change in self.changes if change.is_commit]
        squashed = _ids_landed_by(commits)
        shown = [commit.source["commits"][0] for commit in commits if commit.id not in squashed]
        return [Commit(hash=commit["hash"], subject=commit["subject"]) for commit in shown]

    @property
    def edited_paths(self) -> list[str]:
        """The edited files, the most often edited first."""
        edits = sum((Counter(talk.conversation["edits"]) for talk in self.talks), Counter[str]())
        return [path for path, _ in edits.most_common()]

    @cached_property
    def minutes(self) -> int:
        return round(sum(talk.minutes for talk in self.talks))

    @property
    def is_small(self) -> bool:
        """Whether it weighs little, or changed a file or two that did not take long to find."""
        files = sum(change.files for change in self.changes)
        return self.weight < SMALL_WEIGHT or (0 < files <= SMALL_FILES and self.minutes < SMALL_TASK_MINUTES)

    @cached_property
    def weight(self) -> int:
        """Its time, plus the number and size of its commits, since much is done outside any log."""
        if self.status == "talk":
            return self.minutes + sum(talk.conversation["weight"] for talk in self.talks) // 4
        files = [change.files for change in self.changes if not change.facts.get("squashed")]
        from_other_days = _ids_landed_by(self.changes) - {change.id for change in self.changes}
        commits = max(len(self.commits), 2 * len(from_other_days))
        return self.minutes + 5 * commits + 2 * sum(min(count, 15) for count in files)


def _ids_landed_by(changes: list[GitChange]) -> set[str]:
    return set().union(*(change.facts.get("holds", ()) for change in changes))


def _days_of(*members: GitChange | Talk) -> list[str]:
    return sorted({member.day for member in members})


def lines_of(task: Task, span: DateRange, is_closed: bool) -> Iterator[TaskLine]:
    """Yield up to two lines for a task: a part of it may have landed while the rest goes on."""
    if landed := [change for change in task.changes if change.landed and span.has(change.landed)]:
        days = {change.landed for change in landed}.union(filter(span.has, _days_of(*landed, *task.talks)))
        talks = [talk for talk in task.talks if talk.day <= span.last and not talk.is_uncommitted]
        yield TaskLine(task, "done", "merged", landed, talks, sorted(days))
    if not is_closed and span.first <= span.end and (line := _unfinished(task, span.end)):
        yield line
    recent = [talk for talk in task.talks if span.has(talk.day)]
    if recent and not task.changes and task.status != "uncommitted":
        section: Section = "explored" if task.status == "talk" and task.project else "done"
        yield TaskLine(task, section, task.status, [], recent, _days_of(*recent))


def lines_in_progress(tasks: Iterable[Task], day: str, closings: Mapping[str, Closing]) -> list[TaskLine]:
    """Return a line for each task that was in progress at the end of that day."""
    return list(filter(None, (_unfinished(task, day) for task in tasks if not task.is_closed(closings))))


def _unfinished(task: Task, day: str) -> TaskLine | None:
    talks = [talk for talk in task.talks if talk.day <= day]
    unlanded = [change for change in task.changes if change.state == "unmerged" or change.landed > day]
    commits = [change for change in unlanded if change.is_commit and change.day <= day]
    status: TaskStatus = "unmerged"
    if commits:
        lands_later = [change for change in unlanded if change.is_landing and change not in commits]
    else:
        lands_later = unlanded
        # Only the talks whose edits wait for a commit now, or did then.
        later_ids = {change.id for change in unlanded}
        talks = [talk for talk in talks if talk.is_uncommitted or later_ids & set(talk.conversation.get("heldBy", ()))]
        # A squash of a branch shows that there were commits, although they are gone.
        if not any(change.is_landing and change.is_commit and change.branch for change in unlanded):
            status = "uncommitted"
    days = _days_of(*commits, *talks)
    if not days or not is_recent(days[-1], day):
        return None
    return TaskLine(task, "open", status, commits, talks, days, lands_later)


def is_recent(touched: str, day: str) -> bool:
    """Whether a task that was last touched then is still in progress on `day`."""
    return date.fromisoformat(day) - date.fromisoformat(touched) <= timedelta(DAYS_IN_PROGRESS)


def whole_line(task: Task) -> TaskLine:
    """Return the line for all of a task's days, as a project's page shows it."""
    return TaskLine(task, "done", task.status, task.changes, task.talks, task.days)


def logged_commits(talks: Sequence[Talk]) -> list[Commit]:
    """Return the commits that the logs show, one for each subject, since an amend in a later talk repeats it."""
    commits = {}
    for talk in talks:
        for commit in talk.conversation["commits"]:
            commits[commit["subject"] or commit["hash"]] = Commit(hash=commit["hash"], subject=commit["subject"])
    return list(commits.values())


def _branches_in(changes: Sequence[GitChange], talks: Sequence[Talk]) -> list[str]:
    names = [change.branch for change in changes] or [talk.conversation["branch"] for talk in talks]
    return list(filter(is_feature_branch, dict.fromkeys(names)))


def _tickets_in(changes: Sequence[GitChange], talks: Sequence[Talk], branches: list[str]) -> list[str]:
    titles = main_titles(changes) or [commit["subject"] for commit in logged_commits(talks)]
    return union(tickets_of(branch, titles) for branch in branches or [""])


def _opened_pulls(talks: Sequence[Talk], branches: list[str]) -> list[PullRequest]:
    pulls = chain.from_iterable(talk.conversation.get("pulls", ()) for talk in talks)
    return list({pull["url"]: pull for pull in pulls if pull["branch"] in branches or not branches}.values())


def union(lists: Iterable[list[str]]) -> list[str]:
    """Return the values of all the lists, each once, in their order."""
    return list(dict.fromkeys(chain.from_iterable(lists)))


def task_name(changes: Sequence[GitChange], talks: Sequence[Talk], is_brief: bool = False) -> str:
    """Name a task by its pull requests, its branch or its commits; with none of those, by its main conversation."""
    branches = _branches_in(changes, talks)
    commits = [change for change in changes if not change.is_landing]
    subjects = [commit.title for commit in commits]
    by_weight = sorted(talks, key=lambda talk: (-talk.conversation["weight"], talk.day))
    talk_titles = [talk.conversation["title"] for talk in by_weight]
    titles = [change.title for change in changes if change.is_landing and change.title != change.branch]
    if branches:
        titles = titles or [pull["title"] for pull in _opened_pulls(talks, branches) if pull["title"]]
        words = _branch_title(branches[0], subjects + titles + talk_titles)
        first_says_it = len(subjects) == 1
        if len(subjects) >= MANY_COMMITS:
            each = words.casefold().split()
            first_says_it = 2 * sum(word in subjects[0].casefold() for word in each) > len(each)
        if words and (is_brief or (changes and not titles and not first_says_it)):
            return words
        titles = titles or subjects[:1]  # the later commits mend the first
    if not titles:
        largest = sorted(commits, key=lambda commit: -commit.files)[: 1 if is_brief else MOST_TITLES]
        titles = [commit.title for commit in commits if commit in largest]
    titles = titles or talk_titles[:1] or [branch_as_words(change.branch) or change.title for change in changes]
    titles = [as_title(title, LONGEST_NAME) for title in titles]
    for ticket in map(re.escape, _tickets_in(changes, talks, branches)):  # where it only labels a title
        label = rf"^[\[(【]?{ticket}\b[\])】]?[\s:：-]*|\s*[\[(（]{ticket}[\])）]$"
        titles = [re.sub(label, "", title) or title for title in titles]
    return titles[0] if is_brief else _join_titles(titles)


def branch_as_words(branch: str) -> str:
    words = re.sub("[-_]+", " ", BRANCH_LABEL.sub("", RANDOM_ENDING.sub("", branch).rpartition("/")[2])).strip()
    return words[:1].upper() + words[1:]


def _branch_title(branch: str, texts: list[str]) -> str:
    """Return "Partial refunds" for `feat/partial-refunds`, and nothing if a tool made the name up or it says little."""
    words = branch_as_words(branch)
    if (" " not in words and words.isascii()) or RANDOM_ENDING.search(branch):
        return ""
    text = " ".join(texts).casefold()
    stems = filter(None, map(WORD.search, words.casefold().split()))
    return words if words.count(" ") > 2 or any(stem[0] in text for stem in stems) else ""


def _join_titles(titles: list[str]) -> str:
    """Join as many as fit, and end with an ellipsis if there are more."""
    text, *others = dict.fromkeys(titles)
    for count, title in enumerate(others, 1):
        separator = "; " if title.isascii() else "；"
        if count >= MOST_TITLES or len(text) + len(title) >= LONGEST_NAME:
            return f"{text}{separator}…"
        text += separator + title
    return text
