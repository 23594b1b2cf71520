"""An entry or core file. It is kept as its lines and edited in place, so whatever a person added stays."""

import re
from typing import NamedTuple

from daymem.core.patterns import regex
from daymem.core.text import with_plain_line_ends

KEY_ORDER = ("name", "description", "aliases", "summary", "related", "created", "updated")
KEY_LINE = regex(r"\s*([A-Za-z_][\w-]*)\s*:(.*)", re.ASCII | re.DOTALL)
BULLET = regex(r"\s*[-*]\s+(.*)", re.DOTALL)
HEADING = regex(r"(?P<hashes>#{1,3})(?!#)(?P<gap>\s*)(?P<title>\S.*)", re.DOTALL)
CONTINUATION = regex(r"\s+[^\s*-]")  # an indented line that is no bullet
SLOT = regex(r"\[\s*(?![xX]\s*\])([^\]\s][^\]]*)\](?!\()\s*")  # neither a checkbox nor a link
DATED = regex(r"(?<!\S)@(since|until)\s+(\S+)$")
FACTS = "## 事实"
DETAILS = "## 细节"
NO_FACTS = "-（暂无）"


class Fact(NamedTuple):
    text: str
    slot: str = ""
    section: str = ""
    since: str = ""
    until: str = ""
    line: int = -1  # in the body

    def to_line(self) -> str:
        slot = self.slot and f"[{self.slot}] "
        since = self.since and f" @since {self.since}"
        until = self.until and f" @until {self.until}"
        return f"- {slot}{self.text}{since}{until}"


def parse_fact(text: str, section: str = "", line: int = -1) -> Fact:
    text = text.strip()
    slot = ""
    if text.startswith("[") and (match := SLOT.match(text)):
        slot = match[1].strip()
        text = text[match.end() :]
    dates = {}
    while "@" in text and (match := DATED.search(text)) and match[1] not in dates:
        dates[match[1]] = match[2]
        text = text[: match.start()].rstrip()
    return Fact(text, slot, section, dates.get("since", ""), dates.get("until", ""), line)


def _unquote(value: str) -> str:
    value = value.strip()
    is_quoted = len(value) > 1 and value[0] == value[-1] and value[0] in "\"'"
    return value[1:-1] if is_quoted else value


def _quote(value: str) -> str:
    """Write a value on one line. The front matter only resembles YAML: a reader strips one quote from each end."""
    value = " ".join(value.split())
    needs_quotes = value.startswith(("[", '"', "'")) or value.endswith(("]", '"', "'"))
    return f'"{value}"' if needs_quotes else value


class Body(NamedTuple):
    facts: list[Fact]
    details: list[str]  # with any prose that stands among the facts
    plain_end: int  # the line after which a fact with no section belongs
    facts_end: int  # the line after which a new section belongs; -1 if the file has no place for facts


