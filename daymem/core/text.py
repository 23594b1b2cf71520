"""Measuring and shortening text."""

import re
from collections.abc import Iterable

from daymem.core.patterns import regex

HAN = regex("[\u3400-\u9fff]")
KANA = regex("[\u3041-\u30ff]")
LONGEST_TITLE = 80  # characters, of a working day or a conversation
CODE_BLOCK = regex(r"```.*?(?:```|\Z)", re.DOTALL)
LINK = regex(r"!?\[([^\[\]]*)\]\([^()\s]*\)")
# Of an address or a path, only the end is kept: one that is cut off would be a broken link.
PULL_REQUEST_ADDRESS = regex(r"https?://[!-~]+/(?:pulls?|issues|merge_requests|pull-requests)/(\d+)[!-~]*")
ADDRESS = regex(r"https?://(?:www\.)?(?:[!-~]*/)?([\w.%~-]+)[!-~]*", re.ASCII)
LONG_PATH = regex(r"(?<![\w/.])@?(?:~|[A-Za-z]:)?(?:[/\\][\w.@-]+){2,}[/\\](?=[\w.-])")


def contains_any(text: str, pieces: Iterable[str]) -> bool:
    """Redaction asks this of every text. The loop is quicker than `any`, and than a pattern of alternatives."""
    for piece in pieces:  # noqa: SIM110
        if piece in text:
            return True
    return False


def count_han(text: str) -> int:
    if text.isascii():
        return 0
    return len(HAN.findall(text))


def is_chinese(text: str) -> bool:
    """Tells whether a text is mainly Chinese. One character counts as much as three Latin letters."""
    return not text.isascii() and 3 * count_han(text) >= max(1, len(re.findall("[A-Za-z]", text)))


def speaks_chinese(texts: Iterable[str]) -> bool:
    """Tells whether a person's messages are Chinese, however much code and English they quote. Japanese is not."""
    starts = [text[:300] for text in texts if text.strip()]
    chinese = sum(count_han(text) > 1 and not KANA.search(text) for text in starts)
    return bool(starts) and 3 * chinese >= len(starts)


def as_title(text: str, limit: int) -> str:
    """Returns one line, with no link and no long path. Its words stay as they are, in any script."""
    text = PULL_REQUEST_ADDRESS.sub(r"#\1", LINK.sub(r"\1", text))
    text = " ".join(LONG_PATH.sub("", ADDRESS.sub(r"\1", text)).split())
    return one_line(re.sub(r"(?<!\.)[.。:：]$", "", text), limit)


def one_line(text: str, limit: int) -> str:
    """Collapses white space, and cuts to `limit` characters, at a word's end where there is one."""
    text = " ".join(text.split())
    if len(text) <= limit:
        return text
    cut = re.sub(r"(?<=.{8}) [!-~]*$", "", text[: limit - 1])
    return cut.rstrip(" ,，、;；:：") + "…"


def both_ends(text: str, longest: int) -> str:
    """Cuts the middle out of a text that is too long."""
    return text if len(text) <= longest else f"{text[: longest * 3 // 4]} […] {text[-longest // 4 :]}"


def without_code(text: str) -> str:
    return CODE_BLOCK.sub("[code]", text)


def estimate_tokens(text: str) -> int:
    """Counts one token for each wide character and for three of ASCII, which is on the high side for current models."""
    wide = (len(text.encode("utf-8", "replace")) - len(text)) // 2
    return wide + (len(text) - wide + 2) // 3


def within(text: str, tokens: int) -> str:
    """Returns the text as one line of at most so many tokens."""
    length = min(len(text), 3 * tokens)
    while estimate_tokens(one_line(text, length)) > tokens:
        length -= 1 + length // 20
    return one_line(text, length)


def with_plain_line_ends(text: str) -> str:
    return text.replace("\r\n", "\n").replace("\r", "\n")
