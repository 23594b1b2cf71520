"""Secrets on a command line. There an option or a variable is proof enough, so even a plain word goes."""

import re
from collections.abc import Iterator
from functools import lru_cache
from itertools import chain, pairwise

from daymem.core.patterns import regex
from daymem.core.redact import LONGEST_CACHED, MARK, find_secrets, redact, replace_spans
from daymem.core.redact.arguments import (
    LITERAL_DOLLAR,
    SECRET_FILE,
    ShellStep,
    may_quote_secrets,
    program_of,
    secret_arguments,
    steps_of,
    stores_a_secret,
    unknown_words,
)
from daymem.core.redact.labelled import Span
from daymem.core.redact.places import AFTER_OPTIONS, AMONG_ARGUMENTS
from daymem.core.redact.values import is_unmistakable, lower_in_place
from daymem.core.text import contains_any

# A whole word of the shell, whose quotes may hold escaped ones, or be cut off with the line.
QUOTED = r"""(?:"(?:[^"\\\n]|\\.){1,500}+(?:"|(?<=…)$)|'[^'\n]{1,500}+(?:'|(?<=…)$))"""
VALUE = rf"""(?P<value>{QUOTED}|(?:\\[ ;&|()]|[^\s"';&|)]){{1,500}})"""
SECRET_WORD = (
    r"(?:pass(?:word|wd|phrase)?|pwd|secret|token|credentials?|auth|cookie|(?:api|access|secret|private)[_-]?key)"
)
SUFFIX = r"(?!_file|_path|_dir)(?:_[a-z0-9]{1,12})?"
OPTION_NAME = rf"(?:(?:src|dest)?(?:store|key)|new|old)?{SECRET_WORD}(?:-?(?:string|value|binary|text|data))?"
NAMED_OPTION = rf"(?i:(?<![\w-])--?(?!no-|ask-)(?:[a-z]{{1,20}}[-_]){{0,3}}{OPTION_NAME})(?:=|[ \t]+)(?![-<>])"
NAMED_VARIABLE = rf"(?i:(?<![a-z0-9])(?!(?:old)?pwd=/)[a-z]{{0,12}}{SECRET_WORD}{SUFFIX}|_key)=(?!=|[\"'] )"
SETTING = rf"(?i:\b(?:set|setx|setenv|(?<!git )add)[ ]+[\w./:@-]{{0,60}}(?:{SECRET_WORD}|_key))[ ]+(?:= )?(?![-=])"
HEADER = r"""(?i:["'](?:[\w-]{0,30}(?:authorization|cookie|token|key|secret)):) ?(?P<value>[^"'\n ][^"'\n]{0,2000})"""
SECRET_HINTS = ("pass", "pwd", "secret", "token", "cred", "auth", "cookie", "key")
OPTION_HINTS = (" -p", " -a", " -u", " -w", " -k")
# No pattern is tried on a text without one of these, and then each only if the text has one of its own hints.
HINTS = (*SECRET_HINTS, *OPTION_HINTS, "identified", "secure", "user", "openssl", "--env", "--set-env", "--update-env")
PATTERNS = (
    (SECRET_HINTS, regex(NAMED_OPTION + VALUE)),
    (SECRET_HINTS, regex(NAMED_VARIABLE + VALUE)),
    (SECRET_HINTS, regex(SETTING + VALUE)),
    (SECRET_HINTS, regex(HEADER)),
    (["identified by", "with password"], regex(rf"(?i:identified by|with password) {VALUE}")),
    (["/pass"], regex(rf"(?i:(?<= )/pass(?:word)?:){VALUE}")),
    (["env-vars", "--env"], regex(rf"--(?:(?:set-|update-)?env-vars[ =]|environment [\"']?Variables=){VALUE}")),
    *((place.hints, regex(place.before.pattern + VALUE)) for place in AFTER_OPTIONS + AMONG_ARGUMENTS),
)
NOT_A_VALUE = regex(r"""["']?(?:\w+ )?(?:[$%…].*|\[REDACTED\].*|fileb?://.*|true|false|[01])["']?""", re.IGNORECASE)
SCHEME = regex("^(?:Bearer|Basic|token) ")
ASSIGNMENT = regex(r"(\w+)=")
VARIABLE = regex(r"\$\{?(\w+)")
SHORT_OPTIONS = ("-p", "-P", "-w", "-k", "-K", "-a")  # the letters that programs choose for a password or a key
EDITORS = ("sed", "perl", "sops", "yq")
EDITORS_OPTION = regex(r"""--?[A-Za-z.-]+|''|""|sed|perl|sops|yq|…|'?[\d,]+p'?""")
SHORTEST_ECHOED = 4
MOST_ECHOED = 50  # each costs a pass over both texts


