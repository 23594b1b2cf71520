"""`closed.json`: the tasks that the person has closed, by their ids, which are hashes."""

from collections.abc import Mapping

from daymem.core import files
from daymem.core.checking import has_shape, read_checked
from daymem.core.closings import Closing
from daymem.store.folder import Store

CLOSED_FILE = "closed.json"


def read_closings(store: Store) -> dict[str, Closing]:
    path = store.root / CLOSED_FILE
    error = f'{path} must hold {{"until", "at"}} for each task. Mend it, or delete it.'
    return read_checked(path, dict[str, Closing], {}, error)


def adopt_closings(store: Store, arrived: Mapping[str, Closing]) -> None:
    """Merge closings into the store's. Of two for one task the later wins, and a misshapen one is passed over."""
    with store.lock():
        closings = read_closings(store)
        for task, closing in arrived.items():
            if has_shape(closing, Closing) and (task not in closings or closings[task]["at"] <= closing["at"]):
                closings[task] = closing
        if closings:
            store.commit({CLOSED_FILE: files.pretty_json(dict(sorted(closings.items())))})
