"""A page before it is rendered."""

from typing import NamedTuple

from daymem.core import files

Context = dict[str, object]  # what a template is given. Users have templates of their own, so a key never goes


class Page(NamedTuple):
    name: str
    template: str
    context: Context
    stamps: Context | None = None  # for `key`: short values that change whenever those long ones of the context do

    @property
    def key(self) -> str:
        """A hash of all that the page shows."""
        return files.fingerprint(self.context | (self.stamps or {}))
