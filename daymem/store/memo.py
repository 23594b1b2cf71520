"""`cache/memo/`: work on the newest day, kept so that the next turn need not repeat it.

A memo holds words of the chats. So each keeps only what its last use asked for, and forgetting deletes them all.
"""

from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import Any, TypeVar, cast

from daymem.core import files

FOLDER = "cache/memo"

Value = TypeVar("Value")


@cache
def _recipe() -> str:
    """Of the code that this process has loaded, which an upgrade does not change."""
    return files.installation_stamp()


class Memo:
    """Values come back as JSON gives them, so with lists for tuples. Without a path, nothing is kept."""

    def __init__(self, path: Path | None = None) -> None:
        self._path, self._recipe = path, _recipe() if path else ""
        saved = files.read_disposable(path) if path else {}
        self._earlier: dict[str, Any] = saved.get("values", {}) if saved.get("recipe") == self._recipe else {}
        self._used: dict[str, object] = {}

    def recall(self, key: str) -> Any:
        return self._earlier.get(key)

    def keep(self, key: str, value: object) -> None:
        self._used[key] = value

    def get(self, made_from: object, make: Callable[[], Value]) -> Value:
        if self._path is None:
            return make()
        key = files.digest(made_from)
        self._used[key] = self._earlier[key] if key in self._earlier else make()
        return cast(Value, self._used[key])

    def save(self) -> None:
        if self._path:
            record = {"recipe": self._recipe, "values": self._used}
            files.write(self._path, files.utf8(files.compact_json(record)), durable=False)


def memo_path(root: Path, name: str) -> Path:
    return root / FOLDER / f"{name}.json"


def memo_deletions(root: Path) -> dict[str, bytes | None]:
    return dict.fromkeys(files.stamp_tree(root / FOLDER, f"{FOLDER}/"))
