"""The agents whose own program can be the model. The others cannot be run in isolation, or their terms forbid it."""

import os
from fnmatch import fnmatch
from typing import NamedTuple

from daymem.core.config import Settings


class Agent(NamedTuple):
    label: str
    program: str
    recipient: str  # of what is sent
    billed_keys: str  # a pattern for the variables whose API key it may use in place of the person's plan


AGENTS = {
    "claude-code": Agent("Claude Code", "claude", "Anthropic, or the provider set in Claude Code", "ANTHROPIC_API_KEY"),
    "codex": Agent("Codex", "codex", "OpenAI, or the provider set in Codex", "CODEX_API_KEY"),
    "pi": Agent("Pi", "pi", "the provider of Pi's model", "*_API_KEY"),
}
TOKENS_A_DAY = 25_000  # for a working day and its part of the report; `docs/distilling.md` has the measurement


def billing_warning(distiller: str) -> str:
    """Return a warning if a key in the environment would be billed, or else "". It shows only variables' names."""
    if not (agent := AGENTS.get(distiller)):
        return ""
    names = sorted(name for name in os.environ if fnmatch(name, agent.billed_keys) and os.environ[name])
    if not names:
        return ""
    verb = "may" if "*" in agent.billed_keys else "will"
    return f"{', '.join(names)} is set, so {agent.label} {verb} bill that API key instead of your plan."


def terms_of_choice(distiller: str, settings: Settings) -> list[str]:
    """Return the lines that a person is shown on choosing this agent."""
    agent = AGENTS[distiller]
    lines = [
        f"Your chats from every source and your commit messages will go to {agent.recipient}, under your login.",
        "Private conversations stay here, and secrets are removed first.",
        f"That takes about {TOKENS_A_DAY:,} tokens for a working day. It first catches up on {settings.backfill_days} "
        f"days, and stops at {settings.daily_token_budget:,} tokens a day.",
        "The vendor's terms and your plan's limits apply.",
    ]
    if warning := billing_warning(distiller):
        lines.append(warning)
    return lines
