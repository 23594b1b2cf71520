"""Which way leads to the chosen model. Each is imported only if it is the one."""

from daymem.distill.model import Complete
from daymem.store.folder import Store


def choose_route(store: Store, lent: Complete | None) -> Complete:
    """`lent` is the model that a running DSH lends through the bridge."""
    match store.settings.distiller:
        case "openai":
            from daymem.distill.openai_route import OpenAIRoute

            return OpenAIRoute(store.settings)
        case "claude-code":
            from daymem.distill.agents.claude_code import ClaudeCodeRoute

            return ClaudeCodeRoute(store.settings)
        case "codex":
            from daymem.distill.agents.codex import CodexRoute

            return CodexRoute(store.settings)
        case "pi":
            from daymem.distill.agents.pi import PiRoute

            return PiRoute(store.settings)
    from daymem.distill.dsh_route import HeadlessRoute

    return lent or HeadlessRoute(store.settings)
