"""Any OpenAI-compatible endpoint: DeepSeek, Ollama, llama.cpp."""

import base64
from collections.abc import Iterable
from functools import partial
from typing import Any

import httpx2
import openai

from daymem.core.api_keys import find_key, is_key, key_in_environment
from daymem.core.config import Settings
from daymem.core.errors import BadInput, Phrase, describe
from daymem.distill.causes import PAUSE, cause_of, excerpt, failure_of
from daymem.distill.completions import ProviderError, read_completion
from daymem.distill.model import CallFailed, Rejected, Reply, Request, Stop
from daymem.distill.options import (
    ANY_JSON,
    JSON_OF_SCHEMA,
    Options,
    first_options,
    with_low_effort,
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
            raise Stop(
                Phrase("The openai distiller needs an endpoint: `daymem config set baseUrl URL`, and `model NAME`.")
            )
        try:
            self._key = find_key(settings)
        except (BadInput, OSError) as error:
            raise Stop(describe(error)) from None
        if (settings.api_key_env or self._key) and not is_key(self._key):
            name = settings.api_key_env or "apiKeyEnv"
            raise Stop(
                Phrase(
                    "The variable {} does not hold an API key here. `daymem keys set` keeps one for every run.", name
                )
            )
        self._settings = settings
        self._proxy = ""
        self._has_answered = self._refuses_schemas = False
        try:
            self._proxy = proxy_for(settings.base_url)
            self._options = first_options(settings.base_url, settings.model)
            transport = httpx2.HTTPTransport(proxy=self._proxy or None)  # so that the client looks for no proxy itself
            self._client = openai.OpenAI(
                base_url=settings.base_url,
                api_key=self._key or "none",  # or the library would send OPENAI_API_KEY to whatever endpoint this is
                max_retries=0,
                timeout=httpx2.Timeout(TIMEOUT, connect=CONNECT_TIMEOUT),
                http_client=httpx2.Client(transport=transport, follow_redirects=True),
            )
        except (ValueError, ImportError, httpx2.InvalidURL):
            raise self._unreachable() from None

    def __call__(self, request: Request) -> Reply:
        options = self._options
        if request.is_correction and options.get("response_format") == ANY_JSON and not self._refuses_schemas:
            options = options | {"response_format": JSON_OF_SCHEMA}  # a small model keeps to a shape only by force
        reply = self._negotiate(request, options)
        if reply.is_used_up_by_thinking and reply.has_thought and with_low_effort(self._options) != self._options:
            wasted = reply
            reply = self._negotiate(request, with_low_effort(self._options))
            reply.input_tokens = (wasted.input_tokens or 0) + (reply.input_tokens or 0)
            reply.output_tokens = (wasted.output_tokens or 0) + (reply.output_tokens or 0)
        return reply

    def _negotiate(self, request: Request, options: Options) -> Reply:
        """Send the request with fewer options until the endpoint takes it, and keep those for later requests."""
        while True:
            try:
                reply = self._send(request, options)
            except ProviderError as error:
                failure = self._explain(error)
                fewer = self._fewer_options(options, failure, str(error))
                if fewer == options:
                    raise failure from None
                options = fewer
            else:
                self._options = options
                self._has_answered = True
                return reply

    def _fewer_options(self, options: Options, failure: Exception, message: str) -> Options:
        if type(failure) not in (Rejected, CallFailed):  # its cause is known, and is no option
            return options
        if options.get("response_format") == JSON_OF_SCHEMA:
            self._refuses_schemas = True
            return options | {"response_format": ANY_JSON}
        fewer = without_refused(options, message)
        if fewer == options and isinstance(failure, Rejected) and not self._has_answered:
            return without_switches(options)  # some endpoints do not say which option they refuse
        return fewer

    def _send(self, request: Request, options: Options) -> Reply:
        content: Any = request.prompt
        body = dict(options)
        if request.picture:
            url = "data:image/jpeg;base64," + base64.b64encode(request.picture).decode()
            content = [{"type": "text", "text": request.prompt}, {"type": "image_url", "image_url": {"url": url}}]
            body.pop("response_format", None)
        elif options.get("response_format") == JSON_OF_SCHEMA:
            by_schema = JSON_OF_SCHEMA | {"json_schema": {"name": "answer", "schema": request.schema}}
            body["response_format"] = by_schema if request.schema else ANY_JSON
        messages: Any = [{"role": "system", "content": request.system}, {"role": "user", "content": content}]
        completions = self._client.chat.completions
        create = partial(completions.create, model=self._settings.model, messages=messages, extra_body=body)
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
                raise CallFailed(Phrase("no answer within {} seconds", TIMEOUT)) from None
            raise CallFailed(Phrase("the connection broke"), wait=1) from None
        except httpx2.TransportError:  # in the middle of a stream
            raise CallFailed(Phrase("the connection broke"), wait=1) from None
        except openai.APIError as error:  # also in the middle of a stream
            raise ProviderError(200, error.body or error.message) from None
        except (openai.OpenAIError, ValueError, AttributeError, TypeError, IndexError):
            raise CallFailed(Phrase("the endpoint's answer is not a chat completion")) from None
        except Exception as error:
            if type(error).__module__.startswith("socksio"):  # the client lets these through as they are
                raise self._unreachable() from None
            raise

    def _unreachable(self) -> Stop:
        url = self._settings.base_url
        if self._proxy:
            return Stop(
                Phrase(
                    "Cannot reach {} through the proxy {}. "
                    "Check that it is a running HTTP or SOCKS5 proxy, or name the host in no_proxy.",
                    url,
                    without_password(self._proxy),
                )
            )
        return Stop(Phrase("Cannot connect to {}. Check baseUrl and that it is running.", url))

    def _explain(self, error: ProviderError) -> Exception:
        status, url, model = error.status, self._settings.base_url, self._settings.model
        message = str(error)
        if self._key:
            message = message.replace(self._key, "[REDACTED]")
        cause = cause_of(status, f"{error.codes} {message}", names_a_pause=bool(error.wait))
        if cause == "key":  # what the endpoint said may quote part of the key
            place = self._settings.api_key_env if key_in_environment(self._settings) else "`daymem keys set`"
            return Stop(Phrase("{} refused the API key ({}). Check {}.", url, status, place))
        if cause == "balance":
            return Stop(Phrase("The balance at {} is used up ({}). Top it up, then run `daymem distill`.", url, status))
        if cause == "limit":
            return Stop(Phrase("The key's spending limit at {} is reached ({}). Raise it there, or wait.", url, status))
        if cause == "region":
            return Stop(Phrase("{} does not serve this country or region ({}). Choose another provider.", url, status))
        if cause == "model":
            return Stop(Phrase("{} has no model {} there ({}). Check baseUrl and model.", url, repr(model), status))
        wait = PAUSE if error.wait is None else min(error.wait, LONGEST_WAIT)
        return failure_of(cause, Phrase("HTTP {}: {}", status, excerpt(message)), wait)
