"""The shapes of answers as JSON Schema, for an endpoint that can hold a weak model to them.

Every text and list has a limit, or such a model would go on until its reply is cut off.
"""

from daymem.core.shapes import Json
from daymem.core.writings import MOST_WRITTEN_LINES, SECTIONS

NUMBER: Json = {"type": "integer"}


def text(longest: int) -> Json:
    return {"type": "string", "minLength": 1, "maxLength": longest}


def array(items: Json, most: int) -> Json:
    return {"type": "array", "items": items, "maxItems": most}


def record(required: dict[str, Json], **optional: Json) -> Json:
    properties = required | optional
    return {"type": "object", "properties": properties, "required": list(required), "additionalProperties": False}


LINES = array(text(240), 4)
CONVERSATION = record(
    {"c": NUMBER, "title": text(80), "outcome": text(240)}, done=LINES, decided=LINES, open=LINES, instructions=LINES
)
DAY_SCHEMA = record(
    {
        "title": text(80),
        "summary": text(500),
        "events": array(record({"text": text(160), "messages": array(NUMBER, 3)}), 8),
        "keywords": array(text(30), 12),
    },
    entities=array(text(30), 12),
    aliases=array(text(30), 20),
    pinned=array(record({"text": text(240), "reason": text(240)}), 3),
    conversations=array(CONVERSATION, 20),
)
REPORT_LINE = record({"section": {"enum": list(SECTIONS)}, "tasks": array(text(5), 60), "text": text(400)})
REPORT_SCHEMA = record({"lines": array(REPORT_LINE, MOST_WRITTEN_LINES)})
HABITS_SCHEMA = record({"habits": array(record({"text": text(240), "rows": array(NUMBER, 40)}), 5)})
