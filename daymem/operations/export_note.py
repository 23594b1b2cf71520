"""One exported note: its text, its seal, and the record by which its lines are told from the user's."""

import hashlib
import json
import re
from dataclasses import dataclass, field
from pathlib import Path

from daymem.core import files
from daymem.core.conversations import in_brief
from daymem.core.days import clock_of
from daymem.core.patterns import regex
from daymem.publish.markdown import parser
from daymem.publish.wording import strings
from daymem.site.day import by_session, day_pictures
from daymem.site.privacy_filter import only_project
from daymem.site.shapes import PublishedDay, PublishedMessage

RECORDS = ".daymem"
SEAL = regex(r'^daymem: "(\w+)"\n', re.MULTILINE)
LIVE = regex(r"(?<!\\)(`+)(?!\$?=)[^`]+\1(?!`)|\\.|<|!(?=\[)|`|\[(?=[^\]]*\]\((?!https?://))|\[(?=\[)")
RUNNABLE_FENCE = regex(r"(?<=[`~]{3})\s*(?:dataview\w*|js-engine|run-\w+|query)\b", re.IGNORECASE)


@dataclass
class NoteRecord:
    """What `export` wrote into a note, as hashes. An earlier release kept none."""

    lines: set[str] = field(default_factory=set)
    sessions: set[str] = field(default_factory=set)
    removals: str = ""  # the stamp of what its day had lost by then


def record_path(target: Path, day: str) -> Path:
    return target / RECORDS / f"{day}.json"


def read_record(target: Path, day: str) -> NoteRecord:
    saved = files.read_disposable(record_path(target, day))
    lines, sessions = (set(str(saved.get(key, "")).split()) for key in ("lines", "sessions"))
    return NoteRecord(lines, sessions, str(saved.get("removals", "")))


def save_record(target: Path, day: str, record: NoteRecord) -> None:
    lines, sessions = " ".join(sorted(record.lines)), " ".join(sorted(record.sessions))
    saved = {"lines": lines, "sessions": sessions, "removals": record.removals}
    files.write(record_path(target, day), files.pretty_json(saved), durable=False)


def line_hash(line: str) -> str:
    return files.digest(line.rstrip(), length=10)


def line_hashes(lines: list[str]) -> set[str]:
    return {line_hash(line) for line in lines if line.strip()}


def read_note(path: Path) -> str:
    """Empty if there is none. Bytes that are not UTF-8 are written back as they were."""
    return path.read_bytes().decode("utf-8-sig", "surrogateescape") if path.is_file() else ""


def write_note(path: Path, text: str) -> None:
    files.write(path, text.encode("utf-8", "surrogateescape"))


def of_project(whole: PublishedDay, name: str) -> PublishedDay | None:
    day = only_project(whole, name)
    if day:
        day["events"] = [{"text": text, "message": None} for text in map(in_brief, day["conversations"]) if text]
    return day


def sealed(text: str) -> str:
    """With a hash of the note as the last line of its front matter."""
    return text.replace("\n---\n", f'\ndaymem: "{files.digest(text)}"\n---\n', 1)


def resealed(text: str) -> str:
    return sealed(SEAL.sub("", text, count=1))


def is_untouched(text: str) -> bool:
    seal = SEAL.search(text)
    return seal is not None and seal[1] == files.digest(SEAL.sub("", text, count=1))


def sealed_lines(text: str) -> list[str]:
    """The note's lines as they were exported, if the user has only added to its end. Else none."""
    text = text.replace("\r\n", "\n")
    if not (seal := SEAL.search(text)):
        return []
    lines = SEAL.sub("", text, count=1).split("\n")
    # `files.digest` of each beginning of the note, without hashing it all again for every line.
    beginning = hashlib.sha256(b'["')
    for count, line in enumerate(lines, 1):
        beginning.update(json.dumps(line + "\n")[1:-1].encode())
        whole = beginning.copy()
        whole.update(b'"]')
        if whole.hexdigest().startswith(seal[1]):
            return lines[:count]
    return []


def inert(text: str) -> str:
    """Markdown in which HTML, embeds and links to anything but the web are only text. Code stays as it is.

    Obsidian's Templater runs `<%` wherever it stands, in code too, so an invisible character parts the two.
    """
    text = text.replace("<%", "<\u2060%")
    lines = re.split(r"\r\n?|\n", text)
    blocks = [token.map for token in parser().parse(text) if token.type in ("fence", "code_block") and token.map]
    code = {number for first, end in blocks for number in range(first, end)}
    return "\n".join(
        RUNNABLE_FENCE.sub("text", line)
        if number in code
        else LIVE.sub(lambda match: match[0] if len(match[0]) > 1 else f"\\{match[0]}", line)
        for number, line in enumerate(lines)
    )


def inline(text: str) -> str:
    return inert(" ".join(text.split()))


def note(day: PublishedDay, language: str, conversations: bool) -> str:
    front = {"title": day["title"], "keywords": day["keywords"], "entities": day["entities"], "summary_by": day["by"]}
    lines = ["---", f"date: {day['date']}"]
    lines += [
        f"{key}: {json.dumps(value, ensure_ascii=False)}".replace("<%", "\\u003c%") for key, value in front.items()
    ]
    lines += ["---", "", f"# {inline(day['title'])}", ""]
    lines += [f"- {inline(event['text'])}" for event in day["events"]]
    lines += ["", inert(day["summary"])]
    for picture in day_pictures(day):
        caption = re.sub(r"[\[\]]", " ", picture.get("caption", ""))
        lines += ["", f"![{inline(caption)}]({picture['path']})"]
    if conversations:
        for session in by_session(day["messages"]):
            lines += session_lines(session, language)
    return "\n".join(lines) + "\n"


def session_lines(session: list[PublishedMessage], language: str) -> list[str]:
    words = strings(language)
    lines = ["", f"## {inline(session[0].get('title') or words['conversation'])}"]
    for message in session:
        who = inline(message.get("speaker") or words["roles"][message["role"]])
        said = inert(message["text"]).split("\n") + [f"![]({image['path']})" for image in message["images"]]
        # Each message is a quotation, so that a code fence left open cannot swallow the next one.
        lines += ["", f"**{who}** {clock_of(message['time'])}", "", *(f"> {line}".rstrip() for line in said)]
    return lines
