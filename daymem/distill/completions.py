"""Reading a chat completion, whole or streamed. A gateway may report an error inside one that has the status 200."""

import re
from collections.abc import Iterable

from daymem.core.errors import Phrase
from daymem.core.shapes import Json
from daymem.core.text import count_han
from daymem.distill.causes import CAUSE_OF_FINISH, failure_of
from daymem.distill.model import Reply, Request, TooLong

SMALLEST_CONTEXT = 2000  # tokens
# No tokeniser packs more characters into a token than these, over a whole prompt.
DENSEST_CHINESE, DENSEST_OTHER = 2.5, 6.5


class ProviderError(Exception):
    """What an endpoint has said of a failed call, with whichever HTTP status."""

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
    if cause := CAUSE_OF_FINISH.get(finish):
        reply.failure = failure_of(cause, Phrase("the provider broke off the reply ({})", finish))
    elif reply.input_tokens and _was_cut(request, reply.input_tokens, is_ollama):
        reply.failure = TooLong(reply.input_tokens)
    return reply


def _was_cut(request: Request, tokens_read: int, is_ollama: bool) -> bool:
    """Ollama drops the start of a prompt that exceeds its context, and answers as if nothing had happened.

    The count of tokens gives that away: it is exactly a context's size, or less than the prompt can possibly have.
    """
    if request.picture or tokens_read < SMALLEST_CONTEXT:
        return False
    text = " ".join((request.system + request.prompt).split())
    chinese = count_han(text)
    fewest_possible = chinese / DENSEST_CHINESE + (len(text) - chinese) / DENSEST_OTHER
    if tokens_read < fewest_possible:
        return True
    if is_ollama:
        return tokens_read % 1024 == 0 or tokens_read % 1000 == 0
    return tokens_read.bit_count() == 1  # elsewhere, any round count but a power of two is likely to be chance
