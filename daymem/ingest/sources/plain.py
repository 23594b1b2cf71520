"""The plain chat format: JSON Lines of `time`, `role`, `text`, and optionally `session`, `speaker`, `id`, `images`."""

from collections.abc import Iterator
from functools import partial

from msgspec.structs import replace

from daymem.core.errors import BadInput
from daymem.core.shapes import Json, Role
from daymem.ingest.fields import read_time
from daymem.ingest.logs import Log
from daymem.ingest.parsed import ParsedMessage
from daymem.ingest.pictures import Picture, read_picture

NAME = "chat"
VERSION = 1
ROLES: dict[str, Role] = {"user": "user", "human": "user", "用户": "user", "tool": "tool"}
ROLES |= {"assistant": "assistant", "ai": "assistant", "bot": "assistant", "model": "assistant", "助手": "assistant"}


def _tidy_keys(row: Json) -> Json:
    return {key.strip().lower(): value for key, value in row.items() if value is not None}


def recognises(row: Json) -> bool:
    return len({"time", "role", "text"} & _tidy_keys(row).keys()) >= 2


def read(log: Log) -> Iterator[ParsedMessage]:
    log.is_hand_written = True
    log.allow_resume()
    return log.each(partial(_read_row, log))


def _read_row(log: Log, row: Json) -> list[ParsedMessage]:
    row = _tidy_keys(row)
    if row.get("images"):
        row.setdefault("text", "")
    for key in ("time", "role", "text"):
        if key not in row:
            raise BadInput(f'it has no "{key}".')
    role = str(row["role"]).strip().lower()
    if role in ("system", "developer"):
        return []
    if role not in ROLES:
        raise BadInput(f'the role {role[:20]!r} is not "user" or "assistant".')
    if isinstance(row["text"], dict | list):
        raise BadInput('"text" must be a string.')
    session, key, speaker, title, project = (
        str(row.get(name, "")).strip() for name in ("session", "id", "speaker", "title", "project")
    )
    images = [row["images"]] if isinstance(row.get("images"), str) else row.get("images", [])
    pictures = [Picture(name, partial(read_picture, log.path.parent / name.replace("\\", "/"))) for name in images]
    time = read_time(row["time"], log.zone)
    message = ParsedMessage(time, ROLES[role], str(row["text"]), key, session, session, title, project=project)
    return [replace(message, speaker=speaker, pictures=pictures, floating=time.tzinfo is log.zone)]
