"""Any OpenAI-compatible endpoint: DeepSeek, Ollama, llama.cpp."""

import base64
from collections.abc import Iterable
from functools import partial
from typing import Any

import httpx2
import openai
from openai.types.chat import ChatCompletionMessageParam, ChatCompletionUserMessageParam

from daymem.core.api_keys import find_key, is_key, key_in_environment
from daymem.core.config import Settings
from daymem.core.errors import BadInput, describe
from daymem.distill.causes import PAUSE, cause_of, failure_of, quoted
from daymem.distill.completions import ProviderError, read_completion
from daymem.distill.model import CallFailed, Rejected, Reply, Request, Stop
from daymem.distill.options import (
    ANY_JSON,
    JSON_OF_SCHEMA,
    Options,
    first_options,
    thinking_little,
    without_refused,
    without_switches,
)
from daymem.distill.proxy import proxy_for, without_password

TIMEOUT = 600  # seconds: a local model on a laptop is slow
CONNECT_TIMEOUT = 30  # seconds
LONGEST_WAIT = 60  # seconds


class OpenAIRoute:
    def __init__(self, settings: Settings) -> None:
        if not settings.base_url or not settings.model:
            raise Stop("The openai distiller needs an endpoint: `daymem config set baseUrl URL`, and `model NAME`.")
        try:
            self._key = find_key(settings)
        except (BadInput, OSError) as error:
            raise Stop(describe(error)) from None
        if (settings.api_key_env or self._key) and not is_key(self._key):
            name = settings.api_key_env or "apiKeyEnv"
            raise Stop(f"The variable {name} does not hold an API key here. `daymem keys set` keeps one for every run.")
        self._settings, self._proxy = settings, ""
        try:
            self._proxy = proxy_for(settings.base_url)
            self._options = first_options(settings.base_url, settings.model)
            self._client = self._connect()
        except (ValueError, ImportError, httpx2.InvalidURL):
            raise self._unreachable() from None
        self._has_answered = self._refuses_schemas = False

    def _connect(self) -> openai.OpenAI:
        # With a transport of its own, the client does not look for proxies.
        transport = httpx2.HTTPTransport(proxy=self._proxy or None)
        return openai.OpenAI(
            base_url=self._settings.base_url,
            api_key=self._key or "none",  # or the library would send OPENAI_API_KEY to whatever endpoint this is
            max_retries=0,
            timeout=httpx2.Timeout(TIMEOUT, connect=CONNECT_TIMEOUT),
            http_client=httpx2.Client(transport=transport, follow_redirects=True),
        )

    def __call__(self, request: Request) -> Reply:
        """What is learnt about the endpoint holds for the rest of the run."""
        options = self._options
        if request.is_correction and options.get("response_format") == ANY_JSON and not self._refuses_schemas:
            options = options | {"response_format": JSON_OF_SCHEMA}  # a small model keeps to a shape only by force
        reply = self._negotiate(request, options)
        if reply.is_eaten_by_thinking and reply.has_thought and thinking_little(self._options) != self._options:
            return _with_cost_of(reply, self._negotiate(request, thinking_little(self._options)))
        return reply

    def _negotiate(self, request: Request, options: Options) -> Reply:
        """Options that the endpoint refuses are given up, once it has answered without them."""
        while True:
            try:
                reply = self._send(request, options)
            except ProviderError as error:
                failure = self._explain(error)
                fewer = self._fewer_options(options, failure, error.said)
                if fewer == options:
                    raise failure from None
                options = fewer
            else:
                self._options, self._has_answered = options, True
                return reply

    def _fewer_options(self, options: Options, failure: Exception, said: str) -> Options:
        is_unexplained = type(failure) in (Rejected, CallFailed)
        if is_unexplained and options.get("response_format") == JSON_OF_SCHEMA:
            self._refuses_schemas = True
            return options | {"response_format": ANY_JSON}
        fewer = without_refused(options, said) if is_unexplained else options
        if fewer == options and isinstance(failure, Rejected) and not self._has_answered:
            return without_switches(options)  # some endpoints do not say which option they refuse
        return fewer

    def _send(self, request: Request, options: Options) -> Reply:
        messages: list[ChatCompletionMessageParam] = [
            {"role": "system", "content": request.system},
            _user_message(request),
        ]
        create = partial(
            self._client.chat.completions.create,
            model=self._settings.model,
            messages=messages,
            extra_body=_options_for(request, options),
        )
        try:
            pieces: Iterable[Any] = create(stream=True) if options.get("stream") else [create()]
            return read_completion((piece.to_dict(warnings=False) for piece in pieces), request)
        except openai.APIStatusError as error:
            retry_after = error.response.headers.get("retry-after", "")
            raise ProviderError(error.status_code, error.body or error.message, retry_after) from None
        except openai.APIConnectionError as error:
            if isinstance(error.__cause__, httpx2.ConnectError | httpx2.ConnectTimeout | httpx2.ProxyError):
                raise self._unreachable() from None
            if isinstance(error, openai.APITimeoutError):
                raise CallFailed(f"no answer within {TIMEOUT} seconds") from None
            raise CallFailed("the connection broke", wait=1) from None
        except httpx2.TransportError:  # in the middle of a stream
            raise CallFailed("the connection broke", wait=1) from None
        except openai.APIError as error:  # the same
            raise ProviderError(200, error.body or error.message) from None
        except (openai.OpenAIError, ValueError, AttributeError, TypeError, IndexError):
            raise CallFailed("the endpoint's answer is not a chat completion") from None
        except Exception as error:
            if type(error).__module__.startswith("socksio"):  # the client lets these through as they are
                raise self._unreachable() from None
            raise

    def _unreachable(self) -> Stop:
        url = self._settings.base_url
        if self._proxy:
            return Stop(
                f"Cannot reach {url} through the proxy {without_password(self._proxy)}. "
                "Check that it is a running HTTP or SOCKS5 proxy, or name the host in no_proxy."
            )
        return Stop(f"Cannot connect to {url}. Check baseUrl and that it is running.")

    def _explain(self, error: ProviderError) -> Exception:
        status, url = error.status, self._settings.base_url
        said = error.said.replace(self._key, "[REDACTED]") if self._key else error.said
        cause = cause_of(status, f"{error.codes} {said}", names_a_pause=bool(error.wait))
        if cause == "key":  # what the endpoint said may quote part of the key
            return Stop(f"{url} refused the API key ({status}). Check {self._place_of_key()}.")
        if cause == "balance":
            return Stop(f"The balance at {url} is used up ({status}). Top it up, then run `daymem distill`.")
        if cause == "limit":
            return Stop(f"The key's spending limit at {url} is reached ({status}). Raise it there, or wait.")
        if cause == "region":
            return Stop(f"{url} does not serve this country or region ({status}). Choose another provider.")
        if cause == "model":
            return Stop(f"{url} has no model {self._settings.model!r} there ({status}). Check baseUrl and model.")
        wait = PAUSE if error.wait is None else min(error.wait, LONGEST_WAIT)
        return failure_of(cause, f"HTTP {status}: {quoted(said)}", wait)

    def _place_of_key(self) -> str:
        return self._settings.api_key_env if key_in_environment(self._settings) else "`daymem keys set`"


def _options_for(request: Request, options: Options) -> Options:
    if request.picture:
        return {name: value for name, value in options.items() if name != "response_format"}
    if options.get("response_format") != JSON_OF_SCHEMA:
        return options
    by_schema = JSON_OF_SCHEMA | {"json_schema": {"name": "answer", "schema": request.schema}}
    return options | {"response_format": by_schema if request.schema else ANY_JSON}


def _with_cost_of(wasted: Reply, reply: Reply) -> Reply:
    return reply._replace(
        input_tokens=(wasted.input_tokens or 0) + (reply.input_tokens or 0),
        output_tokens=(wasted.output_tokens or 0) + (reply.output_tokens or 0),
    )


def _user_message(request: Request) -> ChatCompletionUserMessageParam:
    if not request.picture:
        return {"role": "user", "content": request.prompt}
    url = "data:image/jpeg;base64," + base64.b64encode(request.picture).decode()
    return {
        "role": "user",
        "content": [{"type": "text", "text": request.prompt}, {"type": "image_url", "image_url": {"url": url}}],
    }
