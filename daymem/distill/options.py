"""The parts of a chat completion's request that differ between endpoints, above all how to turn thinking off."""

import re
from urllib.parse import urlsplit

from daymem.distill.model import LONGEST_REPLY

Options = dict[str, object]

THINKING_OFF: Options = {
    "thinking": {"type": "disabled"},
    "enable_thinking": False,
    "reasoning_effort": "none",  # Ollama's too
    "chat_template_kwargs": {"enable_thinking": False},  # llama.cpp, vLLM
}
SWITCH_OF_DOMAIN = {
    "deepseek.com": "thinking",
    "bigmodel.cn": "thinking",
    "z.ai": "thinking",
    "moonshot.cn": "thinking",
    "moonshot.ai": "thinking",
    "aliyuncs.com": "enable_thinking",
    "openai.com": "reasoning_effort",
}
ANY_JSON, JSON_OF_SCHEMA = {"type": "json_object"}, {"type": "json_schema"}
STREAMING: Options = {"stream": True, "stream_options": {"include_usage": True}}
NAMED_IN_ERROR = {
    "stream_options": r"stream.options|include.usage",
    "reasoning_effort": r"reasoning.?(?:effort|value)|think value",
    "chat_template_kwargs": r"chat_template_kwargs",
    "enable_thinking": r"enable_thinking",
    "thinking": r"\bthinking\b",
    "response_format": r"response.format|json.(?:mode|object|schema)",
}


def first_options(url: str, model: str = "") -> Options:
    """Return the options to try first.

    Thinking is billed, and may leave no room for the reply. So an unknown endpoint gets every switch that turns it off.
    """
    host = f".{urlsplit(url).hostname}"
    switches = THINKING_OFF
    for domain, switch in SWITCH_OF_DOMAIN.items():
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
    for name, words in NAMED_IN_ERROR.items():
        if name in options and re.search(words, message, re.IGNORECASE):
            # A model that must think may still think little. Beside another switch, that would turn thinking on.
            if fewer.pop(name) == "none" and "'low'" in message and not fewer.keys() & THINKING_OFF:
                fewer[name] = "low"
            break
    return fewer


def without_switches(options: Options) -> Options:
    return {name: value for name, value in options.items() if name not in THINKING_OFF}
