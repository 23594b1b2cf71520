"""Finds secrets that need no label, by a vendor's prefix or a shape of their own."""

import re
from collections.abc import Iterator
from string import ascii_letters, digits

from daymem.core.patterns import regex
from daymem.core.redact.links import Span
from daymem.core.redact.values import is_placeholder

VENDOR_KEYS = (
    r"sk-(?:(?:ant|proj|svcacct|admin|or)-[\w-]{16,}|(?=[\w-]{0,40}[0-9A-Z])[\w-]{20,}|[a-z]{20,})",
    r"(?:gh[pousr]_|hf_|npm_|gsk_|r8_|xai-|pplx-|dop_v1_|shpat_|whsec_)[A-Za-z0-9]{20,}",
    r"(?:github_pat_|glpat-|tvly-|nvapi-|GOCSPX-|pypi-AgE|ya29\.)[\w-]{20,}",
    r"[sr]k_(?:live|test)_[A-Za-z0-9]{16,}",
    r"(?:AKIA|ASIA)[A-Z0-9]{16}",
    r"(?:LTAI|AKID|AKLT)[A-Za-z0-9]{12,}",  # Alibaba Cloud, Tencent Cloud, Volcengine
    r"AIza[\w-]{30,}",
    r"(?:xox[abeprs]|xapp)-[A-Za-z0-9-]{10,}",
    r"SG\.[\w-]{16,}\.[\w-]{16,}",
    r"(?<!_)eyJ[\w-]{8,}\.[\w-]{8,}\.[\w-]{8,}",  # JSON Web Token
    r"\d{8,10}:AA[\w-]{30,}",  # Telegram bot
    r"[0-9a-f]{32}\.[A-Za-z0-9]{16}(?![A-Za-z0-9])",  # Zhipu
)
PRIVATE_KEY = regex(
    r"-----BEGIN [A-Z0-9 ]{0,30}PRIVATE KEY[A-Z ]{0,9}-----"
    r"(?:(?:(?!-----).){0,20000}-----END [A-Z0-9 ]{0,50}-----|(?:(?:\s|\\n)+[A-Za-z0-9+/=]{16,})*)",
    re.DOTALL,
)
VENDOR_KEY = regex(rf"(?:(?<![A-Za-z0-9-])|(?<=\\n))(?:{'|'.join(VENDOR_KEYS)})", re.ASCII)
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


def shaped_secrets(text: str, lowered: str) -> Iterator[Span]:
    if "PRIVATE KEY" in text:
        for key in PRIVATE_KEY.finditer(text):
            yield key.span()
    for start, end in _credentials(text, lowered):
        if not is_placeholder(text[start:end]):
            yield start, end


def _credentials(text: str, lowered: str) -> Iterator[Span]:
    for run in LONG_RUN.finditer(text.encode("ascii", "replace").translate(TO_X)):
        for key in VENDOR_KEY.finditer(text, *run.span()):
            yield key.span()
    if "@" in text:
        for pattern in (URL_PASSWORD, GO_DATABASE_PASSWORD):
            for address in pattern.finditer(text):
                yield address.span(1)
    if "sig=" in text or "ignature=" in text:
        for address in URL_SIGNATURE.finditer(text):
            yield address.span(1)
    if "bearer" in lowered or "authorization" in lowered:
        for header in HEADER.finditer(lowered):
            if NOT_A_WORD.search(text, *header.span(1)):
                yield header.span(1)
    if "hook" in lowered:
        for address in WEBHOOK.finditer(lowered):
            yield address.span(1)
