"""What each file of a site was made from, so that a build can skip what has not changed. It holds no text of a chat."""

import re
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple

from daymem.core import files
from daymem.site import paths
from daymem.store.folder import Store


class Unit(NamedTuple):
    """A piece of a build: a page, a month of the index, the static files."""

    key: str  # a hash of all that it was made from
    stamps: dict[str, str]  # of the files that it wrote
    findings: Any = None  # what making it found out, as JSON, for the builds that keep it


class Ledger:
    def __init__(self, store: Store, site: Path, recipe: str, full: bool) -> None:
        """`recipe` stands for the code that builds. With another one, or with `full`, nothing is kept."""
        self._store, self._site, self._recipe = store, site, recipe
        self._name = _ledger_name(site)
        saved = files.read_disposable(store.root / self._name)
        self._last_build = {name: Unit(*record) for name, record in saved.get("units", {}).items()}
        self._reusable = self._last_build if saved.get("recipe") == recipe and not full else {}
        self._this_build: dict[str, Unit] = {}
        self.existing = files.stamp_tree(site)

    def intact(self, name: str) -> str | None:
        """The key that a unit was last made with, if its files are still as they were written."""
        unit = self._reusable.get(name)
        if unit and all(self.existing.get(file) == stamp for file, stamp in unit.stamps.items()):
            return unit.key
        return None

    def keep(self, name: str, key: str) -> bool:
        """Whether a unit can stay as it is."""
        if self.intact(name) != key:
            return False
        self._this_build[name] = self._reusable[name]
        return True

    def record(self, name: str, key: str, written: Iterable[str], findings: object = None) -> None:
        self._this_build[name] = Unit(key, {file: files.stamp(self._site / file) for file in written}, findings)

    def findings(self, name: str) -> Any:
        return self._this_build[name].findings

    def disturbed(self) -> list[str]:
        """The files that are no longer as the last build left them."""
        return [file for file, stamp in _stamps(self._last_build).items() if self.existing.get(file) != stamp]

    def new_files(self) -> list[str]:
        """Since the last build that was finished."""
        earlier = _stamps(self._last_build)
        return [file for file, stamp in _stamps(self._this_build).items() if earlier.get(file) != stamp]

    def finish(self) -> list[str]:
        """Delete what this build no longer has, save the ledger, and return the files that changed."""
        current, earlier = _stamps(self._this_build), _stamps(self._last_build)
        left_over = self.existing.keys() - current
        stale = [file for file in left_over if file in earlier or re.fullmatch(paths.BUILT_FILE, file)]
        _remove(self._site, stale)
        ledger = files.compact_json({"recipe": self._recipe, "units": self._this_build})
        self._store.write(self._name, files.utf8(ledger), durable=False)
        return stale + [file for file, stamp in current.items() if self.existing.get(file) != stamp]


def _ledger_name(site: Path) -> str:
    return f"cache/site-{files.digest(str(site.resolve()))}.json"


def last_stamps(store: Store, site: Path) -> dict[str, str]:
    """Of the files that this store last wrote into a site."""
    units = files.read_disposable(store.root / _ledger_name(site)).get("units", {})
    return _stamps({name: Unit(*record) for name, record in units.items()})


def remove_site(store: Store, site: Path) -> None:
    """Only what a build wrote. The writer's mark goes last, so that a removal which is cut short is taken up again."""
    written = last_stamps(store, site)
    patterns = (paths.BUILT_FILE, paths.FIXED_FILE)
    existing = files.stamp_tree(site)
    _remove(site, [name for name in existing if name in written or any(re.fullmatch(one, name) for one in patterns)])
    files.clear_temporary(site)
    _remove(site, [paths.WRITER])
    files.remove(store.root / _ledger_name(site))
    with suppress(OSError):
        site.rmdir()


def _remove(site: Path, names: list[str]) -> None:
    for name in names:
        files.remove(site / name)
        with suppress(OSError):  # only an empty folder can be removed
            for folder in Path(name).parents[:-1]:
                (site / folder).rmdir()


def _stamps(units: dict[str, Unit]) -> dict[str, str]:
    return {file: stamp for unit in units.values() for file, stamp in unit.stamps.items()}
