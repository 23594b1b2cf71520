"""Finds the words that announce a secret, such as `DB_PASS` and 授权码, and tells a secret from what else follows."""

import re
import tomllib
from enum import Enum, auto
from functools import lru_cache
from pathlib import Path
from string import ascii_letters, digits

from msgspec import Struct

from daymem.core.patterns import regex

MARK = "[REDACTED]"
SHORTEST_PASSWORD = 4
SHORTEST_GUESSED = 6
SHORTEST_KEY = 8
SHORTEST_TOKEN = 12
SHORTEST_VAGUE_TOKEN = 16
LONGEST_WORD = 15
LONGEST_CHINESE_PASSWORD = 12
LONGEST_JUDGED = 200  # the start of a value is enough to tell, and keeps the work for each label bounded


class Kind(Enum):
    PASSWORD = auto()  # chosen by a person, so it may be anything
    KEY = auto()  # the label means nothing else: `api_key`, `client_secret`
    TOKEN = auto()  # the label has harmless meanings too, so the value must be long and look generated
    PIN = auto()
    PHRASE = auto()  # the words that restore a wallet


class Label(Struct):
    start: int
    end: int
    name: str
    kind: Kind
    vague: bool  # the name alone proves little: `pass`, `key`, `PASSWORD_REPLICA`


