"""The tickets that branches and titles name, such as SHOP-41."""

import re
from collections.abc import Iterable

from daymem.core.patterns import regex

IN_TITLE = regex(r"(?<![A-Za-z0-9/-])([A-Z][A-Z0-9]{1,9})-(\d+)(?![A-Za-z0-9]|[.-]\d)")
# In lower case it must begin the name, with a key as short as trackers suggest: `lin/shop-41-coupons`.
IN_BRANCH = regex(r"(?:^|/)([a-z]{2,4})-(?!20\d\d)(\d{2,6})(?:$|[-_](?!\d))")
STANDARDS = regex("AES|ARM|BASE|COVID|CRC|CVE|CWE|ES|GB|GPT|HTTP|IEEE|ISO|MD|PEP|RFC|RSA|SHA|TLS|UTF")
KINDS_OF_BRANCH = regex("bug|feat|fix|mr|pr|rc|rel|wip")


def tickets_of(branch: str, titles: Iterable[str]) -> list[str]:
    text = "\n".join(titles)
    tickets = IN_TITLE.findall(re.sub("[/_]", " ", branch)) + IN_TITLE.findall(text)
    for key, number in IN_BRANCH.findall(branch):
        is_version = re.search(rf"\b{key} v?{number}\b", text, re.IGNORECASE)  # `node-20`, for "Move to Node 20"
        if not is_version and not KINDS_OF_BRANCH.fullmatch(key):
            tickets.append((key.upper(), number))
    return list(dict.fromkeys(f"{key}-{number}" for key, number in tickets if not STANDARDS.fullmatch(key)))


def without_tickets(title: str, tickets: Iterable[str]) -> str:
    """Remove the tickets that only label a title: at its start, or in brackets at its end."""
    for ticket in map(re.escape, tickets):
        title = re.sub(rf"^[\[(【]?{ticket}\b[\])】]?[\s:：-]*|\s*[\[(（]{ticket}[\])）]$", "", title) or title
    return title
