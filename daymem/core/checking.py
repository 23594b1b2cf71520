"""Checks of JSON that someone else may have written, against the types that daymem gives it."""

from typing import Any

import msgspec


def has_shape(value: object, shape: Any) -> bool:
    """Whether a value from JSON fits a type, such as a TypedDict. Keys that the type does not know are allowed."""
    try:
        msgspec.convert(value, shape)
    except msgspec.ValidationError:
        return False
    return True
