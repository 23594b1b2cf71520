"""Writing into a site, and the ledger that lets a build skip what has not changed."""

import re
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path
from typing import Any

from daymem.core import files
from daymem.core.shapes import SITE_FORMAT, Json
from daymem.store.folder import Store

DAY, HASH = r"\d{4}-\d\d-\d\d", "[0-9a-f]{12}"
# Only a file with such a name can be one that a build wrote. Anything else in a site is someone else's.
OWN_FILE = re.compile(
    rf"days/{DAY}(-\d+)?\.html|data/{DAY}\.js(on)?|(media|thumbs)/{DAY}/[0-9a-f]{{64}}\.[a-z]{{3,4}}"
    rf"|(months|pictures)/\d{{4}}-\d\d\.html|years/\d{{4}}\.html|(threads|entries)/{HASH}\.html"
    r"|(index/\d{4}-\d\d|anniversaries/\d\d|notes|dictionary)\.js(on)?|dictionary\.html"
)


def put(site: Path, name: str, data: bytes) -> str:
    # Not flushed to disk: after a power cut the ledger sees what is wrong, and the next build mends it.
    files.write(site / name, data, site, durable=False)
    return name


def put_twins(site: Path, name: str, data: bytes) -> list[str]:
    """A JSON file, and the same bytes as a script, since a page on file:// may load only scripts."""
    return [put(site, name.removesuffix("on"), b"daymemLoaded(" + data + b");\n"), put(site, name, data)]


def site_json(value: Json) -> bytes:
    return files.utf8(files.compact_json({"format": SITE_FORMAT} | value))


class Ledger:
    """For each unit of work: a key for its inputs, and the stamps of the files it wrote. It holds no text."""

    def __init__(self, store: Store, site: Path, recipe: str, full: bool) -> None:
        self._store, self._site, self._recipe = store, site, recipe
        self._name = f"cache/site-{files.digest(str(site.resolve()))}.json"
        saved = files.read_disposable(store.root / self._name)
        self._written_before: Json = saved.get("units", {})
        self._before = self._written_before if saved.get("recipe") == recipe and not full else {}
        self._now: Json = {}
        self.existing = files.stamp_tree(site)

    def intact(self, unit: str) -> str | None:
        """The key that a unit was last made with, if its files are still as they were written."""
        record = self._before.get(unit)
        unchanged = record and all(self.existing.get(name) == stamp for name, stamp in record[1].items())
        return record[0] if record and unchanged else None

    def keep(self, unit: str, key: str) -> bool:
        """Whether a unit can stay as it is."""
        if self.intact(unit) != key:
            return False
        self._now[unit] = self._before[unit]
        return True

    def record(self, unit: str, key: str, names: Iterable[str], note: Any = None) -> None:
        self._now[unit] = [key, {name: files.stamp(self._site / name) for name in names}, note]

    def disturbed(self) -> list[str]:
        """The files that are no longer as the last build left them."""
        written = {name: stamp for record in self._written_before.values() for name, stamp in record[1].items()}
        return [name for name, stamp in written.items() if self.existing.get(name) != stamp]

    def note(self, unit: str) -> Any:
        return self._now[unit][2]

    def finish(self) -> int:
        """Delete what this build no longer has, save the ledger, and return how many files changed."""
        current = {name: stamp for record in self._now.values() for name, stamp in record[1].items()}
        earlier = {name for record in self._written_before.values() for name in record[1]}
        stale = [name for name in self.existing.keys() - current if name in earlier or OWN_FILE.fullmatch(name)]
        for name in stale:
            files.remove(self._site / name)
            with suppress(OSError):
                for folder in Path(name).parents[:-1]:
                    (self._site / folder).rmdir()
        ledger = files.compact_json({"recipe": self._recipe, "units": self._now})
        self._store.write(self._name, files.utf8(ledger), durable=False)
        return len(stale) + sum(self.existing.get(name) != stamp for name, stamp in current.items())
