"""ChatGPT's data export."""

from functools import partial

from daymem.core.shapes import Json, Role
from daymem.ingest.exports import Export
from daymem.ingest.fields import as_object, as_text, join_texts, nested, objects
from daymem.ingest.parsed_messages import ParsedMessage, Picture
from daymem.ingest.sources.chatgpt_text import CANVAS_CALLS, Canvas, without_markers, without_writing_fences
from daymem.ingest.sources.message_tree import walk

NAME = "chatgpt"
VERSION = 2
ROLES: dict[str, Role] = {"user": "user", "assistant": "assistant", "tool": "tool"}
NOT_TALK = ("thoughts", "reasoning_recap", "tether_browsing_display", "user_editable_context", "model_editable_context")


def recognises(conversation: Json) -> bool:
    return "mapping" in conversation or "current_node" in conversation


def read(conversation: Json, export: Export) -> list[ParsedMessage]:
    if conversation.get("is_do_not_remember"):
        return []
    title = as_text(conversation.get("title"))
    session = as_text(conversation.get("conversation_id") or conversation.get("id")) or title
    rejected = _rejected_answers(conversation)
    canvas = Canvas()
    messages = []
    for key, message, time in walk(conversation, "create_time"):
        role = ROLES.get(as_text(nested(message, "author", "role")))
        content = as_object(message.get("content"))
        is_hidden = key in rejected or nested(message, "metadata", "is_visually_hidden_from_conversation")
        recipient = message.get("recipient") if role == "assistant" else None
        is_for_a_tool = recipient not in ("all", None, *CANVAS_CALLS)
        if is_hidden or is_for_a_tool or role is None or content.get("content_type") in NOT_TALK:
            continue
        parts = content["parts"] if isinstance(content.get("parts"), list) else [content.get("text")]
        text = join_texts([as_object(part).get("text", part) for part in parts])
        if recipient in CANVAS_CALLS:
            text = canvas.read_call(recipient, text)
        elif role == "assistant":
            text = without_writing_fences(text)
        text = without_markers(text)
        pictures = _pictures(parts, export)
        if role == "tool" and pictures:  # a generated image is part of the answer
            role, text = "assistant", ""
        key = as_text(message.get("id")) or key
        messages.append(ParsedMessage("", time, session, role, text, key, session, title, pictures=pictures, copy=True))
    return messages


def _pictures(parts: object, export: Export) -> list[Picture]:
    pictures = []
    for part in objects(parts):
        name = as_text(part.get("asset_pointer")).rpartition("://")[2]
        if name and part.get("content_type") == "image_asset_pointer":
            pictures.append(Picture(name, partial(export.asset, name)))
    return pictures


def _rejected_answers(conversation: Json) -> set[str]:
    """Returns the nodes that lead neither to the visible end nor to anything that the user said: regenerated answers.

    An edited question is kept, since the user did say it.
    """
    mapping = as_object(conversation.get("mapping"))
    if conversation.get("current_node") not in mapping:
        return set()
    questions = [key for key, node in mapping.items() if nested(node, "message", "author", "role") == "user"]
    rejected = set(mapping)
    for key in [conversation["current_node"], *questions]:
        while key in rejected:
            rejected.remove(key)
            key = nested(mapping, key, "parent")
    return rejected
