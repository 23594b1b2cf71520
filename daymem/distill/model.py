"""What the distiller asks of a model, whichever route reaches it, and what comes of that."""

from collections.abc import Callable
from typing import NamedTuple

import msgspec

from daymem.core.errors import DaymemError
from daymem.core.shapes import Json

LONGEST_REPLY = 4096  # tokens


class Request(NamedTuple):
    system: str
    prompt: str
    picture: bytes | None = None  # a JPEG to describe; without one, the reply should be JSON
    schema: Json | None = None  # of that JSON
    is_correction: bool = False  # the model's last reply to it was rejected


class Reply(msgspec.Struct):
    text: str = ""
    cut_off: bool = False
    input_tokens: int | None = None  # None where the route does not say
    output_tokens: int | None = None
    has_thought: bool = False  # the model reasoned, in a field apart from its text
    failure: Exception | None = None  # why the provider broke off a reply that is billed all the same

    @property
    def is_used_up_by_thinking(self) -> bool:
        return self.cut_off and (self.has_thought or "<think" in self.text or not self.text.strip())


Complete = Callable[[Request], Reply]  # a route: one call to a model. It may raise any of the errors below


class ModelRun(msgspec.Struct):
    done: list[str] = []  # days
    failed: dict[str, str] = {}  # the reason, by day
    over_budget: list[str] = []  # days
    periods: int = 0  # weeks, months and years that got their paragraphs
    reports: int = 0  # of one project each
    tokens: int = 0
    unwritten: dict[str, str] = {}  # by project, why its report is left to the facts
    has_reports_left: bool = False  # for want of budget
    stopped: str = ""  # why work is left that counts against no day
    was_busy: bool = False  # another process was distilling


class Stop(DaymemError):
    """No further call can succeed: a bad key, an empty balance, no server. It counts against no day."""


class Postponed(DaymemError):
    """The provider is too busy for this request, though it answers others. It counts against no day."""


class CallFailed(Exception):
    """The call failed for no known cause. It is worth another attempt, after `wait` seconds."""

    def __init__(self, reason: str, wait: float = 0) -> None:
        super().__init__(reason)
        self.wait = wait


class Busy(CallFailed):
    """A rate limit or an overload, which is never the request's fault."""


class Rejected(CallFailed):
    """The provider found fault with the request, in words that daymem does not know."""


class Refused(CallFailed):
    """The same request would end the same way, so it is not sent again."""


class CannotSee(CallFailed):
    """The model takes no pictures at all."""


class TooLong(Exception):
    """The request does not fit the model's context."""

    def __init__(self, context: int = 0) -> None:
        super().__init__()
        self.context = context  # in tokens, where that is known
