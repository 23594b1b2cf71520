"""Finds secrets by where they stand: after a program's option, in a cookie, in a column of a table."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from daymem.core.patterns import regex
from daymem.core.redact.labels import Kind, find_labels, lower_in_place
from daymem.core.redact.links import Span, password_at
from daymem.core.redact.values import Link, are_unrelated_words, is_placeholder, is_secret
from daymem.core.text import contains_any


class Place(NamedTuple):
    """A place in which a password stands."""

    hints: list[str]  # the pattern is tried only if the text, in lower case, has one of these
    before: re.Pattern[str]
    link: Link


def _place(hints: str, before: str, link: Link = Link.LITERAL) -> Place:
    return Place(hints.split("|"), regex(before, re.ASCII), link)


SAME_STEP = r"[^\n;&|]{0,300}?"
LOGIN = "(?:docker|podman|nerdctl|registry|az|oc|cf|skopeo|oras) login"
NO_PORTS = r"(?! ?[\d.]+:\d)"  # as in `docker run --name mysql -p3306:3306`
ACCOUNT = r"""(?:["'][^"'\n]{1,60}["']|[\w.]{1,30}), ?"""
ANY_OPTION = regex(r"-(?<= -)[\w-]")
# These are tried only on a text with ANY_OPTION, which most prose lacks.
AFTER_OPTIONS = (
    _place(
        "mysql|mariadb|7z|rar", rf"\b(?:mysql\w{{0,9}}|mariadb\S{{0,9}}|7z[az]?|unrar|rar)\b{SAME_STEP} -p{NO_PORTS}"
    ),
    _place("sshpass", r"\bsshpass -p ?"),
    _place("mongo|login", rf"\b(?:mongo\w{{0,9}}|{LOGIN})(?= ){SAME_STEP} -p ?{NO_PORTS}"),
    _place("sqlcmd|zip|mosquitto|ipmitool", rf"\b(?:sqlcmd|zip|unzip|mosquitto_[ps]ub|ipmitool)(?= ){SAME_STEP} -P ?"),
    _place("smbclient", rf"\bsmbclient\b{SAME_STEP} -U ?[\w.\\/-]{{1,60}}%"),
    _place("redis-cli", rf"\bredis-cli\b{SAME_STEP} -a "),
    _place("secret set", rf"\bsecret set\b{SAME_STEP} (?:-b|--body) "),
    _place("ssh-keygen", rf"\bssh-keygen\b{SAME_STEP} -[a-z]{{0,3}}N ?"),
    _place("ssh-keygen", rf"\bssh-keygen\b{SAME_STEP} -[a-z]{{0,3}}P ?"),
    _place("ldap", rf"\bldap\w{{1,9}}\b{SAME_STEP} -w "),
    _place("openssl", rf"\bopenssl\b{SAME_STEP} -(?:k|K|passin|passout|hmac) (?!env:|file:|fd:|stdin)"),
    _place("pass:", r"(?<= -)pass(?:in|out|word)? (?=[\"']?pass:)"),
    _place(
        "curl|wget|http ", rf"""\b(?:curl|wget|http(?= )){SAME_STEP} (?:-u ?|--user[ =]|-a )["']?[^\s:"']{{0,99}}:"""
    ),
    _place("htpasswd", r"\bhtpasswd -\w{0,4}b\w{0,4} \S{1,200} \S{1,60} "),
    _place("sudo -s", r"\becho (?=[^\n|]{1,200}\| ?sudo -S)"),
)
AMONG_ARGUMENTS = (
    _place("sqlplus|expdp|impdp", r"\b(?:sqlplus|expdp|impdp) (?:-\w )?\w{1,30}/"),
    _place("net user", r"\bnet user [\w.-]{1,30} (?!/)", Link.STATED),
    _place("passwd", r"\bopenssl passwd(?: -salt \S{1,40}| -\w{1,9}){0,4}+ "),
    _place("passwd", r"""\becho ["']?[\w.-]{1,32}:(?=[^\n|]{1,200}\| ?(?:sudo )?chpasswd)"""),
    _place("securestring", r"(?i:ConvertTo-SecureString) (?:-String )?(?!-)", Link.STATED),
)
IN_CODE = (
    _place("identified", r"(?i:identified (?:with \w{1,30} )?by) (?=['\"])"),
    _place("password", r"(?:PASSWORD|with password|[a-z]Password|--password) (?=['\"])"),
    _place("password", r"\bmachine \S{1,99}\s{1,20}login \S{1,99}\s{1,20}password "),  # .netrc
    _place("login(", r"""\blogin\(["'][\w.+-]{1,60}@[\w.-]{1,60}["'], ?(?=["'])"""),
    _place("requirepass", r"(?m:^)requirepass "),
    _place("auth|login(|credential", rf"(?:[Aa]uth ?[=:]? ?|login|Credentials?)\({ACCOUNT}(?=[\"'])", Link.CODE),
    _place("getconnection", rf"getConnection\([^,\n]{{1,200}}, ?{ACCOUNT}(?=[\"'])"),
)
WITHOUT_OPTIONS = AMONG_ARGUMENTS + IN_CODE
HINTS_WITHOUT_OPTIONS = set().union(*(place.hints for place in WITHOUT_OPTIONS))
BEFORE_ITS_LABEL = regex(
    r"(?:,| [-—])? (?:is|as|for|that's|that is) (?:my|the|our|your)(?: \w{1,20}){0,2} password(?! ?\w)"
    r"| \((?:user(?:name)? ?/ ?)?password\)"
    r"| ?(?:就?是|作为|当作?)[^\s，。]{0,8}密码(?!\w)"
)
PGPASS_LINE = regex(
    r"^(?:[\w.-]{1,99}:(?:[56]432|543\d|\*)|\*:(?:\d{4,5}|\*)):[A-Za-z_*][\w*-]{0,62}:[A-Za-z_*][\w.@*-]{0,62}:(\S+)\r?$",
    re.MULTILINE | re.ASCII,
)
ADDRESS_AND_ACCOUNT = regex(
    r"\.\d{1,3}\.\d{1,3}(?::\d{1,5})?[ ,，/]{1,3}(?:root|admin|administrator|ubuntu)[ ,，/]{1,3}"
)
OWN_PASSWORD = regex(
    r"\b(?:my|our)(?: \w{1,20})? pass(?:word|phrase) is:? ([a-z]+(?: [a-z]+){0,11})(?=[.!,]?(?:$|\n)|[.!] )"
)
PASSPHRASE_SETTING = regex(r"^[ \t]{0,9}\w{0,30}passphrase ?[=:] ?(\w+(?: \w+){1,11})\r?$", re.MULTILINE | re.ASCII)
LAST_WORD = regex(r"(?<![!-~])[`\"']?([!#-&(-_a-~]+)[`\"']?\Z")
COOKIE_LINE = regex(r"cookie\\?[\"']?\s?(?:[:=：是]| )\s?\\?[\"']?([ !#-&(-~]{1,8000})")
COOKIE = regex(r"(?<![\w.-])([\w.-]{1,60})=([^;\s\\`]+)")
SESSION_COOKIE = regex("sess|sid|auth|token|jwt|login|remember")
TABLE = regex(r"^ *(\|.*)\n *\|[-:| ]+\r?\n((?: *\|.*(?:\n|$))+)", re.MULTILINE)
HEADINGS = regex(r"^(?:[\w -]{1,30}+([,;\t])){1,30}+[\w -]{1,30}+(?=\r?\n)", re.MULTILINE)
INSERT = regex(r"insert into [^\s(]{1,99} ?\(([^()]{1,500})\)\s{0,9}values", re.IGNORECASE)
INSERTED_ROW = regex(r"[\s,]{0,40}\(((?:'[^']{0,500}'|\(\)|[^'()]){1,500}+)\)")
INSERTED_VALUE = regex(r" {0,9}+(?:'([^']*)'|[^,\s][^,]*)")
ROW = regex(r"\r?\n([^\r\n]+)")
CELL = regex(r"\|[ `*]*+([^|\n]*)")


