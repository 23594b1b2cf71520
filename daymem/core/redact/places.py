"""Finds secrets by where they stand: after a program's option, in a cookie, in a column of a table."""

import re
from collections.abc import Iterator

from daymem.core.redact.labels import Kind, find_labels
from daymem.core.redact.links import Span, holds_secret, read_value, whole_span
from daymem.core.redact.values import Link, is_secret

SAME_STEP = r"[^\n;&|]{0,300}?"
ACCOUNT = r"""["'][^"'\n]{1,60}["'], ?(?=["'])"""
# Each place: words of which one must be in the text, what stands before the password, and how firmly that ties it.
OPTIONS = (
    ("mysql mariadb 7z rar", rf"\b(?:mysql\w{{0,9}}|mariadb\S{{0,9}}|7z[az]?|unrar|rar)\b{SAME_STEP} -p", Link.LITERAL),
    ("sshpass", r"\bsshpass -p ?", Link.LITERAL),
    ("mongo login", rf"\b(?:mongo\w{{0,9}}|login)\b{SAME_STEP} -p ?", Link.STATED),
    ("sqlcmd zip", rf"\b(?:sqlcmd|zip|unzip)\b{SAME_STEP} -P ?", Link.STATED),
    ("redis-cli", rf"\bredis-cli\b{SAME_STEP} -a ", Link.LITERAL),
    ("secret", rf"\bsecret set\b{SAME_STEP} (?:-b|--body) ", Link.STATED),
    ("ldap", rf"\bldap\w{{1,9}}\b{SAME_STEP} -w ", Link.STATED),
    ("openssl", rf"\bopenssl\b{SAME_STEP} -(?:k|passin|passout) ", Link.STATED),
    (
        "curl wget http",
        rf"""\b(?:curl|wget|http(?= )){SAME_STEP} (?:-u ?|--user[ =]|-a )["']?[^\s:"']{{0,99}}:""",
        Link.LITERAL,
    ),
    ("htpasswd", r"\bhtpasswd -\w{0,4}b\w{0,4} \S{1,200} \S{1,60} ", Link.LITERAL),
    ("chpasswd", r"""\becho ["']?[\w.-]{1,32}:(?=[^\n|]{1,200}\| ?(?:sudo )?chpasswd)""", Link.LITERAL),
    ("sudo", r"\becho (?=[^\n|]{1,200}\| ?sudo -S)", Link.LITERAL),
    ("securestring", r"(?i:ConvertTo-SecureString) (?:-String )?(?!-)", Link.STATED),
)
OTHER_PLACES = (
    ("identified", r"(?i:identified (?:with \w{1,30} )?by) (?=')", Link.LITERAL),
    ("password", r"(?:PASSWORD|with password|[a-z]Password|--password) (?=['\"])", Link.LITERAL),
    ("machine", r"\bmachine \S{1,99}\s{1,20}login \S{1,99}\s{1,20}password ", Link.LITERAL),  # .netrc
    ("requirepass", r"(?m:^)requirepass ", Link.LITERAL),
    ("auth login credential", rf"(?:[Aa]uth ?[=:]? ?|login|Credentials?)\({ACCOUNT}", Link.CODE),
)
PLACES = [(hints.split(), re.compile(before, re.ASCII), link) for hints, before, link in OPTIONS + OTHER_PLACES]
BEFORE_ITS_LABEL = re.compile(r"(?: is (?:my|the|our)(?: \w{1,20}){0,2} password\b| ?就?是[^\s，。]{0,8}密码(?!\w))")
LAST_WORD = re.compile(r"(?<![!-~])[`\"']?([!#-&(-_a-~]+)[`\"']?\Z")
COOKIE_LINE = re.compile(r"cookie\\?[\"']?\s?(?:[:=：是]| )\s?\\?[\"']?([ !#-&(-~]{1,8000})")
COOKIE = re.compile(r"(?<![\w.-])([\w.-]{1,60})=([^;\s\\`]+)")
SESSION_COOKIE = re.compile("sess|sid|auth|token|jwt|login|remember")
TABLE = re.compile(r"^ *(\|.*)\n *\|[-:| ]+\r?\n((?: *\|.*(?:\n|$))+)", re.MULTILINE)
CELL = re.compile(r"\|[ `*]*+([^|\n]*)")


def placed_secrets(text: str, lowered: str) -> Iterator[Span]:
    yield from _after_options(text, lowered)
    if "password" in lowered or "密码" in text:
        yield from _before_labels(text)
    if "cookie" in lowered:
        yield from _in_cookies(text, lowered)
    if "-|" in text or "- |" in text or ":|" in text or ": |" in text:
        yield from _in_columns(text)


def _after_options(text: str, lowered: str) -> Iterator[Span]:
    for hints, pattern, link in PLACES:
        if not any(hint in lowered for hint in hints):
            continue
        done = 0
        for before in pattern.finditer(text):
            if before.end() < done:
                continue
            value = read_value(text, before.end())
            if value and holds_secret(text, value, Kind.PASSWORD, link):
                start, done = whole_span(text, value)
                yield start, done


def _before_labels(text: str) -> Iterator[Span]:
    for label in BEFORE_ITS_LABEL.finditer(text):
        word = LAST_WORD.search(text, max(0, label.start() - 64), label.start())
        if word and is_secret(word[1], Kind.PASSWORD, Link.LOOSE):
            yield word.span(1)


def _in_cookies(text: str, lowered: str) -> Iterator[Span]:
    for line in COOKIE_LINE.finditer(lowered):
        for cookie in COOKIE.finditer(text, *line.span(1)):
            kind = Kind.KEY if SESSION_COOKIE.search(cookie[1].lower()) else Kind.TOKEN
            if is_secret(cookie[2], kind, Link.STATED):
                yield cookie.span(2)


def _in_columns(text: str) -> Iterator[Span]:
    for table in TABLE.finditer(text):
        kinds = [_kind_of_column(cell[1]) for cell in CELL.finditer(table[1])]
        if not any(kinds):
            continue
        start = table.start(2)
        for row in table[2].split("\n"):
            for kind, cell in zip(kinds, CELL.finditer(row), strict=False):
                value = cell[1].rstrip(" `*\r")
                if kind and is_secret(value, kind, Link.LOOSE):
                    yield start + cell.start(1), start + cell.start(1) + len(value)
            start += len(row) + 1


def _kind_of_column(heading: str) -> Kind | None:
    heading = heading.rstrip(" `*")
    if not heading.isascii():
        heading = heading.lower()  # which may change its length
    for label in find_labels(heading, heading.lower()):
        if label.end == len(heading) and not label.vague and label.kind is not Kind.PIN:
            return label.kind
    return None