_WORD_LISTS = tomllib.loads(Path(__file__).with_name("words.toml").read_text("utf-8"))
WORDS = {name: "|".join(words.split()) for name, words in _WORD_LISTS.items()}  # each as a pattern
CHINESE_KINDS = {word: kind for kind in Kind for word in WORDS[f"chinese_{kind.name.lower()}"].split("|")}
CHINESE_LABEL = regex("|".join(CHINESE_KINDS))
# A few stems are so common that they count only in company. Each branch starts with a letter, which `re` can skip to.
STEM = regex(
    r"p(?:ass|w|sk|sw|in(?![eg])|hrase)|secret|key|token|auth(?!or(?!ization))|cred(?:s|ential)|cv[vc]|mnemonic|sessid"
    r"|recovery.code|backup.code|activation.code|access.code|seed.words|ak(?<![a-z]ak)|sk(?<![a-z]sk)(?![a-z-])"
)
LONGEST_NAME_PART = 40
NAME_CHARACTERS = f"{ascii_letters}{digits}_-"
WORD = regex(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+")
WORD_BEFORE = regex(r"(?:([A-Za-z]+)[ .]|(的) ?)\Z")

# Matched against the words of a name, in lower case with spaces between. The first that fits counts.
NAMES = (
    (r"(?:seed|recovery|secret|backup|wallet) ?(?:phrase|words)|mnemonic", Kind.PHRASE, False),
    (r"[a-z]*pass ?(?:words?|wd|phrase|code)|[a-z]*pwd|psw|pswd|pw|psk", Kind.PASSWORD, False),
    (r"(?:db|pg|ssh|require|store|key|user|admin|root|smtp|mail)pass", Kind.PASSWORD, False),
    (rf"(?:{WORDS['services']}) pass", Kind.PASSWORD, False),
    (r"pass", Kind.PASSWORD, True),
    (rf"(?:{WORDS['secret_keys']}) ?key|(?:{WORDS['secret_tokens']}) ?token|[a-z]*secret", Kind.KEY, False),
    (r"(?:recovery|backup|activation) codes?", Kind.KEY, False),
    (r"pin(?: ?code| number)?|cv[vc]|access code", Kind.PIN, False),
    (r"[a-z]*token|[a-z]*sessid|authorization|ak|sk", Kind.TOKEN, False),
    (r"[a-z]*key|auth|credentials?|creds", Kind.TOKEN, True),
)
NAME_PATTERNS = [(regex(rf"\b(?:{words})\b"), kind, vague) for words, kind, vague in NAMES]
ABOUT_THE_SECRET = regex(rf"\b(?:{WORDS['about']})\b")
SAME_SECRET = regex(r"(?: (?:prod|production|dev|test|staging|live|local|old|new|base|value|key|confirm\w*))*")
NOT_A_SECRET = regex(
    r"\b(?:public|pub|publishable|primary|foreign|cache|sort|partition|idempotency|row|object|routing|host|hot) ?key"
    r"|\b(?:max|min|num|page|next|continuation|cancellation|eos|bos|pad) ?token|\b(?:monkey|turkey|oldpwd)|^test .* .* "
    r"|\b(?:led|gpio|data|clock|output|input) pin|\b(?:first|second|third|last|next|one|single|render) pass\b"
)


def lower_in_place(text: str) -> str:
    """Returns the text in lower case with every position kept. İ is the one letter that would grow."""
    return text.replace("İ", "I").lower()


def find_labels(text: str, lowered: str) -> list[Label]:
    labels = []
    end = 0
    for stem in STEM.finditer(lowered):
        if stem.start() < end:
            continue
        # The stem is a part of a whole name.
        head = text[max(0, stem.start() - LONGEST_NAME_PART) : stem.start()]
        tail = text[stem.end() : stem.end() + LONGEST_NAME_PART]
        start = stem.start() - len(head) + len(head.rstrip(NAME_CHARACTERS))
        end = stem.end() + len(tail.removesuffix(tail.lstrip(NAME_CHARACTERS)).rstrip("-"))
        before = WORD_BEFORE.search(text, max(0, start - 14), start)
        word_before = (before[1] or before[2]) if before else ""
        if meaning := _meaning(text[start:end], word_before):
            labels.append(Label(start, end, text[start:end], *meaning))
    if not text.isascii():
        for word in CHINESE_LABEL.finditer(text):
            labels.append(Label(word.start(), word.end(), word[0], CHINESE_KINDS[word[0]], vague=False))
        labels.sort(key=lambda label: label.start)
    return labels


@lru_cache(maxsize=4096)
def _meaning(name: str, word_before: str) -> tuple[Kind, bool] | None:
    """Returns the kind of secret that a name announces, and whether it is vague. The word before counts: "API key"."""
    own_words = " ".join(WORD.findall(name)).lower()
    words = f"{word_before.lower()} {own_words}"
    if NOT_A_SECRET.search(own_words) or NOT_A_SECRET.search(words):
        return None
    for pattern, kind, vague in NAME_PATTERNS:
        match = pattern.search(words)
        if not match or match.end() <= len(word_before):
            continue
        rest = words[match.end() :]
        if ABOUT_THE_SECRET.search(rest):
            return None
        is_a_setting = name.isupper() and "_" in name
        is_owned = is_a_setting or word_before == "的"  # AMAP_KEY, 高德的key
        return kind, (vague and not is_owned) or not SAME_SECRET.fullmatch(rest)
    return None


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
    f"{WORDS['no_values']}|{TECHNICAL}",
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
CODE_OR_PROSE = _any_of(
    rf"(?:[&*:@!$]|\*\*|\[\]|&\[)?{PATH}(?:\[\]|[\]?!])?",
    # A call, subscript or generic type goes on only with punctuation after its bracket. `Abc(2024)xyz` does not.
    rf"[&*!($]?{PATH}\d?!?[(\[<{{](?!\d{{4}})(?:[^)\]>}}]|->|[)\]>}}](?!\w))*",
    rf"[(\[{{]+(?:{PATH}[)\]}}]*)?",
    rf"[(*_]*{NAME}(?:[-/'.]{NAME})*+[)*_!]*",  # prose
)
NUMBERED_VARIABLE = _any_of(rf"[a-z_.]*(?:[A-Z]+_)*(?i:{SECRET_WORD}|hash|input|value|arg|param|field)_?\d")
TECHNICAL_PROSE = _any_of(rf"(?:[a-z]+[-_+/])*(?:{TECHNICAL})(?:[-_+/](?:{TECHNICAL}|[a-z]+))*", flags=re.IGNORECASE)
# Things that are often mentioned near a label.
OTHER_THING = _any_of(
    r"[a-z-]+\d+(?:\.\d+){2}",
    r"v?\d+(?:[-./:]\d+)+[\w.+-]*|[\w.+-]+@[a-z\d-]+(?:\.[a-z]+)+|#\d+|[A-Z]+-\d+|--?[a-z].*|[a-z_]+=.*",
    r"test_\w+|Test[A-Z][a-z]+[A-Z0-9_][\w/]*|[a-z]+(?:[-_/][a-z]+)+[-_]?v?\d{1,2}|[A-Z]+\d?(?:_[A-Z0-9]+)+",
    # owner/repo#12, react@18.2, root@10.0.0.1, a&b
    r"[a-z.-]+/[a-z.-]+#\d+|@?[\w/-]+@[v^~]?\d+\.[\w.-]+|[a-z]+@[a-z][a-z.-]*\d{0,2}|[@&$%][a-z][\w./-]*",
    r"@(?:[A-Z][a-z]+){2,}\d?",
)
TEST_NAME = _any_of(r"Test[A-Z][A-Za-z0-9]*[_/][A-Za-z][\w/-]*|Test(?:[A-Z][a-z]{2,}\d?){2,}\w*")
# What is said of a password, as opposed to what it is.
STATE = _any_of(
    rf".*(?:ed|ing|ble|ive|less|{SECRET_WORD}.*|value|hash|input)",
    r"(?:in|un)?(?:correct|valid|secure|known|safe)|wrong|weak|strong|short|same|okay|done|mismatch|forgotten",
)
DESCRIBING_WORD = _any_of(WORDS["describing_words"])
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
        is_a_variable = re.fullmatch(r"[A-Z]+(?:_[A-Z]+)+", value)  # that holds it
        may_be_a_key = len(value) >= SHORTEST_KEY and value.isascii() and " " not in value and not is_a_variable
        return may_be_a_key and _is_password(value, link)
    if len(value) < SHORTEST_TOKEN or not KEY_CHARACTERS.fullmatch(value):
        return False
    if link is Link.LOOSE:
        return len(value) >= SHORTEST_VAGUE_TOKEN and _looks_generated(value) and not HASH_OR_UUID.fullmatch(value)
    return _looks_generated(value) or bool(re.search(r"[A-Za-z]\d{5}", value))


def is_unmistakable(word: str) -> bool:
    """Tells a secret by its look alone: letters and digits, with a symbol that names lack or in a generated run."""
    if len(word) < SHORTEST_KEY or not re.search("[0-9]", word) or not re.search("[A-Za-z]", word):
        return False
    if _stands_for_something(word) or OTHER_THING.fullmatch(word):
        return False
    is_one_piece = word.isalnum() and len(word) >= SHORTEST_TOKEN and not COMMIT.fullmatch(word)
    return bool(re.search(r"[!@#$%^&]\w", word)) or (is_one_piece and _looks_generated(word))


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
    if not any(map(str.isalnum, value)):
        return False
    if IN_GROUPS.fullmatch(value):
        # Unlike words, random groups of letters nearly always hold rare letters or lack a vowel somewhere.
        without_vowel = [group for group in value.split() if not re.search("[aeiouy]", group)]
        is_random = len(without_vowel) + len(re.findall("[qxzj]", value)) >= 2
        return link is Link.LITERAL or (link is not Link.LOOSE and is_random)
    if " " in value or not value.isascii():
        is_a_sentence = not value.isascii() and len(value) > LONGEST_CHINESE_PASSWORD and " " not in value
        return link is Link.LITERAL and not is_a_sentence and not INTERFACE_TEXT.search(value)
    if link is Link.LITERAL:
        return not INTERFACE_TEXT.fullmatch(value.rstrip(":?"))
    if CODE_OR_PROSE.fullmatch(value):
        is_too_long_for_a_word = value.isalpha() and value.islower() and len(value) > LONGEST_WORD
        return _has_random_capitals(value) or (is_too_long_for_a_word and link is Link.STATED)
    if link is not Link.STATED and NUMBERED_VARIABLE.fullmatch(value):
        return False
    if link is not Link.LOOSE:
        return True
    has_digit_or_symbol = re.search(r"[\d!@#$%^&]", value) is not None
    return len(value) >= SHORTEST_GUESSED and has_digit_or_symbol and not OTHER_THING.fullmatch(value)


def are_unrelated_words(text: str) -> bool:
    """Is true of `sunshine` and `correct horse battery staple`, but not of `too short` or `expired`."""
    words = text.split()
    if any(map(DESCRIBING_WORD.fullmatch, words)) or is_placeholder(text):
        return False
    states = [word for word in words if STATE.fullmatch(word)]
    return len(text) >= SHORTEST_GUESSED and 2 * len(states) < len(words)


def _looks_generated(value: str) -> bool:
    """Tells whether letters and digits, or small and capital letters, take turns more often than in any name."""
    return len(value) >= SHORTEST_TOKEN and (len(SWITCH.findall(value)) >= 3 or _has_random_capitals(value))


def _has_random_capitals(value: str) -> bool:
    if len(value) < SHORTEST_TOKEN or CAMEL_CASE.fullmatch(value):
        return False
    return len(CASE_SWITCH.findall(value)) >= max(4, len(value) // 5)
