"""Checks of JSON that someone else may have written, against the types that daymem gives it."""

from pathlib import Path
from typing import Any, TypeVar, cast

import msgspec

from daymem.core import files
from daymem.core.errors import BadInput

Shape = TypeVar("Shape")


def checked(shape: type[Shape], value: object) -> Shape:
    """Convert a value from JSON to a type, or raise BadInput. The error never repeats a value, which may be private."""
    try:
        return msgspec.convert(value, shape)
    except UnicodeError:  # a lone surrogate in a key
        raise BadInput("Invalid text") from None
    except msgspec.ValidationError as error:
        problem = str(error)
    if not problem.startswith(("Expected", "Object missing")):  # these name only types and our own keys
        _, at, place = problem.rpartition(" - at `$")
        problem = f"Invalid value{at}{place}" if at else "Invalid value"
    raise BadInput(problem)


def has_shape(value: object, shape: Any) -> bool:
    """Whether a value from JSON fits a type, such as a TypedDict. Keys that the type does not know are allowed."""
    try:
        msgspec.convert(value, shape)
    except (msgspec.ValidationError, UnicodeError):
        return False
    return True


def read_checked(path: Path, shape: type[Shape], default: Shape, error: str) -> Shape:
    """Read a JSON file as it is, unknown keys included. Raises BadInput with `error` if it does not fit the type."""
    value = files.read_json(path, default)
    if not has_shape(value, shape):
        raise BadInput(error)
    return cast(Shape, value)
