"""Why a provider failed a call. Its words count before its status: an empty balance may be a 400, 402, 403 or 429."""

import re
from typing import Literal

from daymem.core.errors import Phrase
from daymem.core.redact import redact
from daymem.core.text import one_line
from daymem.distill.model import Busy, CallFailed, CannotSee, Refused, Rejected, TooLong

Cause = Literal["key", "balance", "limit", "region", "model", "filter", "context", "blind", "busy", "server", "request"]

PAUSE = 3.0  # seconds, where the provider names none
LONGEST_QUOTE = 160  # characters of a provider's error
MOST_READ = 400  # characters of an error. Further on, it may repeat the request, and so any word of a chat
FILTERED = Phrase(
    "the provider's content filter refused it; "
    "make that conversation private or choose another model, or send it again with --force"
)

# The first that fits decides.
WORDS: list[tuple[Cause, str]] = [
    ("context", r"request too large"),  # OpenAI's 429 for what no minute's limit would ever admit
    # Qwen's limit for a minute has the code of OpenAI's empty balance.
    ("busy", r"allocated quota exceeded|#token-limit|rate.limit.(?:reached|exceeded)|in.flight"),
    ("balance", r"insufficient.(?:quota|balance|credits)|exceeded.current.quota|arrearage|in good standing"),
    ("balance", r"余额不足|欠费"),
    ("limit", r"key.limit.exceeded"),
    ("region", r"unsupported.country|territory not supported|not available in your (?:region|country)"),
    ("filter", r"requires moderation|input was flagged"),
    ("filter", r"content.(?:filter|exists risk|policy)|considered high risk|data.?inspection.?failed"),
    ("filter", r"inappropriate content|sensitive content|敏感内容"),
    ("blind", r"image_url is only supported|unknown variant .image_url|content\.type|not a multimodal|mmproj"),
    ("blind", r"(?:support|required for) image input|not support (?:images|vision|multimodal)"),
    ("blind", r"(?:image inputs?|images|vision) (?:is|are) not supported"),
    ("model", r"model.not.(?:exist|found)|supported api model names|unknown model|模型不存在"),
    ("context", r"context.(?:length|size|window)|too long|too many tokens|prompt ?超长|prompt exceeds max length"),
    ("context", r"range of input length|exceeded model token limit"),
]
# A 403 is not here, since it means something else at each provider. A test request tells whose fault it is.
CAUSE_OF_STATUS: dict[int, Cause] = {
    401: "key",
    402: "balance",
    404: "model",
    408: "server",
    413: "context",
    429: "busy",
    502: "busy",
    503: "busy",
    529: "busy",
}
CAUSE_OF_FINISH: dict[str, Cause] = {
    "content_filter": "filter",
    "sensitive": "filter",  # GLM
    "model_context_window_exceeded": "context",  # GLM
    "network_error": "busy",  # GLM
    "insufficient_system_resource": "busy",  # DeepSeek
}


def cause_of(status: int, message: str, names_a_pause: bool = False) -> Cause:
    start = message[:MOST_READ]
    if status == 402 and names_a_pause:  # OpenRouter holds credit back for the calls that are under way
        return "busy"
    for cause, words in WORDS:
        if re.search(words, start, re.IGNORECASE):
            if status == 429 and cause == "context" and "too large" not in message:  # "too many tokens" for a minute
                return "busy"
            return cause
    if status == 403 and re.search(r"api.?key|unauthori[sz]ed|authenticat", start, re.IGNORECASE):
        return "key"
    return CAUSE_OF_STATUS.get(status, "server" if status >= 500 else "request")


def failure_of(cause: Cause, reason: str, wait: float = PAUSE) -> Exception:
    """Return the error for a cause that does not stop a run. Each route words the others, as the remedy differs."""
    failures: dict[Cause, Exception] = {
        "filter": Refused(FILTERED),
        "context": TooLong(),
        "blind": CannotSee(reason),
        "busy": Busy(reason, wait),
        "request": Rejected(reason),
    }
    return failures.get(cause, CallFailed(reason, wait))


def excerpt(message: str) -> str:
    """Return the start of a provider's error, without secrets."""
    return one_line(redact(message), LONGEST_QUOTE)
