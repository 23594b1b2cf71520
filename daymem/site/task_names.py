"""A task's name, from what the person or their agent has already written to name it."""

import re
from collections.abc import Sequence

from daymem.core.conversations import Commit, PullRequest
from daymem.core.patterns import regex
from daymem.core.text import as_title
from daymem.site.tasks import GitChange, Talk, is_feature_branch
from daymem.site.tickets import tickets_of, without_tickets

LONGEST_NAME = 140  # characters
MOST_TITLES = 4  # in one name
MANY_COMMITS = 5  # of so much work, the name of a branch says too little
BRANCH_LABEL = regex(r"^(?:[\d-]{4,}|[A-Za-z]{2,10}-\d+|\d+)[-_]")  # a date, a ticket or a number before its words
RANDOM_ENDING = regex(r"-(?=\w+[A-Z\d])(?=\w*[a-z])[A-Za-z\d]{5,}$")  # that a tool gives its branches
WORD = regex(r"[a-z]{4}|[^\W\x00-\x7f]{2}")


def tickets_in(changes: Sequence[GitChange], talks: Sequence[Talk]) -> list[str]:
    titles = [one.title for one in changes if one.is_landing] or [one.title for one in changes]
    titles += [commit["subject"] for commit in logged_commits(talks) if not changes]
    found = [ticket for branch in branches_in(changes, talks) or [""] for ticket in tickets_of(branch, titles)]
    return list(dict.fromkeys(found))


def branches_in(changes: Sequence[GitChange], talks: Sequence[Talk]) -> list[str]:
    names = [one.branch for one in changes] if changes else [one.conversation["branch"] for one in talks]
    return list(filter(is_feature_branch, dict.fromkeys(names)))


def logged_commits(talks: Sequence[Talk]) -> list[Commit]:
    """An amend in a later conversation has the same subject."""
    commits = {one["subject"] or one["hash"]: one for talk in talks for one in talk.conversation["commits"]}
    return [Commit(hash=one["hash"], subject=one["subject"]) for one in commits.values()]


def opened_pulls(talks: Sequence[Talk], branches: Sequence[str]) -> list[PullRequest]:
    pulls = (pull for talk in talks for pull in talk.conversation.get("pulls", ()))
    return list({one["url"]: one for one in pulls if one["branch"] in branches or not branches}.values())


def task_name(changes: Sequence[GitChange], talks: Sequence[Talk], is_brief: bool = False) -> str:
    """By its pull requests, its branch or its commits; with none of those, by its main conversation."""
    branches, tickets = branches_in(changes, talks), tickets_in(changes, talks)
    commits = [one for one in changes if not one.is_landing]
    largest = sorted(commits, key=lambda one: -one.facts.get("files", 0))[: 1 if is_brief else MOST_TITLES]
    subjects = [one.title for one in commits if one in largest]
    titles = [one.title for one in changes if one.is_landing and one.title != one.branch]
    titles = titles or [one["title"] for one in opened_pulls(talks, branches) if one["title"] and branches]
    main = sorted(talks, key=lambda one: (-one.conversation["weight"], one.day))
    told = [talk.conversation["title"] for talk in main]
    words = branch_words(branches[0], [one.title for one in commits] + titles + told) if branches else ""
    first_commit_says_it = len(commits) == 1 or (len(commits) >= MANY_COMMITS and _has_most_of(words, commits[0].title))
    if words and (is_brief or not (titles or first_commit_says_it or not changes)):
        return words
    if not titles and branches and commits:
        titles = [commits[0].title]  # the later ones mend the first
    titles = titles or subjects or told[:1] or [branch_as_words(one.branch) or one.title for one in changes]
    return _joined([without_tickets(as_title(one, LONGEST_NAME), tickets) for one in titles], is_brief)


def branch_as_words(branch: str) -> str:
    words = re.sub("[-_]+", " ", BRANCH_LABEL.sub("", RANDOM_ENDING.sub("", branch).rpartition("/")[2])).strip()
    return words[:1].upper() + words[1:]


def branch_words(branch: str, texts: list[str]) -> str:
    """`feat/partial-refunds` as "Partial refunds". Empty if a tool has made the name up, or it says too little."""
    words, said = branch_as_words(branch), " ".join(texts).casefold()
    is_talked_about = any(start in said for word in words.casefold().split() for start in WORD.findall(word)[:1])
    has_words = (" " in words or not words.isascii()) and not RANDOM_ENDING.search(branch)
    return words if has_words and (is_talked_about or words.count(" ") > 2) else ""


def _has_most_of(words: str, text: str) -> bool:
    each = words.casefold().split()
    return 2 * sum(word in text.casefold() for word in each) > len(each)


def _joined(titles: list[str], is_brief: bool) -> str:
    """As many as fit, and a mark if there are more."""
    text, *others = dict.fromkeys(titles)
    for count, title in enumerate([] if is_brief else others, 1):
        joint = "; " if title.isascii() else "；"
        if count >= MOST_TITLES or len(text) + len(title) >= LONGEST_NAME:
            return f"{text}{joint}…"
        text += joint + title
    return text
