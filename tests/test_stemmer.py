"""The browser's stemmer against Snowball's own, which Python uses."""

import itertools
import re
from pathlib import Path
from pydoc_data.topics import topics

import pytest
from support.user import SHARED

from daymem.search.matching import CHANGED_END
from daymem.search.terms import porter2

SCRIPT = Path(__file__).parent.parent / "static" / "search" / "stemmer.js"
ENDINGS = ["", "s", "es", "ies", "ied", "sses", "us", "y", "ly", "e", "l", "ings", "ively", "ations", "ically"]
SUFFIX_TABLES = re.search("(?s)const STEP_1B(.*)const ONLY_AFTER", SCRIPT.read_text("utf-8"))[1]
ENDINGS += sorted(set(re.findall("[a-z]+", SUFFIX_TABLES)))


def words_of(text):
    return set(re.findall("[a-z]+", text.lower()))


@pytest.fixture(scope="module")
def stems():
    words = words_of(" ".join(topics.values()))
    short = {"".join(letters) for size in range(4) for letters in itertools.product("aeiydltw", repeat=size)}
    special = words_of(SCRIPT.read_text("utf-8")) | {"constructor", "repast", "geol"}
    words |= {start + ending for start in {*sorted(words)[::10], *short, *special} for ending in ENDINGS}
    for chat in SHARED.glob("recall/locomo/*/chat.jsonl"):
        words |= words_of(chat.read_text("utf-8"))
    assert len(words) > 50_000
    return {word: porter2(word) for word in sorted(words)}


def differences(stems, found):
    return [(word, stem, ours) for (word, stem), ours in zip(stems.items(), found, strict=True) if stem != ours][:20]


def test_a_word_starts_with_what_the_matcher_looks_for_before_it_stems(stems):
    starts = ((word, stem[:end]) for word, stem in stems.items() for end in (len(stem), len(stem) - 1))  # or half typed
    assert [word for word, start in starts if not word.startswith(CHANGED_END.sub("", start))] == []


def test_the_browser_stems_as_snowball_does(stems, page):
    page.add_script_tag(path=SCRIPT)
    found = page.evaluate("(words) => words.split(' ').map(porter2).join(' ')", " ".join(stems))
    assert differences(stems, found.split(" ")) == []
