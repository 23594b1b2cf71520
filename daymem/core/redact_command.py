"""Secrets on a command line. There an option or a variable is proof enough, so even a plain word goes."""

import re
from collections.abc import Iterator

from daymem.core.patterns import regex
from daymem.core.redact import MARK, find_secrets, redact, replace_spans
from daymem.core.redact.links import Span
from daymem.core.redact.places import OPTIONS

VALUE = r"""(?P<value>"[^"\n]{1,500}"|'[^'\n]{1,500}'|[^\s"';&|)]{1,500})"""
SECRET_WORD = (
    r"(?:pass(?:word|wd|phrase)?|pwd|secret|token|credentials?|auth|cookie|(?:api|access|secret|private)[_-]?key)"
)
SUFFIX = r"(?!_file|_path|_dir)(?:_[a-z0-9]{1,12})?"
BEFORE_A_SECRET = (
    rf"(?i:(?<![\w-])--?(?!no-|ask-)(?:[a-z]{{1,20}}-){{0,3}}{SECRET_WORD})(?:=|[ \t]+)(?![-<>])",
    rf"(?i:(?<![a-z0-9])(?!(?:old)?pwd=/)[a-z]{{0,12}}{SECRET_WORD}{SUFFIX}|_key)=(?!=|[\"'] )",
    rf"(?i:\b(?:set|setx|setenv|(?<!git )add)[ ]+[\w./:@-]{{0,60}}(?:{SECRET_WORD}|_key))[ ]+(?:= )?(?![-=])",
    r"(?i:identified by|with password) ",
    *(before for _, before, _ in OPTIONS),
)
HEADER_LINE = (
    r"""(?i:["'](?:[\w-]{0,30}(?:authorization|cookie|token|key|secret)):) ?(?P<value>[^"'\n ][^"'\n]{0,2000})"""
)
PATTERNS = [regex(before + VALUE) for before in BEFORE_A_SECRET] + [regex(HEADER_LINE)]
HINT = regex("pass|pwd|secret|token|cred|auth|cookie|key|identified|secure| -[pauwk]|user")
NOT_A_VALUE = regex(r"""["']?(?:\w+ )?(?:[$%…].*|\[REDACTED\].*|true|false|[01])["']?""", re.IGNORECASE)
SCHEME = regex("^(?:Bearer|Basic|token) ")
SHORTEST_ECHOED = 4
MOST_ECHOED = 50  # each costs a pass over both texts


def redact_command(line: str, output: str) -> tuple[str, str]:
    """A failing program often repeats what it was given, so each secret of the line leaves the output too."""
    spans = _secrets_in(line)
    secrets = dict.fromkeys(SCHEME.sub("", line[start:end].strip("\"'")) for start, end in spans)
    echoed = [secret for secret in secrets if len(secret) >= SHORTEST_ECHOED and secret not in MARK][:MOST_ECHOED]
    line = replace_spans(line, [*spans, *_repeats(echoed, line)])
    output = replace_spans(output, [*_secrets_in(output), *_repeats(echoed, output)])
    return _settled(line), _settled(output)


def _secrets_in(text: str) -> list[Span]:
    spans = find_secrets(text)
    if HINT.search(text.lower()):
        for pattern in PATTERNS:
            for found in pattern.finditer(text):
                if not NOT_A_VALUE.fullmatch(found["value"]):
                    spans.append(found.span("value"))
    return spans


def _repeats(secrets: list[str], text: str) -> Iterator[Span]:
    for secret in secrets:
        at = text.find(secret)
        while at >= 0:
            yield at, at + len(secret)
            at = text.find(secret, at + len(secret))


def _settled(text: str) -> str:
    """A mark can bring a label within reach of another value."""
    return redact(text) if MARK in text else text
