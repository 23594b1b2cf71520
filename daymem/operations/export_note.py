"""The Markdown of one exported note."""

import json
import re

from daymem.core.conversations import outcome_or_title
from daymem.core.days import clock_of
from daymem.core.patterns import regex
from daymem.publish.markdown import parser
from daymem.publish.render import strings
from daymem.site.day import by_session, day_pictures
from daymem.site.privacy_filter import only_project
from daymem.site.shapes import PublishedDay, PublishedMessage

# Code spans and escapes, which stay; or else one character that starts HTML, an embed or a link to a local file.
LIVE = regex(r"(?<!\\)(`+)(?!\$?=)[^`]+\1(?!`)|\\.|<|!(?=\[)|`|\[(?=[^\]]*\]\((?!https?://))|\[(?=\[)")
RUNNABLE_FENCE = regex(r"(?<=[`~]{3})\s*(?:dataview\w*|js-engine|run-\w+|query)\b", re.IGNORECASE)


def of_project(whole: PublishedDay, name: str) -> PublishedDay | None:
    """Return one project's part of a day, with an event for each of its conversations."""
    day = only_project(whole, name)
    if day:
        day["events"] = [
            {"text": text, "message": None} for text in map(outcome_or_title, day["conversations"]) if text
        ]
    return day


def _inert(text: str) -> str:
    """Escape HTML, embeds and links to anything but the web, so that they are only text. Code stays as it is.

    Obsidian's Templater runs `<%` wherever it stands, in code too, so an invisible character is put between the two.
    """
    text = text.replace("<%", "<\u2060%")
    code_lines: set[int] = set()
    for token in parser().parse(text):
        if token.type in ("fence", "code_block") and token.map:
            code_lines.update(range(*token.map))
    lines = []
    for number, line in enumerate(re.split(r"\r\n?|\n", text)):
        if number in code_lines:
            lines.append(RUNNABLE_FENCE.sub("text", line))
        else:
            lines.append(LIVE.sub(_escaped, line))
    return "\n".join(lines)


def _escaped(match: re.Match[str]) -> str:
    return match[0] if len(match[0]) > 1 else f"\\{match[0]}"


def _inline(text: str) -> str:
    return _inert(" ".join(text.split()))


def note_text(day: PublishedDay, language: str, conversations: bool) -> str:
    front = {"title": day["title"], "keywords": day["keywords"], "entities": day["entities"], "summary_by": day["by"]}
    lines = ["---", f"date: {day['date']}"]
    for key, value in front.items():
        lines.append(f"{key}: {json.dumps(value, ensure_ascii=False)}".replace("<%", "\\u003c%"))
    lines += ["---", "", f"# {_inline(day['title'])}", ""]
    lines += [f"- {_inline(event['text'])}" for event in day["events"]]
    lines += ["", _inert(day["summary"])]
    for picture in day_pictures(day):
        caption = re.sub(r"[\[\]]", " ", picture.get("caption", ""))
        lines += ["", f"![{_inline(caption)}]({picture['path']})"]
    if conversations:
        for session in by_session(day["messages"]):
            lines += _session_lines(session, language)
    return "\n".join(lines) + "\n"


def _session_lines(session: list[PublishedMessage], language: str) -> list[str]:
    words = strings(language)
    lines = ["", f"## {_inline(session[0].get('title') or words['conversation'])}"]
    for message in session:
        who = _inline(message.get("speaker") or words["roles"][message["role"]])
        body = _inert(message["text"]).split("\n") + [f"![]({image['path']})" for image in message["images"]]
        # Each message is a quotation, so that a code fence left open cannot swallow the next one.
        lines += ["", f"**{who}** {clock_of(message['time'])}", "", *(f"> {line}".rstrip() for line in body)]
    return lines
