"""Secrets on a command line. There an option or a variable is proof enough, so even a plain word goes."""

import re
from collections.abc import Iterator
from itertools import pairwise

from daymem.core.patterns import regex
from daymem.core.redact import MARK, find_secrets, redact, replace_spans
from daymem.core.redact.arguments import LITERAL_DOLLAR, Step, program_of, secret_arguments, steps_of, stores_a_secret
from daymem.core.redact.error_output import SECRET_FILE, may_quote_secrets, unknown_words
from daymem.core.redact.links import Span
from daymem.core.redact.places import OPTIONS
from daymem.core.redact.values import is_unmistakable

# A whole word of the shell, whose quotes may hold escaped ones, or be cut off with the line.
QUOTED = r"""(?:"(?:[^"\\\n]|\\.){1,500}+(?:"|(?<=…)$)|'[^'\n]{1,500}+(?:'|(?<=…)$))"""
VALUE = rf"""(?P<value>{QUOTED}|(?:\\[ ;&|()]|[^\s"';&|)]){{1,500}})"""
SECRET_WORD = (
    r"(?:pass(?:word|wd|phrase)?|pwd|secret|token|credentials?|auth|cookie|(?:api|access|secret|private)[_-]?key)"
)
SUFFIX = r"(?!_file|_path|_dir)(?:_[a-z0-9]{1,12})?"
OPTION_NAME = rf"(?:(?:src|dest)?(?:store|key)|new|old)?{SECRET_WORD}(?:-?(?:string|value|binary|text|data))?"
BEFORE_A_SECRET = (
    rf"(?i:(?<![\w-])--?(?!no-|ask-)(?:[a-z]{{1,20}}[-_]){{0,3}}{OPTION_NAME})(?:=|[ \t]+)(?![-<>])",
    rf"(?i:(?<![a-z0-9])(?!(?:old)?pwd=/)[a-z]{{0,12}}{SECRET_WORD}{SUFFIX}|_key)=(?!=|[\"'] )",
    rf"(?i:\b(?:set|setx|setenv|(?<!git )add)[ ]+[\w./:@-]{{0,60}}(?:{SECRET_WORD}|_key))[ ]+(?:= )?(?![-=])",
    r"(?i:identified by|with password) ",
    r"(?i:(?<= )/pass(?:word)?:)",
    r"--(?:(?:set-|update-)?env-vars[ =]|environment [\"']?Variables=)",
    *(before for _, before, _ in OPTIONS),
)
HEADER_LINE = (
    r"""(?i:["'](?:[\w-]{0,30}(?:authorization|cookie|token|key|secret)):) ?(?P<value>[^"'\n ][^"'\n]{0,2000})"""
)
PATTERNS = [regex(before + VALUE) for before in BEFORE_A_SECRET] + [regex(HEADER_LINE)]
HINT = regex(
    "pass|pwd|secret|token|cred|auth|cookie|key|identified|secure| -[pauwk]|user|openssl|--(?:set-|update-)?env"
)
NOT_A_VALUE = regex(r"""["']?(?:\w+ )?(?:[$%…].*|\[REDACTED\].*|fileb?://.*|true|false|[01])["']?""", re.IGNORECASE)
SCHEME = regex("^(?:Bearer|Basic|token) ")
ASSIGNMENT = regex(r"(\w+)=")
VARIABLE = regex(r"\$\{?(\w+)")
SHORT_OPTION = regex("-[pPwkKa]")  # the letters that programs choose for a password or a key
EDITORS = ("sed", "perl", "sops", "yq")
EDITORS_OPTION = regex(r"""--?[A-Za-z.-]+|''|""|sed|perl|sops|yq|…|'?[\d,]+p'?""")
SHORTEST_ECHOED = 4
MOST_ECHOED = 50  # each costs a pass over both texts


def redact_command(line: str, output: str) -> tuple[str, str]:
    """A failing program often repeats what it was given, so each secret of the line leaves the output too."""
    steps = list(steps_of(line))
    spans = [*_secrets_in(line), *_stored_secrets(steps), *_edits_of_secret_files(steps), *_after_short_options(steps)]
    secrets = dict.fromkeys(SCHEME.sub("", line[start:end].strip("\"'")) for start, end in spans)
    echoed = [secret for secret in secrets if len(secret) >= SHORTEST_ECHOED and secret not in MARK][:MOST_ECHOED]
    line = replace_spans(line, [*spans, *_repeats(echoed, line)])
    output = replace_spans(output, [*_secrets_in(output), *_repeats(echoed, output)])
    line = _settled(line)
    if output and may_quote_secrets(steps, output):
        output = replace_spans(output, unknown_words(output, line))
    return line, _settled(output)


def _stored_secrets(steps: list[Step]) -> Iterator[Span]:
    """The arguments of the steps that store a secret, and the variables from which the line fills them."""
    storing = list(filter(stores_a_secret, steps))
    for step in storing:
        yield from (argument.word.span for argument in secret_arguments(step))
    words = [word for step in steps for word in step] if storing else []
    used = {name for word in words for name in VARIABLE.findall(word.text)}
    for word in words:
        if (assignment := ASSIGNMENT.match(word.text)) and assignment[1] in used:
            value = word.after(assignment.end())
            if value.text and not NOT_A_VALUE.fullmatch(value.text):
                yield value.span


def _edits_of_secret_files(steps: list[Step]) -> Iterator[Span]:
    for step in steps:
        if program_of(step) in EDITORS and any(SECRET_FILE.search(word.text) for word in step):
            for word in step[1:]:
                if not SECRET_FILE.search(word.text) and not EDITORS_OPTION.fullmatch(word.text):
                    yield word.span


def _after_short_options(steps: list[Step]) -> Iterator[Span]:
    """Of any program, so the value must look like nothing but a secret."""
    for step in steps:
        for option, value in pairwise(step):
            if SHORT_OPTION.fullmatch(option.text) and is_unmistakable(value.unquoted().text):
                yield value.span


def _secrets_in(text: str) -> list[Span]:
    spans = find_secrets(text)
    if HINT.search(text.lower()):
        for pattern in PATTERNS:
            for found in pattern.finditer(text):
                if LITERAL_DOLLAR.match(found["value"]) or not NOT_A_VALUE.fullmatch(found["value"]):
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
