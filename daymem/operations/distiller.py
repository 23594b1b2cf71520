"""Choosing who writes the diary."""

from daymem.core.config import AGENT_DISTILLERS
from daymem.store.failures import note_failure
from daymem.store.folder import Store


def choose_distiller(store: Store, name: str | None) -> None:
    """Set the distiller; None restores the default. One that the person names may see the chats of every source."""
    before = store.settings.distiller
    store.configure(distiller=name, distiller_automatic=None)
    if store.settings.distiller == before:
        return
    if before != "offline" and store.settings.distiller in AGENT_DISTILLERS:
        store.configure(model=None)  # it names a model of the last distiller
    for kind in ("model", "report"):
        note_failure(store, kind, None)
