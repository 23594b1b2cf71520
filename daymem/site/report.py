"""A report: per project, what was done, decided and left open between two days."""

from collections import defaultdict
from collections.abc import Iterable
from datetime import date

from typing_extensions import TypedDict

from daymem.core.conversations import AFTER_SUBJECT, TRUNKS, Commit
from daymem.core.periods import period_range
from daymem.core.text import is_chinese
from daymem.site.conversations import each_once, project_of, rough_terms
from daymem.site.shapes import DatedConversation, OpenItem, Work

SAME_TITLE = 0.6  # the share of their words that two titles have in common
WEIGHT_OF_A_DETAIL = 20  # a conversation gets one for each such share of its weight


class Item(TypedDict):
    text: str
    date: str
    url: str


class DoneItem(Item):
    """`date` is its last day, and `text` its title and details together."""

    title: str
    details: list[str]
    dates: list[str]
    commits: list[Commit]
    weight: int


class ProjectReport(TypedDict):
    name: str  # empty for what belongs to no project
    done: list[DoneItem]
    decided: list[Item]
    open: list[Item]


Report = TypedDict("Report", {"from": str, "to": str, "summary": str, "projects": list[ProjectReport]})


def make_report(conversations: list[DatedConversation], work: Work, first: str, last: str, project: str = "") -> Report:
    """Someone who works with agents sends this to others, so it holds only their work in projects."""
    by_project: defaultdict[str, list[DatedConversation]] = defaultdict(list)
    for one in (one for one in conversations if not one.get("private")):
        if (project_of(one) or not work["hasWork"]) and (
            not project or one["project"].casefold() == project.casefold()
        ):
            by_project[project_of(one).casefold()].append(one)
    most_details = _most_details((date.fromisoformat(last) - date.fromisoformat(first)).days + 1)
    groups = sorted(by_project.values(), key=lambda group: (not project_of(group[0]), -_weight(group)))
    written = [text for period, text in work["periods"].items() if period_range(period) == (first, last)]
    return {
        "from": first,
        "to": last,
        "summary": written[0] if written and not project else "",
        "projects": [_project_report(group, work["open"], most_details) for group in groups],
    }


def _most_details(days: int) -> int:
    """The longer the time, the less is said of each thing."""
    if days == 1:
        return 5
    return 2 if days <= 14 else 1


def _weight(conversations: list[DatedConversation]) -> int:
    return sum(one["weight"] for one in conversations)


def _project_report(conversations: list[DatedConversation], items: list[OpenItem], most_details: int) -> ProjectReport:
    held = {(one["date"], one["session"], project_of(one)) for one in conversations}
    left = each_once([item for item in items if (item["date"], item["session"], item["project"]) in held])
    decided = {text: one for one in conversations for text in one["decided"]}
    return ProjectReport(
        name=project_of(conversations[0]),
        done=[_done_item(parts, most_details) for parts in _same_work(conversations)],
        decided=[Item(text=text, date=one["date"], url=one["url"]) for text, one in decided.items()],
        open=[Item(text=item["text"], date=item["date"], url=item["url"]) for item in left],
    )


def _same_work(conversations: list[DatedConversation]) -> list[list[DatedConversation]]:
    """One session, one title, or one feature branch taken up again on a later day."""
    groups: list[list[DatedConversation]] = []
    titles: list[frozenset[str]] = []
    by_session: dict[str, list[DatedConversation]] = {}
    for one in conversations:
        title, group = rough_terms(one["title"]), by_session.get(one["session"])
        for known, known_title in zip(groups[-50:][::-1], titles[-50:][::-1], strict=True):
            on_its_branch = one["branch"] == known[-1]["branch"] not in TRUNKS and one["date"] > known[-1]["date"]
            if not group and (on_its_branch or len(title & known_title) > SAME_TITLE * len(title | known_title)):
                group = known
        if not group:
            groups.append(group := [])
            titles.append(title)
        group.append(one)
        by_session[one["session"]] = group
    return groups


def _done_item(parts: list[DatedConversation], most_details: int) -> DoneItem:
    opening = next(one for one in parts if 2 * one["weight"] >= max(part["weight"] for part in parts))
    title = opening["title"]
    # Each part's outcome first, the last day's before all, since it tells how things stand.
    outcomes = [(one, text) for one in reversed(parts) for text in (_step(one["title"], title), one["outcome"])]
    others = [(one, text) for one in parts for text in one["done"]]
    room = min(most_details + len(parts) // 2, 2 + _weight(parts) // WEIGHT_OF_A_DETAIL)
    chosen = _news(outcomes + others, title)[:room]
    details = [text for _, text in sorted(chosen, key=lambda pair: pair[0]["start"])]
    if longer := next((text for text in details if text.startswith(title.rstrip("…"))), ""):
        title, details = longer, [text for text in details if text != longer]
    chinese = is_chinese(title + "".join(details))
    colon, semicolon = ("：", "；") if chinese else (": ", "; ")
    return DoneItem(
        text=f"{title}{colon}{semicolon.join(details)}" if details else title,
        date=parts[-1]["date"],
        url=opening["url"],
        title=title,
        details=details,
        dates=sorted({one["date"] for one in parts}),
        commits=list({one["hash"] or one["subject"]: one for part in parts for one in part["commits"]}.values()),
        weight=_weight(parts),
    )


def _step(title: str, of_work: str) -> str:
    subject, dash, step = title.partition(AFTER_SUBJECT)
    return step if dash and of_work.startswith(subject) else title


def _news(lines: Iterable[tuple[DatedConversation, str]], title: str) -> list[tuple[DatedConversation, str]]:
    """Without those that only say again what was said."""
    said, kept = rough_terms(title), []
    for conversation, text in lines:
        terms = rough_terms(text)
        if 3 * len(terms - said) > len(terms):
            kept.append((conversation, text))
            said |= terms
    return kept
