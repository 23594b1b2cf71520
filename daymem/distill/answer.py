"""What a model's reply must hold. Strict on shape, lenient on counts: a thin day has little to say."""

import json
import re
from contextlib import suppress
from typing import Annotated, TypeVar

from pydantic import (
    AliasChoices,
    BaseModel,
    Field,
    StringConstraints,
    ValidationError,
    field_validator,
    model_validator,
)

from daymem.core.conversations import Gist
from daymem.core.files import valid_text
from daymem.core.patterns import regex
from daymem.core.shapes import Json
from daymem.core.text import one_line

MOST = {"events": 8, "keywords": 12, "entities": 16, "aliases": 24, "pinned": 3}
THINKING = regex(r"\A.*</think(?:ing)?>", re.DOTALL)
CITATION = regex(r"[\[#m]*(\d{1,9})\]?")  # 3, [3], #3 or m3
MOST_STARTS = 50  # opening braces that are tried
MOST_CITATIONS = 3
MOST_LINES = 12
MOST_PROBLEMS = 4

# In characters.
LONGEST_TITLE = 80
LONGEST_SUMMARY = 1500
LONGEST_WORD = 40
LONGEST_STATEMENT = 240

Text = Annotated[str, StringConstraints(strip_whitespace=True, min_length=1)]
Shape = TypeVar("Shape", bound=BaseModel)


class BadAnswer(Exception):
    """Its text is for the model to read, and never quotes the chat."""


class Statement(BaseModel):
    """An event or a proposed pin. A plain string is one too."""

    text: Text
    reason: str = ""
    messages: list[int] = Field([], validation_alias=AliasChoices("messages", "message", "cites", "n"))

    @model_validator(mode="before")
    @classmethod
    def from_string(cls, value: object) -> object:
        return {"text": value} if isinstance(value, str) else value

    @field_validator("messages", mode="before")
    @classmethod
    def numbers(cls, value: object) -> list[int]:
        items = value if isinstance(value, list) else [value]
        cited = [CITATION.fullmatch(str(item)) for item in items]
        return [int(match[1]) for match in cited if match]


class Told(BaseModel):
    """What the model says of one conversation."""

    c: int
    title: Text
    outcome: str = ""
    done: list[str] = []
    decided: list[str] = []
    open: list[str] = []
    instructions: list[str] = []

    @field_validator("done", "decided", "open", "instructions", mode="before")
    @classmethod
    def as_lines(cls, value: object) -> list[str]:
        """Models also give one text, or a choice and its reason as an object."""
        items = value if isinstance(value, list) else [value]
        texts = [": ".join(map(str, item.values())) if isinstance(item, dict) else str(item) for item in items if item]
        return [one_line(text, LONGEST_STATEMENT) for text in texts if text.strip()][:MOST_LINES]

    def gist(self) -> Gist:
        title, outcome = one_line(self.title, LONGEST_TITLE), one_line(self.outcome, LONGEST_STATEMENT)
        gist = Gist(title=title, outcome=outcome, done=self.done, decided=self.decided, open=self.open)
        return gist | {"instructions": self.instructions}


class Answer(BaseModel):
    title: Text
    summary: Text
    events: list[Statement]
    keywords: list[str]
    entities: list[str] = []
    aliases: list[str] = []
    pinned: list[Statement] = []
    conversations: list[Told] = []

    @field_validator("conversations", mode="before")
    @classmethod
    def usable_ones(cls, value: object) -> list[Json]:
        """One that is misshapen keeps its offline gist, and does not cost the day."""
        usable = []
        for item in value if isinstance(value, list) else ():
            with suppress(ValidationError):
                usable.append(Told.model_validate(item).model_dump())
        return usable

    @field_validator("entities", "aliases", "pinned", mode="before")
    @classmethod
    def none_is_empty(cls, value: object) -> object:
        return [] if value is None else value

    def trim(self, numbers: set[int]) -> "Answer":
        """Cut what is too long or too many, and drop citations of messages that were not shown."""
        self.title = one_line(self.title, LONGEST_TITLE)
        self.summary = self.summary[:LONGEST_SUMMARY]
        self.keywords = _distinct_words(self.keywords, MOST["keywords"])
        self.entities = _distinct_words(self.entities, MOST["entities"])
        self.aliases = _distinct_words(self.aliases, MOST["aliases"])
        events_by_text = {event.text: event for event in self.events}
        self.events = list(events_by_text.values())[: MOST["events"]]
        self.pinned = self.pinned[: MOST["pinned"]]
        for statement in self.events + self.pinned:
            statement.text = one_line(statement.text, LONGEST_STATEMENT)
            statement.reason = one_line(statement.reason, LONGEST_STATEMENT)
            statement.messages = [number for number in statement.messages if number in numbers][:MOST_CITATIONS]
        return self


def _distinct_words(words: list[str], most: int) -> list[str]:
    shortened = [one_line(word, LONGEST_WORD) for word in words if word.strip()]
    return list(dict.fromkeys(shortened))[:most]


def without_thinking(text: str) -> str:
    return THINKING.sub("", valid_text(text)).strip()


def find_object(text: str, *keys: str) -> Json:
    """The JSON object in a reply, whatever fence, thinking or chatter stands around it.

    It is known by the last of `keys`, or failing that by an earlier one.
    """
    text = without_thinking(text)
    if not text:
        raise BadAnswer("the reply was empty")
    decoder = json.JSONDecoder(strict=False)
    starts = [match.start() for match in re.finditer(r"\{", text)]
    found = []
    for start in starts[:MOST_STARTS]:
        try:
            value, _ = decoder.raw_decode(text, start)
            found.append(value)
        except (ValueError, RecursionError):
            continue
    for key in reversed(keys):
        if candidates := [value for value in found if key in value]:
            return dict(candidates[-1])
    raise BadAnswer("the reply held no valid JSON object with " + " and ".join(f'"{key}"' for key in keys))


def parse_answer(text: str) -> Answer:
    return parse_as(Answer, text, "title", "summary")  # a conversation inside it has a title too


def parse_as(shape: type[Shape], text: str, *keys: str) -> Shape:
    try:
        return shape.model_validate_json(valid_text(json.dumps(find_object(text, *keys), ensure_ascii=False)))
    except ValidationError as error:
        problems = [f"{'.'.join(map(str, one['loc']))}: {one['msg']}" for one in error.errors()[:MOST_PROBLEMS]]
        raise BadAnswer("the JSON had the wrong shape (" + "; ".join(problems) + ")") from None
