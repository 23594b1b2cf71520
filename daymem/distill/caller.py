"""Every model call goes through here: the budget, the retries, whose fault a failure is, and the record of spending."""

import threading
import time
from collections.abc import Callable
from contextlib import suppress
from typing import TypeVar

from daymem.core import files
from daymem.core.errors import Phrase, text_of
from daymem.core.text import estimate_tokens
from daymem.core.translation import phrase_json, read_phrase
from daymem.distill import model
from daymem.distill.answer import BadAnswer
from daymem.distill.model import CallFailed, CannotSee, Refused, Rejected, Reply, Request, Stop, TooLong
from daymem.distill.progress import Plan
from daymem.store.cache import Step
from daymem.store.folder import Store
from daymem.store.migrations import open_store
from daymem.store.state import Spending, editing_state, load_state

ATTEMPTS = 3
EXPECTED_REPLY = 1000  # tokens
PICTURE_TOKENS = 1024
SMALLEST_CHUNK, BESIDE_A_CHUNK = 500, 2300  # tokens. The context must also hold the instructions and the reply
DAYS_OF_SPENDING = 400
TEST_REQUEST = Request("This is a test of the connection.", 'Reply with this JSON object: {"ok": true}')
FEEDBACK = "\n\nYour previous reply was rejected: {}. Reply again with only the complete JSON object."
THINKING_USED_IT_UP = Phrase("thinking used up the whole reply; choose a model whose thinking can be turned off")
CUT_OFF = Phrase("the reply was cut off at the length limit; be briefer")
CONTEXT_TOO_SMALL = Phrase("the model's context is too small even for short chunks")

Result = TypeVar("Result")
REFUSALS = Step("refusals", object, holds="names")  # the provider's reason, by a hash of the request and the model


class OverBudget(Exception):
    """The next call is expected to take the day's spending past `dailyTokenBudget`."""


class NoUsableAnswer(Exception):
    """The model has failed on this very request, so it counts against the day or the report."""


def request_tokens(request: Request) -> int:
    return estimate_tokens(request.system + request.prompt) + (PICTURE_TOKENS if request.picture else 0)


