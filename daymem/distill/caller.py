"""Every model call goes through here: the budget, the retries, whose fault a failure is, and the record of spending."""

import threading
import time
from collections.abc import Callable
from typing import TypeVar

from daymem.core import files
from daymem.core.text import estimate_tokens
from daymem.distill.answer import BadAnswer
from daymem.distill.model import (
    Busy,
    CallFailed,
    CannotSee,
    Complete,
    Postponed,
    Refused,
    Rejected,
    Reply,
    Request,
    Stop,
    TooLong,
)
from daymem.distill.prompts import with_feedback
from daymem.store.cache import Step
from daymem.store.folder import Store
from daymem.store.migrations import open_store
from daymem.store.state import Spending, editing_state

ATTEMPTS = 3
EXPECTED_REPLY = 1000  # tokens
PICTURE_TOKENS = 1024
SMALLEST_CHUNK, BESIDE_A_CHUNK = 500, 2300  # tokens. The context must also hold the instructions and the reply
DAYS_OF_SPENDING = 400
PROBE = Request("This is a test of the connection.", 'Reply with this JSON object: {"ok": true}')
EATEN = "thinking used up the whole reply; choose a model whose thinking can be turned off"

Result = TypeVar("Result")
REFUSALS = Step("refusals", str, holds="names")  # the provider's reason, by a hash of the request and the model


class OverBudget(Exception):
    pass


class NoUsableAnswer(Exception):
    """The model has failed on this very request, so it counts against the day or the report."""


def request_tokens(request: Request) -> int:
    return estimate_tokens(request.system + request.prompt) + (PICTURE_TOKENS if request.picture else 0)


def _usable(reply: Reply) -> Reply:
    if reply.failure:
        raise reply.failure
    if reply.is_eaten_by_thinking:
        raise Refused(EATEN)
    return reply


class Caller:
    """Shared by the threads of one run.

    `allowance` None means that the user asked, so there is no budget. `resend` sends what was once refused.
    """

    def __init__(self, store: Store, complete: Complete, allowance: int | None, resend: bool) -> None:
        self.tokens = 0
        self.stopped: BaseException | None = None
        self._root, self._complete, self._allowance, self._resend = store.root, complete, allowance, resend
        self._model = (store.settings.distiller, store.settings.base_url, store.settings.model)
        self._reserved, self._proven = 0, False
        self._clean, self._chunk_tokens = store.clean, store.settings.chunk_tokens
        self._counting, self._first_call = threading.Lock(), threading.Lock()

    def __call__(self, request: Request) -> Reply:
        # Calls go alone until one has succeeded, so that a bad key costs one request and not one a thread.
        with self._first_call:
            if not self._proven:
                reply = self._ask(request)
                self._proven = True
                return reply
        return self._ask(request)

    def checked(self, request: Request, read: Callable[[str], Result]) -> Result:
        """An answer for which `read` raises BadAnswer is sent back with the reason."""
        attempt, problem = request, ""
        for _ in range(ATTEMPTS):
            try:
                reply = self(attempt)
                return read(self._clean(reply.text))
            except CallFailed as error:
                raise NoUsableAnswer(str(error)) from None
            except BadAnswer as error:
                problem = "the reply was cut off at the length limit; be briefer" if reply.cut_off else str(error)
                attempt = with_feedback(request, problem)
        raise NoUsableAnswer(f"{ATTEMPTS} attempts failed, the last because {problem}")

    def in_chunks(self, work: Callable[[int], Result], whole_size: Callable[[int], int]) -> Result:
        """Both take the tokens that a chunk may have. A model with a small context gets smaller ones."""
        size = self._chunk_tokens
        while True:
            try:
                return work(size)
            except TooLong as error:
                size = min(size, whole_size(size)) // 2  # or a short day would be sent again as it was
                if error.context:  # then no other day of this run need find it out
                    room = max(SMALLEST_CHUNK, error.context - BESIDE_A_CHUNK)
                    size, self._chunk_tokens = min(size, room), min(self._chunk_tokens, room)
                if size < SMALLEST_CHUNK:
                    raise NoUsableAnswer("the model's context is too small even for short chunks") from None

    def _ask(self, request: Request) -> Reply:
        subject = files.digest(request, self._model)
        refusals = REFUSALS.open(self._root)
        if not self._resend and (reason := refusals.get(subject)):
            raise Refused(reason)
        try:
            reply = self._answer(request)
        except Refused as error:
            refusals.put(subject, "", str(error))
            refusals.save()
            if str(error) == EATEN and not self._proven:  # the other days would most likely go the same way
                raise self._stop(Stop(f"The run stopped because {error}.")) from None
            raise
        refusals.drop(subject)
        refusals.save()
        return reply

    def _answer(self, request: Request) -> Reply:
        """A failure of unknown cause is held against the request only if the model answers another."""
        try:
            return self._with_retries(request)
        except (Refused, CannotSee):
            raise
        except CallFailed as error:
            trouble = f"The model is not answering ({error}). The next run tries again."
            if not self._answers_at_all():
                raise self._stop(Stop(trouble)) from None
            if isinstance(error, Busy):
                raise Postponed(trouble) from None
            if isinstance(error, Rejected) and request.picture:
                raise Refused(str(error)) from None
            raise

    def _with_retries(self, request: Request) -> Reply:
        for attempt in range(1, ATTEMPTS):
            try:
                return _usable(self._call(request))
            except (Rejected, Refused, CannotSee):
                raise
            except CallFailed as error:
                time.sleep(0 if self.stopped else error.wait * attempt)
        return _usable(self._call(request))

    def _answers_at_all(self) -> bool:
        try:
            return self._call(PROBE).failure is None
        except (CallFailed, TooLong):
            return False

    def _stop(self, error: Stop) -> Stop:
        self.stopped = self.stopped or error
        return error

    def _call(self, request: Request) -> Reply:
        expected = request_tokens(request) + EXPECTED_REPLY
        with self._counting:
            if self.stopped:
                raise Stop(str(self.stopped))
            if self._allowance is not None and self.tokens + self._reserved + expected > self._allowance:
                raise OverBudget
            self._reserved += expected
        try:
            reply = self._complete(request)
            self._record(
                reply.input_tokens or request_tokens(request), reply.output_tokens or estimate_tokens(reply.text)
            )
            return reply
        except Stop as error:
            self._stop(error)
            raise
        finally:
            with self._counting:
                self._reserved -= expected

    def _record(self, sent: int, received: int) -> None:
        with self._counting:
            self.tokens += sent + received
        store = open_store(self._root)
        with editing_state(store) as state:
            spent = state.spent.setdefault(store.today().isoformat(), Spending())
            spent.input += sent
            spent.output += received
            spent.calls += 1
            state.spent = dict(sorted(state.spent.items())[-DAYS_OF_SPENDING:])
