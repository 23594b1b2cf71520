"""Adds to another program's settings file, and takes the additions out again, leaving every other byte as it is."""

from functools import reduce
from operator import getitem
from typing import Any

# The way to a value: keys of objects and positions in lists.
TextSpot = tuple[str | int, ...]


def value_at(value: Any, place: TextSpot) -> Any:
    """Returns the value at a place, or None if there is none."""
    try:
        return reduce(getitem, place, value)
    except (LookupError, TypeError):
        return None


def nest(place: TextSpot, key: str | None, value: object) -> Any:
    """Returns the objects that lead along `place` to a value: under `key`, or in a list if that is None."""
    nested: Any = [value] if key is None else {key: value}
    for name in reversed(place):
        nested = {name: nested}
    return nested


def line_end_of(text: str) -> str:
    return "\r\n" if "\r\n" in text else "\n"