def placed_secrets(text: str, lowered: str) -> Iterator[Span]:
    if ANY_OPTION.search(text):
        yield from _in_places(AFTER_OPTIONS, text, lowered)
    if contains_any(lowered, HINTS_WITHOUT_OPTIONS):
        yield from _in_places(WITHOUT_OPTIONS, text, lowered)
    if "password" in lowered or "密码" in text:
        yield from _before_labels(text)
        yield from _in_separated_values(text)
    if "password is" in lowered or "passphrase" in lowered:
        yield from _in_plain_words(lowered)
    if "432:" in text or ":543" in text or "*:" in text:
        yield from (line.span(1) for line in PGPASS_LINE.finditer(text) if not is_placeholder(line[1]))
    if "root" in lowered or "admin" in lowered or "ubuntu" in lowered:
        yield from _after_accounts(text, lowered)
    if "insert into" in lowered:
        yield from _in_inserted_rows(text)
    if "cookie" in lowered:
        yield from _in_cookies(text, lowered)
    if "|" in text and contains_any(text, ("-|", "- |", ":|", ": |")):
        yield from _in_columns(text)


def _in_places(places: tuple[Place, ...], text: str, lowered: str) -> Iterator[Span]:
    for place in places:
        if not contains_any(lowered, place.hints):
            continue
        done = 0
        for before in place.before.finditer(text):
            if before.end() >= done and (span := password_at(text, before.end(), place.link)):
                done = span[1]
                yield span


