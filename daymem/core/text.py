"""Measuring and shortening text."""

import re

from daymem.core.patterns import regex

HAN = regex("[\u3400-\u9fff]")


def count_han(text: str) -> int:
    if text.isascii():
        return 0
    return len(HAN.findall(text))


def is_chinese(text: str) -> bool:
    """Whether Chinese carries a text, counting one character as a word's worth of three letters."""
    return not text.isascii() and 3 * count_han(text) >= max(1, len(re.findall("[A-Za-z]", text)))


def one_line(text: str, limit: int) -> str:
    """Collapse white space, and cut to `limit` characters, at a word's end where there is one."""
    text = " ".join(text.split())
    if len(text) <= limit:
        return text
    cut = re.sub(r"(?<=.{8}) [A-Za-z0-9']*$", "", text[: limit - 1])
    return cut.rstrip(" ,，、;；:：") + "…"


def estimate_tokens(text: str) -> int:
    """On the high side for current models: one token for each wide character, and for three of ASCII."""
    wide = (len(text.encode("utf-8", "replace")) - len(text)) // 2
    return wide + (len(text) - wide + 2) // 3


def within(text: str, tokens: int) -> str:
    """One line of at most so many tokens."""
    length = min(len(text), 3 * tokens)
    while estimate_tokens(one_line(text, length)) > tokens:
        length -= 1 + length // 20
    return one_line(text, length)


def with_plain_line_ends(text: str) -> str:
    return text.replace("\r\n", "\n").replace("\r", "\n")
