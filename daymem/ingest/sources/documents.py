"""A document that was written beside a chat, as Markdown."""

import re


def document(title: str, content: str, language: str | None = None) -> str:
    """Returns the content under its title. `language` is None for prose, and empty for code in an unknown one."""
    if not content.strip():
        return ""
    if language is not None:
        content = _fenced(content, language)
    title = " ".join(title.split())
    # A document often begins with its own title.
    if not title or content.lstrip("#* \n").partition("\n")[0].rstrip("* ") == title:
        return content
    return f"{title_line(title)}\n\n{content}"


def title_line(title: str) -> str:
    escaped = re.sub(r"[\\*`]|(?<![^\W_])_|_(?![^\W_])", r"\\\g<0>", title.strip())
    return f"**{escaped}**"


def _fenced(code: str, language: str) -> str:
    longest = max(map(len, re.findall("`+", code)), default=0)
    fence = "`" * max(3, longest + 1)
    label = re.sub(r"[\s`]", "", language)
    return f"{fence}{label}\n{code.rstrip()}\n{fence}"
