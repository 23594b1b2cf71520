"""Claude.ai's data export."""

from daymem.core.shapes import Json, Role
from daymem.ingest.exports import Export, document
from daymem.ingest.fields import as_object, as_text, join_texts, objects, read_time, text_of
from daymem.ingest.parsed import ParsedMessage

NAME = "claude-ai"
VERSION = 2
ROLES: dict[str, Role] = {"human": "user", "assistant": "assistant"}
ARTIFACT_LANGUAGES = {
    "application/vnd.ant.code": "",
    "application/vnd.ant.react": "jsx",
    "application/vnd.ant.mermaid": "mermaid",
    "text/html": "html",
    "image/svg+xml": "svg",
}


def recognises(conversation: Json) -> bool:
    return "chat_messages" in conversation


def read(conversation: Json, export: Export) -> list[ParsedMessage]:
    title = as_text(conversation.get("name") or conversation.get("title"))
    session = as_text(conversation.get("uuid") or conversation.get("id")) or title
    messages = []
    languages: dict[str, str | None] = {}
    for message in objects(conversation["chat_messages"]):
        if role := ROLES.get(as_text(message.get("sender")).lower()):
            time = read_time(message.get("created_at") or conversation.get("created_at"))
            key = as_text(message.get("uuid"))
            messages.append(ParsedMessage(time, role, _text(message), key, session, session, title))
            # A message of their own: a stored message keeps its text, and without a uuid its text is its identity.
            if artifacts := _artifacts(message, languages):
                key = key and f"{key}/artifacts"
                messages.append(ParsedMessage(time, role, artifacts, key, session, session, title))
    return messages


def _text(message: Json) -> str:
    """Returns a message's text with its attachments, which long pastes become. Other files have only a name."""
    blocks = objects(message.get("content"))
    parts: list[object] = [text_of(blocks)]
    # Where there are other blocks, the `text` field mixes in the reasoning.
    if not parts[0] and all(block.get("type") == "text" for block in blocks):
        parts.append(message.get("text"))
    for file in objects(message.get("attachments")) + objects(message.get("files")):
        if file.get("file_name"):
            parts.append(f"[{file['file_name']}]")
        parts.append(file.get("extracted_content"))
    return join_texts(parts)


def _artifacts(message: Json, languages: dict[str, str | None]) -> str:
    """Returns what a message wrote into artifacts. Only the first call gives the type, so `languages` keeps it."""
    texts = []
    for block in objects(message.get("content")):
        if block.get("type") != "tool_use" or block.get("name") != "artifacts":
            continue
        call = as_object(block.get("input"))
        artifact, kind = as_text(call.get("id")), as_text(call.get("type"))
        if kind in ARTIFACT_LANGUAGES:
            languages[artifact] = ARTIFACT_LANGUAGES[kind] or as_text(call.get("language"))
        elif kind:
            languages[artifact] = None
        content = as_text(call.get("content") or call.get("new_str"))
        texts.append(document(as_text(call.get("title")), content, languages.get(artifact)))
    return join_texts(texts)
