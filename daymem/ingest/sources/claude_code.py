"""Claude Code transcripts. They are read in file order, so abandoned branches are kept too."""

import re

from daymem.core.shapes import Json, Role
from daymem.ingest.logs import Log
from daymem.ingest.said import (
    UNRECORDED_TOOLS,
    Said,
    as_object,
    as_text,
    blocks_of,
    inline_picture,
    join_texts,
    read_time,
)

NAME = "claude-code"
BOOKKEEPING = ("summary", "file-history-snapshot", "queue-operation", "ai-title", "last-prompt")
NOT_THE_USER = (
    "<command-name>",
    "<command-message>",
    "<local-command-",
    "<bash-input>",
    "<bash-stdout>",
    "<bash-stderr>",
    "<task-notification>",
    "<ide_",
    "[Request interrupted",
    "Stop hook feedback:",
)
REMINDER = re.compile(r"<system-reminder>.*?(?:</system-reminder>|\Z)", re.DOTALL)
NOT_TALK = ("isSidechain", "isMeta", "isCompactSummary", "isApiErrorMessage")


def recognises(row: Json) -> bool:
    return ("sessionId" in row and "type" in row) or row.get("type") in BOOKKEEPING


def read(log: Log) -> list[Said]:
    if log.path.name.startswith("agent-"):
        return []
    transcript = Transcript(log)
    said = list(log.each(transcript.read_row))
    # Text typed while the agent was busy: old versions log only its removal from the queue, new ones both.
    typed = {one.text for one in said if one.role == "user"}
    said += [one for one in transcript.dequeued if one.text not in typed]
    for one in said:
        one.title = transcript.titles.get(one.session) or transcript.titles.get("", "")
    return said


class Transcript:
    def __init__(self, log: Log) -> None:
        self.log = log
        self.titles: dict[str, str] = {}
        self.tools: dict[str, str] = {}
        self.seen: set[object] = set()
        self.dequeued: list[Said] = []

    def read_row(self, number: int, row: Json) -> Said | None:
        kind, attachment = row.get("type"), as_object(row.get("attachment"))
        if any(row.get(flag) for flag in NOT_TALK):
            return None
        if title := as_text(row.get("customTitle") or row.get("aiTitle") or (kind == "summary" and row.get("summary"))):
            self.titles[as_text(row.get("sessionId"))] = title
        elif kind == "queue-operation" and row.get("operation") == "remove":
            self.dequeued += filter(None, [self.read_message(number, row, "user", row.get("content"))])
        elif kind == "attachment" and attachment.get("type") == "queued_command":
            return self.read_message(number, row, "user", attachment.get("prompt"))
        elif kind in ("user", "assistant"):
            return self.read_message(number, row, kind, row["message"]["content"])
        return None

    def read_message(self, number: int, row: Json, role: Role, content: object) -> Said | None:
        blocks = blocks_of(content)
        self.tools |= {block["id"]: block["name"] for block in blocks if block.get("type") == "tool_use"}
        texts = [as_text(block.get("text")) for block in blocks if block.get("type") == "text"]
        if role == "user":
            texts = [REMINDER.sub("", text).strip() for text in texts if not text.lstrip().startswith(NOT_THE_USER)]
        results = [block for block in blocks if block.get("type") == "tool_result"]
        if results and not any(texts):
            known = [block for block in results if block.get("tool_use_id") in self.tools]
            kept = [block for block in known if not UNRECORDED_TOOLS.search(self.tools[block["tool_use_id"]])]
            role, blocks = "tool", [inner for block in kept for inner in blocks_of(block.get("content"))]
            texts = [REMINDER.sub("", as_text(block.get("text"))) for block in blocks]
        text, key = join_texts(texts), as_text(row.get("uuid"))
        images = [as_object(block.get("source")).get("data") for block in blocks if block.get("type") == "image"]
        if not text and not images:
            return None
        # Compaction can replay a turn under a new uuid with its original time.
        marks = {key or None, (role, row["timestamp"], text, len(images))} - {None}
        if marks & self.seen and row["type"] != "queue-operation":
            return None
        self.seen |= marks if row["type"] != "queue-operation" else set()
        session = as_text(row.get("sessionId")) or self.log.path.stem
        said = Said(str(number), read_time(row["timestamp"]), session, role, text, key, copy=True)
        said.project, said.pictures = as_text(row.get("cwd")), [inline_picture(data) for data in images]
        return said
