"""Choosing who writes the diary."""

from daymem.core.config import AGENT_DISTILLERS
from daymem.store.failures import note_failure
from daymem.store.folder import Store


def choose_distiller(store: Store, name: str | None) -> None:
    """To name one is the explicit choice that lets it see every source. None restores the default."""
    before = store.settings.distiller
    store.configure(distiller=name, distiller_automatic=None)
    if store.settings.distiller == before:
        return
    if before != "offline" and store.settings.distiller in AGENT_DISTILLERS:
        store.configure(model=None)  # it names a model of the last distiller
    for kind in ("model", "report"):
        note_failure(store, kind, None)
