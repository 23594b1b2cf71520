"""Finds the words that announce a secret: `DB_PASS`, `AppSecret`, 授权码."""

from enum import Enum, auto
from functools import lru_cache
from string import ascii_letters, digits

from msgspec import Struct

from daymem.core.patterns import regex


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


CHINESE_KINDS = {
    **dict.fromkeys(("密码", "密碼", "口令", "暗号"), Kind.PASSWORD),
    **dict.fromkeys(("密钥", "密鑰", "秘钥", "密匙", "金鑰", "私钥", "私鑰"), Kind.KEY),
    **dict.fromkeys(("授权码", "授權碼", "激活码", "注册码", "恢复码", "备用码"), Kind.KEY),
    **dict.fromkeys(("令牌", "凭证", "凭据", "權杖"), Kind.TOKEN),
    **dict.fromkeys(("安全码", "解锁码", "门禁码"), Kind.PIN),
    **dict.fromkeys(("助记词", "助記詞", "恢复短语"), Kind.PHRASE),
}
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

SECRET_KEYS = (
    "api|app|access|secret|private|priv|master|encryption|signing|license|licence|account|client|auth|subscription"
    "|shared|admin|service|aes|hmac|jwt|consumer|product|recovery|activation"
)
SECRET_TOKENS = "api|access|auth|refresh|bearer|bot|session|private|secret|admin"
SERVICES = "db|pg|mysql|redis|mongo|ssh|ftp|smtp|e?mail|wifi|user|admin|root|proxy|auth|login"
# Matched against the words of a name, in lower case with spaces between. The first that fits counts.
NAMES = (
    (r"(?:seed|recovery|secret|backup|wallet) ?(?:phrase|words)|mnemonic", Kind.PHRASE, False),
    (r"[a-z]*pass ?(?:words?|wd|phrase|code)|[a-z]*pwd|psw|pswd|pw|psk", Kind.PASSWORD, False),
    (r"(?:db|pg|ssh|require|store|key|user|admin|root|smtp|mail)pass", Kind.PASSWORD, False),
    (rf"(?:{SERVICES}) pass", Kind.PASSWORD, False),
    (r"pass", Kind.PASSWORD, True),
    (rf"(?:{SECRET_KEYS}) ?key|(?:{SECRET_TOKENS}) ?token|[a-z]*secret", Kind.KEY, False),
    (r"(?:recovery|backup|activation) codes?", Kind.KEY, False),
    (r"pin(?: ?code| number)?|cv[vc]|access code", Kind.PIN, False),
    (r"[a-z]*token|[a-z]*sessid|authorization|ak|sk", Kind.TOKEN, False),
    (r"[a-z]*key|auth|credentials?|creds", Kind.TOKEN, True),
)
NAME_PATTERNS = [(regex(rf"\b(?:{words})\b"), kind, vague) for words, kind, vague in NAMES]
# After a label, these make it a fact about the secret: `PASSWORD_FILE`, "token count".
ABOUT = (
    "file|path|dir|url|uri|endpoint|name|id|ref|arn|type|kind|field|input|label|hint|prompt|placeholder|text|title"
    "|error|message|msg|length|len|min|max|size|count|limit|usage|budget|policy|rules?|regex|pattern|format|hash"
    "|hasher|encoder|algorithm|strength|expir[a-z]+|ttl|timeout|header|prefix|env|var|stdin|page|form|manager"
    "|required|enabled|mode|method|provider|version|address|fingerprint|fix|bug|commit|branch|tests?(?= )"
)
ABOUT_THE_SECRET = regex(rf"\b(?:{ABOUT})\b")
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
        start, end = _name_around(text, stem.start(), stem.end())
        before = WORD_BEFORE.search(text, max(0, start - 14), start)
        word_before = (before[1] or before[2]) if before else ""
        if meaning := _meaning(text[start:end], word_before):
            labels.append(Label(start, end, text[start:end], *meaning))
    if not text.isascii():
        for word in CHINESE_LABEL.finditer(text):
            labels.append(Label(word.start(), word.end(), word[0], CHINESE_KINDS[word[0]], vague=False))
        labels.sort(key=lambda label: label.start)
    return labels


def _name_around(text: str, start: int, end: int) -> tuple[int, int]:
    """Returns the span of the whole name that a stem is a part of."""
    before = text[max(0, start - LONGEST_NAME_PART) : start]
    after = text[end : end + LONGEST_NAME_PART]
    head = before.removeprefix(before.rstrip(NAME_CHARACTERS))
    tail = after.removesuffix(after.lstrip(NAME_CHARACTERS)).rstrip("-")
    return start - len(head), end + len(tail)


@lru_cache(maxsize=4096)
def _meaning(name: str, word_before: str) -> tuple[Kind, bool] | None:
    """Returns the kind of secret that a name announces, and whether it is vague. The word before counts: "API key"."""
    words = " ".join(WORD.findall(name)).lower()
    if NOT_A_SECRET.search(words):
        return None
    words = f"{word_before.lower()} {words}"
    if NOT_A_SECRET.search(words):
        return None
    for pattern, kind, vague in NAME_PATTERNS:
        match = pattern.search(words)
        if not match or match.end() <= len(word_before):
            continue
        rest = words[match.end() :]
        if ABOUT_THE_SECRET.search(rest):
            return None
        is_a_setting = name.isupper() and "_" in name
        if is_a_setting or word_before == "的":  # AMAP_KEY, 高德的key
            vague = False
        return kind, vague or not SAME_SECRET.fullmatch(rest)
    return None
