"""Captions of a day's pictures, by picture id."""

from daymem.core import files
from daymem.core.errors import BadInput
from daymem.core.shapes import CAPTION_AUTHORS, Caption, Json
from daymem.store.folder import FileChanges, Store

LONGEST_CAPTION = 1000


def read_captions(store: Store, day: str) -> dict[str, Caption]:
    return {picture: Caption(record["text"], record["by"]) for picture, record in _read_records(store, day).items()}


def _read_records(store: Store, day: str) -> Json:
    path = store.root / "captions" / f"{day}.json"
    records = files.read_json(path, {})
    if not isinstance(records, dict) or not all(map(_is_caption, records.values())):
        raise BadInput(f'{path} must map picture ids to {{"text", "by"}}. Mend or remove it.')
    return records


def _is_caption(record: object) -> bool:
    return isinstance(record, dict) and isinstance(record.get("text"), str) and record.get("by") in CAPTION_AUTHORS


def caption_changes(store: Store, day: str, captions: dict[str, Caption]) -> FileChanges:
    """Keys that are not ours stay with their caption."""
    old = _read_records(store, day)
    records = {picture: old.get(picture, {}) | captions[picture]._asdict() for picture in sorted(captions)}
    return {f"captions/{day}.json": files.pretty_json(records) if records else None}


def set_caption(store: Store, day: str, picture: str, caption: Caption) -> bool:
    """Returns False if the picture has a caption that outranks this one."""
    with store.lock():
        captions = read_captions(store, day)
        old = captions.get(picture)
        if old and CAPTION_AUTHORS.index(old.by) > CAPTION_AUTHORS.index(caption.by):
            return False
        captions[picture] = Caption(" ".join(caption.text.split())[:LONGEST_CAPTION], caption.by)
        store.commit(caption_changes(store, day, captions))
        return True
