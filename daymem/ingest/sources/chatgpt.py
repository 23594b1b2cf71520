"""ChatGPT's data export."""

import re
from functools import partial

from daymem.ingest.exports import Export
from daymem.ingest.said import Picture, Said, as_object, as_text, join_texts, objects
from daymem.ingest.sources.tree import walk
from daymem.models import Json

NAME = "chatgpt"
NOT_TALK = ("thoughts", "reasoning_recap", "tether_browsing_display", "user_editable_context", "model_editable_context")
CITATION = re.compile("\ue200[^\ue200\ue201]*\ue201|【[^【】†]{1,20}†[^【】]*】|[\ue200-\ue206]")


def recognises(conversation: Json) -> bool:
    return "mapping" in conversation or "current_node" in conversation


def read(conversation: Json, export: Export) -> list[Said]:
    if conversation.get("is_do_not_remember"):
        return []
    title = as_text(conversation.get("title"))
    session = as_text(conversation.get("conversation_id") or conversation.get("id")) or title
    said = []
    for key, message, time in walk(conversation, "create_time"):
        role, content = as_object(message.get("author")).get("role"), as_object(message.get("content"))
        hidden = as_object(message.get("metadata")).get("is_visually_hidden_from_conversation")
        for_a_tool = role == "assistant" and message.get("recipient") not in ("all", None)
        if hidden or for_a_tool or role not in ("user", "assistant", "tool") or content.get("content_type") in NOT_TALK:
            continue
        parts = content["parts"] if isinstance(content.get("parts"), list) else [content.get("text")]
        text = CITATION.sub("", join_texts([as_object(part).get("text", part) for part in parts]))
        pointers = [part for part in objects(parts) if part.get("content_type") == "image_asset_pointer"]
        names = [as_text(part.get("asset_pointer")).rpartition("://")[2] for part in pointers]
        pictures = [Picture(name, partial(export.asset, name)) for name in names if name]
        if role == "tool" and pictures:  # a generated image is part of the answer
            role, text = "assistant", ""
        key = as_text(message.get("id")) or key
        said.append(Said("", time, session, role, text, key, session, title, pictures=pictures, copy=True))
    return said
