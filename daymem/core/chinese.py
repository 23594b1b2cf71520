"""jieba's tokenizer and tables, for the offline distiller and for the links to entries."""

import logging
import sys
import warnings
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple

GREATEST_RARITY = 11.0


class Jieba(NamedTuple):
    tokenizer: Any  # jieba has no types
    tags: dict[str, str]
    rarity: dict[str, float]


@cache
def jieba_tables() -> Jieba:
    """Loads jieba at the first Chinese word. Its tables are read here because `jieba.analyse` costs seconds more."""
    with warnings.catch_warnings(action="ignore"):
        import jieba

    jieba.setLogLevel(logging.ERROR)
    folder = Path(jieba.__file__).parent
    tokenizer = jieba.Tokenizer()
    # One pass makes jieba's trie and our tags, which then share their strings. That is also quicker than jieba's own
    # cache of the trie, which would live in the shared temporary folder.
    counts = tokenizer.FREQ
    tags = {}
    with (folder / "dict.txt").open(encoding="utf-8") as lines:
        for word, count, tag in map(str.split, lines):
            counts[word] = int(count)
            tags[word] = sys.intern(tag)
            for length in range(1, len(word)):
                counts.setdefault(word[:length], 0)
    tokenizer.total = sum(counts.values())
    tokenizer.initialized = True
    rarity = {}
    with (folder / "analyse" / "idf.txt").open(encoding="utf-8") as lines:
        for word, number in map(str.split, lines):
            if (value := float(number)) < GREATEST_RARITY:
                rarity[word] = value
    return Jieba(tokenizer, tags, rarity)
