"""Any OpenAI-compatible endpoint: DeepSeek, Ollama, llama.cpp. The key is read from the environment and never kept."""

import base64
import os
import re

import httpx2
import openai
from openai.types.chat import ChatCompletion, ChatCompletionMessageParam, ChatCompletionUserMessageParam

from daymem.core.config import Settings
from daymem.distill.causes import CAUSE_OF_FINISH, PAUSE, cause_of, failure_of, quoted
from daymem.distill.model import CallFailed, Rejected, Reply, Request, Stop
from daymem.distill.options import Options, first_options, without_refused, without_switches
from daymem.distill.proxy import proxy_for, without_password

TIMEOUT = 600  # seconds: a local model on a laptop is slow
CONNECT_TIMEOUT = 30  # seconds
LONGEST_WAIT = 60  # seconds


class OpenAIRoute:
    def __init__(self, settings: Settings) -> None:
        if not settings.base_url or not settings.model:
            raise Stop("The openai distiller needs an endpoint: `daymem config set baseUrl URL`, and `model NAME`.")
        self._key = os.environ.get(settings.api_key_env, "").strip() if settings.api_key_env else ""
        if settings.api_key_env and not (self._key and self._key.isascii() and self._key.isprintable()):
            raise Stop(f"The environment variable {settings.api_key_env} (apiKeyEnv) does not hold an API key. Set it.")
        self._settings, self._proxy = settings, ""
        try:
            self._proxy = proxy_for(settings.base_url)
            self._options = first_options(settings.base_url)
            self._client = self._connect()
        except (ValueError, ImportError, httpx2.InvalidURL):
            raise self._unreachable() from None
        self._has_answered = False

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
        """Options that the endpoint refuses are given up, for this run, once it has answered without them."""
        options = self._options
        while True:
            try:
                reply = self._send(request, options)
            except openai.APIStatusError as error:
                failure = self._explain(error)
                fewer = self._fewer_options(options, failure, error.message)
                if fewer == options:
                    raise failure from None
                options = fewer
            else:
                self._options, self._has_answered = options, True
                return reply

    def _fewer_options(self, options: Options, failure: Exception, said: str) -> Options:
        is_unexplained = type(failure) in (Rejected, CallFailed)
        fewer = without_refused(options, said) if is_unexplained else options
        if fewer == options and isinstance(failure, Rejected) and not self._has_answered:
            return without_switches(options)  # some endpoints do not say which option they refuse
        return fewer

    def _send(self, request: Request, options: Options) -> Reply:
        if request.picture:
            options = {name: value for name, value in options.items() if name != "response_format"}
        messages: list[ChatCompletionMessageParam] = [
            {"role": "system", "content": request.system},
            _user_message(request),
        ]
        try:
            return _reply(
                self._client.chat.completions.create(model=self._settings.model, messages=messages, extra_body=options)
            )
        except openai.APIStatusError:
            raise
        except openai.APIConnectionError as error:
            if isinstance(error.__cause__, httpx2.ConnectError | httpx2.ConnectTimeout | httpx2.ProxyError):
                raise self._unreachable() from None
            if isinstance(error, openai.APITimeoutError):
                raise CallFailed(f"no answer within {TIMEOUT} seconds") from None
            raise CallFailed("the connection broke", wait=1) from None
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

    def _explain(self, error: openai.APIStatusError) -> Exception:
        status, url = error.status_code, self._settings.base_url
        said = str(error.body.get("message") or error.body) if isinstance(error.body, dict) else error.message
        if self._key:
            said = said.replace(self._key, "[REDACTED]")
        cause = cause_of(status, f"{error.code} {error.type} {said}")
        if cause == "key":  # what the endpoint said may quote part of the key
            return Stop(f"{url} refused the API key ({status}). Check {self._settings.api_key_env or 'apiKeyEnv'}.")
        if cause == "balance":
            return Stop(f"The balance at {url} is used up ({status}). Top it up, then run `daymem distill`.")
        if cause == "model":
            return Stop(f"{url} has no model {self._settings.model!r} there ({status}). Check baseUrl and model.")
        return failure_of(cause, f"HTTP {status}: {quoted(said)}", _seconds_to_wait(error))


def _seconds_to_wait(error: openai.APIStatusError) -> float:
    asked = error.response.headers.get("retry-after", "")
    return min(float(asked), LONGEST_WAIT) if re.fullmatch(r"\d+(\.\d+)?", asked) else PAUSE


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
    message, cause = choice.message, CAUSE_OF_FINISH.get(choice.finish_reason)
    return Reply(
        text=message.content if isinstance(message.content, str) else "",
        cut_off=choice.finish_reason == "length",
        input_tokens=response.usage.prompt_tokens if response.usage else None,
        output_tokens=response.usage.completion_tokens if response.usage else None,
        has_thought=any(getattr(message, name, None) for name in ("reasoning_content", "reasoning")),
        failure=failure_of(cause, f"the provider broke off the reply ({choice.finish_reason})") if cause else None,
    )
