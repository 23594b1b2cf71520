"""The statements in what an agent reports: without code, tables, politeness and what it is about to do."""

import re
from collections.abc import Iterator
from functools import lru_cache
from typing import NamedTuple

from daymem.core.patterns import regex
from daymem.distill.offline.sentences import EDGE

MOST_READ = 6000  # characters of a message
FENCED = regex(r"(```|~~~).*?(?:\1|\Z)", re.DOTALL)
HEADING = regex(r"(#{1,6})\s+(.+)|\*\*([^*]{2,80})\*\*[:：]?$")
BULLET = regex(r"\s*(?:[-*+•]|\d{1,2}[.)、])\s*(?:\[[ x]\]\s*)?(?=\S)(?<!\*(?=\*))(?<!\d\.(?=\d))")
MARKUP = regex(r"\[([^\[\]]*)\]\([^()\s]*\)|https?://[!-~]+|\*\*|`|[\u2600-\u27bf\ufe0f\U0001f300-\U0001faff]")
FOLDERS = regex(r"(?<![\w/.])@?[~.]{0,2}/?(?:[\w.-]+/)+(?=[\w-]+\.[a-z]{1,4}\b)")
LINE_NUMBERS = regex(r"(?<=\.[a-z]{2}):\d+(?:-\d+)?|(?<=\.[a-z]{3}):\d+(?:-\d+)?| ?\(lines? [\d, ~-]+\)")
LABEL = regex(r"(?:\S+\.[a-z]{1,4}|Lines? [\d-]+|Bottom line|Summary|Result|Answer)\s*(?:[:：]|\s[-–—])\s*")
SENTENCE_END = regex(r"(?<=[。！？])|(?<=[!?])\s|(?<=[\w)\"']\.)(?<!e\.g\.)(?<!i\.e\.)(?<!vs\.)\s+(?=[A-Z])")
OPENER = regex(
    r"(?:(?:all )?(?:done|perfect|great|excellent|ok(?:ay)?|yes|no|right|sure|got it|so|also|good \w+)"
    r"\s*[,!:—–-]+\s*"
    r"|i(?:['’]ve| have)? (?:(?:also|now|just|successfully) )*(?=\w+ed\b|made|wrote|kept|set|split|found)"
    r"|successfully |(?:好的?|明白了|完成|已提交|是的|对|抱歉)[，！。]|我(?:已经?)?(?=[把用将删改加]))+",
    re.IGNORECASE,
)
NO_STATEMENT = regex(
    r"(?:let|now (?:let|i|for)|i(?:['’](?:ll|m|d))?|would|should|want|shall|do you|(?:now )?you|your|if|when you|here"
    r"|that['’]s|please|feel free|looking|based on|this is (?:a )?(?:great|good)|option|before|after|see|e\.g"
    r"|for example|sorry|thanks)\b"
    r"|我(?:先|来|再|没有|需要|建议|推荐)|现在(?:让|来|应该)|接下来|需要我|要不要|你|您|请|祝|如果|建议|记得|刚才"
    r"|.*(?:[?？吗]|如下[:：]?|愉快.?)$|.*(?:让我|试试|\b(?:here['’]s|as follows|the following|let me|look like)\b)",
    re.IGNORECASE,
)
CODE = regex(r".*(?:[{}]|:=|==|=>|\(\);|\t)|[$>|/<]|Co-Authored")


class Line(NamedTuple):
    text: str
    section: str  # the heading that it stands under
    level: int = 0  # of a heading; 0 for anything else
    is_item: bool = False


def plain(text: str) -> str:
    """Without markup, and with a file by its name alone."""
    bare = MARKUP.sub(lambda match: match[1] or "", text)
    return " ".join(LINE_NUMBERS.sub("", FOLDERS.sub("", bare) if "/" in bare else bare).split())


@lru_cache(maxsize=512)  # a message is read for its outcome, its decisions and its open items
def read_lines(text: str) -> tuple[Line, ...]:
    """Headings, items and sentences."""
    return tuple(_lines_of(text))


def _lines_of(text: str) -> Iterator[Line]:
    section = ""
    for raw in FENCED.sub("\n", text[:MOST_READ]).splitlines():
        line = raw.strip()[:600]
        if heading := HEADING.match(line):
            section = plain(re.sub(r"^\d+[.)]\s*", "", heading[2] or heading[3])).strip(EDGE)
            yield Line(section, section, level=len(heading[1] or "####"))
        elif line:
            bullet = BULLET.match(line)
            prose = plain(line[bullet.end() :] if bullet else line)
            if not CODE.match(prose):
                yield from (
                    Line(one.strip(), section, is_item=bool(bullet)) for one in SENTENCE_END.split(prose) if one
                )
            if not bullet and prose.endswith((":", "：")):
                section = prose


def as_statement(sentence: str) -> str:
    """Empty if it states nothing about the work."""
    for lead_in in (LABEL, OPENER):
        if found := lead_in.match(sentence):
            sentence = sentence[found.end() :]
    return "" if NO_STATEMENT.match(sentence) else sentence.strip(EDGE)
