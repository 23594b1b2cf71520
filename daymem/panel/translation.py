"""Messages in Chinese. As in gettext the English is the key, since failures are stored in it and printed in it."""

import json
import re
from functools import cache

from daymem.core import files

UNKNOWN = "出错了：{}"


@cache
def catalogue() -> dict[str, str]:
    """`{}` stands for a value. The Chinese may number them."""
    return dict(json.loads((files.bundled("templates") / "messages.json").read_bytes()))


def _in_chinese(message: str) -> str | None:
    for english, chinese in catalogue().items():
        if match := re.fullmatch("(.*?)".join(map(re.escape, english.split("{}"))), message):
            return chinese.format(*(_in_chinese(value) or value for value in match.groups()))
    return None


def translated(message: str, language: str) -> str:
    """What another program said has no translation, and is quoted."""
    if language != "zh":
        return message
    return _in_chinese(message) or UNKNOWN.format(message)
