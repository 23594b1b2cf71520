"""`pinned.json` and `proposals.json`. Anyone may propose; only the user's own action pins."""

import re
import unicodedata

from daymem.core import files
from daymem.core.errors import BadInput, DaymemError
from daymem.core.shapes import Json
from daymem.store.folder import Store

LONGEST_PIN = 500
MOST_WAITING = 200


class Records:
    """A JSON list of objects with `text`. Items and keys that are not daymem's are kept as they are."""

    def __init__(self, store: Store, name: str) -> None:
        self.name = name
        self._whole = files.read_json(store.root / name, [])
        self._all = self._whole.setdefault("items", []) if isinstance(self._whole, dict) else self._whole
        if not isinstance(self._all, list):
            raise BadInput(f"{store.root / name} must hold a JSON list. Mend or remove it.")
        for item in self.items:
            item.setdefault("id", text_id(item["text"]))

    @property
    def items(self) -> list[Json]:
        return [item for item in self._all if isinstance(item, dict) and isinstance(item.get("text"), str)]

    def add(self, item: Json) -> None:
        self._all.append(item)

    def remove(self, item: Json) -> None:
        self._all.remove(item)

    def get(self, wanted: str) -> Json | None:
        return next((item for item in self.items if str(item["id"]) == wanted), None)

    def changes(self) -> dict[str, bytes]:
        return {self.name: files.pretty_json(self._whole)}


def pins(store: Store) -> Records:
    return Records(store, "pinned.json")


def proposals(store: Store) -> Records:
    return Records(store, "proposals.json")


def waiting(store: Store) -> list[Json]:
    return [item for item in proposals(store).items if item.get("status") == "pending"]


def text_id(text: str, *scope: object) -> str:
    """The same for texts that differ only in width, case, spacing or closing punctuation."""
    bare = re.sub(r"\s+|[.!。]+\s*$", "", unicodedata.normalize("NFKC", text).casefold())
    return files.digest(bare, *scope, length=8)


def checked_text(text: str) -> str:
    text = files.valid_text(" ".join(text.split()))
    if not 0 < len(text) <= LONGEST_PIN:
        raise DaymemError(f"The text must be 1 to {LONGEST_PIN} characters long: one fact, briefly.")
    return text


def add_pin(store: Store, pinned: Records, text: str, day: str) -> Json:
    """Add to `pinned`, which the caller then commits."""
    text = checked_text(text)
    if same := next((item for item in pinned.items if text_id(item["text"]) == text_id(text)), None):
        return same
    if len(pinned.items) >= store.settings.max_pinned:
        raise DaymemError(f"maxPinned ({store.settings.max_pinned}) is reached. Unpin something first, or raise it.")
    pin = {"id": text_id(text), "text": text, "date": day}
    pinned.add(pin)
    return pin


def propose(store: Store, text: str, reason: str, day: str, kind: str = "pin", action: Json | None = None) -> Json:
    """Record a proposal, or return the earlier one with the same text, so that an ignored one stays ignored."""
    text = checked_text(text)
    identity = text_id(text) if kind == "pin" else text_id(text, kind, (action or {}).get("space"))
    with store.lock():
        records = proposals(store)
        proposal: Json = {"id": identity, "text": text, "reason": " ".join(reason.split())[:LONGEST_PIN]}
        proposal |= {"status": "pending", "date": day, "kind": kind} | ({"action": action} if action else {})
        if kind == "pin" and any(text_id(pin["text"]) == identity for pin in pins(store).items):
            return proposal | {"status": "accepted"}
        earlier = records.get(identity)
        # A core fact may return once accepted: a slot can go from one value to another and back.
        if earlier and (kind == "pin" or earlier.get("status") != "accepted"):
            return earlier
        if len(waiting(store)) >= MOST_WAITING:
            raise DaymemError(f"{MOST_WAITING} proposals are waiting. The user must settle some of them first.")
        if earlier:
            records.remove(earlier)
        records.add(proposal)
        store.commit(records.changes())
        return proposal
