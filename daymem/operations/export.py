"""`daymem export`: a Markdown note a day, which Obsidian opens as daily notes."""

import json
import re
from datetime import date
from pathlib import Path

from daymem.core import files
from daymem.core.days import clock_of
from daymem.core.errors import log
from daymem.core.patterns import regex
from daymem.core.workers import track
from daymem.diary import DeviceDiary
from daymem.diary.reports import known_project
from daymem.publish.markdown import parser
from daymem.publish.wording import strings
from daymem.site.curtain import only_project
from daymem.site.day import by_session, day_pictures
from daymem.site.index import SiteIndex
from daymem.site.shapes import PublishedDay, PublishedMessage

SEAL = regex(r'^daymem: "(\w+)"\n', re.MULTILINE)
LIVE = regex(r"(?<!\\)(`+)(?!\$?=)[^`]+\1(?!`)|\\.|<|!(?=\[)|`|\[(?=[^\]]*\]\((?!https?://))|\[(?=\[)")
RUNNABLE_FENCE = regex(r"(?<=[`~]{3})\s*(?:dataview\w*|js-engine|run-\w+|query)\b", re.IGNORECASE)


def export_markdown(
    index: SiteIndex, target: Path, start: date | None, end: date | None, conversations: bool, project: str = ""
) -> int:
    """Returns how many notes were written. A note that daymem did not write, or that was edited since, is left."""
    days, count = DeviceDiary(index.site, lambda: index).days(start, end), 0
    if project:
        name = known_project(index, project)
        its_days = {unit.day for unit in index.units if unit.project.casefold() == name}
        days = [one for one in days if one.date.isoformat() in its_days]
    for listed in track(days, len(days), "Exporting"):
        day, path = index.read_day(listed.date.isoformat()), target / f"{listed.date}.md"
        if day and project:
            day = _of_project(day, name)
        if day is None:
            log.warning("%s is left out: its file is missing, or of another build. Let the sync finish.", listed.date)
        elif path.exists() and not is_untouched(path.read_bytes().decode("utf-8-sig", "replace")):
            log.warning("%s is not as daymem wrote it, so it is left alone.", path)
        else:
            for picture in day_pictures(day):
                if source := index.picture(picture):
                    files.write(target / picture["path"], source.read_bytes(), durable=False)
            text = note(day, index.settings["language"], conversations)
            files.write(path, files.utf8(sealed(text)), durable=False)
            count += 1
    _name_stale_notes(index, target)
    return count


def _name_stale_notes(index: SiteIndex, target: Path) -> None:
    """They are not deleted, since a vault may outlive its diary."""
    for path in sorted(target.glob("????-??-??.md")) if not index.faults else ():
        if path.stem not in index.cards and SEAL.search(path.read_bytes().decode("utf-8-sig", "replace")):
            log.warning("%s is from an earlier export, and its day is now private or forgotten. Delete it.", path)


def _of_project(whole: PublishedDay, name: str) -> PublishedDay | None:
    day = only_project(whole, name)
    if day:
        day["events"] = [{"text": one["outcome"], "message": None} for one in day["conversations"] if one["outcome"]]
    return day


def sealed(text: str) -> str:
    """With a hash of the note as the last line of its front matter."""
    return text.replace("\n---\n", f'\ndaymem: "{files.digest(text)}"\n---\n', 1)


def is_untouched(text: str) -> bool:
    seal = SEAL.search(text)
    return seal is not None and seal[1] == files.digest(SEAL.sub("", text, count=1))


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
