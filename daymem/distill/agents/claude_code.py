"""One plain call through Claude Code. Not with `--bare`, which would lose the person's login."""

from pathlib import Path
from typing import ClassVar

from daymem.distill.agents.route import INSTRUCTIONS, AgentRoute, error_output, events_in
from daymem.distill.model import LONGEST_REPLY, Reply, TooLong

OPTIONS = [
    "--print",
    "--safe-mode",  # no hooks, plugins, skills or CLAUDE.md
    *("--tools", ""),
    "--strict-mcp-config",
    "--disable-slash-commands",
    "--no-session-persistence",
    *("--effort", "low"),
    *("--output-format", "json"),
]
INPUT_TOKENS = ("input_tokens", "cache_creation_input_tokens", "cache_read_input_tokens")


class ClaudeCodeRoute(AgentRoute):
    name = "claude-code"
    options = OPTIONS
    variables: ClassVar = {
        "CLAUDE_CODE_DISABLE_ATTACHMENTS": "1",
        "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1",  # updates, telemetry and error reports
        "CLAUDE_CODE_MAX_OUTPUT_TOKENS": str(2 * LONGEST_REPLY),  # with its thinking, which cannot be turned off
        "CLAUDE_CODE_MAX_RETRIES": "0",  # daymem makes its own, and counts them
    }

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
        sent = sum(usage.get(key) or 0 for key in INPUT_TOKENS)
        return Reply(text, result.get("stop_reason") == "max_tokens", sent, usage.get("output_tokens"))
