"""One plain call through the program of Claude Code, Pi or Codex, with the person's own login and provider."""

import json
import os
import re
import threading
import tomllib
from abc import ABC, abstractmethod
from collections.abc import Iterator
from contextlib import suppress
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path

from daymem.core import files
from daymem.core.config import Settings
from daymem.core.errors import Phrase, log
from daymem.core.files import utf8
from daymem.core.programs import DISTILLING, find_program
from daymem.core.shapes import Json
from daymem.distill.agents import AGENTS, billing_warning
from daymem.distill.model import CallFailed, CannotSee, Reply, Request, Stop, TooLong
from daymem.distill.programs import AGENT_SETUPS, Finished, empty_folder, run_program
from daymem.distill.providers import cause_of, excerpt, failure_of

TIMEOUT = 600  # seconds
INSTRUCTIONS = "instructions.txt"  # named without its folder, since on Windows a shell reads a .cmd file's arguments
# Even with no tools, an agent attaches the file behind `@path` and the skill behind `$name`. A model reads the
# full-width signs as well, and the reply gets the plain ones back.
TO_FULL_WIDTH = str.maketrans("@$", "＠＄")
TO_PLAIN = str.maketrans("＠＄", "@$")
LOGGED_OUT = r"not logged in|no api key|failed to authenticate|unauthorized|(?:log|sign) ?in again|/login"
AT_LIMIT = r"usage.limit|hit your .{0,30}limit|limit reached.{0,10}resets|credit balance is too low"
CLAUDES_INPUT_TOKENS = ("input_tokens", "cache_creation_input_tokens", "cache_read_input_tokens")
# A model's entry in Codex's catalogue brings tools of its own.
NO_TOOLS: dict[str, object] = {
    "tool_mode": None,
    "apply_patch_tool_type": None,
    "multi_agent_version": None,
    "experimental_supported_tools": [],
    "supports_search_tool": False,
}


class AgentRoute(ABC):
    """What all agents' calls share: an empty folder, the chat on standard input, and the failures."""

    def __init__(self, settings: Settings) -> None:
        self.agent = AGENTS[settings.distiller]
        self.setup = AGENT_SETUPS[settings.distiller]
        self.options: list[str] = self.setup["options"]
        self.model = settings.model
        command = self.agent.program
        program = find_program(command, os.get_exec_path())
        if not program:
            raise Stop(Phrase("The {} command was not found. Install it, or choose another distiller.", command))
        self._program = str(program)
        with empty_folder() as folder:
            try:
                self.check(folder)
            except CallFailed as error:
                raise Stop(Phrase("{} does not start ({}).", self._program, error)) from None
        if warning := billing_warning(settings.distiller):
            log.warning("%s", warning)

    def check(self, folder: Path) -> None:
        """Raise Stop, before any chat is sent, unless its help lists each option: it might pass over an unknown one."""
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
        environment = {**os.environ, **self.setup.get("variables", {}), **variables, DISTILLING: "1"}
        try:
            finished = run_program([self._program, *arguments], folder, environment, TIMEOUT, utf8(stdin))
        except OSError as error:
            raise Stop(Phrase("{} does not start ({}).", self._program, error.strerror)) from None
        if finished is None:
            raise CallFailed(Phrase("no answer within {} seconds", TIMEOUT))
        return finished

    def cannot_be_isolated(self, reason: str) -> Stop:
        problem = Phrase(
            "This version of {} cannot be run without tools, hooks and a log ({}). "
            "No chat was sent. Upgrade it and daymem, or choose another distiller.",
            self.agent.label,
            reason,
        )
        return Stop(problem)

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


class ClaudeCodeRoute(AgentRoute):
    def ask(self, folder: Path, prompt: str) -> Reply:
        model = [f"--model={self.model}"] if self.model else []
        finished = self.run(folder, *self.options, "--system-prompt-file", INSTRUCTIONS, *model, stdin=prompt)
        result = next((event for event in events_in(finished) if event.get("type") == "result"), None)
        if result is None:
            raise self.failure(error_output(finished))
        if result.get("terminal_reason") == "prompt_too_long":
            raise TooLong
        text = str(result.get("result") or "")
        usage = result.get("usage") or {}
        if result.get("is_error"):
            raise self.failure(f"{text} {result.get('api_error') or ''}".strip(), result.get("api_error_status") or 0)
        sent = sum(usage.get(key) or 0 for key in CLAUDES_INPUT_TOKENS)
        return Reply(text, result.get("stop_reason") == "max_tokens", sent, usage.get("output_tokens"))


class PiRoute(AgentRoute):
    def ask(self, folder: Path, prompt: str) -> Reply:
        model = ["--model", self.model] if self.model else []
        finished = self.run(folder, *self.options, *model, stdin=prompt)
        messages = [event["message"] for event in events_in(finished) if event.get("type") == "message_end"]
        if not messages or messages[-1].get("role") != "assistant":
            raise self.failure(error_output(finished))
        answer = messages[-1]
        usage = answer.get("usage") or {}
        if answer.get("stopReason") in ("error", "aborted"):  # its exit status is 0 all the same
            raise self.failure(str(answer.get("errorMessage")))
        text = "".join(block["text"] for block in answer["content"] if block.get("type") == "text")
        sent = sum(usage.get(key) or 0 for key in ("input", "cacheRead", "cacheWrite"))
        return Reply(text, answer.get("stopReason") == "length", sent, usage.get("output"))


