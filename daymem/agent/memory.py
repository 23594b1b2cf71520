"""What the tools and the prompt work on, whether this device is the writer, has joined one, or has only a site."""

from contextlib import suppress
from datetime import date
from functools import cached_property
from pathlib import Path

from daymem import pipeline
from daymem.core import files
from daymem.core.errors import DaymemError
from daymem.core.shapes import Json
from daymem.diary import DeviceDiary, Diary, site_today
from daymem.diary.index import SiteIndex
from daymem.dictionary.shelf import FolderShelf, Shelf
from daymem.store.folder import Store

ON_THE_SHELF = ("entry", "journal")  # changes that need nobody's confirmation
SENT = "It is on its way to the device that writes the diary."


class Memory:
    """Made anew for each request, so that a long-running server sees a rebuilt site and changed settings."""

    def __init__(self, store: Store, site: Path | None = None) -> None:
        self.store, self.site = store, site.expanduser().absolute() if site else store.site

    @cached_property
    def role(self) -> str:
        """ "writer", "device" or "reader"."""
        own = self.site.resolve() == self.store.site.resolve()
        if self.store.joined:
            return "device" if own else "reader"
        writer = files.read_disposable(self.site / ".writer").get("store")
        return "writer" if (writer == self.store.identity.get("id") if writer else own) else "reader"

    @cached_property
    def index(self) -> SiteIndex | None:
        """None before the first build: the tools and the prompt start without a site."""
        with suppress(DaymemError):
            return SiteIndex(self.site)
        return None

    @cached_property
    def today(self) -> date:
        return site_today(self.index) if self.role != "writer" and self.index else self.store.today()

    @cached_property
    def diary(self) -> Diary:
        if self.role != "device":
            return Diary(self.site)
        from daymem.sync.device import unmerged_days

        return DeviceDiary(self.site, unmerged_days(self.store))

    @cached_property
    def shelf(self) -> Shelf:
        """The folder itself on the writer, so that a hand edit is recalled at once; elsewhere the site's copy."""
        settings = self.store.settings
        if self.role == "writer":
            return FolderShelf(self.store.dictionary_dir, settings.default_space)
        copy = files.read_disposable(self.site / "dictionary.json")
        shelf = Shelf(copy.get("files", {}), copy.get("defaultSpace", settings.default_space))
        if self.role == "device":
            from daymem.sync import changes, device

            for change in device.read_changes(device.own_folder(self.store), device.merged_ids(self.site)).values():
                with suppress(DaymemError):
                    if change["kind"] in ON_THE_SHELF:
                        changes.apply_to_shelf(shelf, change, self.core_limit, once=True)
        return shelf

    @cached_property
    def core_limit(self) -> int:
        copy = {} if self.role == "writer" else files.read_disposable(self.site / "dictionary.json")
        return int(copy.get("coreLimit", self.store.settings.core_limit))

    def change(self, kind: str, **content: object) -> str:
        """Make a change here, or send it to the writer. Returns what to tell the caller."""
        from daymem.core.redact import redact_all
        from daymem.sync import changes, device

        change: Json = {"kind": kind, "date": self.today.isoformat()} | content
        change = redact_all(change) if self.store.settings.redact_secrets else change
        if self.role == "reader":
            raise DaymemError(
                f'This device only reads the diary. To write too, the user runs `daymem join "{self.site}"`.'
            )
        if self.role == "writer":
            return changes.apply_change(self.store, change)
        answer = changes.apply_to_shelf(self.shelf, change, self.core_limit) if kind in ON_THE_SHELF else ""
        device.send_change(self.store, change)
        return f"{answer} {SENT} {changes.TO_CONFIRM if kind in ('pin', 'core', 'space') else ''}".strip()

    def publish(self) -> None:
        """Bring the site up to date with a change to the store."""
        if self.role == "writer":
            pipeline.build(self.store, self.site)
            self.__dict__.pop("index", None)
