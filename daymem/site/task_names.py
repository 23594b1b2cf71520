"""A task's name, from what the person or their agent has already written to name it."""

import re
from collections.abc import Sequence

from daymem.core.conversations import Commit, PullRequest
from daymem.core.patterns import regex
from daymem.core.text import as_title
from daymem.site.tasks import GitChange, Talk, is_feature_branch, main_titles
from daymem.site.tickets import tickets_of, without_tickets

LONGEST_NAME = 140  # characters
MOST_TITLES = 4  # in one name
MANY_COMMITS = 5  # of so much work, the name of a branch says too little
BRANCH_LABEL = regex(r"^(?:[\d-]{4,}|[A-Za-z]{2,10}-\d+|\d+)[-_]")  # a date, a ticket or a number before its words
RANDOM_ENDING = regex(r"-(?=\w+[A-Z\d])(?=\w*[a-z])[A-Za-z\d]{5,}$")  # that a tool gives its branches
WORD = regex(r"[a-z]{4}|[^\W\x00-\x7f]{2}")


def tickets_in(changes: Sequence[GitChange], talks: Sequence[Talk]) -> list[str]:
    titles = main_titles(changes) or [commit["subject"] for commit in logged_commits(talks)]
    tickets = []
    for branch in branches_in(changes, talks) or [""]:
        tickets += tickets_of(branch, titles)
    return list(dict.fromkeys(tickets))


def branches_in(changes: Sequence[GitChange], talks: Sequence[Talk]) -> list[str]:
    names = [change.branch for change in changes] or [talk.conversation["branch"] for talk in talks]
    return list(filter(is_feature_branch, dict.fromkeys(names)))


def logged_commits(talks: Sequence[Talk]) -> list[Commit]:
    """Return the commits that the logs show, one for each subject, since an amend in a later talk repeats it."""
    commits = {}
    for talk in talks:
        for commit in talk.conversation["commits"]:
            commits[commit["subject"] or commit["hash"]] = Commit(hash=commit["hash"], subject=commit["subject"])
    return list(commits.values())


def opened_pulls(talks: Sequence[Talk], branches: Sequence[str]) -> list[PullRequest]:
    pulls = {}
    for talk in talks:
        for pull in talk.conversation.get("pulls", ()):
            if pull["branch"] in branches or not branches:
                pulls[pull["url"]] = pull
    return list(pulls.values())


def task_name(changes: Sequence[GitChange], talks: Sequence[Talk], is_brief: bool = False) -> str:
    """Name a task by its pull requests, its branch or its commits; with none of those, by its main conversation."""
    branches = branches_in(changes, talks)
    commits = [change for change in changes if not change.is_landing]
    subjects = [commit.title for commit in commits]
    by_weight = sorted(talks, key=lambda talk: (-talk.conversation["weight"], talk.day))
    talk_titles = [talk.conversation["title"] for talk in by_weight]
    titles = [change.title for change in changes if change.is_landing and change.title != change.branch]
    if branches:
        titles = titles or [pull["title"] for pull in opened_pulls(talks, branches) if pull["title"]]
        words = _branch_title(branches[0], subjects + titles + talk_titles)
        first_says_it = len(subjects) == 1 or (len(subjects) >= MANY_COMMITS and _has_most_of(words, subjects[0]))
        if words and (is_brief or (changes and not titles and not first_says_it)):
            return words
        titles = titles or subjects[:1]  # the later commits mend the first
    if not titles:
        largest = sorted(commits, key=lambda commit: -commit.facts.get("files", 0))[: 1 if is_brief else MOST_TITLES]
        titles = [commit.title for commit in commits if commit in largest]
    titles = titles or talk_titles[:1] or [branch_as_words(change.branch) or change.title for change in changes]
    tickets = tickets_in(changes, talks)
    titles = [without_tickets(as_title(title, LONGEST_NAME), tickets) for title in titles]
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


def _has_most_of(words: str, text: str) -> bool:
    each = words.casefold().split()
    return 2 * sum(word in text.casefold() for word in each) > len(each)


def _join_titles(titles: list[str]) -> str:
    """Join as many as fit, and end with an ellipsis if there are more."""
    text, *others = dict.fromkeys(titles)
    for count, title in enumerate(others, 1):
        separator = "; " if title.isascii() else "；"
        if count >= MOST_TITLES or len(text) + len(title) >= LONGEST_NAME:
            return f"{text}{separator}…"
        text += separator + title
    return text
