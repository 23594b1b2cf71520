"""Finds secrets by where they stand: after a program's option, in a cookie, in a column of a table."""

import re
from collections.abc import Iterator

from daymem.core.patterns import regex
from daymem.core.redact.labels import Kind, find_labels, lower_in_place
from daymem.core.redact.links import Span, holds_secret, read_value, whole_span
from daymem.core.redact.values import Link, are_unrelated_words, is_placeholder, is_secret

SAME_STEP = r"[^\n;&|]{0,300}?"
LOGIN = "(?:docker|podman|nerdctl|registry|az|oc|cf|skopeo|oras) login"
NO_PORTS = r"(?! ?[\d.]+:\d)"  # as in `docker run --name mysql -p3306:3306`
ACCOUNT = r"""(?:["'][^"'\n]{1,60}["']|[\w.]{1,30}), ?"""
# Each place: words of which one must be in the text, what stands before the password, and how firmly that ties it.
OPTIONS = (
    (
        "mysql mariadb 7z rar",
        rf"\b(?:mysql\w{{0,9}}|mariadb\S{{0,9}}|7z[az]?|unrar|rar)\b{SAME_STEP} -p{NO_PORTS}",
        Link.LITERAL,
    ),
    ("sshpass", r"\bsshpass -p ?", Link.LITERAL),
    (
        "mongo login",
        rf"\b(?:mongo\w{{0,9}}|{LOGIN})(?= ){SAME_STEP} -p ?{NO_PORTS}",
        Link.LITERAL,
    ),
    (
        "sqlcmd zip mosquitto ipmitool",
        rf"\b(?:sqlcmd|zip|unzip|mosquitto_[ps]ub|ipmitool)(?= ){SAME_STEP} -P ?",
        Link.LITERAL,
    ),
    ("sqlplus expdp impdp", r"\b(?:sqlplus|expdp|impdp) (?:-\w )?\w{1,30}/", Link.LITERAL),
    ("smbclient", rf"\bsmbclient\b{SAME_STEP} -U ?[\w.\\/-]{{1,60}}%", Link.LITERAL),
    ("user", r"\bnet user [\w.-]{1,30} (?!/)", Link.STATED),
    ("redis-cli", rf"\bredis-cli\b{SAME_STEP} -a ", Link.LITERAL),
    ("secret", rf"\bsecret set\b{SAME_STEP} (?:-b|--body) ", Link.LITERAL),
    ("ssh-keygen", rf"\bssh-keygen\b{SAME_STEP} -[a-z]{{0,3}}N ?", Link.LITERAL),
    ("ssh-keygen", rf"\bssh-keygen\b{SAME_STEP} -[a-z]{{0,3}}P ?", Link.LITERAL),
    ("ldap", rf"\bldap\w{{1,9}}\b{SAME_STEP} -w ", Link.LITERAL),
    ("openssl", rf"\bopenssl\b{SAME_STEP} -(?:k|K|passin|passout|hmac) (?!env:|file:|fd:|stdin)", Link.LITERAL),
    ("pass:", r"(?<= -)pass(?:in|out|word)? (?=[\"']?pass:)", Link.LITERAL),
    ("openssl", r"\bopenssl passwd(?: -salt \S{1,40}| -\w{1,9}){0,4}+ ", Link.LITERAL),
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
    ("identified", r"(?i:identified (?:with \w{1,30} )?by) (?=['\"])", Link.LITERAL),
    ("password", r"(?:PASSWORD|with password|[a-z]Password|--password) (?=['\"])", Link.LITERAL),
    ("machine", r"\bmachine \S{1,99}\s{1,20}login \S{1,99}\s{1,20}password ", Link.LITERAL),  # .netrc
    ("login", r"""\blogin\(["'][\w.+-]{1,60}@[\w.-]{1,60}["'], ?(?=["'])""", Link.LITERAL),
    ("requirepass", r"(?m:^)requirepass ", Link.LITERAL),
    ("auth login credential", rf"(?:[Aa]uth ?[=:]? ?|login|Credentials?)\({ACCOUNT}(?=[\"'])", Link.CODE),
    ("getconnection", rf"getConnection\([^,\n]{{1,200}}, ?{ACCOUNT}(?=[\"'])", Link.LITERAL),
)
PLACES = [(hints.split(), regex(before, re.ASCII), link) for hints, before, link in OPTIONS + OTHER_PLACES]
ANY_PLACE = regex("|".join(hint for hints, _, _ in PLACES for hint in hints))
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
    if ANY_PLACE.search(lowered):
        yield from _after_options(text, lowered)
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


def _in_plain_words(lowered: str) -> Iterator[Span]:
    """Where they end the sentence or the line, and say nothing about the password."""
    for pattern in (OWN_PASSWORD, PASSPHRASE_SETTING):
        for found in pattern.finditer(lowered):
            if are_unrelated_words(found[1]):
                yield found.span(1)


def _after_accounts(text: str, lowered: str) -> Iterator[Span]:
    """As a server is handed over: `10.2.3.4 root …`."""
    for account in ADDRESS_AND_ACCOUNT.finditer(lowered):
        value = read_value(text, account.end())
        if value and holds_secret(text, value, Kind.PASSWORD, Link.LOOSE):
            yield whole_span(text, value)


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
    """A table with commas, semicolons or tabs goes on while its rows have as many cells as its heading."""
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
