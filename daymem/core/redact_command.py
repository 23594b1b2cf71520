"""Secrets on a command line, where an option or a variable says what they are."""

import re

from daymem.core.redact import MARK, redact

VALUE = r"""(?P<value>"[^"\n]{1,500}"|'[^'\n]{1,500}'|[^\s"';&|)]{1,500})"""
SAME_STEP = r"[^\n;&|]{0,300}?"
SECRET_WORD = (
    r"(?:pass(?:word|wd|phrase)?|pwd|secret|token|credentials?|auth|cookie|(?:api|access|secret|private)[_-]?key)"
)
BEFORE_A_SECRET = (
    rf"(?i:(?<![\w-])--?(?:[a-z]{{1,20}}-){{0,3}}{SECRET_WORD})(?:=|[ \t]+)(?!-)",
    rf"(?i:(?<![a-z0-9])[a-z]{{0,12}}{SECRET_WORD}(?:_[a-z0-9]{{1,12}})?|_key)[ ]?=[ ]?(?!=)",
    rf"(?i:\b(?:set|setx|setenv|add)[ ]+[\w./:@-]{{0,60}}(?:{SECRET_WORD}|_key))[ ]+(?![-=])",
    rf"\b(?:mysql\w*|mariadb\S*|7z[az]?|unrar|rar)\b{SAME_STEP} -p",
    rf"\b(?:sshpass|mongo\w*|login)\b{SAME_STEP} -p ?",
    rf"\b(?:sqlcmd|zip|unzip)\b{SAME_STEP} -P ?",
    rf"\bredis-cli\b{SAME_STEP} -a ",
    rf"\b(?:secret set\b{SAME_STEP} (?:-b|--body)|ldap\w+\b{SAME_STEP} -w|openssl\b{SAME_STEP} -(?:k|passin|passout)) ",
    rf"""\b(?:curl|wget|http)\b{SAME_STEP} (?:-u ?|--user[ =]|-a )["']?[^\s:"']{{0,99}}:""",
    r"(?i:identified by|with password|ConvertTo-SecureString) ",
)
HEADER_LINE = r"""(?i:["'](?:[\w-]{0,30}(?:authorization|cookie|token|key|secret)):) ?(?P<value>[^"'\n]{1,2000})"""
PATTERNS = [re.compile(before + VALUE) for before in BEFORE_A_SECRET] + [re.compile(HEADER_LINE)]
HINT = re.compile("pass|pwd|secret|token|cred|auth|cookie|key|identified|secure| -[pPaukw]|--user", re.IGNORECASE)
NOT_A_VALUE = re.compile(r"""["']?(?:\w+ )?(?:[$%…].*|\[REDACTED\]|true|false|[01])["']?""", re.IGNORECASE)
SHORTEST_ECHOED = 4


def redact_command(line: str, output: str) -> tuple[str, str]:
    """A failing program often repeats what it was given, so each secret of the line leaves the output too."""
    cleaned = _redact_line(line)
    for secret in sorted(_removed(line, cleaned), key=len, reverse=True):
        if len(secret) >= SHORTEST_ECHOED:
            cleaned, output = cleaned.replace(secret, MARK), output.replace(secret, MARK)
    return cleaned, _redact_line(output)


def _redact_line(line: str) -> str:
    if HINT.search(line):
        for pattern in PATTERNS:
            line = pattern.sub(_without_value, line)
    return redact(line)


def _without_value(match: re.Match[str]) -> str:
    if NOT_A_VALUE.fullmatch(match["value"]):
        return match[0]
    return match[0][: match.start("value") - match.start()] + MARK


def _removed(original: str, cleaned: str) -> list[str]:
    """What stood where the marks are, without quotes or a scheme such as Bearer."""
    first, *rest = cleaned.split(MARK)
    at, values = len(first), []
    for kept in rest:
        end = original.find(kept, at + 1) if kept else len(original)
        values.append(re.sub("^(?:Bearer|Basic|token) ", "", original[at:end].strip("\"'")))
        at = end + len(kept)
    return values
