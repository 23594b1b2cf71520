"""One plain call through Pi."""

from pathlib import Path

from daymem.distill.agents.route import INSTRUCTIONS, AgentRoute, error_output, events_in
from daymem.distill.model import Reply

OPTIONS = [
    "--print",
    "--no-session",
    "--no-tools",
    "--no-extensions",
    "--no-mcp",
    "--no-skills",
    "--no-prompt-templates",
    "--no-context-files",
    "--no-approve",
    "--offline",  # no updates or telemetry at its start
    *("--thinking", "off"),
    *("--system-prompt", INSTRUCTIONS),
    *("--append-system-prompt", ""),  # or it would add the person's APPEND_SYSTEM.md
    *("--mode", "json"),
]


class PiRoute(AgentRoute):
    name = "pi"
    options = OPTIONS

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
