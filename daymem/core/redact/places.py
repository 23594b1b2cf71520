"""Finds secrets that need no label: by where they stand, as after an option or in a cookie, or by their own shape."""

import re
from collections.abc import Iterator
from itertools import chain
from string import ascii_letters, digits

from daymem.core.patterns import regex
from daymem.core.redact import values
from daymem.core.redact.labelled import Span, password_at
from daymem.core.redact.values import WORDS, Kind, Link, find_labels, is_placeholder, is_secret, lower_in_place
from daymem.core.text import contains_any

PRIVATE_KEY = regex(
    r"-----BEGIN [A-Z0-9 ]{0,30}PRIVATE KEY[A-Z ]{0,9}-----"
    r"(?:(?:(?!-----).){0,20000}-----END [A-Z0-9 ]{0,50}-----|(?:(?:\s|\\n)+[A-Za-z0-9+/=]{16,})*)",
    re.DOTALL,
)
VENDOR_KEY = regex(rf"(?:(?<![A-Za-z0-9-])|(?<=\\n))(?:{WORDS['vendor_keys']})", re.ASCII)
# Every vendor's key lies within a run of 15 or more of these characters, and runs are many times quicker to find than
# keys: in a copy of the text that has an x for each of them, a run is a literal, which `re` can skip to.
KEY_CHARACTERS = f"{ascii_letters}{digits}_.:-".encode()
TO_X = bytes.maketrans(KEY_CHARACTERS, b"x" * len(KEY_CHARACTERS))
LONG_RUN = regex(b"x" * 15 + b"x*")
URL_PASSWORD = regex(
    r"://[^\s:/@]{0,99}:(?!\d+[/?#]|\$?\{)([^\s/\"'，。]{1,200}|[^\s@:\"'，。]{1,200}(?<!/))(?=@[\w\[])"
)
URL_SIGNATURE = regex(r"[?&](?:sig|(?:[Xx]-\w{1,9}-)?[Ss]ignature)=([\w%+/=-]{16,})", re.ASCII)
GO_DATABASE_PASSWORD = regex(r":(?<=\w:)([^\s:\"']{1,200})@(?:tcp|unix)\(")
# These two are matched in lower case.
HEADER = regex(
    r"(?:bearer|authorization\\?[\"']?[:=]\s{0,9}\\?[\"']?(?:basic|token))\s{1,9}([\w.~+/=-]{12,})", re.ASCII
)
WEBHOOK = regex(
    r"/(?:(?<=hooks\.slack\.com/)services/|bot/v2/hook/|webhook/send\?key=|api/webhooks/)([\w/-]{16,})", re.ASCII
)
NOT_A_WORD = regex(r"[0-9=]|[A-Z]{2}[a-z]|[a-z][A-Z][a-z]?[A-Z]")


class SecretContext:
    def __init__(self, hints: str, before: str, link: Link = Link.LITERAL) -> None:
        self.hints = hints.split("|")  # the pattern is tried only if the text, in lower case, has one of these
        self.before = regex(before, re.ASCII)
        self.link = link


