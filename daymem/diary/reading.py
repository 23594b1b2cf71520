"""One day of the diary, and what `read --json` shows of it."""

from datetime import date, datetime
from pathlib import PurePosixPath
from typing import Literal

from typing_extensions import TypedDict, TypeIs

from daymem.core.conversations import Commit, Gist
from daymem.core.day_entry import DayEntry
from daymem.core.days import clock_of, with_neighbours
from daymem.core.errors import DaymemError, Phrase
from daymem.core.git_facts import GIT
from daymem.core.pictures import picture_id
from daymem.core.shapes import NOTE, ActionRecord
from daymem.core.text import one_line
from daymem.diary.results import Day
from daymem.site import paths
from daymem.site.conversations import with_each_commit_once, with_their_commits
from daymem.site.day import day_pictures, publish_day
from daymem.site.folder import SiteFolder
from daymem.site.index import SiteIndex
from daymem.site.shapes import PublishedDay, PublishedMessage

MOST_FILES, MOST_COMMITS = 10, 12
ACTION_FIELDS = ("id", "time", "session", "kind", "target", "ok", "detail")
SHORT_NOTE = 300  # characters, at level 1

Record = PublishedMessage | ActionRecord


class ShownConversation(Gist):
    session: str
    source: str
    project: str
    branch: str
    start: str
    end: str
    files: list[str]
    commits: list[Commit]


class ThreadStep(TypedDict):
    name: str
    previous: str | None
    next: str | None


class ShownNote(TypedDict):
    kind: Literal["journal", "note"]
    text: str
    message: str | None  # the id of the person's own note
    pictures: int


def days_between(index: SiteIndex, first: str, last: str) -> list[Day]:
    cards = [card for day, card in reversed(index.cards.items()) if first <= day <= last]
    return [Day(date.fromisoformat(card["date"]), card["title"], card["inProgress"]) for card in cards]


def find_day(index: SiteIndex, day: str) -> PublishedDay:
    """Return a day. Raises DaymemError, with the reason, if the diary cannot give that day."""
    if published := index.load_day(day):
        return published
    if day in index.cards or index.may_lack(day):
        raise unreadable_day(day)
    earlier = [other for other in index.cards if other < day]
    later = [other for other in index.cards if other > day]
    if nearest := ", ".join(earlier[-1:] + later[:1]):
        raise DaymemError(Phrase("The diary has nothing for {}. Nearest: {}.", day, nearest))
    raise DaymemError(Phrase("The diary has nothing for {}.", day))


def unreadable_day(day: str) -> DaymemError:
    return DaymemError(
        Phrase("The files of {} have not all arrived. Wait for the sync to finish, or run `daymem build`.", day)
    )


def journal_only_day(day: str) -> PublishedDay:
    """Return an empty day, to stand for one of which the journal alone tells."""
    return publish_day(day, DayEntry(by="user"), [], []) | {"title": ""}


def published_journal(site: SiteFolder, day: str) -> list[str]:
    """Return what the journal had under this very day when the site was built."""
    if not site.has(paths.NOTES):
        return []
    return [note["text"] for note in site.read_notes() if note.get("from") == note.get("to") == day]


def notes_on(day: PublishedDay, journal: list[str]) -> list[ShownNote]:
    """Return the journal's notes, then the person's own."""
    notes = [ShownNote(kind="journal", text=text, message=None, pictures=0) for text in journal]
    for message in day["messages"]:
        if message["source"] == NOTE:
            pictures = len(message["images"])
            notes.append(ShownNote(kind="note", text=message["text"], message=message["id"], pictures=pictures))
    return notes


def note_lines(day: PublishedDay, journal: list[str], level: int) -> list[str]:
    """Return a day's notes as the command line and the tools show them."""
    lines = []
    for note in notes_on(day, journal):
        label = "Journal" if note["kind"] == "journal" else f"Own note (message {note['message']})"
        text = one_line(note["text"], SHORT_NOTE) if level == 1 else note["text"]
        if note["pictures"]:
            text += f" [{note['pictures']} picture(s)]"
        lines.append(f"{label}: {text}")
    return lines


def threads_on(index: SiteIndex, day: str) -> list[ThreadStep]:
    steps = []
    for thread in index.read_threads():
        for before, current, after in with_neighbours(thread["days"]):
            if current == day:
                steps.append(ThreadStep(name=thread["name"], previous=before, next=after))
    return steps


