"""Tells a secret from what else may follow a label: a type, a reference, a placeholder, a rule or prose."""

import re
from enum import Enum, auto

from daymem.core.patterns import regex
from daymem.core.redact.labels import Kind

MARK = "[REDACTED]"
SHORTEST_PASSWORD = 4
SHORTEST_GUESSED = 6
SHORTEST_KEY = 8
SHORTEST_TOKEN = 12
SHORTEST_VAGUE_TOKEN = 16
LONGEST_WORD = 15
LONGEST_CHINESE_PASSWORD = 12
LONGEST_JUDGED = 200  # the start of a value is enough to tell, and keeps the work for each label bounded


class Link(Enum):
    """How a value is tied to its label. The weaker the tie, the more it must look like a secret."""

    LITERAL = auto()  # `password = "x"`, `PASSWORD=x`, 密码是x: even a plain word counts
    STATED = auto()  # `password: x`, "the password is x": a plain word is prose or a type
    CODE = auto()  # `password = x`: a name is a variable
    LOOSE = auto()  # words or a line break between them


def _any_of(*patterns: str, flags: int = 0) -> re.Pattern[str]:
    return regex("|".join(patterns), re.ASCII | flags)


TECHNICAL = (
    r"(?:sha|hmac|hs|rs|es|aes|rsa|utf|base|erc|bip|pkcs|ed|crc|fido|iso|rfc|[uif]|u?int|float)-?"
    r"(?:1|2|8|12|16|20|32|39|58|64|128|256|384|512|721|2048|4096|8601|25519)(?!\d)"
    r"|md[45]|sm[234]|pbkdf2|argon2(?:id|i|d)?|[bs]crypt|oauth2?|jwt|wpa[23]?|2fa|3des|1password|b64|x509|k8s|s3(?!cr)|v\d"
)
SECRET_WORD = r"(?:pass(?:word|wd|phrase)?|pwd?|secret|token|key)"
PLACEHOLDER = _any_of(
    r"<[^<>]*>|\{\{.*|[$#]\{.*|\$\(.*|\{[a-z_.]*\d?\}|\[[a-z _]*\]|%\w+%|%(?:\(\w+\))?[a-z]|\$\d\d?|__\w+__|ENC\(.*",
    r"(?:[\w-]{0,12}[_-])?(?:[x*.#•…_-]{3,})|.*(?:\.\.\.|…|\*{4}|x{6}).*",
    rf"(?:your|my|the|some|insert|enter|example|dummy|fake|sample|replace)[a-z_ -]*{SECRET_WORD}[a-z_ -]*",
    rf"your[_-].*|[a-z_-]*[_-]here|(?:new|old|current|user|db|api|access)?[_-]?{SECRET_WORD}",
    rf"(?:[a-z_]+\.)+{SECRET_WORD}",  # the key of a translation or a setting
    r"null|nil|none|true|false|undefined|empty|blank|unset|required|optional|hidden|redacted|placeholder|todo|n/a",
    rf"str|string|text|bytes|bool|boolean|number|int|varchar|hash|hashed|encrypted|plaintext|same-origin|{TECHNICAL}",
    flags=re.IGNORECASE,
)
LOCATION = _any_of(
    r"(?:~|\.{1,2}|\$\w+)/[\w./-]*|/[a-z_.-]+|/[\w.-]+/[\w./-]*|[A-Z]:[\\/].*|[a-z]+://.*|\.env[\w.]*",
    r"[\w./-]+\.(?:py|[jt]sx?|go|rs|rb|java|php|sh|md|txt|json|ya?ml|toml|ini|conf|env|xml|html|pem|key|pub)(?::\d+)*",
)
RULE = _any_of(
    r"[a-z_]+(?::[\w,]+)?(?:\|[a-z_]+(?::[\w,]+)?)+|(?:min|max)\w*[:=]\d+.*|\^.*\$|/\^.*|[<>]=?\d+",
    r"\d{4}-\d\d-\d\dT[\d:.+-]+Z?",
    r"\d{1,2}(?:[-~]\d{1,3})?\+?(?:-[a-z]+)*|\d{1,4}(?:ms|s|min|h|d|px|[kKM]|bits?|chars)",
)
# As code is written by people: words, with digits only in names such as `sha256` and `b64decode`.
NAME = rf"(?:(?:(?<![A-Za-z])|(?=[A-Z]))(?i:{TECHNICAL})|[A-Za-z_])++"
PATH = rf"{NAME}(?:(?:\??\.|->|::){NAME})*+"
VARIABLE = _any_of(r"\$[A-Z_]+\d?(?:_[A-Z0-9]+)*", rf"\$(?:env:)?{PATH}")
EXPRESSION = _any_of(
    rf"(?:[&*:@!$]|\*\*|\[\]|&\[)?{PATH}(?:\[\]|[\]?!])?",
    # A call, subscript or generic type goes on only with punctuation after its bracket. `Abc(2024)xyz` does not.
    rf"[&*!($]?{PATH}\d?!?[(\[<{{](?!\d{{4}})(?:[^)\]>}}]|->|[)\]>}}](?!\w))*",
    rf"[(\[{{]+(?:{PATH}[)\]}}]*)?",
)
NUMBERED_VARIABLE = _any_of(rf"[a-z_.]*(?:[A-Z]+_)*(?i:{SECRET_WORD}|hash|input|value|arg|param|field)_?\d")
PROSE = _any_of(rf"[(*_]*{NAME}(?:[-/'.]{NAME})*+[)*_!]*")
TECHNICAL_PROSE = _any_of(rf"(?:[a-z]+[-_+/])*(?:{TECHNICAL})(?:[-_+/](?:{TECHNICAL}|[a-z]+))*", flags=re.IGNORECASE)
# Things that are often mentioned near a label.
OTHER_THING = _any_of(
    r"[a-z-]+\d+(?:\.\d+){2}",
    r"v?\d+(?:[-./:]\d+)+[\w.+-]*|[\w.+-]+@[a-z\d-]+(?:\.[a-z]+)+|#\d+|[A-Z]+-\d+|--?[a-z].*|[a-z_]+=.*",
    r"test_\w+|Test[A-Z][a-z]+[A-Z0-9_][\w/]*|[a-z]+(?:[-_/][a-z]+)+[-_]?v?\d{1,2}|[A-Z]+\d?(?:_[A-Z0-9]+)+",
)
TEST_NAME = _any_of(r"Test[A-Z][A-Za-z0-9]*[_/][A-Za-z][\w/-]*|Test(?:[A-Z][a-z]{2,}\d?){2,}\w*")
# What is said of a password, as opposed to what it is.
STATE = _any_of(
    rf".*(?:ed|ing|ble|ive|less|{SECRET_WORD}.*|value|hash|input)",
    r"(?:in|un)?(?:correct|valid|secure|known|safe)|wrong|weak|strong|short|same|okay|done|mismatch|forgotten",
)
DESCRIBING_WORD = _any_of(
    r"an?|the|my|y?our|its?|this|that|in|on|at|to|of|for|from|with|and|or|but|if|is|are|not?|too|very|so|still|now|also",
    r"just|only|long|fine|good|bad|old|new|set|reset|gone|lost|stolen|right|easy|hard|simple|complex|random|unique",
    r"different|private|public|broken|here|there|below|above|.+(?:ly|where)",
)
# owner/repo#12, react@18.2, root@10.0.0.1, a&b
REFERENCE = _any_of(
    r"[a-z.-]+/[a-z.-]+#\d+|@?[\w/-]+@[v^~]?\d+\.[\w.-]+|[a-z]+@[a-z][a-z.-]*\d{0,2}|[@&$%][a-z][\w./-]*|@(?:[A-Z][a-z]+){2,}\d?"
)
COMMIT = _any_of(r"[0-9a-f]{7,15}|[0-9a-f]{40}")
HASH_OR_UUID = _any_of(r"[0-9a-f]{40}|[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}")
# What a form calls its field or tells its user, in the languages that interfaces are most often translated into.
INTERFACE_TEXT = regex(
    r"密[码碼钥鑰]|口令|令牌|请|請|输入|必填|不能|错误|至少|为空|パスワード|비밀번호|[Пп]ароль"
    r"|(?i:\b(?:passw(?:or[dt]s?)|contraseña|senha|wachtwoord|mot de passe|must|required|invalid|enter|characters)\b)"
    r"(?<![^ ]{12})(?=[ .:?]|$)|^[A-Z][a-z]+(?: [\w',-]+)+[.!?:]?$|^\s|\s$"
)
# Mail providers show an app password as four groups of four letters.
IN_GROUPS = _any_of(r"\d{3,4}(?: \d{3,4}){1,4}", r"[a-z]{4}(?: [a-z]{4}){3}")
KEY_CHARACTERS = _any_of(r"[\w.~+/=%:|-]+")
SWITCH = regex(r"(?=[A-Za-z]\d|\d[A-Za-z])")
CAMEL_CASE = regex(r"(?:[A-Z]?[a-z]{3,}+|By|To|Of|Or|In|Id|Db|[\W_])++")
CASE_SWITCH = regex(r"[a-z][A-Z]")


