"""An entry or core file. It is kept as its lines and edited in place, so whatever a person added stays."""

import re
from typing import NamedTuple

KEY_ORDER = ("name", "description", "aliases", "summary", "related", "created", "updated")
KEY_LINE = re.compile(r"\s*([A-Za-z_][\w-]*)\s*:(.*)", re.ASCII | re.DOTALL)
BULLET = re.compile(r"\s*[-*]\s+(.*)", re.DOTALL)
HEADING = re.compile(r"(#{1,3})(?!#)(\s*)(\S.*)", re.DOTALL)
SLOT = re.compile(r"\[\s*(?![xX]\s*\])([^\]\s][^\]]*)\](?!\()\s*")  # neither a checkbox nor a link
DATED = re.compile(r"(?<!\S)@(since|until)\s+(\S+)$")
FACTS, DETAILS, NO_FACTS = "## 事实", "## 细节", "-（暂无）"


class Fact(NamedTuple):
    text: str
    slot: str = ""
    section: str = ""
    since: str = ""
    until: str = ""
    line: int = -1  # in the body

    def to_line(self) -> str:
        dates = [f"@{name} {value}" for name, value in (("since", self.since), ("until", self.until)) if value]
        return " ".join(["-", *([f"[{self.slot}]"] if self.slot else []), self.text, *dates])


def parse_fact(text: str, section: str = "", line: int = -1) -> Fact:
    text, slot, dates = text.strip(), "", {}
    if text.startswith("[") and (match := SLOT.match(text)):
        slot, text = match[1].strip(), text[match.end() :]
    while "@" in text and (match := DATED.search(text)) and match[1] not in dates:
        dates[match[1]], text = match[2], text[: match.start()].rstrip()
    return Fact(text, slot, section, dates.get("since", ""), dates.get("until", ""), line)


def _unquote(value: str) -> str:
    value = value.strip()
    return value[1:-1] if len(value) > 1 and value[0] == value[-1] and value[0] in "\"'" else value


def _quote(value: str) -> str:
    """The front matter only resembles YAML: a line is a value, and a reader strips one quote from each end."""
    value = " ".join(value.split())
    return f'"{value}"' if value[:1] in ("[", '"', "'") or value[-1:] in ("]", '"', "'") else value


class Body(NamedTuple):
    facts: list[Fact]
    details: list[str]  # with any prose that stands among the facts
    plain_end: int  # the line after which a fact with no section belongs
    facts_end: int  # the line after which a new section belongs; -1 if the file has no place for facts


class Document:
    def __init__(self, text: str) -> None:
        lines = text.removeprefix("\ufeff").replace("\r\n", "\n").split("\n")
        self.head: list[str] = []  # the front matter with its two fences
        start = next((at for at, line in enumerate(lines) if line.strip()), 0)
        if lines[start].startswith("---"):
            end = next((at for at in range(start + 1, len(lines)) if lines[at].startswith("---")), None)
            if end is not None:
                self.head, lines = lines[start : end + 1], lines[end + 1 :]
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
        matches = ((at, KEY_LINE.match(line)) for at, line in enumerate(self.head))
        return {match[1].lower(): (at, match[2].strip()) for at, match in matches if match}

    def get(self, key: str) -> str:
        return _unquote(self._keys[key][1]) if key in self._keys else ""

    def _block_items(self, at: int) -> list[str]:
        """A list written one item a line, as Obsidian rewrites it."""
        items: list[str] = []
        while match := BULLET.match(self.head[at + len(items) + 1]):
            items.append(match[1])
        return items

    def get_list(self, key: str) -> list[str]:
        if key not in self._keys:
            return []
        at, value = self._keys[key]
        inner = value[1:-1] if value.startswith("[") and value.endswith("]") else value
        return [item for item in map(_unquote, inner.split(",") if value else self._block_items(at)) if item]

    def set(self, key: str, value: str | list[str]) -> None:
        if value == (self.get(key) if isinstance(value, str) else self.get_list(key)):
            return
        listed = "" if isinstance(value, str) else ", ".join(_quote(item.replace(",", "，")) for item in value)
        line = f"{key}: {_quote(value) if isinstance(value, str) else f'[{listed}]'}"
        self.head = self.head or ["---", "---"]
        if key in self._keys:
            at, old = self._keys[key]
            self.head[at : at + 1 + (0 if old else len(self._block_items(at)))] = [line]
        else:
            later = [self._keys[other][0] for other in KEY_ORDER[KEY_ORDER.index(key) :] if other in self._keys]
            self.head.insert(min(later, default=len(self.head) - 1), line)
        self._keys = self._find_keys()

    def body(self) -> Body:
        facts, details = [], list[str]()
        in_facts, section, plain_end, facts_end, has_title = True, "", -1, -1, False
        for at, line in enumerate(self.lines):
            if not line:
                details.append(line)
                continue
            heading = HEADING.match(line) if line[0] == "#" else None
            level, title = (len(heading[1]), heading[3].strip()) if heading else (0, "")
            if level == 2:
                in_facts, section = title.startswith("事实"), ""
                details += [] if in_facts or title == "细节" else [line]
            elif heading and level == 1 and heading[2] and in_facts and not has_title:
                has_title = True
            elif level == 3 and in_facts:
                section = title
            elif in_facts and (bullet := BULLET.match(line)):
                if (fact := parse_fact(bullet[1], section, at)).text:
                    facts.append(fact)
            elif line.strip() != NO_FACTS:
                details.append(line)
            if in_facts and line.strip():
                facts_end, plain_end = at, plain_end if section else at
        return Body(facts, details, plain_end, facts_end)

    @property
    def facts(self) -> list[Fact]:
        return self.body().facts

    @property
    def details(self) -> str:
        return re.sub(r"\n{3,}", "\n\n", "\n".join(self.body().details)).strip()

    def add_fact(self, fact: Fact) -> None:
        """A fact with no section goes before the sections, or it would join the last one when read again."""
        placeholder = [at for at, line in enumerate(self.lines) if line.strip() == NO_FACTS][:1]
        for at in placeholder:
            del self.lines[at - (at > 0 and not self.lines[at - 1]) : at + 1]
        body, added = self.body(), [fact.to_line()]
        fellows = [other.line for other in body.facts if other.section == fact.section]
        after = fellows[-1] if fellows else body.facts_end if fact.section else body.plain_end
        if fellows:
            while self.lines[after + 1 : after + 2] and re.match(r"\s+[^\s*-]", self.lines[after + 1]):
                after += 1  # a bullet's continuation lines stay with it
        else:
            added = [*(["", f"### {fact.section}"] if fact.section else []), "", *added]
            added = (["", FACTS] if after < 0 else []) + added
        self.lines[after + 1 : after + 1] = added
        self._end_with_newline()

    def replace_fact(self, old: Fact, new: Fact | None) -> None:
        self.lines[old.line : old.line + 1] = [new.to_line()] if new else []

    def add_details(self, text: str) -> None:
        """A heading in the text is made level 3, which any reader of this format keeps as prose."""
        self._end_with_newline()
        titles = [match[3] for line in self.lines if (match := HEADING.match(line)) and len(match[1]) == 2]
        heading = [] if titles and not titles[-1].startswith("事实") else [DETAILS, ""]
        added = re.sub(r"(?m)^(?:##(?!#)|#(?=\s))", "###", text.replace("\r\n", "\n").strip())
        self.lines += [*heading, *added.split("\n"), ""]

    def _end_with_newline(self) -> None:
        if self.lines[-1:] != [""]:
            self.lines.append("")
