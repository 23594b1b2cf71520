"""Any OpenAI-compatible endpoint: DeepSeek, Ollama, llama.cpp."""

import base64
import re
import socket
from collections.abc import Iterable
from functools import partial
from ipaddress import ip_address, ip_network
from typing import Any
from urllib.parse import urlsplit
from urllib.request import getproxies, proxy_bypass

import httpx2
import openai

from daymem.core.api_keys import find_key, is_key, key_in_environment
from daymem.core.config import Settings
from daymem.core.errors import BadInput, Phrase, describe
from daymem.distill import providers
from daymem.distill.model import CallFailed, Rejected, Reply, Request, Stop
from daymem.distill.providers import ANY_JSON, JSON_OF_SCHEMA, PROVIDERS, Options, ProviderError, with_low_effort

TIMEOUT = 600  # seconds: a local model on a laptop is slow
CONNECT_TIMEOUT = 30  # seconds
LONGEST_WAIT = 60  # seconds
NO_ENDPOINT = Phrase("The openai distiller needs an endpoint: `daymem config set baseUrl URL`, and `model NAME`.")


class OpenAIRoute:
    def __init__(self, settings: Settings) -> None:
        if not settings.base_url or not settings.model:
            raise Stop(NO_ENDPOINT)
        try:
            self._key = find_key(settings)
        except (BadInput, OSError) as error:
            raise Stop(describe(error)) from None
        if (settings.api_key_env or self._key) and not is_key(self._key):
            problem = Phrase(
                "The variable {} does not hold an API key here. `daymem keys set` keeps one for every run.",
                settings.api_key_env or "apiKeyEnv",
            )
            raise Stop(problem)
        self._settings = settings
        self._proxy = ""
        self._has_answered = self._refuses_schemas = False
        try:
            self._proxy = proxy_for(settings.base_url)
            self._options = providers.first_options(settings.base_url, settings.model)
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
                self._options = options
                self._has_answered = True
                return reply
            except ProviderError as error:
                failure = self._explain(error)
                fewer = self._fewer_options(options, failure, str(error))
                if fewer == options:
                    raise failure from None
                options = fewer

    def _fewer_options(self, options: Options, failure: Exception, message: str) -> Options:
        if type(failure) not in (Rejected, CallFailed):  # its cause is known, and is no option
            return options
        if options.get("response_format") == JSON_OF_SCHEMA:
            self._refuses_schemas = True
            return options | {"response_format": ANY_JSON}
        fewer = providers.without_refused(options, message)
        if fewer == options and isinstance(failure, Rejected) and not self._has_answered:
            return providers.without_switches(options)  # some endpoints do not say which option they refuse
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
            return providers.read_completion((piece.to_dict(warnings=False) for piece in pieces), request)
        except openai.APIStatusError as error:
            retry_after = error.response.headers.get("retry-after", "")
            raise ProviderError(error.status_code, error.body or error.message, retry_after) from None
        except (openai.APIConnectionError, httpx2.TransportError) as error:  # the second in the middle of a stream
            if isinstance(error.__cause__, httpx2.ConnectError | httpx2.ConnectTimeout | httpx2.ProxyError):
                raise self._unreachable() from None
            if isinstance(error, openai.APITimeoutError):
                raise CallFailed(Phrase("no answer within {} seconds", TIMEOUT)) from None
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
        if not self._proxy:
            return Stop(Phrase("Cannot connect to {}. Check baseUrl and that it is running.", url))
        problem = Phrase(
            "Cannot reach {} through the proxy {}. "
            "Check that it is a running HTTP or SOCKS5 proxy, or name the host in no_proxy.",
            url,
            re.sub("//.*@", "//", self._proxy),  # without its password
        )
        return Stop(problem)

    def _explain(self, error: ProviderError) -> Exception:
        status, url, model = error.status, self._settings.base_url, self._settings.model
        message = str(error)
        if self._key:
            message = message.replace(self._key, "[REDACTED]")
        cause = providers.cause_of(status, f"{error.codes} {message}", names_a_pause=bool(error.wait))
        place = self._settings.api_key_env if key_in_environment(self._settings) else "`daymem keys set`"
        stops = {  # without what the endpoint said, which may quote part of the key
            "key": Phrase("{} refused the API key ({}). Check {}.", url, status, place),
            "balance": Phrase("The balance at {} is used up ({}). Top it up, then run `daymem distill`.", url, status),
            "limit": Phrase("The key's spending limit at {} is reached ({}). Raise it there, or wait.", url, status),
            "region": Phrase("{} does not serve this country or region ({}). Choose another provider.", url, status),
            "model": Phrase("{} has no model {} there ({}). Check baseUrl and model.", url, repr(model), status),
        }
        if cause in stops:
            return Stop(stops[cause])
        wait = providers.PAUSE if error.wait is None else min(error.wait, LONGEST_WAIT)
        return providers.failure_of(cause, Phrase("HTTP {}: {}", status, providers.excerpt(message)), wait)


def proxy_for(url: str) -> str:
    """Return the proxy from the environment, or else from the system's settings. Empty for a direct connection."""
    parts = urlsplit(url)
    proxies = getproxies()
    proxy = proxies.get(parts.scheme) or proxies.get("all")
    if not proxy or proxy_bypass(parts.netloc) or _is_local(parts.hostname or ""):
        return ""
    if "://" not in proxy:
        return f"http://{proxy}"
    return proxy.replace("socks://", "socks5://")  # as GNOME writes it


def _is_local(host: str) -> bool:
    """Chats for a model on this machine or its network go through no proxy."""
    is_bare_name = "." not in host and ":" not in host
    if is_bare_name or host.rstrip(".").endswith(tuple(PROVIDERS["local"]["suffixes"])):
        return True
    try:
        addresses = [ip_address(address[0]) for *_, address in socket.getaddrinfo(host, None)]
    except OSError:  # a name that only the proxy can look up
        return False
    networks = list(map(ip_network, PROVIDERS["local"]["networks"]))
    return all(any(address in network for network in networks) for address in addresses)
