"""DeepSeek Harness session logs, formats 0 to 4."""

import re
from pathlib import Path

from daymem.core.errors import BadInput
from daymem.core.shapes import Json, Role
from daymem.ingest.logs import Log
from daymem.ingest.pictures import read_picture
from daymem.ingest.said import UNRECORDED_TOOLS, Picture, Said, as_object, as_text, objects, read_time, text_of

NAME = "dsh"
NEWEST_VERSION = 4
ROLES: dict[str, Role] = {"user/message": "user", "assistant/message": "assistant", "tool/result": "tool"}


def recognises(row: Json) -> bool:
    is_header = row.get("type") == "session" and "version" in row
    return is_header or (as_text(row.get("type")) in ROLES and "data" in row)


def read(log: Log) -> list[Said]:
    session = Session(log)
    said = list(log.each(session.read_row))
    if session.is_subagent:
        return []
    parent = as_text(session.header.get("parentSession"))
    for one in said:
        one.project = as_text(session.header.get("cwd"))
        # A fork repeats its parent's messages. They are kept, in case the parent's log is gone.
        if parent and int(one.where) < session.own_from:
            one.session, one.copy = parent, True
        else:
            one.session, one.title = as_text(session.header.get("id")) or log.path.parent.name, session.title
    return said


class Session:
    def __init__(self, log: Log) -> None:
        self.log, self.title, self.is_subagent = log, "", False
        self.header: Json = {}
        self.own_from = 0  # the first line that is not inherited
        self.tools: dict[str, str] = {}

    def read_row(self, number: int, row: Json) -> Said | None:
        kind, data = as_text(row.get("type")), as_object(row.get("data"))
        if row.get("seq", float("inf")) < self.header.get("seedLength", 0):
            self.own_from = number + 1
        if kind == "session":
            self.read_header(number, row)
        elif kind == "subagent/descriptor" and not self.header:
            self.is_subagent = True
        elif kind == "session/end-seed" and data.get("inherited"):
            self.own_from = number
        elif kind == "session/title":
            self.title = whole_words(data)
        elif kind == "tool/call":
            self.tools[data["callId"]] = data["name"]
        elif kind in ROLES and row.get("surfaceOp", "append") == "append":
            return self.read_message(number, row, ROLES[kind])
        return None

    def read_header(self, number: int, row: Json) -> None:
        self.header, self.is_subagent = row, row.get("origin") == "subagent"
        if row["version"] not in range(NEWEST_VERSION + 1):
            problem = f"log version {row['version']} is newer than daymem knows ({NEWEST_VERSION})"
            self.log.report(number, f"{problem}; reading it as far as possible.")

    def read_message(self, number: int, row: Json, role: Role) -> Said | None:
        message = row["data"] if role == "user" else row["data"]["message"]
        # Injected text is logged as a user message too, under an open-ended set of other kinds.
        if role == "user" and message["source"]["kind"] != "user":
            return None
        blocks = objects(list(message["content"]))
        if role == "tool":
            tool = self.tools.get(message["source"]["callId"])
            if not tool or UNRECORDED_TOOLS.search(tool):
                return None
            blocks += [inner for block in blocks for inner in objects(block.get("content"))]
        said = Said(str(number), read_time(row["time"]), "", role, text_of(blocks), as_text(message.get("id")))
        for block in blocks:
            attachment = as_object(block.get("attachment"))
            if block.get("type") == "image":
                said.pictures.append(picture(self.log.path, as_text(attachment.get("attachmentId"))))
            elif block.get("type") == "file" and attachment.get("name"):
                said.text = f"{said.text}\n\n[{attachment['name']}]".lstrip()
        return said


def whole_words(data: Json) -> str:
    """A fallback title is the first message cut off. Cut inside a key, it would get past redaction."""
    title = as_text(data.get("title"))
    if as_object(data.get("source")).get("kind") == "fallback" and len(title.encode("utf-8", "replace")) >= 38:
        return re.sub("[!-~]+$", "", title).rstrip()
    return title


def picture(log: Path, identity: str) -> Picture:
    def load() -> bytes:
        digest = identity.removeprefix("sha256:")
        if not re.fullmatch("[0-9a-f]{64}", digest):
            raise BadInput("its id is not a SHA-256")
        places = [folder / "attachments/v1/objects" / digest[:2] / digest for folder in log.absolute().parents]
        return read_picture(next((place for place in places if place.exists()), places[0]))

    return Picture(identity, load)
