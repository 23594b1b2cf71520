"""Which way leads to the chosen model."""

from collections.abc import Callable

from daymem.core.config import Settings
from daymem.distill.agents.claude_code import ClaudeCodeRoute
from daymem.distill.agents.codex import CodexRoute
from daymem.distill.agents.pi import PiRoute
from daymem.distill.dsh_route import HeadlessRoute
from daymem.distill.model import Complete
from daymem.store.folder import Store

AGENT_ROUTES: dict[str, Callable[[Settings], Complete]] = {
    "claude-code": ClaudeCodeRoute,
    "codex": CodexRoute,
    "pi": PiRoute,
}


def choose_route(store: Store, lent: Complete | None) -> Complete:
    """`lent` is the model that a running DSH lends through the bridge."""
    if store.settings.distiller == "openai":
        from daymem.distill.openai_route import OpenAIRoute

        return OpenAIRoute(store.settings)
    if store.settings.distiller in AGENT_ROUTES:
        return AGENT_ROUTES[store.settings.distiller](store.settings)
    return lent or HeadlessRoute(store.settings)