class CodexRoute(AgentRoute):
    def check(self, folder: Path) -> None:
        if _needs_login() and self.run(folder, "login", "status").returncode:  # or it would send the chat all the same
            raise self.logged_out()
        try:
            models = json.loads(self._output(folder, "debug", "models", "--bundled"))["models"]
            self._catalogue = files.pretty_json({"models": [model | NO_TOOLS for model in models]})
            known = {line.partition(" ")[0] for line in self._output(folder, "features", "list").splitlines()}
            self._settings = [f"features.{name}=false" for name in self.setup["featuresOff"] if name in known]
            # Without plugins, whose servers have no entry in the settings that could be turned off.
            servers = json.loads(self._output(folder, "mcp", "list", "--json", "-c", "features.plugins=false"))
            self._settings += [f"mcp_servers.{server['name']}.enabled=false" for server in servers]
        except (ValueError, KeyError, TypeError):
            raise self.cannot_be_isolated("its lists of models and servers are of an unknown kind") from None
        self._rehearse(folder)

    def _output(self, folder: Path, *arguments: str) -> str:
        finished = self.run(folder, *arguments)
        if finished.returncode:
            raise self.cannot_be_isolated(error_output(finished))
        return finished.stdout

    def _rehearse(self, folder: Path) -> None:
        """Each version may add a tool, and no switch turns off all. So read a call, in a server that refuses it."""
        (folder / INSTRUCTIONS).write_bytes(b"This is a test.")
        requests: list[object] = []

        class Handler(BaseHTTPRequestHandler):
            def do_POST(self) -> None:
                with suppress(ValueError):
                    requests.append(json.loads(self.rfile.read(int(self.headers.get("content-length", 0)))))
                self.send_error(400)

            def log_message(self, format: str, *arguments: object) -> None:
                pass

        with HTTPServer(("127.0.0.1", 0), Handler) as server:
            provider = {"name": "daymem", "base_url": f"http://127.0.0.1:{server.server_port}", "wire_api": "responses"}
            settings = [f"model_providers.daymem.{key}={value}" for key, value in provider.items()]
            direct = dict.fromkeys(("NO_PROXY", "no_proxy"), "127.0.0.1")
            threading.Thread(target=server.serve_forever, args=(0.05,), daemon=True).start()
            try:
                finished = self._call(folder, "Test.", ["model_provider=daymem", *settings], **direct)
            finally:
                server.shutdown()
        if not requests:
            raise self.cannot_be_isolated(error_output(finished))
        if any(map(_has_tools, requests)):
            raise self.cannot_be_isolated(Phrase("it still offers tools to the model"))

    def _call(self, folder: Path, prompt: str, more_settings: list[str], **variables: str) -> Finished:
        catalogue = folder / "models.json"
        catalogue.write_bytes(self._catalogue)
        paths = [f"model_instructions_file={folder / INSTRUCTIONS}", f"model_catalog_json={catalogue}"]
        arguments = list(self.options)
        for setting in self.setup["settings"] + self._settings + paths + more_settings:
            arguments += ["-c", setting]
        if self.model:
            arguments.append(f"--model={self.model}")
        return self.run(folder, *arguments, "-", stdin=prompt, **variables)

    def ask(self, folder: Path, prompt: str) -> Reply:
        finished = self._call(folder, prompt, [])
        text = ""
        for event in events_in(finished):  # those of the type "error" also occur in a call that succeeds
            if event.get("type") == "item.completed" and event["item"].get("type") == "agent_message":
                text = event["item"]["text"]
            elif event.get("type") == "turn.failed":
                raise self.failure(str(event["error"].get("message")))
            elif event.get("type") == "turn.completed":
                usage = event.get("usage") or {}
                return Reply(text, input_tokens=usage.get("input_tokens"), output_tokens=usage.get("output_tokens"))
        raise self.failure(error_output(finished))


def _needs_login() -> bool:
    """Codex needs no login with a key in the environment, or with another provider."""
    path = Path(os.environ.get("CODEX_HOME") or Path.home() / ".codex") / "config.toml"
    with suppress(OSError, tomllib.TOMLDecodeError):  # Codex itself says what is wrong with the file
        if tomllib.loads(files.read_text(path)).get("model_provider", "openai") != "openai":
            return False
    return not os.environ.get("CODEX_API_KEY")


def _has_tools(value: object) -> bool:
    """Whether a request offers tools at any depth. Some models are given theirs inside the input."""
    if isinstance(value, dict):
        return bool(value.get("tools")) or any(map(_has_tools, value.values()))
    return isinstance(value, list) and any(map(_has_tools, value))
