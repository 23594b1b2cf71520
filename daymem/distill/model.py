"""What the distiller asks of a model, whichever route reaches it."""

from collections.abc import Callable
from typing import NamedTuple

from daymem.core.errors import DaymemError

LONGEST_REPLY = 4096  # tokens


class Request(NamedTuple):
    system: str
    prompt: str
    picture: bytes | None = None  # a JPEG to describe; without one, the reply should be JSON


class Reply(NamedTuple):
    text: str
    cut_off: bool = False
    input_tokens: int | None = None  # None where the route does not say
    output_tokens: int | None = None


Complete = Callable[[Request], Reply]


class Stop(DaymemError):
    """No further call can succeed: a bad key, an empty balance, no server. It counts against no day."""


class CallFailed(Exception):
    """Worth another attempt, after `wait` seconds."""

    def __init__(self, reason: str, wait: float = 0) -> None:
        super().__init__(reason)
        self.wait = wait


class TooLong(Exception):
    """The request does not fit the model's context."""


class CannotSee(Exception):
    """The model takes no pictures."""
