"""A page before it is rendered."""

from typing import NamedTuple

Context = dict[str, object]  # what a template is given. Users have templates of their own, so a key never goes


class Page(NamedTuple):
    name: str
    template: str
    context: Context
