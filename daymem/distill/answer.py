"""What a model's reply must hold. Strict on shape, lenient on counts: a thin day has little to say."""

import json
import re
from typing import Annotated, Any

from pydantic import (
    AliasChoices,
    BaseModel,
    Field,
    StringConstraints,
    ValidationError,
    field_validator,
    model_validator,
)

from daymem.core.files import valid_text
from daymem.core.text import one_line

MOST = {"events": 8, "keywords": 12, "entities": 16, "aliases": 24, "pinned": 3}
THINKING = re.compile(r"\A.*</think(?:ing)?>", re.DOTALL)
MOST_STARTS = 50

Text = Annotated[str, StringConstraints(strip_whitespace=True, min_length=1)]


class BadAnswer(Exception):
    """Its text is for the model to read, and never quotes the chat."""


class Statement(BaseModel):
    """An event or a proposed pin. A plain string is one too."""

    text: Text
    reason: str = ""
    messages: list[int] = Field([], validation_alias=AliasChoices("messages", "message", "cites", "n"))

    @model_validator(mode="before")
    @classmethod
    def from_string(cls, value: Any) -> Any:
        return {"text": value} if isinstance(value, str) else value

    @field_validator("messages", mode="before")
    @classmethod
    def numbers(cls, value: Any) -> list[int]:
        cited = [
            re.fullmatch(r"[\[#m]*(\d{1,9})\]?", str(item)) for item in (value if isinstance(value, list) else [value])
        ]
        return [int(match[1]) for match in cited if match]


class Answer(BaseModel):
    title: Text
    summary: Text
    events: list[Statement]
    keywords: list[str]
    entities: list[str] = []
    aliases: list[str] = []
    pinned: list[Statement] = []

    @field_validator("entities", "aliases", "pinned", mode="before")
    @classmethod
    def none_is_empty(cls, value: Any) -> Any:
        return [] if value is None else value

    def trim(self, numbers: set[int]) -> "Answer":
        """Cut what is too long or too many, and drop citations of messages that were not shown."""
        self.title, self.summary = one_line(self.title, 80), self.summary[:1500]
        for name in ("keywords", "entities", "aliases"):
            words = dict.fromkeys(one_line(word, 40) for word in getattr(self, name) if word.strip())
            setattr(self, name, list(words)[: MOST[name]])
        self.events = list({event.text: event for event in self.events}.values())[: MOST["events"]]
        self.pinned = self.pinned[: MOST["pinned"]]
        for statement in self.events + self.pinned:
            statement.text, statement.reason = one_line(statement.text, 240), one_line(statement.reason, 240)
            statement.messages = [number for number in statement.messages if number in numbers][:3]
        return self


def without_thinking(text: str) -> str:
    return THINKING.sub("", valid_text(text)).strip()


def parse_answer(text: str) -> Answer:
    """The JSON object in a reply, whatever fence, thinking or chatter stands around it."""
    text, decoder, found = without_thinking(text), json.JSONDecoder(strict=False), []
    if not text:
        raise BadAnswer("the reply was empty")
    for start in [match.start() for match in re.finditer(r"\{", text)][:MOST_STARTS]:
        try:
            found.append(decoder.raw_decode(text, start)[0])
        except (ValueError, RecursionError):
            continue
    candidates = [value for value in found if "title" in value or "summary" in value]
    if not candidates:
        raise BadAnswer('the reply held no valid JSON object with "title" and "summary"')
    try:
        return Answer.model_validate_json(valid_text(json.dumps(candidates[-1], ensure_ascii=False)))
    except ValidationError as error:
        problems = [f"{'.'.join(map(str, one['loc']))}: {one['msg']}" for one in error.errors()[:4]]
        raise BadAnswer("the JSON had the wrong shape (" + "; ".join(problems) + ")") from None