def is_secret(value: str, kind: Kind, link: Link) -> bool:
    value = value[:LONGEST_JUDGED]
    if kind is Kind.PIN:
        return re.fullmatch(r"\d{3,8}#?", value) is not None
    if len(value) < SHORTEST_PASSWORD or _stands_for_something(value):
        return False
    if kind is Kind.PASSWORD:
        return _is_password(value, link)
    if kind is Kind.KEY and link is not Link.LOOSE:
        return _is_key(value, link)
    return _is_token(value, link)


def is_unmistakable(word: str) -> bool:
    """Tells whether a word is a secret by its look alone.

    That takes letters, digits and a symbol that names do not have, or a long generated run that is no commit hash.
    """
    if len(word) < SHORTEST_KEY or not re.search("[0-9]", word) or not re.search("[A-Za-z]", word):
        return False
    if _stands_for_something(word) or _is_something_else(word):
        return False
    if re.search(r"[!@#$%^&]\w", word):
        return True
    is_one_piece = word.isalnum() and len(word) >= SHORTEST_TOKEN and not COMMIT.fullmatch(word)
    return is_one_piece and _looks_generated(word)


def is_placeholder(value: str) -> bool:
    start = value[:LONGEST_JUDGED]
    return bool(MARK in value or PLACEHOLDER.fullmatch(start) or VARIABLE.fullmatch(start))


