"""The export of DeepSeek's web chat, and the site's API response as browser extensions save it."""

from daymem.core.shapes import Json, Role
from daymem.ingest.exports import Export, walk
from daymem.ingest.fields import as_object, as_text, join_texts, nested, objects, read_time
from daymem.ingest.parsed import ParsedMessage

NAME = "deepseek"
VERSION = 1
ROLES: dict[str, Role] = {"REQUEST": "user", "RESPONSE": "assistant"}


def recognises(conversation: Json) -> bool:
    nodes = as_object(conversation.get("mapping")).values()
    has_fragments = any("fragments" in as_object(nested(node, "message")) for node in nodes)
    return has_fragments or "chat_messages" in as_object(nested(conversation, "data", "biz_data"))


def read(conversation: Json, export: Export) -> list[ParsedMessage]:
    if response := as_object(nested(conversation, "data", "biz_data")):
        conversation = as_object(response.get("chat_session"))
        nodes = []
        for number, message in enumerate(objects(response["chat_messages"]), 1):
            nodes.append((str(message.get("message_id", number)), message, read_time(message["inserted_at"])))
    else:
        nodes = list(walk(conversation, "inserted_at", "create_time"))
    title = as_text(conversation.get("title"))
    session = as_text(conversation.get("id") or conversation.get("conversation_id")) or title
    messages = []
    for key, message, time in nodes:
        fragments = objects(message.get("fragments"))
        for kind, role in ROLES.items():
            text = join_texts([part.get("content") for part in fragments if part.get("type") == kind])
            if not fragments and as_text(message.get("role")).lower() == role:
                text = as_text(message.get("content"))
            if text:
                messages.append(ParsedMessage(time, role, text, f"{key}:{role}", session, session, title))
    return messages
