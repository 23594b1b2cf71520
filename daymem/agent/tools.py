"""The one list of tools, and the one way to call them."""

import base64
from pathlib import Path
from typing import Any

from daymem.agent import day_tools, dictionary_tools
from daymem.agent.tool import Answer, Tool
from daymem.core.errors import BadInput, DaymemError, describe
from daymem.core.files import utf8
from daymem.diary.framing import TAG, disarm
from daymem.operations.memory import open_memory
from daymem.store.folder import Store
from daymem.store.migrations import open_store

ALL_TOOLS = day_tools.TOOLS + dictionary_tools.TOOLS
LONGEST_ANSWER = 39_000  # bytes: DSH cuts a result at about 50,000
PICTURE_BYTES, PICTURE_BOX = 300_000, (1568, 1568)
MEDIA_TYPES = {".png": "image/png", ".jpg": "image/jpeg", ".gif": "image/gif", ".webp": "image/webp"}


def available_tools(store: Store) -> dict[str, Tool]:
    tools = ALL_TOOLS if store.settings.dictionary else day_tools.TOOLS
    return {tool.name: tool for tool in tools}


def call_tool(root: Path, site: Path | None, name: str, arguments: Any) -> Answer:
    """Runs a tool. A failure is an answer too, worded so that the model can correct itself."""
    try:
        store = open_store(root)
        tools = available_tools(store)
        if name not in tools:
            raise DaymemError(f"There is no tool {name[:40]!r}. The tools are: {', '.join(tools)}.")
        answer = tools[name].call(open_memory(store, site), arguments)
        if tools[name].writes:
            answer = answer._replace(text=disarm(answer.text))
    except (DaymemError, OSError) as error:
        answer = Answer(disarm(describe(error)), failed=True)
    return answer._replace(text=_within_limit(answer.text))


def _within_limit(text: str) -> str:
    if len(utf8(text)) <= LONGEST_ANSWER:
        return text
    kept = utf8(text)[:LONGEST_ANSWER].decode("utf-8", "ignore")
    if f"<{TAG}>" in kept and f"</{TAG}>" not in kept:
        kept += f"\n</{TAG}>"
    return f"{kept}\nThe answer is cut here. Ask for less at a time."


def content_blocks(answer: Answer) -> list[dict[str, str]]:
    """Returns the text, then the pictures in base64, as MCP has them. The text names each picture, with its caption."""
    blocks: list[dict[str, str]] = [{"type": "text", "text": answer.text}]
    for path in answer.pictures:
        try:
            pieces, media_type = _for_a_model(path)
        except (BadInput, OSError):  # it has only half arrived
            continue
        for piece in pieces:
            blocks.append({"type": "image", "data": base64.b64encode(piece).decode(), "mimeType": media_type})
    return blocks


def _for_a_model(path: Path) -> tuple[list[bytes], str]:
    """Returns a picture without its metadata, in pieces that a model can read, and their media type."""
    from PIL import Image

    from daymem.core.picture_metadata import without_metadata
    from daymem.core.pictures import readable_pieces

    if path.suffix in MEDIA_TYPES and path.stat().st_size <= PICTURE_BYTES:
        Image.MAX_IMAGE_PIXELS = None  # only its header is read
        with Image.open(path) as image:
            if max(image.size) <= max(PICTURE_BOX) and not image.has_transparency_data:
                return [without_metadata(path.read_bytes())], MEDIA_TYPES[path.suffix]
    return readable_pieces(path, PICTURE_BOX, "JPEG"), "image/jpeg"
