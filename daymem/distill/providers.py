"""How providers differ: in their errors, their options and their completions. The tables are in `data/`."""

import re
import tomllib
from collections.abc import Iterable
from pathlib import Path
from urllib.parse import urlsplit

from daymem.core.errors import Phrase
from daymem.core.redact import redact
from daymem.core.shapes import Json
from daymem.core.text import count_han, one_line
from daymem.distill.model import LONGEST_REPLY, Busy, CallFailed, CannotSee, Refused, Rejected, Reply, Request, TooLong

PROVIDERS = tomllib.loads((Path(__file__).parent / "data/providers.toml").read_text(encoding="utf-8"))
PAUSE = 3.0  # seconds, where the provider names none
LONGEST_QUOTE = 160  # characters of a provider's error
MOST_READ = 400  # characters of an error. Further on, it may repeat the request, and so any word of a chat
FILTERED = Phrase(
    "the provider's content filter refused it; "
    "make that conversation private or choose another model, or send it again with --force"
)
Options = dict[str, object]  # the parts of a request that differ between endpoints
THINKING_OFF: Options = PROVIDERS["thinkingOff"]
ANY_JSON, JSON_OF_SCHEMA = {"type": "json_object"}, {"type": "json_schema"}
STREAMING: Options = {"stream": True, "stream_options": {"include_usage": True}}
SMALLEST_CONTEXT = 2000  # tokens
# No tokeniser packs more characters into a token than these, over a whole prompt.
DENSEST_CHINESE, DENSEST_OTHER = 2.5, 6.5


def cause_of(status: int, message: str, names_a_pause: bool = False) -> str:
    """Tell why a call failed. Words count before the status: an empty balance may be a 400, 402, 403 or 429."""
    start = message[:MOST_READ]
    if status == 402 and names_a_pause:  # OpenRouter holds credit back for the calls that are under way
        return "busy"
    for cause, words in PROVIDERS["causeOfWords"]:
        if re.search(words, start, re.IGNORECASE):
            if status == 429 and cause == "context" and "too large" not in message:  # "too many tokens" for a minute
                return "busy"
            return str(cause)
    if status == 403 and re.search(r"api.?key|unauthori[sz]ed|authenticat", start, re.IGNORECASE):
        return "key"
    return str(PROVIDERS["causeOfStatus"].get(str(status), "server" if status >= 500 else "request"))


def failure_of(cause: str, reason: str, wait: float = PAUSE) -> Exception:
    """Return the error for a cause that does not stop a run. Each route words the others, as the remedy differs."""
    failures = {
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


def first_options(url: str, model: str = "") -> Options:
    """Thinking is billed, and may fill the reply. So an unknown endpoint gets every switch that turns it off."""
    host = f".{urlsplit(url).hostname}"
    switches = THINKING_OFF
    for domain, switch in PROVIDERS["switchOfDomain"].items():
        if host.endswith(f".{domain}"):
            switches = {switch: THINKING_OFF[switch]}
    options = {"response_format": ANY_JSON, "max_tokens": LONGEST_REPLY, **switches}
    return with_low_effort(options) if "gpt-oss" in model.lower() else options


def with_low_effort(options: Options) -> Options:
    """Ask for little thinking in place of none. Some models, such as gpt-oss, ignore "none" and think at length."""
    if options.get("reasoning_effort") != "none":
        return options
    return without_switches(options) | {"reasoning_effort": "low"}


def without_refused(options: Options, message: str) -> Options:
    """Change one option that the endpoint's error names, if there is one."""
    fewer = dict(options)
    if "stream" not in options and re.search(r"\bstream\b", message, re.IGNORECASE):  # the model only streams
        return fewer | STREAMING
    if "max_completion_tokens" in message and "max_tokens" in options:
        fewer["max_completion_tokens"] = fewer.pop("max_tokens")
        return fewer
    for name, words in PROVIDERS["namedInError"].items():
        if name in options and re.search(words, message, re.IGNORECASE):
            # A model that must think may still think little. Beside another switch, that would turn thinking on.
            if fewer.pop(name) == "none" and "'low'" in message and not fewer.keys() & THINKING_OFF:
                fewer[name] = "low"
            break
    return fewer


def without_switches(options: Options) -> Options:
    return {name: value for name, value in options.items() if name not in THINKING_OFF}


class ProviderError(Exception):
    """What an endpoint has said of a failed call, with whichever HTTP status: a gateway may report it under 200."""

    def __init__(self, status: int, error: object, retry_after: str = "") -> None:
        fields = error if isinstance(error, dict) else {"message": error}
        code = str(fields.get("code"))
        if status == 200:  # then the error's code is the status that the gateway met, if it is one
            status = int(code) if code.isdecimal() and len(code) == 3 else 502
        self.status = status
        self.codes = f"{code} {fields.get('type')}"
        self.wait = float(retry_after) if re.fullmatch(r"\d+(\.\d+)?", retry_after) else None  # in seconds
        message = str(fields.get("message") or error)
        if isinstance(metadata := fields.get("metadata"), dict):  # OpenRouter puts the real error there
            message += f" {metadata.get('raw') or ''}"
        super().__init__(message.strip())


def read_completion(pieces: Iterable[Json], request: Request) -> Reply:
    """Join a stream's pieces, or read a whole completion as one. Raises ProviderError, or ValueError if it is none."""
    reply = Reply()
    finish = ""
    has_choice = is_ollama = False
    for piece in pieces:
        choice = (piece.get("choices") or [{}])[0]
        if (error := piece.get("error") or choice.get("error")) or choice.get("finish_reason") == "error":
            raise ProviderError(200, error or "the provider broke off the reply")
        message = choice.get("message") or choice.get("delta") or {}
        if isinstance(message.get("content"), str):
            reply.text += message["content"]
        if usage := piece.get("usage"):
            reply.input_tokens, reply.output_tokens = usage.get("prompt_tokens"), usage.get("completion_tokens")
        finish = finish or choice.get("finish_reason") or ""
        if message.get("refusal"):
            finish = "content_filter"
        reply.has_thought |= bool(message.get("reasoning_content") or message.get("reasoning"))
        has_choice |= bool(choice)
        is_ollama |= piece.get("system_fingerprint") == "fp_ollama"
    if not has_choice:
        raise ValueError("no choice")
    reply.cut_off = finish == "length"
    if cause := PROVIDERS["causeOfFinish"].get(finish):
        reply.failure = failure_of(cause, Phrase("the provider broke off the reply ({})", finish))
    elif reply.input_tokens and _was_cut(request, reply.input_tokens, is_ollama):
        reply.failure = TooLong(reply.input_tokens)
    return reply


def _was_cut(request: Request, tokens_read: int, is_ollama: bool) -> bool:
    """Ollama silently drops the start of a prompt that is too long. Then it counts a context's size, or too few."""
    if request.picture or tokens_read < SMALLEST_CONTEXT:
        return False
    text = " ".join((request.system + request.prompt).split())
    chinese = count_han(text)
    if tokens_read < chinese / DENSEST_CHINESE + (len(text) - chinese) / DENSEST_OTHER:
        return True
    if is_ollama:
        return tokens_read % 1024 == 0 or tokens_read % 1000 == 0
    return tokens_read.bit_count() == 1  # elsewhere, any round count but a power of two is likely to be chance
