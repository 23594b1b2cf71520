"""Captions of a day's pictures, by picture id."""

from daymem.core import files
from daymem.core.errors import BadInput
from daymem.core.shapes import Json
from daymem.store.folder import Store

AUTHORS = ("model", "agent", "user")  # a later one's caption is not replaced by an earlier one's
LONGEST_CAPTION = 1000


def read_captions(store: Store, day: str) -> dict[str, Json]:
    path = store.root / "captions" / f"{day}.json"
    captions = files.read_json(path, {})
    if not isinstance(captions, dict) or not all(
        isinstance(caption, dict) and isinstance(caption.get("text"), str) and caption.get("by") in AUTHORS
        for caption in captions.values()
    ):
        raise BadInput(f'{path} must map picture ids to {{"text", "by"}}. Mend or remove it.')
    return captions


def caption_changes(day: str, captions: dict[str, Json]) -> dict[str, bytes | None]:
    return {f"captions/{day}.json": files.pretty_json(dict(sorted(captions.items()))) if captions else None}


def set_caption(store: Store, day: str, picture: str, text: str, by: str) -> bool:
    """Returns False if the picture has a caption that outranks this one."""
    with store.lock():
        captions = read_captions(store, day)
        if picture in captions and AUTHORS.index(captions[picture]["by"]) > AUTHORS.index(by):
            return False
        captions[picture] = {"text": " ".join(text.split())[:LONGEST_CAPTION], "by": by}
        store.commit(caption_changes(day, captions))
        return True
