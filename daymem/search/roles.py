"""Searches the words of one side only. The index does not say who spoke, so this reads the days. It has no twin."""

from typing import NamedTuple

from daymem.search.matching import Matcher
from daymem.search.sections import Section
from daymem.search.shapes import SearchedMessage

ROLES = ("user", "assistant")


class Said(NamedTuple):
    """What one role said in a conversation."""

    section: Section  # with only its messages
    terms: set[str]  # of the question, that these have


def said_by(role: str, whole: Section, matcher: Matcher) -> Said:
    section = Section(whole.session, whole.project, whole.source, whole.weights)
    section.title = whole.title
    section.messages = [own_words(message) for message in whole.messages if message["role"] == role]
    text = matcher.analyser.fold_with_joints(" ".join(passage.text for passage in section.passages))
    return Said(section, {matcher.terms[at].text for at in matcher.count(text)})


def own_words(message: SearchedMessage) -> SearchedMessage:
    """Leave out what others added to a message: the question that it answers, a title, and captions."""
    bare: SearchedMessage = {**message, "images": []}
    bare.pop("asked", None)
    bare.pop("title", None)
    return bare
