"""Levels 1 and 2 of a day as an agent reads them: enough to choose a conversation by, and the id to read it at."""

from daymem.core.conversations import Conversation, outcome_or_title
from daymem.core.days import clock_of
from daymem.core.git_facts import GIT
from daymem.core.text import one_line
from daymem.diary import reading
from daymem.diary.retries import counted_files
from daymem.site.conversations import with_their_commits
from daymem.site.index import SiteIndex
from daymem.site.shapes import PublishedDay

ROOM = 5000  # characters. Beyond them, the lighter conversations have only their first line
LONGEST_EVENT = 140  # of one that was put together offline, from what the conversations below tell again
FEW_FILES = 3


def dated_title(day: object, title: str, in_progress: bool) -> str:
    return f"{day} {title} (in progress)" if in_progress else f"{day} {title}"


def entry_lines(index: SiteIndex, day: PublishedDay, level: int, whole: bool) -> list[str]:
    lines = [dated_title(day["date"], day["title"], day["inProgress"])]
    for event in day["events"]:
        text = one_line(event["text"], LONGEST_EVENT) if day["by"] == "offline" and not whole else event["text"]
        lines.append(f"- {text} (message {event['message']})" if event["message"] else f"- {text}")
    lines += reading.word_lines(day)
    if level == 2:
        lines += ["", f"Summary ({day['by']}): {day['summary']}"]
    lines += _conversation_lines(day, level, whole, ROOM - _length(lines))
    for thread in reading.threads_on(index, day["date"]):
        before, after = thread["previous"] or "none", thread["next"] or "none"
        lines.append(f"Thread {thread['name']}: previous {before}, next {after}")
    return lines


def _length(lines: list[str]) -> int:
    return sum(map(len, lines)) + len(lines)


def _conversation_lines(day: PublishedDay, level: int, whole: bool, room: int) -> list[str]:
    conversations = with_their_commits(day.get("conversations", []), day.get("private", ()))
    ids = {message["id"] for message in day["messages"]}
    shown = [[_heading(conversation, conversation["message"] in ids)] for conversation in conversations]
    room -= sum(map(_length, shown))
    shortened = 0
    for place in sorted(range(len(shown)), key=lambda place: -conversations[place]["weight"]):
        details = _details(conversations[place], level, whole)
        if whole or _length(details) <= room:
            shown[place] += details
            room -= _length(details)
        elif details:
            shortened += 1
    if shortened:
        shown.append([f"[… {shortened} of these have only their first line; whole=true gives the rest]"])
    return [line for lines in shown for line in lines]


def _heading(conversation: Conversation, has_messages: bool) -> str:
    hours = f"{clock_of(conversation['start'])}–{clock_of(conversation['end'])}"
    about = [hours, conversation["project"], conversation["source"]]
    if has_messages and conversation["source"] != GIT:
        about.append(f"message {conversation['message']}")
    return f"Conversation: {conversation['title']} ({', '.join(filter(None, about))})"


def _details(conversation: Conversation, level: int, whole: bool) -> list[str]:
    # Without a model the outcome of work only lists its files, as level 2 does anyway.
    outcome = outcome_or_title(conversation) if level == 2 else conversation["outcome"]
    lines = [outcome] if outcome not in ("", conversation["title"]) else []
    lines += [f"Decided: {text}" for text in conversation["decided"]]
    lines += [f"Left open then: {text}" for text in conversation["open"]]
    if level == 2:
        commits, edits = conversation["commits"], conversation["edits"]
        shown = commits if whole else commits[: reading.MOST_COMMITS]
        lines += [f"Commit {commit['hash']}: {commit['subject']}" for commit in shown]
        if len(commits) > len(shown):
            lines.append(f"… and {len(commits) - len(shown)} more commit(s)")
        if edits:
            lines.append(f"Files: {counted_files(edits, len(edits) if whole else FEW_FILES)}")
    return [f"  {line}" for line in lines]