def _before_labels(text: str) -> Iterator[Span]:
    for label in BEFORE_ITS_LABEL.finditer(text):
        word = LAST_WORD.search(text, max(0, label.start() - 64), label.start())
        if word and is_secret(word[1], Kind.PASSWORD, Link.LOOSE):
            yield word.span(1)


def _in_plain_words(lowered: str) -> Iterator[Span]:
    """Finds a password of plain words, if they end the sentence or the line and say nothing about the password."""
    for pattern in (OWN_PASSWORD, PASSPHRASE_SETTING):
        for match in pattern.finditer(lowered):
            if are_unrelated_words(match[1]):
                yield match.span(1)


def _after_accounts(text: str, lowered: str) -> Iterator[Span]:
    """Finds the password after a server's address and account: `10.2.3.4 root …`."""
    for account in ADDRESS_AND_ACCOUNT.finditer(lowered):
        if span := password_at(text, account.end(), Link.LOOSE):
            yield span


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


def _in_separated_values(text: str) -> Iterator[Span]:
    """Reads tables with commas, semicolons or tabs. One goes on while its rows have as many cells as its heading."""
    end = 0
    for headings in HEADINGS.finditer(text):
        if headings.start() < end:
            continue
        separator = headings[1]
        kinds = [_kind_of_column(heading) for heading in headings[0].split(separator)]
        end = headings.end()
        while any(kinds) and (row := ROW.match(text, end)) and row[1].count(separator) == len(kinds) - 1:
            start, end = row.span(1)
            for kind, cell in zip(kinds, row[1].split(separator), strict=True):
                if kind and is_secret(cell.strip(' "'), kind, Link.LOOSE):
                    yield start, start + len(cell)
                start += len(cell) + 1


def _in_inserted_rows(text: str) -> Iterator[Span]:
    for insert in INSERT.finditer(text):
        kinds = [_kind_of_column(column.strip(' \n"')) for column in insert[1].split(",")]
        end = insert.end()
        while any(kinds) and (row := INSERTED_ROW.match(text, end)):
            end = row.end()
            for kind, value in zip(kinds, INSERTED_VALUE.finditer(text, *row.span(1)), strict=False):
                if kind and value[1] and is_secret(value[1], kind, Link.LITERAL):
                    yield value.span(1)


def _kind_of_column(heading: str) -> Kind | None:
    heading = heading.rstrip(" `*")
    for label in find_labels(heading, lower_in_place(heading)):
        if label.end == len(heading) and not label.vague and label.kind is not Kind.PIN:
            return label.kind
    return None
