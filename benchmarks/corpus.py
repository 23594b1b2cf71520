"""A seeded diary for the speed benchmarks: 60 messages and 25 KB a day, mostly Chinese, with a growing vocabulary."""

import json
import random
import warnings
from collections.abc import Iterator
from datetime import date, timedelta
from itertools import accumulate
from pathlib import Path

MESSAGES_A_DAY, BYTES_A_DAY = 60, 25_000
COMMON_WORDS, NEW_WORDS_A_DAY = 6000, 40
ENGLISH = ["deploy", "config.toml", "useEffect", "Python", "API", "timeout", "Docker", "cache", "pytest", "README"]
CODE = "\n\n```python\ndef retry(call):\n    for _ in range(3):\n        result = call()\n    return result\n```"


def dictionary_words() -> list[tuple[str, int]]:
    """jieba's words, the most frequent first."""
    with warnings.catch_warnings(action="ignore"):
        import jieba

    rows = map(str.split, (Path(jieba.__file__).parent / "dict.txt").read_text(encoding="utf-8").splitlines())
    return sorted(((word, int(count)) for word, count, _ in rows), key=lambda row: -row[1])


class Generator:
    def __init__(self) -> None:
        self._chance, words = random.Random(2026), dictionary_words()
        self._common = [word for word, _ in words[:COMMON_WORDS]]
        self._weights = list(accumulate(count for _, count in words[:COMMON_WORDS]))
        self._unused = [word for word, _ in words[COMMON_WORDS:]]
        self._chance.shuffle(self._unused)
        self.topics: list[str] = []

    def sentence(self, topics: list[str]) -> str:
        chance = self._chance
        words = chance.choices(self._common, cum_weights=self._weights, k=chance.randint(8, 16))
        words += chance.choices(topics, k=2) + ([f" {chance.choice(ENGLISH)} "] if chance.random() < 0.2 else [])
        chance.shuffle(words)
        return "".join(words[:6]) + "，" + "".join(words[6:]).rstrip() + "。"

    def day(self, day: date) -> Iterator[dict[str, str]]:
        """Each day brings new words, and goes on with some from the last weeks. A third of the answers are Markdown."""
        self.topics += [self._unused.pop() for _ in range(NEW_WORDS_A_DAY)]
        topics = self.topics[-NEW_WORDS_A_DAY:] + self._chance.choices(self.topics[-600:], k=20)
        written = 0
        for number in range(MESSAGES_A_DAY):
            role, sentences = ("user", "assistant")[number % 2], []
            goal = BYTES_A_DAY * (number + (1 if number % 2 else 0.6)) / MESSAGES_A_DAY
            while not sentences or written < goal:
                sentences.append(self.sentence(topics).strip())
                written += len(sentences[-1].encode())
            text = "".join(sentences)
            if number % 6 == 1:
                text = f"**{topics[0]}**\n\n" + "\n".join(f"- {one}" for one in sentences) + CODE * (number == 1)
            time = f"{day}T{9 + number // 20 * 4:02}:{number % 20 * 3:02}:00+08:00"
            yield {"time": time, "session": f"{day}/{number // 20}", "role": role, "text": text}

    def write(self, path: Path, first: date, days: int) -> Path:
        with path.open("w", encoding="utf-8") as file:
            for offset in range(days):
                file.writelines(
                    json.dumps(row, ensure_ascii=False) + "\n" for row in self.day(first + timedelta(offset))
                )
        return path
