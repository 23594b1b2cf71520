"""Any OpenAI-compatible endpoint: DeepSeek, Ollama, llama.cpp. The key is read from the environment and never kept."""

import base64
import os
import re
from typing import TypedDict

import openai
from openai.types.chat import ChatCompletion, ChatCompletionMessageParam, ChatCompletionUserMessageParam
from openai.types.shared_params import ResponseFormatJSONObject

from daymem.core.config import Settings
from daymem.core.redact import redact
from daymem.core.text import one_line
from daymem.distill.model import LONGEST_REPLY, CallFailed, CannotSee, Reply, Request, Stop, TooLong

TIMEOUT = 600  # seconds: a local model on a laptop is slow
LONGEST_WAIT = 60  # seconds
LONGEST_QUOTE = 160  # characters of an endpoint's error
CONTEXT_ERROR = re.compile(r"context.(?:length|size|window)|too long|too many tokens", re.IGNORECASE)
PICTURE_ERROR = re.compile(r"image|vision|multimodal|mmproj", re.IGNORECASE)


class Options(TypedDict, total=False):
    """The parts of a call that differ between endpoints."""

    response_format: ResponseFormatJSONObject
    max_tokens: int
    max_completion_tokens: int
    extra_body: dict[str, dict[str, str]]


class OpenAIRoute:
    def __init__(self, settings: Settings) -> None:
        if not settings.base_url or not settings.model:
            raise Stop("The openai distiller needs an endpoint: `daymem config set baseUrl URL`, and `model NAME`.")
        self._key = os.environ.get(settings.api_key_env, "").strip() if settings.api_key_env else ""
        if settings.api_key_env and not (self._key and self._key.isascii() and self._key.isprintable()):
            raise Stop(f"The environment variable {settings.api_key_env} (apiKeyEnv) does not hold an API key. Set it.")
        self._settings = settings
        # Always an explicit key, or the library would send OPENAI_API_KEY to whatever endpoint this is.
        self._client = openai.OpenAI(
            base_url=settings.base_url, api_key=self._key or "none", max_retries=0, timeout=TIMEOUT
        )
        self._options: Options = {"response_format": {"type": "json_object"}, "max_tokens": LONGEST_REPLY}
        if "deepseek" in settings.base_url:  # its models think by default, and thinking is billed
            self._options["extra_body"] = {"thinking": {"type": "disabled"}}

    def __call__(self, request: Request) -> Reply:
        options = self._options.copy()
        if request.picture:
            options.pop("response_format", None)
        messages: list[ChatCompletionMessageParam] = [
            {"role": "system", "content": request.system},
            _user_message(request),
        ]
        try:
            response = self._client.chat.completions.create(model=self._settings.model, messages=messages, **options)
            return _reply(response)
        except openai.APIStatusError as error:
            if not request.picture and self._adapt(error, options):
                return self(request)
            raise self._explain(error, bool(request.picture)) from None
        except openai.APITimeoutError:
            raise CallFailed(f"no answer within {TIMEOUT} seconds") from None
        except openai.APIConnectionError as error:
            if "Connect" in type(error.__cause__).__name__:
                raise Stop(
                    f"Cannot connect to {self._settings.base_url}. Check baseUrl and that it is running."
                ) from None
            raise CallFailed("the connection broke", wait=1) from None
        except (openai.OpenAIError, ValueError, AttributeError, TypeError, IndexError):
            raise CallFailed("the endpoint's answer is not a chat completion") from None

    def _adapt(self, error: openai.APIStatusError, sent: Options) -> bool:
        """Give up an option that this endpoint refuses. Returns whether the request is now worth repeating."""
        text = error.message.lower()
        if "max_completion_tokens" in text and "max_tokens" in sent:
            self._options.pop("max_tokens", None)
            self._options["max_completion_tokens"] = LONGEST_REPLY
            return True
        refused = error.status_code in (400, 422, 500, 501) and re.search("response.format|json.(?:mode|object)", text)
        if refused and "response_format" in sent:
            self._options.pop("response_format", None)
            return True
        return False

    def _explain(self, error: openai.APIStatusError, with_picture: bool) -> Exception:
        status = error.status_code
        settings = self._settings
        said = str(error.body.get("message", "")) if isinstance(error.body, dict) else error.message
        if self._key:
            said = said.replace(self._key, "[REDACTED]")
        said = one_line(redact(said), LONGEST_QUOTE)
        if status in (401, 403):  # what the endpoint said may quote part of the key
            return Stop(
                f"{settings.base_url} refused the API key ({status}). Check {settings.api_key_env or 'apiKeyEnv'}."
            )
        if status == 402 or "insufficient_quota" in error.message:
            return Stop(
                f"The balance at {settings.base_url} is used up ({status}). Top it up, then run `daymem distill`."
            )
        if with_picture and (status in (400, 415, 422) or PICTURE_ERROR.search(said)):
            return CannotSee()
        if status == 404:
            return Stop(f"{settings.base_url} has no model {settings.model!r} there (404). Check baseUrl and model.")
        if status == 413 or (status != 429 and CONTEXT_ERROR.search(error.message)):
            return TooLong()
        return CallFailed(f"HTTP {status}: {said}", _seconds_to_wait(error))


def _seconds_to_wait(error: openai.APIStatusError) -> float:
    asked = error.response.headers.get("retry-after", "")
    if re.fullmatch(r"\d+(\.\d+)?", asked):
        return min(float(asked), LONGEST_WAIT)
    is_overloaded = error.status_code >= 429
    return 1.0 if is_overloaded else 0.0


def _user_message(request: Request) -> ChatCompletionUserMessageParam:
    if not request.picture:
        return {"role": "user", "content": request.prompt}
    url = "data:image/jpeg;base64," + base64.b64encode(request.picture).decode()
    return {
        "role": "user",
        "content": [{"type": "text", "text": request.prompt}, {"type": "image_url", "image_url": {"url": url}}],
    }


def _reply(response: ChatCompletion) -> Reply:
    choice = response.choices[0]
    text = choice.message.content if isinstance(choice.message.content, str) else ""
    cut_off = choice.finish_reason == "length"
    if not response.usage:
        return Reply(text, cut_off)
    return Reply(text, cut_off, response.usage.prompt_tokens, response.usage.completion_tokens)
