"""One plain call through Codex, with the person's own settings for its login and provider.

Codex has no switch for "no tools", and each version may add one. So each run rehearses the call against a server of
its own, and reads the request.
"""

import json
import os
import threading
import tomllib
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path

from daymem.core import files
from daymem.core.errors import Phrase
from daymem.distill.agents.route import INSTRUCTIONS, AgentRoute, error_output, events_in
from daymem.distill.model import Reply
from daymem.distill.programs import Finished

CATALOGUE = "models.json"
OPTIONS = ["exec", "--ephemeral", "--ignore-rules", "--skip-git-repo-check", "--sandbox", "read-only", "--json"]
FEATURES_OFF = [
    "hooks",
    "plugins",
    "remote_plugin",
    "apps",
    "shell_tool",
    "multi_agent",
    "view_image",
    "image_generation",
    "goals",
    "sleep_tool",
    "memories",
    "tool_suggest",
    "shell_snapshot",
    "unbounded_connection_retries",
    "daemon_auto_start",
    "code_mode",
]
# No value has a quote or a space, which the shell behind a .cmd file would read.
SETTINGS = [
    "agents.enabled=false",
    "tools.experimental_request_user_input.enabled=false",
    "skills.include_instructions=false",
    "include_environment_context=false",
    "include_permissions_instructions=false",
    "include_collaboration_mode_instructions=false",
    "web_search=disabled",
    "approval_policy=never",
    "project_doc_max_bytes=0",
    "notify=[]",
    "developer_instructions=",
    "model_reasoning_effort=low",
    "analytics.enabled=false",
]
# A model's entry in the catalogue brings tools of its own.
NO_TOOLS: dict[str, object] = {
    "tool_mode": None,
    "apply_patch_tool_type": None,
    "multi_agent_version": None,
    "experimental_supported_tools": [],
    "supports_search_tool": False,
}


class CodexRoute(AgentRoute):
    name = "codex"
    options = OPTIONS

    def check(self, folder: Path) -> None:
        if _needs_login() and self.run(folder, "login", "status").returncode:  # or it would send the chat all the same
            raise self.logged_out()
        try:
            models = json.loads(self._output(folder, "debug", "models", "--bundled"))["models"]
            self._catalogue = files.pretty_json({"models": [model | NO_TOOLS for model in models]})
            known = {line.partition(" ")[0] for line in self._output(folder, "features", "list").splitlines()}
            self._settings = SETTINGS + [f"features.{name}=false" for name in FEATURES_OFF if name in known]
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
        (folder / INSTRUCTIONS).write_bytes(b"This is a test.")
        with _rehearsal_server() as (url, requests):
            provider = {"name": "daymem", "base_url": url, "wire_api": "responses"}
            settings = [f"model_providers.daymem.{key}={value}" for key, value in provider.items()]
            direct = dict.fromkeys(("NO_PROXY", "no_proxy"), "127.0.0.1")
            finished = self._call(folder, "Test.", ["model_provider=daymem", *settings], **direct)
        if not requests:
            raise self.cannot_be_isolated(error_output(finished))
        if any(map(_has_tools, requests)):
            raise self.cannot_be_isolated(Phrase("it still offers tools to the model"))

    def _call(self, folder: Path, prompt: str, more_settings: list[str], **variables: str) -> Finished:
        (folder / CATALOGUE).write_bytes(self._catalogue)
        paths = [f"model_instructions_file={folder / INSTRUCTIONS}", f"model_catalog_json={folder / CATALOGUE}"]
        arguments = list(self.options)
        for setting in self._settings + paths + more_settings:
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


@contextmanager
def _rehearsal_server() -> Iterator[tuple[str, list[object]]]:
    """Serve on loopback, and refuse every request. Yield the URL, and the list that collects the requests' bodies."""
    requests: list[object] = []

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self) -> None:
            with suppress(ValueError):
                requests.append(json.loads(self.rfile.read(int(self.headers.get("content-length", 0)))))
            self.send_error(400)

        def log_message(self, format: str, *arguments: object) -> None:
            pass

    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.05,), daemon=True).start()
        try:
            yield f"http://127.0.0.1:{server.server_port}", requests
        finally:
            server.shutdown()
