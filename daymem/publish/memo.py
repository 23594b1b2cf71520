"""Work on the newest day, kept so that the next turn need not repeat it. To be replaced by steps of the cache."""

from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar, cast

from daymem.core import files
from daymem.store.cache import Step

Value = TypeVar("Value")
MEMO: Step[Any] = Step("memo", object)


class Memo:
    def __init__(self, root: Path | None, name: str) -> None:
        self._results = MEMO.open(root, name) if root else None

    def recall(self, key: str) -> Any:
        return self._results and self._results.get(key, files.installation_stamp())

    def keep(self, key: str, value: object) -> None:
        if self._results:
            self._results.put(key, files.installation_stamp(), value)

    def get(self, made_from: object, make: Callable[[], Value]) -> Value:
        if self._results is None:
            return make()
        return cast(Value, self._results.make(files.digest(made_from), files.installation_stamp(), make))

    def save(self) -> None:
        if self._results:
            self._results.drop_unused()
            self._results.save()
