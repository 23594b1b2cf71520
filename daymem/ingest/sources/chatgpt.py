"""ChatGPT's data export."""

from functools import partial

from daymem.core.shapes import Json, Role
from daymem.ingest.exports import Export
from daymem.ingest.parsed_messages import ParsedMessage, Picture, as_object, as_text, join_texts, objects
from daymem.ingest.sources.chatgpt_text import CANVAS_CALLS, Canvas, without_markers, without_writing_fences
from daymem.ingest.sources.tree import walk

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
    said, rejected, canvas = [], rejected_answers(conversation), Canvas()
    for key, message, time in walk(conversation, "create_time"):
        role = ROLES.get(as_text(as_object(message.get("author")).get("role")))
        content = as_object(message.get("content"))
        hidden = key in rejected or as_object(message.get("metadata")).get("is_visually_hidden_from_conversation")
        recipient = message.get("recipient") if role == "assistant" else None
        for_a_tool = recipient not in ("all", None, *CANVAS_CALLS)
        if hidden or for_a_tool or role is None or content.get("content_type") in NOT_TALK:
            continue
        parts = content["parts"] if isinstance(content.get("parts"), list) else [content.get("text")]
        text = join_texts([as_object(part).get("text", part) for part in parts])
        if recipient in CANVAS_CALLS:
            text = canvas.written(recipient, text)
        elif role == "assistant":
            text = without_writing_fences(text)
        text = without_markers(text)
        pointers = [part for part in objects(parts) if part.get("content_type") == "image_asset_pointer"]
        names = [as_text(part.get("asset_pointer")).rpartition("://")[2] for part in pointers]
        pictures = [Picture(name, partial(export.asset, name)) for name in names if name]
        if role == "tool" and pictures:  # a generated image is part of the answer
            role, text = "assistant", ""
        key = as_text(message.get("id")) or key
        said.append(ParsedMessage("", time, session, role, text, key, session, title, pictures=pictures, copy=True))
    return said


def rejected_answers(conversation: Json) -> set[str]:
    """Nodes that lead neither to the visible end nor to anything that the user said: regenerated answers.

    An edited question is kept, since the user did say it.
    """
    mapping = {key: as_object(node) for key, node in as_object(conversation.get("mapping")).items()}
    if conversation.get("current_node") not in mapping:
        return set()
    authors = {key: as_object(as_object(node.get("message")).get("author")) for key, node in mapping.items()}
    rejected = set(mapping)
    for key in [conversation["current_node"], *(key for key in mapping if authors[key].get("role") == "user")]:
        while key in rejected:
            rejected.remove(key)
            key = mapping[key].get("parent")
    return rejected
