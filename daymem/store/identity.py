"""`store.json`. A site knows its writer by this id, so a file that cannot be read is never replaced."""

from pathlib import Path
from typing import NamedTuple

from daymem.core import files
from daymem.core.errors import BadInput

IDENTITY_FILE = "store.json"
FIRST_FORMAT = 1
CURRENT_FORMAT = 3


class Identity(NamedTuple):
    format: int = FIRST_FORMAT
    id: str = ""  # empty until the first write
    joined: bool = False  # this store sends its chats to another device's diary


def read_identity(root: Path) -> Identity:
    path = root / IDENTITY_FILE
    try:
        record = files.read_json(path, {})
    except BadInput as error:
        raise _damaged(path, str(error.__context__)) from None
    if not isinstance(record, dict):
        raise _damaged(path, "it is not a JSON object")
    identity = Identity(record.get("format", FIRST_FORMAT), record.get("id", ""), bool(record.get("joined")))
    if type(identity.format) is not int or identity.format < FIRST_FORMAT:
        raise _damaged(path, '"format" is not a number from 1 up')
    if not isinstance(identity.id, str) or (path.exists() and not identity.id):
        raise _damaged(path, 'it has no "id"')
    return identity


def identity_changes(root: Path, identity: Identity) -> dict[str, bytes]:
    """Return the change that saves an identity. Keys that are not daymem's stay."""
    record = files.read_json(root / IDENTITY_FILE, {}) | {"format": identity.format, "id": identity.id}
    if identity.joined or "joined" in record:
        record["joined"] = identity.joined
    return {IDENTITY_FILE: files.pretty_json(record)}


def _damaged(path: Path, reason: str) -> BadInput:
    return BadInput(
        f"{path} is damaged ({reason}), and is left as it is. Mend it, or restore it from a backup: "
        "it holds the id by which the site knows this store."
    )
