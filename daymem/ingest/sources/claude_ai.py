"""Claude.ai's data export."""

from daymem.core.shapes import Json, Role
from daymem.ingest.exports import Export
from daymem.ingest.said import Said, as_text, join_texts, objects, read_time, text_of

NAME = "claude-ai"
ROLES: dict[str, Role] = {"human": "user", "assistant": "assistant"}


def recognises(conversation: Json) -> bool:
    return "chat_messages" in conversation


def read(conversation: Json, export: Export) -> list[Said]:
    title = as_text(conversation.get("name") or conversation.get("title"))
    session = as_text(conversation.get("uuid") or conversation.get("id")) or title
    said = []
    for message in objects(conversation["chat_messages"]):
        if role := ROLES.get(as_text(message.get("sender")).lower()):
            time = read_time(message.get("created_at") or conversation.get("created_at"))
            said.append(Said("", time, session, role, _text(message), as_text(message.get("uuid")), session, title))
    return said


def _text(message: Json) -> str:
    """A long paste becomes an attachment and leaves the message empty. Of other files only the name is exported."""
    blocks = objects(message.get("content"))
    # Where there are other blocks, the `text` field mixes in the reasoning.
    only_text = all(block.get("type") == "text" for block in blocks)
    parts = [text_of(blocks) or (message.get("text") if only_text else "")]
    for item in objects(message.get("attachments")) + objects(message.get("files")):
        parts += [f"[{item['file_name']}]" if item.get("file_name") else "", item.get("extracted_content")]
    return join_texts(parts)
