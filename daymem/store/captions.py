"""`captions/<date>.json`: the captions of a day's pictures, by picture id."""

from collections.abc import Iterable
from itertools import chain
from typing import TypedDict

from daymem.core import files
from daymem.core.checking import read_checked
from daymem.core.pictures import picture_id
from daymem.core.shapes import CAPTION_AUTHORS, Caption, CaptionAuthor, Message
from daymem.store.folder import FileChanges, Store

LONGEST_CAPTION = 1000


class CaptionRecord(TypedDict):
    text: str
    by: CaptionAuthor


def picture_names(messages: Iterable[Message]) -> set[str]:
    return set(chain.from_iterable(message.images for message in messages))


def picture_ids(messages: Iterable[Message]) -> set[str]:
    return set(map(picture_id, picture_names(messages)))


def read_captions(store: Store, day: str) -> dict[str, Caption]:
    return {picture: Caption(record["text"], record["by"]) for picture, record in _read_records(store, day).items()}


def _read_records(store: Store, day: str) -> dict[str, CaptionRecord]:
    path = store.root / "captions" / f"{day}.json"
    error = f'{path} must map picture ids to {{"text", "by"}}. Mend or remove it.'
    return read_checked(path, dict[str, CaptionRecord], {}, error)


def caption_changes(store: Store, day: str, captions: dict[str, Caption]) -> FileChanges:
    """Return the change that saves a day's captions. Keys that are not daymem's stay with their caption."""
    old = _read_records(store, day)
    records = {picture: {**old.get(picture, {}), **captions[picture]._asdict()} for picture in sorted(captions)}
    return {f"captions/{day}.json": files.pretty_json(records) if records else None}


def set_caption(store: Store, day: str, picture: str, caption: Caption) -> bool:
    """Save a caption. Returns False instead if the picture has one whose author outranks this one's."""
    with store.lock():
        captions = read_captions(store, day)
        old = captions.get(picture)
        if old and CAPTION_AUTHORS.index(old.by) > CAPTION_AUTHORS.index(caption.by):
            return False
        captions[picture] = Caption(" ".join(caption.text.split())[:LONGEST_CAPTION], caption.by)
        store.commit(caption_changes(store, day, captions))
        return True
