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
from daymem.core.errors import Phrase, log
from daymem.core.files import utf8
from daymem.core.programs import DISTILLING, find_program
from daymem.core.shapes import Json
from daymem.distill.agents import AGENTS, billing_warning
from daymem.distill.causes import cause_of, excerpt, failure_of
from daymem.distill.model import CallFailed, CannotSee, Reply, Request, Stop
from daymem.distill.programs import Finished, empty_folder, run_program

TIMEOUT = 600  # seconds
INSTRUCTIONS = "instructions.txt"  # named without its folder, since on Windows a shell reads a .cmd file's arguments
# Even with no tools, an agent attaches the file behind `@path` and the skill behind `$name`. A model reads the
# full-width signs as well, and the reply gets the plain ones back.
TO_FULL_WIDTH = str.maketrans("@$", "＠＄")
TO_PLAIN = str.maketrans("＠＄", "@$")
LOGGED_OUT = r"not logged in|no api key|failed to authenticate|unauthorized|(?:log|sign) ?in again|/login"
AT_LIMIT = r"usage.limit|hit your .{0,30}limit|limit reached.{0,10}resets|credit balance is too low"


class AgentRoute(ABC):
    name: str  # as in the setting `distiller`
    options: ClassVar[list[str]]  # that make it one plain call, with no tools, hooks or log
    variables: ClassVar[dict[str, str]] = {}  # for its environment

    def __init__(self, settings: Settings) -> None:
        self.agent = AGENTS[self.name]
        self.model = settings.model
        program = find_program(self.agent.program, os.get_exec_path())
        if not program:
            raise Stop(
                Phrase("The {} command was not found. Install it, or choose another distiller.", self.agent.program)
            )
        self._program = str(program)
        with empty_folder() as folder:
            try:
                self.check(folder)
            except CallFailed as error:
                raise Stop(Phrase("{} does not start ({}).", self._program, error)) from None
        if warning := billing_warning(self.name):
            log.warning("%s", warning)

    def check(self, folder: Path) -> None:
        """Raise Stop, before any chat is sent, unless this version can be run with no tools, hooks or log.

        A version that does not know an option might pass over it, so its help must list each.
        """
        usage = self.run(folder, *self.options, "--help")  # alone, that would load Pi's extensions
        if usage.returncode:
            raise CallFailed(error_output(usage))
        for option in self.options:
            if option.startswith("--") and not re.search(rf"{option}(?![\w-])", usage.stdout + usage.stderr):
                raise self.cannot_be_isolated(Phrase("it has no {}", option))

    @abstractmethod
    def ask(self, folder: Path, prompt: str) -> Reply:
        """Run the program once in the folder, which holds the file `INSTRUCTIONS`."""

    def __call__(self, request: Request) -> Reply:
        if request.picture:
            raise CannotSee(f"{self.agent.label} is sent no pictures")
        with empty_folder() as folder:
            (folder / INSTRUCTIONS).write_bytes(utf8(request.system))
            reply = self.ask(folder, request.prompt.translate(TO_FULL_WIDTH))
        reply.text = reply.text.translate(TO_PLAIN)
        return reply

    def run(self, folder: Path, *arguments: str, stdin: str = "", **variables: str) -> Finished:
        environment = {**os.environ, **self.variables, **variables, DISTILLING: "1"}
        try:
            finished = run_program([self._program, *arguments], folder, environment, TIMEOUT, utf8(stdin))
        except OSError as error:
            raise Stop(Phrase("{} does not start ({}).", self._program, error.strerror)) from None
        if finished is None:
            raise CallFailed(Phrase("no answer within {} seconds", TIMEOUT))
        return finished

    def cannot_be_isolated(self, reason: str) -> Stop:
        return Stop(
            Phrase(
                "This version of {} cannot be run without tools, hooks and a log ({}). "
                "No chat was sent. Upgrade it and daymem, or choose another distiller.",
                self.agent.label,
                reason,
            )
        )

    def logged_out(self) -> Stop:
        return Stop(Phrase("{} is not logged in. Start {} and log in.", self.agent.label, self.agent.program))

    def failure(self, message: str, status: int = 0) -> Exception:
        """Return the error for what the program said. `status` is the provider's, if the program gives it apart."""
        if not status and (in_message := re.search(r"(?:^|status:? )([45]\d\d)\b", message)):
            status = int(in_message[1])
        cause = cause_of(status or 500, message)
        quote = excerpt(message)
        if re.search(AT_LIMIT, message, re.IGNORECASE) or cause in ("balance", "limit"):
            return Stop(Phrase("{} is at its usage limit, or out of credit ({}).", self.agent.label, quote))
        if re.search(LOGGED_OUT, message, re.IGNORECASE) or cause == "key":
            return self.logged_out()
        if cause == "model":
            return Stop(Phrase("{} cannot use that model ({}). Check the setting model.", self.agent.label, quote))
        return failure_of(cause, quote)


def events_in(finished: Finished) -> Iterator[Json]:
    """Yield the lines of its output that are JSON objects."""
    for line in finished.stdout.split("\n"):
        with suppress(ValueError):
            if isinstance(event := json.loads(line), dict):
                yield event


def error_output(finished: Finished) -> str:
    """Return why it ended, without the warnings before that."""
    lines = finished.stderr.strip().splitlines()
    first = next((index for index, line in enumerate(lines) if re.match(r"\w*error\b", line, re.IGNORECASE)), 0)
    return excerpt(" ".join(lines[first:])) or f"status {finished.returncode}"
