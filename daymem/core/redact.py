"""Replaces secrets before anything is stored.

The maintained rule sets scan source files: they lean on `\\b`, which fails beside Chinese text in Python, and know no
密码是. So the rules are here. They go by a vendor's prefix or a label, never by entropy alone: commit hashes, UUIDs and
ordinary code stay.
"""

import re
from typing import Any

MARK = "[REDACTED]"
SHORTEST_KEY = 12
SHORTEST_KEY_OF_LETTERS = 24
SHORTEST_UNLINKED_PASSWORD = 6
LONGEST_PLAIN_WORD = 15
VENDOR_KEYS = (
    r"sk-(?:(?:ant|proj|svcacct|admin|or)-[\w-]{16,}|(?=[\w-]*[0-9A-Z])[\w-]{20,}|[a-z]{20,})",
    r"(?:gh[pousr]_|hf_|npm_|gsk_|r8_|xai-|pplx-|dop_v1_|shpat_|whsec_)[A-Za-z0-9]{20,}",
    r"(?:github_pat_|glpat-|tvly-|nvapi-|GOCSPX-|pypi-AgE|ya29\.)[\w-]{20,}",
    r"[sr]k_(?:live|test)_[A-Za-z0-9]{16,}",
    r"(?:AKIA|ASIA)[A-Z0-9]{16}",
    r"(?:LTAI|AKID|AKLT)[A-Za-z0-9]{12,}",  # Alibaba Cloud, Tencent Cloud, Volcengine
    r"AIza[\w-]{30,}",
    r"(?:xox[abeprs]|xapp)-[A-Za-z0-9-]{10,}",
    r"SG\.[\w-]{16,}\.[\w-]{16,}",
    r"eyJ[\w-]{8,}\.[\w-]{8,}\.[\w-]{8,}",  # JSON Web Token
    r"\d{8,10}:AA[\w-]{30,}",  # Telegram bot
    r"[0-9a-f]{32}\.[A-Za-z0-9]{16}(?![A-Za-z0-9])",  # Zhipu
)
VALUE = r"[!#-&*-+\--:<-_a-~(]"  # printable ASCII without quotes, comma, semicolon and closing bracket
FLAGS = re.ASCII | re.IGNORECASE

PRIVATE_KEY = re.compile(
    r"-----BEGIN [A-Z0-9 ]{0,30}PRIVATE KEY[A-Z ]{0,9}-----"
    r"(?:(?:(?!-----).){0,20000}-----END [A-Z0-9 ]{0,50}-----|(?:(?:\s|\\n)+[A-Za-z0-9+/=]{16,})*)",
    re.DOTALL,
)
VENDOR_KEY = re.compile(rf"(?:(?<![A-Za-z0-9-])|(?<=\\n))(?:{'|'.join(VENDOR_KEYS)})", re.ASCII)
URL_PASSWORD = re.compile(r"(://[^\s:/@]{0,99}:)(?!\d+[/?#]|[$<{])[^\s/\"'，。]{1,200}(?=@[\w\[])")
HEADER = re.compile(
    r"((?:bearer|authorization[\"']?:\s*[\"']?(?:basic|token))\s+)(?=\S*[0-9A-Z=])[\w.~+/=-]{16,}", FLAGS
)
WEBHOOK = re.compile(
    r"(hooks\.slack\.com/services/|/bot/v2/hook/|/webhook/send\?key=|/api/webhooks/)[\w/-]{16,}", FLAGS
)
LABELLED = re.compile(
    r"(?P<label>(?:(?P<password>密码|密碼|口令|pass(?:word|wd|phrase|code)|(?<![a-z])pwd)"
    r"|密钥|密鑰|秘钥|令牌|api[_ -]?key|(?:access|secret|private)[_ -]?key|secret|token)"
    r"[\"'*]{0,2}(?P<link>[ \t]{0,3}"
    r"(?:[:=：＝]|就?是|[为為]|(?:改|换|设|设置|重置)[成为]了?|(?<= )is )[:：]?|(?<=[码碼]))"
    r"[ \t*]{0,5})"
    rf"(?:(?P<quote>[\"'`“‘「])(?P<quoted>[^\"'`”’」\n]{{4,200}})(?=[\"'`”’」])|(?P<bare>{VALUE}{{4,200}}))",
    FLAGS,
)
# A value that refers to the secret, or declares it: a call, an attribute, a variable, a type, a placeholder.
CODE = re.compile(r"[A-Za-z_][\w.]*[(\[].*|[A-Za-z_]+(?:\.[A-Za-z_]\w*)+|[$<{\[(].*|%.*|~?/[\w./-]+|\*+|\.+|x+", FLAGS)
TECHNICAL_NAME = re.compile(r"(?:sha|md|base|aes|rsa|utf|pbkdf)-?\d+|argon2\w*|bcrypt|scrypt|null|none|hash", FLAGS)
HINT = re.compile(r"[A-Za-z0-9]{8}|[密口秘令@]|pass|pwd|key|secret|token|PRIVATE|[\w-]{20}", FLAGS)


def redact(text: str) -> str:
    if not HINT.search(text):
        return text
    text = PRIVATE_KEY.sub(MARK, text)
    text = VENDOR_KEY.sub(MARK, text)
    for pattern in (URL_PASSWORD, HEADER, WEBHOOK):
        text = pattern.sub(lambda match: match[1] + MARK, text)
    return LABELLED.sub(_replace_labelled, text)


def _replace_labelled(match: re.Match[str]) -> str:
    bare = match["bare"] or ""
    value = match["quoted"] or bare.rstrip(".?:")
    if not _is_secret(match, value):
        return match[0]
    opening_quote = match["quote"] or ""
    punctuation = bare[len(value) :]
    return match["label"] + opening_quote + MARK + punctuation


def _is_secret(match: re.Match[str], value: str) -> bool:
    if CODE.fullmatch(value) or TECHNICAL_NAME.fullmatch(value):
        return False
    has_digit = any(char.isdigit() for char in value)
    if not match["password"]:
        is_key_shaped = len(value) >= SHORTEST_KEY and value.isascii() and " " not in value
        mixed_case = value not in (value.lower(), value.upper())
        looks_random = mixed_case and "_" not in value and len(value) >= SHORTEST_KEY_OF_LETTERS
        return is_key_shaped and (has_digit or looks_random)
    if not match["link"]:  # 密码123456, but not 密码hash
        return has_digit and len(value) >= SHORTEST_UNLINKED_PASSWORD
    if match["quoted"] or not match["password"].isascii():
        return True
    # "password: string" and "the password is wrong" stay; PASSWORD=letmein does not.
    assigned = match["label"].endswith("=") and match["password"].isupper()
    is_plain_word = re.fullmatch(r"[A-Za-z_-]+!?", value) and len(value) <= LONGEST_PLAIN_WORD
    return assigned or has_digit or not is_plain_word


def redact_all(value: Any) -> Any:
    """Every text in a JSON value."""
    if isinstance(value, dict):
        return {key: redact_all(item) for key, item in value.items()}
    if isinstance(value, list):
        return [redact_all(item) for item in value]
    return redact(value) if isinstance(value, str) else value