SAME_STEP = r"[^\n;&|]{0,300}?"
LOGIN = "(?:docker|podman|nerdctl|registry|az|oc|cf|skopeo|oras) login"
NO_PORTS = r"(?! ?[\d.]+:\d)"  # as in `docker run --name mysql -p3306:3306`
ACCOUNT = r"""(?:["'][^"'\n]{1,60}["']|[\w.]{1,30}), ?"""
ANY_OPTION = regex(r"-(?<= -)[\w-]")
# These are tried only on a text with ANY_OPTION, which most prose lacks.
AFTER_OPTIONS = (
    SecretContext(
        "mysql|mariadb|7z|rar", rf"\b(?:mysql\w{{0,9}}|mariadb\S{{0,9}}|7z[az]?|unrar|rar)\b{SAME_STEP} -p{NO_PORTS}"
    ),
    SecretContext("sshpass", r"\bsshpass -p ?"),
    SecretContext("mongo|login", rf"\b(?:mongo\w{{0,9}}|{LOGIN})(?= ){SAME_STEP} -p ?{NO_PORTS}"),
    SecretContext(
        "sqlcmd|zip|mosquitto|ipmitool", rf"\b(?:sqlcmd|zip|unzip|mosquitto_[ps]ub|ipmitool)(?= ){SAME_STEP} -P ?"
    ),
    SecretContext("smbclient", rf"\bsmbclient\b{SAME_STEP} -U ?[\w.\\/-]{{1,60}}%"),
    SecretContext("redis-cli", rf"\bredis-cli\b{SAME_STEP} -a "),
    SecretContext("secret set", rf"\bsecret set\b{SAME_STEP} (?:-b|--body) "),
    SecretContext("ssh-keygen", rf"\bssh-keygen\b{SAME_STEP} -[a-z]{{0,3}}N ?"),
    SecretContext("ssh-keygen", rf"\bssh-keygen\b{SAME_STEP} -[a-z]{{0,3}}P ?"),
    SecretContext("ldap", rf"\bldap\w{{1,9}}\b{SAME_STEP} -w "),
    SecretContext("openssl", rf"\bopenssl\b{SAME_STEP} -(?:k|K|passin|passout|hmac) (?!env:|file:|fd:|stdin)"),
    SecretContext("pass:", r"(?<= -)pass(?:in|out|word)? (?=[\"']?pass:)"),
    SecretContext(
        "curl|wget|http ", rf"""\b(?:curl|wget|http(?= )){SAME_STEP} (?:-u ?|--user[ =]|-a )["']?[^\s:"']{{0,99}}:"""
    ),
    SecretContext("htpasswd", r"\bhtpasswd -\w{0,4}b\w{0,4} \S{1,200} \S{1,60} "),
    SecretContext("sudo -s", r"\becho (?=[^\n|]{1,200}\| ?sudo -S)"),
)
AMONG_ARGUMENTS = (
    SecretContext("sqlplus|expdp|impdp", r"\b(?:sqlplus|expdp|impdp) (?:-\w )?\w{1,30}/"),
    SecretContext("net user", r"\bnet user [\w.-]{1,30} (?!/)", Link.STATED),
    SecretContext("passwd", r"\bopenssl passwd(?: -salt \S{1,40}| -\w{1,9}){0,4}+ "),
    SecretContext("passwd", r"""\becho ["']?[\w.-]{1,32}:(?=[^\n|]{1,200}\| ?(?:sudo )?chpasswd)"""),
    SecretContext("securestring", r"(?i:ConvertTo-SecureString) (?:-String )?(?!-)", Link.STATED),
)
IN_CODE = (
    SecretContext("identified", r"(?i:identified (?:with \w{1,30} )?by) (?=['\"])"),
    SecretContext("password", r"(?:PASSWORD|with password|[a-z]Password|--password) (?=['\"])"),
    SecretContext("password", r"\bmachine \S{1,99}\s{1,20}login \S{1,99}\s{1,20}password "),  # .netrc
    SecretContext("login(", r"""\blogin\(["'][\w.+-]{1,60}@[\w.-]{1,60}["'], ?(?=["'])"""),
    SecretContext("requirepass", r"(?m:^)requirepass "),
    SecretContext("auth|login(|credential", rf"(?:[Aa]uth ?[=:]? ?|login|Credentials?)\({ACCOUNT}(?=[\"'])", Link.CODE),
    SecretContext("getconnection", rf"getConnection\([^,\n]{{1,200}}, ?{ACCOUNT}(?=[\"'])"),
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
        for label in BEFORE_ITS_LABEL.finditer(text):
            word = LAST_WORD.search(text, max(0, label.start() - 64), label.start())
            if word and is_secret(word[1], Kind.PASSWORD, Link.LOOSE):
                yield word.span(1)
        yield from _in_separated_values(text)
    if "password is" in lowered or "passphrase" in lowered:
        # Plain words count if they end the sentence or the line, and say nothing about the password.
        for words in chain(OWN_PASSWORD.finditer(lowered), PASSPHRASE_SETTING.finditer(lowered)):
            if values.are_unrelated_words(words[1]):
                yield words.span(1)
    if "432:" in text or ":543" in text or "*:" in text:
        yield from (line.span(1) for line in PGPASS_LINE.finditer(text) if not is_placeholder(line[1]))
    if "root" in lowered or "admin" in lowered or "ubuntu" in lowered:
        for account in ADDRESS_AND_ACCOUNT.finditer(lowered):  # `10.2.3.4 root …`
            if span := password_at(text, account.end(), Link.LOOSE):
                yield span
    if "insert into" in lowered:
        yield from _in_inserted_rows(text)
    if "cookie" in lowered:
        for line in COOKIE_LINE.finditer(lowered):
            for cookie in COOKIE.finditer(text, *line.span(1)):
                kind = Kind.KEY if SESSION_COOKIE.search(cookie[1].lower()) else Kind.TOKEN
                if is_secret(cookie[2], kind, Link.STATED):
                    yield cookie.span(2)
    if "|" in text and contains_any(text, ("-|", "- |", ":|", ": |")):
        yield from _in_columns(text)


def _in_places(places: tuple[SecretContext, ...], text: str, lowered: str) -> Iterator[Span]:
    for place in places:
        if contains_any(lowered, place.hints):
            done = 0
            for before in place.before.finditer(text):
                if before.end() >= done and (span := password_at(text, before.end(), place.link)):
                    done = span[1]
                    yield span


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


def shaped_secrets(text: str, lowered: str) -> list[Span]:
    spans: list[Span] = []
    for run in LONG_RUN.finditer(text.encode("ascii", "replace").translate(TO_X)):
        spans += map(re.Match.span, VENDOR_KEY.finditer(text, *run.span()))
    matches: list[re.Match[str]] = []  # whose first group is the secret
    if "@" in text:
        matches += [*URL_PASSWORD.finditer(text), *GO_DATABASE_PASSWORD.finditer(text)]
    if "sig=" in text or "ignature=" in text:
        matches += URL_SIGNATURE.finditer(text)
    if "bearer" in lowered or "authorization" in lowered:
        matches += filter(lambda header: NOT_A_WORD.search(text, *header.span(1)), HEADER.finditer(lowered))
    if "hook" in lowered:
        matches += WEBHOOK.finditer(lowered)
    spans += [match.span(1) for match in matches]
    spans = [(start, end) for start, end in spans if not is_placeholder(text[start:end])]
    if "PRIVATE KEY" in text:
        spans += map(re.Match.span, PRIVATE_KEY.finditer(text))
    return spans
