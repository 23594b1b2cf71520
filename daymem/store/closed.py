"""`closed.json`: the tasks that the person has closed, by their ids, which are hashes."""

from collections.abc import Mapping
from typing import cast

from daymem.core import files
from daymem.core.closings import Closing, is_closing
from daymem.core.errors import BadInput
from daymem.store.folder import Store

CLOSED_FILE = "closed.json"


def read_closings(store: Store) -> dict[str, Closing]:
    path = store.root / CLOSED_FILE
    closings = files.read_json(path, {})
    if not isinstance(closings, dict) or not all(map(is_closing, closings.values())):
        raise BadInput(f'{path} must hold {{"until", "at"}} for each task. Mend it, or delete it.')
    return cast(dict[str, Closing], closings)


def adopt_closings(store: Store, arrived: Mapping[str, object]) -> None:
    """Of two words on one task, the later holds."""
    with store.lock():
        closings = read_closings(store)
        for identity, closing in arrived.items():
            if is_closing(closing) and (identity not in closings or closings[identity]["at"] <= closing["at"]):
                closings[identity] = closing
        if closings:
            store.commit({CLOSED_FILE: files.pretty_json(dict(sorted(closings.items())))})
