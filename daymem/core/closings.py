"""The person's word that a task is no longer in progress."""

from typing_extensions import TypedDict, TypeIs


class Closing(TypedDict):
    until: float  # its last activity then, in Unix seconds; later work opens it again. 0 once it is undone
    at: float  # when the person said so


def is_closing(value: object) -> TypeIs[Closing]:
    return isinstance(value, dict) and all(isinstance(value.get(key), int | float) for key in ("until", "at"))