def redact_command(line: str, output: str) -> tuple[str, str]:
    """Returns both without secrets. A failing program often repeats its input, so the line's leave the output too."""
    if len(line) + len(output) <= LONGEST_CACHED:  # an agent runs the same few commands again and again
        return _redact_command(line, output)
    return _redact_command.__wrapped__(line, output)


@lru_cache(maxsize=1024)
def _redact_command(line: str, output: str) -> tuple[str, str]:
    steps = list(steps_of(line))
    spans = [*_secrets_in(line), *_stored_secrets(steps)]
    for step in steps:
        if program_of(step) in EDITORS and any(SECRET_FILE.search(word.text) for word in step):
            for word in step[1:]:
                if not SECRET_FILE.search(word.text) and not EDITORS_OPTION.fullmatch(word.text):
                    spans.append(word.span)
        for option, value in pairwise(step):  # of any program, so the value must look like nothing but a secret
            if option.text in SHORT_OPTIONS and is_unmistakable(value.unquoted().text):
                spans.append(value.span)
    secrets = dict.fromkeys(SCHEME.sub("", line[start:end].strip("\"'")) for start, end in spans)
    echoed = [secret for secret in secrets if len(secret) >= SHORTEST_ECHOED and secret not in MARK][:MOST_ECHOED]
    line = _redacted_again(replace_spans(line, [*spans, *_repeats(echoed, line)]))
    if not output:
        return line, ""
    output = replace_spans(output, [*_secrets_in(output), *_repeats(echoed, output)])
    if may_quote_secrets(steps, output):
        output = replace_spans(output, unknown_words(output, line))
    return line, _redacted_again(output)


def _stored_secrets(steps: list[ShellStep]) -> Iterator[Span]:
    """Yields the arguments of the steps that store a secret, and the variables from which the line fills them."""
    if not any(map(stores_a_secret, steps)):
        return
    for step in steps:
        for word, _ in secret_arguments(step):
            yield word.span
    used = set(VARIABLE.findall(" ".join(word.text for word in chain(*steps))))
    for word in chain(*steps):
        if (assignment := ASSIGNMENT.match(word.text)) and assignment[1] in used:
            value = word.after(assignment.end())
            if value.text and not NOT_A_VALUE.fullmatch(value.text):
                yield value.span


def _secrets_in(text: str) -> list[Span]:
    spans = find_secrets(text)
    lowered = lower_in_place(text)
    if not contains_any(lowered, HINTS):
        return spans
    for hints, pattern in PATTERNS:
        if contains_any(lowered, hints):
            for match in pattern.finditer(text):
                if LITERAL_DOLLAR.match(match["value"]) or not NOT_A_VALUE.fullmatch(match["value"]):
                    spans.append(match.span("value"))
    return spans


def _redacted_again(text: str) -> str:
    """A mark can bring a label within reach of another value."""
    return redact(text) if MARK in text else text


def _repeats(secrets: list[str], text: str) -> Iterator[Span]:
    for secret in secrets:
        end = 0
        while (start := text.find(secret, end)) >= 0:
            end = start + len(secret)
            yield start, end
