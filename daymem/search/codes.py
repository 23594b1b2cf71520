"""Tickets, numbers of pull requests and versions. Each is one term, since ENT-221 has nothing to do with ENT-222."""

import re

from daymem.core.patterns import regex

# These read folded text, in which U+02C8 is a joint (`terms.JOINT`) and U+2010 a hyphen that models like to write.
_END = r"(?![a-z0-9\u02c8]|\.[0-9])"
_NUMBER_SIGN = r"(?<!&)#|/(?:pulls?|issues|merge_requests)/"
_NUMBER_WORD = r"(?:pr|pull request|issue)[ \u2010-]?#?|gh (?:pr|issue) [a-z]+ "
_KEY = r"[a-z][a-z0-9\u02c8]{1,15}"
_VERSION = r"[0-9]{1,20}(?:\.[0-9]{1,20}){1,9}(?:-?(?:alpha|beta|rc|dev|a|b)\.?[0-9]+(?![a-z]))?"
CODE = regex(
    rf"(?:{_NUMBER_SIGN}|(?<![a-z0-9\u02c8])(?:{_NUMBER_WORD}))([0-9]{{1,9}}){_END}"
    rf"|(?<![a-z0-9\u02c8])({_KEY})[\u2010-]([0-9]{{1,9}}){_END}"
    rf"|(?<![a-z0-9\u02c8])(?<![0-9]\.)(?<![0-9][0-9]:)[a-z\u02c8]*({_VERSION})[a-z0-9\u02c8]*"  # not 12:30:59.123
)
# Every code has one of these, which are many times quicker to find.
CODE_MARK = regex(r"[0-9](?:(?<=[-\u2010#/.].)|(?<=[a-z] .)|(?<=pr.)|(?<=issue.)|(?<=request.))")


def code_of(match: re.Match[str]) -> str:
    """Return the one form of all that mean the same: #12 for "PR 12" and /pull/12, and 1.2 for v1.2."""
    number, key, ticket, version = match.groups()
    if number:
        return f"#{number}"
    return (version or f"{key}-{ticket}").replace("\u02c8", "")


def find_codes(folded: str) -> list[str]:
    marked = [line for line in folded.split("\n") if CODE_MARK.search(line)]
    return list(map(code_of, CODE.finditer("\n".join(marked)))) if marked else []


def split_codes(folded: str) -> tuple[list[re.Match[str]], str]:
    """Return the codes of a question, and the rest of it. Most have none, and need not compile the pattern."""
    if not CODE_MARK.search(folded):
        return [], folded
    return list(CODE.finditer(folded)), CODE.sub(" ", folded)


def is_code_for(asked: str, code: str) -> bool:
    """A term that ends in a dot stands for a series of versions."""
    return code == asked or (asked.endswith(".") and code.startswith(asked))