class Caller:
    """Makes the calls of one run, for all its threads. From `ask` down, each method adds one concern to the next."""

    def __init__(self, store: Store, plan: Plan, complete: model.Complete) -> None:
        self.tokens = 0  # spent in this run
        self._store = store
        self._plan = plan
        self._complete = complete
        self._model = (store.settings.distiller, store.settings.base_url, store.settings.model)
        self._chunk_tokens = store.settings.chunk_tokens
        self._allowance = store.settings.daily_token_budget - load_state(store).spent_on(store.today())
        self._reserved = 0  # tokens, for the calls that are under way
        self._has_succeeded = False
        self._stopped_by: BaseException | None = None
        self._counting = threading.Lock()
        self._first_call = threading.Lock()

    def stop(self, error: BaseException) -> BaseException:
        """Let no thread start another call, and return the error."""
        self._stopped_by = self._stopped_by or error
        return error

    def with_chunks_that_fit(self, work: Callable[[int], Result], total_tokens: Callable[[int], int]) -> Result:
        """Call `work` with a chunk size, and smaller ones while it is too long. `total_tokens` is all that it sends."""
        size = self._chunk_tokens
        while True:
            try:
                return work(size)
            except TooLong as error:
                size = min(size, total_tokens(size)) // 2  # or a short day would be sent again as it was
                if error.context:  # then no other day of this run need find it out
                    room = max(SMALLEST_CHUNK, error.context - BESIDE_A_CHUNK)
                    size = min(size, room)
                    self._chunk_tokens = min(self._chunk_tokens, room)
                if size < SMALLEST_CHUNK:
                    raise NoUsableAnswer(CONTEXT_TOO_SMALL) from None

    def ask_and_parse(self, request: Request, parse: Callable[[str], Result]) -> Result:
        """Return the parsed reply. If `parse` raises BadAnswer, ask again with the reason."""
        attempt = request
        for _ in range(ATTEMPTS):
            try:
                reply = self.ask(attempt)
                return parse(self._store.clean(reply.text))
            except CallFailed as error:
                raise NoUsableAnswer(text_of(error)) from None
            except BadAnswer as error:
                problem = CUT_OFF if reply.cut_off else text_of(error)
                attempt = request._replace(prompt=request.prompt + FEEDBACK.format(problem), is_correction=True)
        raise NoUsableAnswer(Phrase("{} attempts failed, the last because {}", ATTEMPTS, problem))

    def ask(self, request: Request) -> Reply:
        # Calls go alone until one has succeeded, so that a bad key costs one request and not one a thread.
        with self._first_call:
            if not self._has_succeeded:
                reply = self._ask_unless_refused(request)
                self._has_succeeded = True
                return reply
        return self._ask_unless_refused(request)

    def _ask_unless_refused(self, request: Request) -> Reply:
        """Remember a refusal, so that the same request is sent again only if the user asks for that."""
        key = files.digest(request, self._model)
        refusals = REFUSALS.open(self._store.root)
        if not (self._plan.force or self._plan.resend) and (reason := refusals.get(key)):
            raise Refused(read_phrase(reason))
        try:
            reply = self._ask_with_retries(request)
            refusals.drop(key)
            return reply
        except Refused as error:
            refusals.put(key, "", phrase_json(text_of(error)))
            if str(error) == THINKING_USED_IT_UP and not self._has_succeeded:  # other days would go the same way
                raise self.stop(Stop(Phrase("The run stopped because {}.", error))) from None
            raise
        finally:
            refusals.save()

    def _ask_with_retries(self, request: Request, attempt: int = 1) -> Reply:
        try:
            reply = self._ask_within_budget(request)
            if reply.failure:
                raise reply.failure
            if reply.is_used_up_by_thinking:
                raise Refused(THINKING_USED_IT_UP)
            return reply
        except (Refused, CannotSee):
            raise
        except CallFailed as error:
            if attempt == ATTEMPTS or isinstance(error, Rejected):
                raise self._find_fault(request, error) from None
            if not self._stopped_by:
                time.sleep(error.wait * attempt)
        return self._ask_with_retries(request, attempt + 1)

    def _find_fault(self, request: Request, error: CallFailed) -> BaseException:
        """Hold a failure of unknown cause against the request only if the model answers another."""
        trouble = Phrase("The model is not answering ({}). The next run tries again.", error)
        with suppress(CallFailed, TooLong):
            if self._ask_within_budget(TEST_REQUEST).failure is None:
                if isinstance(error, model.Busy):
                    return model.Postponed(trouble)
                if isinstance(error, Rejected) and request.picture:
                    return Refused(text_of(error))
                return error
        return self.stop(Stop(trouble))

    def _ask_within_budget(self, request: Request) -> Reply:
        estimate = request_tokens(request)
        expected = estimate + EXPECTED_REPLY
        with self._counting:
            if self._stopped_by:
                raise Stop(text_of(self._stopped_by))
            if not self._plan.is_asked_for and self.tokens + self._reserved + expected > self._allowance:
                raise OverBudget
            self._reserved += expected
        try:
            reply = self._complete(request)
            self._record(reply.input_tokens or estimate, reply.output_tokens or estimate_tokens(reply.text))
            return reply
        except Stop as error:
            self.stop(error)
            raise
        finally:
            with self._counting:
                self._reserved -= expected

    def _record(self, sent: int, received: int) -> None:
        with self._counting:
            self.tokens += sent + received
        store = open_store(self._store.root)
        with editing_state(store) as state:
            spent = state.spent.setdefault(store.today().isoformat(), Spending())
            spent.input += sent
            spent.output += received
            spent.calls += 1
            state.spent = dict(sorted(state.spent.items())[-DAYS_OF_SPENDING:])
