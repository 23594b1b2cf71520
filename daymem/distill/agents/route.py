"""What the calls through all agents' programs share: an empty folder, the chat on standard input, and the failures."""

import json
import os
import re
from abc import ABC, abstractmethod
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import ClassVar

from daymem.core.config import Settings
from daymem.core.errors import log
from daymem.core.files import utf8
from daymem.core.programs import DISTILLING, find_program
from daymem.core.shapes import Json
from daymem.distill.agents import AGENTS, billing_warning
from daymem.distill.causes import cause_of, failure_of, quoted
from daymem.distill.model import CallFailed, CannotSee, Reply, Request, Stop
from daymem.distill.programs import Finished, empty_folder, run_program

TIMEOUT = 600  # seconds
INSTRUCTIONS = "instructions.txt"  # named without its folder, since on Windows a shell reads a .cmd file's arguments
# Even with no tools, an agent attaches the file behind `@path` and the skill behind `$name`. A model reads the
# full-width signs as well, and the reply gets the plain ones back.
INERT, PLAIN = str.maketrans("@$", "＠＄"), str.maketrans("＠＄", "@$")
LOGGED_OUT = r"not logged in|no api key|failed to authenticate|unauthorized|(?:log|sign) ?in again|/login"
AT_LIMIT = r"usage.limit|hit your .{0,30}limit|limit reached.{0,10}resets|credit balance is too low"


class AgentRoute(ABC):
    name: str  # as in the setting `distiller`
    variables: ClassVar[dict[str, str]] = {}

    def __init__(self, settings: Settings) -> None:
        self.agent, self.model = AGENTS[self.name], settings.model
        program = find_program(self.agent.program, os.get_exec_path())
        if not program:
            raise Stop(f"The {self.agent.program} command was not found. Install it, or choose another distiller.")
        self._program = str(program)
        with empty_folder() as folder:
            try:
                self.check(folder)
            except CallFailed as error:
                raise Stop(f"{self._program} does not start ({error}).") from None
        if warning := billing_warning(self.name):
            log.warning("%s", warning)

    @abstractmethod
    def check(self, folder: Path) -> None:
        """Before any chat is sent. Raises Stop unless this version can be run with no tools, hooks or log."""

    @abstractmethod
    def ask(self, folder: Path, prompt: str) -> Reply:
        """The folder holds the instructions."""

    def __call__(self, request: Request) -> Reply:
        if request.picture:
            raise CannotSee(f"{self.agent.label} is sent no pictures")
        with empty_folder() as folder:
            (folder / INSTRUCTIONS).write_bytes(utf8(request.system))
            reply = self.ask(folder, request.prompt.translate(INERT))
        return reply._replace(text=reply.text.translate(PLAIN))

    def run(self, folder: Path, *arguments: str, given: str = "", **variables: str) -> Finished:
        environment = {**os.environ, **self.variables, **variables, DISTILLING: "1"}
        try:
            finished = run_program([self._program, *arguments], folder, environment, TIMEOUT, utf8(given))
        except OSError as error:
            raise Stop(f"{self._program} does not start ({error.strerror}).") from None
        if finished is None:
            raise CallFailed(f"no answer within {TIMEOUT} seconds")
        return finished

    def require_options(self, folder: Path, arguments: list[str]) -> None:
        """A version that does not know an option might pass over it."""
        shown = self.run(folder, *arguments, "--help")  # alone, that would load Pi's extensions
        if shown.status:
            raise Stop(f"{self._program} does not start ({last_words(shown)}).")
        for option in filter(lambda argument: argument.startswith("--"), arguments):
            if not re.search(rf"{option}(?![\w-])", shown.output + shown.errors):
                raise self.cannot_be_sealed(f"it has no {option}")

    def cannot_be_sealed(self, reason: str) -> Stop:
        return Stop(
            f"This version of {self.agent.label} cannot be run without tools, hooks and a log ({reason}). "
            "No chat was sent. Upgrade it and daymem, or choose another distiller."
        )

    def logged_out(self) -> Stop:
        return Stop(f"{self.agent.label} is not logged in. Start {self.agent.program} and log in.")

    def failure(self, said: str, status: int = 0) -> Exception:
        """`status` is the provider's, where the program tells it apart from its words."""
        in_words = re.search(r"(?:^|status:? )([45]\d\d)\b", said)
        cause = cause_of(status or (int(in_words[1]) if in_words else 500), said)
        if re.search(AT_LIMIT, said, re.IGNORECASE) or cause in ("balance", "limit"):
            return Stop(f"{self.agent.label} is at its usage limit, or out of credit ({quoted(said)}).")
        if re.search(LOGGED_OUT, said, re.IGNORECASE) or cause == "key":
            return self.logged_out()
        if cause == "model":
            return Stop(f"{self.agent.label} cannot use that model ({quoted(said)}). Check the setting model.")
        return failure_of(cause, quoted(said))


def events_in(finished: Finished) -> Iterator[Json]:
    """The lines of its output that are JSON objects."""
    for line in finished.output.split("\n"):
        with suppress(ValueError):
            if isinstance(event := json.loads(line), dict):
                yield event


def last_words(finished: Finished) -> str:
    """Why it ended, without the warnings before that."""
    lines = finished.errors.strip().splitlines()
    first = next((at for at, line in enumerate(lines) if re.match(r"\w*error\b", line, re.IGNORECASE)), 0)
    return quoted(" ".join(lines[first:])) or f"status {finished.status}"
