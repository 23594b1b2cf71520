"""Reading a chat completion, whole or streamed. A gateway may report an error inside one that has the status 200."""

import re
from collections.abc import Iterable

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
        metadata = fields.get("metadata")
        cause = metadata.get("raw") if isinstance(metadata, dict) else ""
        code = str(fields.get("code"))
        if status == 200:  # then the error's code is the status that the gateway met, if it is one
            status = int(code) if code.isdecimal() and len(code) == 3 else 502
        self.status = status
        self.codes = f"{code} {fields.get('type')}"
        # OpenRouter's own message is only "Provider returned error".
        self.said = f"{fields.get('message') or error} {cause or ''}".strip()
        self.wait = float(retry_after) if re.fullmatch(r"\d+(\.\d+)?", retry_after) else None  # in seconds
        super().__init__(self.said)


def read_completion(pieces: Iterable[Json], request: Request) -> Reply:
    """A completion that is not streamed is one piece. Raises ProviderError, or ValueError if it is no completion."""
    text, finish, has_thought, has_choice, is_ollama = "", "", False, False, False
    usage: Json = {}
    for piece in pieces:
        usage = piece.get("usage") or usage
        choice = (piece.get("choices") or [{}])[0]
        if (error := piece.get("error") or choice.get("error")) or choice.get("finish_reason") == "error":
            raise ProviderError(200, error or "the provider broke off the reply")
        message = choice.get("message") or choice.get("delta") or {}
        text += message["content"] if isinstance(message.get("content"), str) else ""
        finish = "content_filter" if message.get("refusal") else finish or choice.get("finish_reason") or ""
        has_thought |= bool(message.get("reasoning_content") or message.get("reasoning"))
        has_choice |= bool(choice)
        is_ollama |= piece.get("system_fingerprint") == "fp_ollama"
    if not has_choice:
        raise ValueError("no choice")
    reply = Reply(text, finish == "length", usage.get("prompt_tokens"), usage.get("completion_tokens"), has_thought)
    if cause := CAUSE_OF_FINISH.get(finish):
        return reply._replace(failure=failure_of(cause, f"the provider broke off the reply ({finish})"))
    if reply.input_tokens and _was_cut(request, reply.input_tokens, is_ollama):
        return reply._replace(failure=TooLong(reply.input_tokens))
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
    is_round = tokens_read % 1024 == 0 or tokens_read % 1000 == 0
    # Elsewhere, a round count is far more likely to be chance.
    is_context_size = is_round if is_ollama else tokens_read.bit_count() == 1
    return is_context_size or tokens_read < fewest_possible