class Document:
    def __init__(self, text: str) -> None:
        lines = with_plain_line_ends(text.removeprefix("\ufeff")).split("\n")
        self.head: list[str] = []  # the front matter with its two fences
        start = next((at for at, line in enumerate(lines) if line.strip()), 0)
        if lines[start].startswith("---"):
            end = next((at for at in range(start + 1, len(lines)) if lines[at].startswith("---")), None)
            if end is not None:
                self.head = lines[start : end + 1]
                lines = lines[end + 1 :]
        self.lines = lines
        self._keys = self._find_keys()

    @classmethod
    def new(cls, name: str) -> "Document":
        document = cls(f"\n# {' '.join(name.split())}\n\n{FACTS}\n\n{NO_FACTS}\n")
        document.set("name", name)
        return document

    def text(self) -> str:
        return "\n".join(self.head + self.lines)

    def _find_keys(self) -> dict[str, tuple[int, str]]:
        """Return each key's line in the front matter, and its value."""
        matches = enumerate(map(KEY_LINE.match, self.head))
        return {match[1].lower(): (at, match[2].strip()) for at, match in matches if match}

    def get(self, key: str) -> str:
        return _unquote(self._keys[key][1]) if key in self._keys else ""

    def _block_items(self, at: int) -> list[str]:
        """Return the items of a list that has one item on each line, as Obsidian rewrites it."""
        items: list[str] = []
        while match := BULLET.match(self.head[at + len(items) + 1]):
            items.append(match[1])
        return items

    def get_list(self, key: str) -> list[str]:
        if key not in self._keys:
            return []
        at, value = self._keys[key]
        if not value:
            items = self._block_items(at)
        elif value.startswith("[") and value.endswith("]"):
            items = value[1:-1].split(",")
        else:
            items = value.split(",")
        return [item for item in map(_unquote, items) if item]

    def set(self, key: str, value: str | list[str]) -> None:
        if value in (self.get(key), self.get_list(key)):
            return
        if isinstance(value, str):
            line = f"{key}: {_quote(value)}"
        else:
            line = f"{key}: [" + ", ".join(_quote(item.replace(",", "，")) for item in value) + "]"
        self.head = self.head or ["---", "---"]
        if key in self._keys:
            at, old = self._keys[key]
            block = [] if old else self._block_items(at)
            self.head[at : at + 1 + len(block)] = [line]
        else:
            later = [self._keys[other][0] for other in KEY_ORDER[KEY_ORDER.index(key) :] if other in self._keys]
            self.head.insert(min(later, default=len(self.head) - 1), line)
        self._keys = self._find_keys()

    def body(self) -> Body:
        facts = []
        details: list[str] = []
        in_facts = True
        has_title = False
        section = ""
        plain_end = facts_end = -1
        for at, line in enumerate(self.lines):
            if not line:
                details.append(line)
                continue
            heading = HEADING.match(line) if line[0] == "#" else None
            level = len(heading["hashes"]) if heading else 0
            title = heading["title"].strip() if heading else ""
            if level == 2:
                in_facts = title.startswith("事实")
                section = ""
                if not in_facts and title != "细节":
                    details.append(line)
            elif heading and level == 1 and heading["gap"] and in_facts and not has_title:
                has_title = True
            elif level == 3 and in_facts:
                section = title
            elif in_facts and (bullet := BULLET.match(line)):
                if (fact := parse_fact(bullet[1], section, at)).text:
                    facts.append(fact)
            elif line.strip() != NO_FACTS:
                details.append(line)
            if in_facts and line.strip():
                facts_end = at
                if not section:
                    plain_end = at
        return Body(facts, details, plain_end, facts_end)

    @property
    def facts(self) -> list[Fact]:
        return self.body().facts

    @property
    def details(self) -> str:
        return re.sub(r"\n{3,}", "\n\n", "\n".join(self.body().details)).strip()

    def add_fact(self, fact: Fact) -> None:
        """Add a fact to its section. One with none goes before the sections, or it would be read as the last one's."""
        self._remove_placeholder()
        body = self.body()
        same_section = [other for other in body.facts if other.section == fact.section]
        added = []
        heading = f"### {fact.section}"
        if same_section:
            after = self._last_line_of(same_section[-1])
        elif heading in self.lines[: body.facts_end + 1]:  # its facts were deleted
            after = self.lines.index(heading)
            added.append("")
        else:
            after = body.facts_end if fact.section else body.plain_end
            if after < 0:
                added += ["", FACTS]
            if fact.section:
                added += ["", heading]
            added.append("")
        added.append(fact.to_line())
        self.lines[after + 1 : after + 1] = added
        self._end_with_newline()

    def _remove_placeholder(self) -> None:
        for at, line in enumerate(self.lines):
            if line.strip() == NO_FACTS:
                follows_blank = at > 0 and not self.lines[at - 1]
                start = at - 1 if follows_blank else at
                del self.lines[start : at + 1]
                return

    def _last_line_of(self, fact: Fact) -> int:
        """Return the number of a fact's last line, counting its continuation lines."""
        last = fact.line
        while last + 1 < len(self.lines) and CONTINUATION.match(self.lines[last + 1]):
            last += 1
        return last

    def replace_fact(self, old: Fact, new: Fact | None) -> None:
        self.lines[old.line : old.line + 1] = [new.to_line()] if new else []

    def add_details(self, text: str) -> None:
        """Append prose. Its headings become level 3, which any reader of this format keeps as prose."""
        self._end_with_newline()
        headings = [HEADING.match(line) for line in self.lines]
        titles = [heading["title"] for heading in headings if heading and heading["hashes"] == "##"]
        if not titles or titles[-1].startswith("事实"):
            self.lines += [DETAILS, ""]
        added = re.sub(r"(?m)^(?:##(?!#)|#(?=\s))", "###", with_plain_line_ends(text).strip())
        self.lines += [*added.split("\n"), ""]

    def _closing_start(self) -> int:
        """Return the number of the line at which the prose after the facts begins."""
        for at in range(self.body().facts_end + 1, len(self.lines)):
            if (heading := HEADING.match(self.lines[at])) and heading["hashes"] == "##":
                return at
        return len(self.lines)

    @property
    def closing_prose(self) -> str:
        return "\n".join(self.lines[self._closing_start() :]).removeprefix(f"{DETAILS}\n").strip()

    def replace_closing_prose(self, text: str) -> None:
        del self.lines[self._closing_start() :]
        self._end_with_newline()
        if text := with_plain_line_ends(text).strip():
            if not text.startswith("## "):
                self.lines += [DETAILS, ""]
            self.lines += [*text.split("\n"), ""]

    def _end_with_newline(self) -> None:
        if self.lines[-1:] != [""]:
            self.lines.append("")
