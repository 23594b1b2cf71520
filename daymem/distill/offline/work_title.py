"""The title of a working session."""

import re
from collections import Counter
from pathlib import PurePosixPath

from daymem.core.conversations import AFTER_SUBJECT, TRUNKS
from daymem.core.patterns import regex
from daymem.core.text import count_han, is_chinese
from daymem.distill.offline.candidates import CODE_NAME, DANGLING, Candidate, Origin, sized, speaks_chinese, text_value
from daymem.distill.offline.statements import plain
from daymem.distill.offline.work_terms import telling_terms, terms_of, work_words
from daymem.distill.parts import Part

AS_TITLE: dict[Origin, float] = {
    "plan": 3.0,
    "commit": 1.8,
    "todo": 0.8,
    "heading": 0.7,
    "report": 0.55,
    "request": 1.0,
}


FEW_CANDIDATES = 12
NOT_PLAIN = regex(rf"\([^)]*\)|{CODE_NAME.pattern}", re.ASCII)


def choose_title(part: Part, candidates: list[Candidate], worth: dict[str, float], outcome: str) -> str:
    if own := _own_title(part, worth):
        return _as_title(own)
    chinese = speaks_chinese(part)

    def value(candidate: Candidate) -> float:
        title = _as_title(candidate.text)
        fit = 0.6 if title.endswith("…") or DANGLING.search(title) else 1.0
        fit *= 0.35 if chinese and not count_han(title) else 1
        fit *= 1 if chinese or len(telling_terms(NOT_PLAIN.sub(" ", title))) > 1 else 0.35
        fit *= 1 - 0.25 * candidate.place
        if candidate.text == outcome:  # a short session has little else to say, and should not say it twice
            fit *= 0.45 if len(candidates) < FEW_CANDIDATES else 1
        return text_value(title, worth) * AS_TITLE[candidate.origin] * candidate.weight * fit

    best = max(candidates, key=value, default=None)
    title = _as_title(best.text) if best else _title_of_last_resort(part)
    subject = "" if chinese or (best and best.origin in ("plan", "commit")) else _subject_of_branch(part, title, worth)
    return f"{subject}{AFTER_SUBJECT}{title}" if subject else title


def _own_title(part: Part, worth: dict[str, float]) -> str:
    """The session's title, unless it is only the first prompt cut off, or names what another day was about."""
    title = plain(next((message.title for message in reversed(part.messages) if message.title), ""))
    if any(plain(message.text[:300]).startswith(title.rstrip("….")) for message in part.messages[:1]):
        return ""
    terms = terms_of(title)
    known = sum(term in worth for term in terms)
    return title if known and known >= len(terms) * (0.2 if is_chinese(title) else 0.6) else ""


def _subject_of_branch(part: Part, title: str, worth: dict[str, float]) -> str:
    """A person names a branch after the whole task, of which a line from the talk tells only a step."""
    branches = Counter(message.branch for message in part.messages if message.branch not in TRUNKS)
    name = branches.most_common(1)[0][0].rpartition("/")[2] if branches else ""
    subject = DANGLING.sub("", " ".join(word for word in re.split("[-_]+", name) if word.isalpha())).strip()
    terms = set(terms_of(subject))
    is_talked_about = 2 * sum(worth.get(term, 0) >= 1 or term in work_words().routine for term in terms) >= len(terms)
    return sized(subject, 20, 64) if is_talked_about and 2 * len(terms - set(terms_of(title))) >= len(terms) > 0 else ""


def _title_of_last_resort(part: Part) -> str:
    names = list(dict.fromkeys(PurePosixPath(path).name for path in part.edited_files()))
    texts = [
        *(one.detail for one in part.of_kind("commit")),
        ", ".join(names[:3]),
        *(one.text for one in part.happenings),
    ]
    return _as_title(next(filter(None, map(plain, texts)), "…"))


def _as_title(text: str) -> str:
    return sized(text, 26, 80)
