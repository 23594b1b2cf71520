"""Which files of a site each step of a build has written, so that the next build can skip the step."""

import re
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path
from typing import Any

import msgspec

from daymem.core import files
from daymem.site import paths
from daymem.store.cache import Results, Step
from daymem.store.folder import Store


class Output(msgspec.Struct, array_like=True):
    """Of one piece of a build: a page, a part of the index, the static files."""

    stamps: dict[str, str]  # of the files that it wrote
    findings: Any = None  # what else later pieces need of it, as JSON. Never words of a chat


OUTPUTS = Step("site", Output, holds="hashes")
CLAIMED = "claimed days"


def _outputs(store: Store, site: Path) -> Results[Output]:
    return OUTPUTS.open(store.root, files.digest(str(site.resolve())))


class BuiltFiles:
    def __init__(self, store: Store, site: Path, full: bool = False) -> None:
        """After an upgrade, or with `full`, nothing of the last build is kept."""
        self._site = site
        self._full = full
        self._version = files.installation_stamp()
        self._cached = _outputs(store, site)
        self._last_build = self._cached.all()
        self._this_build: dict[str, Output] = {}
        self.last_stamps = _stamps(self._last_build)
        self.existing = files.stamp_tree(site)

    def intact(self, name: str) -> str | None:
        """The inputs that a piece was last made from, if its files are still as they were written."""
        inputs = self._cached.inputs(name) or ""
        if self._full or name not in self._last_build or not inputs.startswith(self._version):
            return None
        if not self._last_build[name].stamps.items() <= self.existing.items():
            return None
        return inputs.removeprefix(self._version)

    def keep(self, name: str, inputs: str) -> bool:
        """Keep a piece as it is if it can be, and return whether it was."""
        if self.intact(name) != inputs:
            return False
        self._this_build[name] = self._last_build[name]
        return True

    def record(self, name: str, inputs: str, written: Iterable[str], findings: object = None) -> None:
        self._this_build[name] = Output({file: files.stamp(self._site / file) for file in written}, findings)
        self._cached.put(name, self._version + inputs, self._this_build[name])

    def findings(self, name: str) -> Any:
        return self._this_build[name].findings

    def disturbed(self) -> list[str]:
        """The files that are no longer as the last build left them."""
        return [file for file, stamp in self.last_stamps.items() if self.existing.get(file) != stamp]

    def new_files(self) -> list[str]:
        """The files that have been written since the last build that was finished."""
        return [file for file, stamp in _stamps(self._this_build).items() if self.last_stamps.get(file) != stamp]

    def finish(self) -> list[str]:
        """Delete what this build no longer has, save its record, and return the files that changed."""
        current = _stamps(self._this_build)
        left_over = self.existing.keys() - current
        stale = [file for file in left_over if file in self.last_stamps or re.fullmatch(paths.BUILT_FILE, file)]
        _remove(self._site, stale)
        self._cached.keep_only(self._this_build)
        self._cached.save()
        return stale + [file for file, stamp in current.items() if self.existing.get(file) != stamp]


def last_stamps(store: Store, site: Path) -> dict[str, str]:
    """The stamps of the files that this store last wrote into a site."""
    return _stamps(_outputs(store, site).all())


def claim_days(store: Store, site: Path, days: Iterable[str]) -> None:
    """Let the next build delete days that the store has taken in from the site. Its clock may file them elsewhere."""
    with _outputs(store, site) as outputs:
        claimed = outputs.last(CLAIMED) or Output({})
        claimed.stamps |= dict.fromkeys(map(paths.day_file, days), "")
        outputs.put(CLAIMED, "", claimed)


def remove_site(store: Store, site: Path) -> None:
    """Remove only what a build wrote. The writer's mark goes last, so that a removal which is cut short is resumed."""
    written = last_stamps(store, site)
    is_built = re.compile(f"(?:{paths.BUILT_FILE})|(?:{paths.FIXED_FILE})").fullmatch
    _remove(site, [name for name in files.stamp_tree(site) if name in written or is_built(name)])
    files.clear_temporary(site)
    _remove(site, [paths.WRITER])
    with _outputs(store, site) as outputs:
        outputs.keep_only(())
    with suppress(OSError):
        site.rmdir()


def _remove(site: Path, names: list[str]) -> None:
    for name in names:
        files.remove(site / name)
        with suppress(OSError):  # only an empty folder can be removed
            for folder in Path(name).parents[:-1]:
                (site / folder).rmdir()


def _stamps(outputs: dict[str, Output]) -> dict[str, str]:
    stamps: dict[str, str] = {}
    for output in outputs.values():
        stamps |= output.stamps
    return stamps