def _stands_for_something(value: str) -> bool:
    if is_placeholder(value) or TEST_NAME.fullmatch(value):
        return True
    if _looks_generated(value) and "." not in value and len(value) >= 2 * SHORTEST_VAGUE_TOKEN:
        return False  # base64 may start with a slash
    return bool(LOCATION.fullmatch(value) or RULE.fullmatch(value) or TECHNICAL_PROSE.fullmatch(value))


def _is_password(value: str, link: Link) -> bool:
    if not any(char.isalnum() for char in value):
        return False
    if IN_GROUPS.fullmatch(value):
        return link is Link.LITERAL or (link is not Link.LOOSE and not _are_words(value))
    if " " in value or not value.isascii():
        is_a_sentence = not value.isascii() and len(value) > LONGEST_CHINESE_PASSWORD and " " not in value
        return link is Link.LITERAL and not is_a_sentence and not INTERFACE_TEXT.search(value)
    if link is Link.LITERAL:
        return not INTERFACE_TEXT.fullmatch(value.rstrip(":?"))
    if is_code_or_prose(value):
        is_too_long_for_a_word = value.isalpha() and value.islower() and len(value) > LONGEST_WORD
        return _has_random_capitals(value) or (is_too_long_for_a_word and link is Link.STATED)
    if link is Link.STATED:
        return True
    if NUMBERED_VARIABLE.fullmatch(value):
        return False
    if link is Link.CODE:
        return True
    has_digit_or_symbol = re.search(r"[\d!@#$%^&]", value) is not None
    return len(value) >= SHORTEST_GUESSED and has_digit_or_symbol and not _is_something_else(value)


def _is_something_else(value: str) -> bool:
    return bool(OTHER_THING.fullmatch(value) or REFERENCE.fullmatch(value))


def _are_words(groups: str) -> bool:
    """Tells words from random groups of letters, which nearly always hold rare letters or lack a vowel somewhere."""
    without_vowel = [group for group in groups.split() if not re.search("[aeiouy]", group)]
    return len(without_vowel) + len(re.findall("[qxzj]", groups)) < 2


def is_a_lone_noun(value: str) -> bool:
    return value.isalpha() and value.islower() and not STATE.fullmatch(value)


def are_unrelated_words(text: str) -> bool:
    """Is true of `sunshine` and `correct horse battery staple`, but not of `too short` or `expired`."""
    words = text.split()
    if any(map(DESCRIBING_WORD.fullmatch, words)) or is_placeholder(text):
        return False
    states = [word for word in words if STATE.fullmatch(word)]
    return len(text) >= SHORTEST_GUESSED and 2 * len(states) < len(words)


def is_code_or_prose(value: str) -> bool:
    return bool(EXPRESSION.fullmatch(value) or PROSE.fullmatch(value))


def _is_key(value: str, link: Link) -> bool:
    if len(value) < SHORTEST_KEY or not value.isascii() or " " in value:
        return False
    if re.fullmatch(r"[A-Z]+(?:_[A-Z]+)+", value):  # the name of the variable that holds it
        return False
    return _is_password(value, link)


def _is_token(value: str, link: Link) -> bool:
    if len(value) < SHORTEST_TOKEN or not KEY_CHARACTERS.fullmatch(value):
        return False
    if link is Link.LOOSE:
        return len(value) >= SHORTEST_VAGUE_TOKEN and _looks_generated(value) and not HASH_OR_UUID.fullmatch(value)
    has_a_long_number = re.search(r"[A-Za-z]\d{5}", value) is not None
    return _looks_generated(value) or has_a_long_number


def _looks_generated(value: str) -> bool:
    """Tells whether letters and digits, or small and capital letters, take turns more often than in any name."""
    if len(value) < SHORTEST_TOKEN:
        return False
    return len(SWITCH.findall(value)) >= 3 or _has_random_capitals(value)


def _has_random_capitals(value: str) -> bool:
    if len(value) < SHORTEST_TOKEN or CAMEL_CASE.fullmatch(value):
        return False
    return len(CASE_SWITCH.findall(value)) >= max(4, len(value) // 5)
