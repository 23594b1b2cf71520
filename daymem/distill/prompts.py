"""The requests for a model. The chat travels as JSON rows, so no text can pose as anything but data."""

import tomllib
from collections.abc import Iterable
from itertools import accumulate
from pathlib import Path
from typing import Protocol, TypeVar

from daymem.core.files import compact_json, read_json
from daymem.core.text import estimate_tokens
from daymem.distill.model import Request
from daymem.site.report_material import HOW_TO_WRITE

PROMPTS = tomllib.loads((Path(__file__).parent / "data/prompts.toml").read_text(encoding="utf-8"))
# For an endpoint that can hold a weak model to a shape. All sizes have a limit, or it would go on until it is cut off.
SCHEMAS = read_json(Path(__file__).parent / "data/schemas.json")


class HasText(Protocol):
    @property
    def text(self) -> str: ...


AnyRow = TypeVar("AnyRow", bound=HasText)


def json_row(value: object) -> str:
    """Return JSON in which no text can close the <data> tag."""
    return compact_json(value).replace("</", "<\\/")


def tokens_in(rows: Iterable[HasText]) -> int:
    return sum(estimate_tokens(row.text) for row in rows)


def chunks(rows: Iterable[AnyRow], budget: int, fewest: int = 1) -> list[list[AnyRow]]:
    """Split rows into chunks of at most `budget` tokens, unless it takes more to have `fewest` rows in one."""
    packed: list[list[AnyRow]] = [[]]
    used = 0
    for row in rows:
        size = estimate_tokens(row.text)
        if used + size > budget and len(packed[-1]) >= fewest:
            packed.append([])
            used = 0
        packed[-1].append(row)
        used += size
    return packed


def first_that_fit(texts: list[str], budget: int) -> list[str]:
    totals = accumulate(map(estimate_tokens, texts))
    return [text for text, total in zip(texts, totals, strict=True) if total <= budget]


def make_request(kind: str, rows: Iterable[str], chinese: bool, **values: object) -> Request:
    """Fill in one of the requests of `data/prompts.toml`."""
    texts = PROMPTS[kind]
    language = "Chinese (中文)" if chinese else texts["language"]
    prompt = texts["prompt"].format(data="\n".join(rows), language=language, **values)
    return Request(texts["system"].replace("{HOW_TO_WRITE}", HOW_TO_WRITE), prompt, schema=SCHEMAS.get(kind))
