"""Claude.ai's data export."""

from daymem.core.shapes import Json, Role
from daymem.ingest.exports import Export
from daymem.ingest.parsed_messages import ParsedMessage, as_object, as_text, join_texts, objects, read_time, text_of
from daymem.ingest.sources.documents import document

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
    said = []
    languages: dict[str, str | None] = {}
    for message in objects(conversation["chat_messages"]):
        if role := ROLES.get(as_text(message.get("sender")).lower()):
            time = read_time(message.get("created_at") or conversation.get("created_at"))
            key = as_text(message.get("uuid"))
            said.append(ParsedMessage("", time, session, role, _text(message), key, session, title))
            # A message of their own: a stored message keeps its text, and without a uuid its text is its identity.
            if artifacts := _artifacts(message, languages):
                said.append(
                    ParsedMessage("", time, session, role, artifacts, f"{key}/artifacts" if key else "", session, title)
                )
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


def _artifacts(message: Json, languages: dict[str, str | None]) -> str:
    """What a message wrote into artifacts. Only the first call gives the type, so `languages` keeps it by id."""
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
