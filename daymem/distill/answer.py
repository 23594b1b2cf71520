"""What a model's reply must hold. Strict on shape, lenient on counts: a thin day has little to say."""

import json
import re
from contextlib import suppress
from itertools import islice
from typing import Annotated, TypeVar

from pydantic import AliasChoices, BaseModel, BeforeValidator, Field, OnErrorOmit, StringConstraints, ValidationError

from daymem.core.conversations import Gist
from daymem.core.errors import Phrase
from daymem.core.files import valid_text
from daymem.core.patterns import regex
from daymem.core.shapes import Json
from daymem.core.text import one_line

THINKING = regex(r"\A.*</think(?:ing)?>", re.DOTALL)
CITATION = regex(r"[\[#m]*(\d{1,9})\]?")  # 3, [3], #3 or m3
MOST_EVENTS, MOST_KEYWORDS, MOST_ENTITIES, MOST_ALIASES, MOST_PINS = 8, 12, 16, 24, 3
MOST_CITATIONS = 3  # of a statement
MOST_LINES = 12  # in each list of a gist
MOST_BRACES_TRIED = 50
MOST_PROBLEMS = 4  # that the model is told of
LONGEST_TITLE, LONGEST_SUMMARY, LONGEST_WORD, LONGEST_STATEMENT = 80, 1500, 40, 240  # characters

Shape = TypeVar("Shape", bound=BaseModel)


class BadAnswer(Exception):
    """Its text is for the model to read, and never quotes the chat."""


def as_list(value: object) -> list[object]:
    """Models often give one item in place of a list."""
    return value if isinstance(value, list) else [value]


def _as_citations(value: object) -> list[int]:
    matches = map(CITATION.fullmatch, map(str, as_list(value)))
    return [int(match[1]) for match in matches if match]


def _as_lines(value: object) -> list[str]:
    lines = []
    for item in filter(None, as_list(value)):
        if isinstance(item, dict):  # such as a choice and its reason
            item = ": ".join(map(str, item.values()))
        lines.append(one_line(str(item), LONGEST_STATEMENT))
    return list(filter(None, lines))[:MOST_LINES]


Text = Annotated[str, StringConstraints(strip_whitespace=True, min_length=1)]
Lines = Annotated[list[str], BeforeValidator(_as_lines)]
Citations = Annotated[list[int], BeforeValidator(_as_citations)]
NULL_AS_EMPTY = BeforeValidator(lambda value: [] if value is None else value)
OTHER_AS_EMPTY = BeforeValidator(lambda value: value if isinstance(value, list) else [])
STRING_AS_TEXT = BeforeValidator(lambda value: {"text": value} if isinstance(value, str) else value)


class Statement(BaseModel):
    """An event or a proposed pin."""

    text: Text
    reason: str = ""
    messages: Citations = Field([], validation_alias=AliasChoices("messages", "message", "cites", "n"))


class ConversationAnswer(BaseModel):
    c: int  # the conversation's number
    title: Text
    outcome: str = ""
    done: Lines = []
    decided: Lines = []
    open: Lines = []
    instructions: Lines = []

    def gist(self) -> Gist:
        title = one_line(self.title, LONGEST_TITLE)
        outcome = one_line(self.outcome, LONGEST_STATEMENT)
        gist = Gist(title=title, outcome=outcome, done=self.done, decided=self.decided, open=self.open)
        return gist | {"instructions": self.instructions}


class DayAnswer(BaseModel):
    title: Text
    summary: Text
    events: list[Annotated[Statement, STRING_AS_TEXT]]
    keywords: list[str]
    entities: Annotated[list[str], NULL_AS_EMPTY] = []
    aliases: Annotated[list[str], NULL_AS_EMPTY] = []
    pinned: Annotated[list[Annotated[Statement, STRING_AS_TEXT]], NULL_AS_EMPTY] = []
    # A misshapen conversation keeps its offline gist, and does not cost the day.
    conversations: Annotated[list[OnErrorOmit[ConversationAnswer]], OTHER_AS_EMPTY] = []

    def trim(self, citable: list[int]) -> None:
        """Cut what is too long or too many, and drop citations of messages that were not shown."""
        self.title = one_line(self.title, LONGEST_TITLE)
        self.summary = self.summary[:LONGEST_SUMMARY]
        self.keywords = _distinct_words(self.keywords)[:MOST_KEYWORDS]
        self.entities = _distinct_words(self.entities)[:MOST_ENTITIES]
        self.aliases = _distinct_words(self.aliases)[:MOST_ALIASES]
        events_by_text = {event.text: event for event in self.events}
        self.events = list(events_by_text.values())[:MOST_EVENTS]
        self.pinned = self.pinned[:MOST_PINS]
        for statement in self.events + self.pinned:
            statement.text = one_line(statement.text, LONGEST_STATEMENT)
            statement.reason = one_line(statement.reason, LONGEST_STATEMENT)
            statement.messages = [number for number in statement.messages if number in citable][:MOST_CITATIONS]


def _distinct_words(words: list[str]) -> list[str]:
    return list(dict.fromkeys(one_line(word, LONGEST_WORD) for word in words if word.strip()))


def parse_answer(text: str) -> DayAnswer:
    return parse_as(DayAnswer, text, "title", "summary")  # a conversation inside it has a title too


def parse_as(shape: type[Shape], text: str, *keys: str) -> Shape:
    """Find the JSON object with these keys in a reply, and check it. Raises BadAnswer."""
    try:
        return shape.model_validate_json(valid_text(json.dumps(_find_object(text, keys), ensure_ascii=False)))
    except ValidationError as error:
        problems = [f"{'.'.join(map(str, problem['loc']))}: {problem['msg']}" for problem in error.errors()]
        raise BadAnswer(Phrase("the JSON had the wrong shape ({})", "; ".join(problems[:MOST_PROBLEMS]))) from None


def _find_object(text: str, keys: tuple[str, ...]) -> Json:
    """Return the last JSON object that has the last key, or failing that an earlier key, whatever stands around it."""
    text = without_thinking(text)
    if not text:
        raise BadAnswer(Phrase("the reply was empty"))
    decoder = json.JSONDecoder(strict=False)
    objects: list[Json] = []
    for brace in islice(re.finditer(r"\{", text), MOST_BRACES_TRIED):
        with suppress(ValueError, RecursionError):
            objects.append(decoder.raw_decode(text, brace.start())[0])
    for key in reversed(keys):
        for candidate in reversed(objects):
            if key in candidate:
                return candidate
    raise BadAnswer(Phrase("the reply held no valid JSON object with {}", " and ".join(f'"{key}"' for key in keys)))


def without_thinking(text: str) -> str:
    return THINKING.sub("", valid_text(text)).strip()