def conversations_on(day: PublishedDay) -> list[ShownConversation]:
    return [
        ShownConversation(
            session=conversation["session"],
            source=conversation["source"],
            project=conversation["project"],
            branch=conversation["branch"],
            start=conversation["start"],
            end=conversation["end"],
            title=conversation["title"],
            outcome=conversation["outcome"],
            done=conversation["done"],
            decided=conversation["decided"],
            open=conversation["open"],
            files=list(conversation["edits"]),
            commits=conversation["commits"],
        )
        for conversation in with_their_commits(day.get("conversations", []), day.get("private", ()))
    ]


def conversation_lines(conversation: ShownConversation, level: int) -> list[str]:
    """Return a conversation as the command line shows it."""
    hours = f"{clock_of(conversation['start'])}–{clock_of(conversation['end'])}"
    about = ", ".join(filter(None, (hours, conversation["project"], conversation["source"])))
    lines = [f"{conversation['title']} ({about})"]
    if conversation["outcome"] != conversation["title"] and conversation["outcome"]:
        lines.append(f"  {conversation['outcome']}")
    lines += [f"  Decided: {text}" for text in conversation["decided"]]
    lines += [f"  Left open then: {text}" for text in conversation["open"]]
    if level == 2:
        lines += [
            f"  Commit {commit['hash']}: {commit['subject']}" for commit in conversation["commits"][:MOST_COMMITS]
        ]
        if more_commits := conversation["commits"][MOST_COMMITS:]:
            lines.append(f"  … and {len(more_commits)} more commit(s)")
        if changed := conversation["files"]:
            lines.append(f"  Files: {', '.join(changed[:MOST_FILES])}")
            if more_files := changed[MOST_FILES:]:
                lines[-1] += f" and {len(more_files)} more"
    return lines


def day_at_level(
    index: SiteIndex, day: PublishedDay, level: int, journal: list[str] | None = None
) -> dict[str, object]:
    """Return what `read --json` shows. `journal` is the site's unless the caller has a newer one."""
    if level == 3:
        actions = [_action_fields(action) for action in with_each_commit_once(day.get("actions", []))]
        return {"date": day["date"], "messages": day["messages"], "actions": actions, "expired": day["expired"]}
    if journal is None:
        journal = published_journal(index, day["date"])
    shown: dict[str, object] = {
        "date": day["date"],
        "title": day["title"],
        "keywords": day["keywords"],
        "entities": day["entities"],
        "by": day["by"],
        "inProgress": day["inProgress"],
        "events": [event["text"] for event in day["events"]],
        "eventMessages": [event["message"] for event in day["events"]],
        "threads": threads_on(index, day["date"]),
        "conversations": conversations_on(day),
        "notes": notes_on(day, journal),
    }
    if level == 2:
        shown["summary"] = day["summary"]
    return shown


def _action_fields(action: ActionRecord) -> dict[str, object]:
    return {key: value for key, value in action.items() if key in ACTION_FIELDS}


def action_line(action: ActionRecord) -> str:
    """Return an action as the command line and the tools show it."""
    label = action["kind"] if action["ok"] else f"{action['kind']} (failed)"
    line = f"{label}: {action['target']}".rstrip()
    if detail := " ".join(action["detail"].split()):
        line += f" — {detail}"
    if action["source"] == GIT and "git" in action and action["git"]["state"]:
        line += f" [{action['git']['state']}]"
    return line


def in_time_order(day: PublishedDay, keep: str = "") -> list[Record]:
    """Merge messages and actions. An agent says what it will do before it does it. `keep` is an action's id."""
    actions = with_each_commit_once(day.get("actions", []), keep)
    records: list[Record] = [*day["messages"], *actions]
    return sorted(records, key=lambda record: datetime.fromisoformat(record["time"]))


def is_action(record: Record) -> TypeIs[ActionRecord]:
    return "target" in record


def find_picture(day: PublishedDay, wanted: str) -> str:
    """Return a picture's id from its start, its file name or DSH's attachment id."""
    ids = [picture["id"] for picture in day_pictures(day)]
    start = picture_id(PurePosixPath(wanted.strip().removeprefix("sha256:")).name)
    matches = [identity for identity in ids if len(start) >= 4 and identity.startswith(start)]
    if len(matches) != 1:
        listed = ", ".join(map(short_picture_id, ids[:50])) or "none"
        raise DaymemError(Phrase("{} has no such image. Its images: {}.", day["date"], listed))
    return matches[0]


def short_picture_id(identity: str) -> str:
    return identity[:12]


def check_level(level: int) -> None:
    if level not in (1, 2, 3):
        raise DaymemError("The level must be 1, 2 or 3.")


def word_lines(day: PublishedDay) -> list[str]:
    lists = {"Keywords": day["keywords"], "Entities": day["entities"]}
    return [f"{name}: {', '.join(words)}" for name, words in lists.items() if words]
