"""Every model call goes through here: the budget before it, the record of spending after it."""

import threading
import time
from pathlib import Path

from daymem.core.text import estimate_tokens
from daymem.distill.model import Complete, Reply, Request, Stop
from daymem.store.folder import Store
from daymem.store.state import Spending, editing_state

EXPECTED_REPLY = 1000  # tokens
PICTURE_TOKENS = 1024
DAYS_OF_SPENDING = 400


class OverBudget(Exception):
    pass


def request_tokens(request: Request) -> int:
    return estimate_tokens(request.system + request.prompt) + (PICTURE_TOKENS if request.picture else 0)


class Caller:
    """Shared by the threads of one run. `allowance` None means that the user asked, so there is no budget."""

    def __init__(self, root: Path, complete: Complete, allowance: int | None) -> None:
        self.tokens = 0
        self.stopped: BaseException | None = None
        self._root, self._complete, self._allowance = root, complete, allowance
        self._reserved, self._proven = 0, False
        self._counting, self._first_call = threading.Lock(), threading.Lock()

    def __call__(self, request: Request) -> Reply:
        # The first call goes alone, so that a bad key costs one request and not one a thread.
        with self._first_call:
            if not self._proven:
                reply = self._call(request)
                self._proven = True
                return reply
        return self._call(request)

    def pause(self, seconds: float) -> None:
        time.sleep(0 if self.stopped else seconds)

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
            self.stopped = self.stopped or error
            raise
        finally:
            with self._counting:
                self._reserved -= expected

    def _record(self, sent: int, received: int) -> None:
        with self._counting:
            self.tokens += sent + received
        store = Store(self._root)
        with editing_state(store) as state:
            spent = state.spent.setdefault(store.today().isoformat(), Spending())
            spent.input += sent
            spent.output += received
            spent.calls += 1
            state.spent = dict(sorted(state.spent.items())[-DAYS_OF_SPENDING:])
