"""Reading a shell's command line, POSIX or PowerShell, just far enough to find its steps and take file bodies out."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import dropwhile, pairwise, takewhile

from daymem.core.patterns import regex
from daymem.core.redact.arguments import QUOTED

GAP = "…"
MOST_READ = 20_000  # characters, once here-documents are out
HERE_DOCUMENT = regex(r"""(?<!<)<<[-~]?[ \t]*\\?(["']?)([A-Za-z_][\w.-]*)\1""")
HERE_STRING = regex(r"""@(["'])\r?\n.*?(?:\n\1@|\Z)""", re.DOTALL)  # PowerShell's
TOKEN = regex(rf"""[ \t\r]+|\\\n|#[^\n]*|&&|\|\||<<<|[0-9&]?>>?&?|[;|&\n]|(?:{QUOTED}|\\.|[^\s;|&>'"])++""", re.DOTALL)
SEPARATORS = ("&&", "||", ";", "|", "&", "\n")
PRINTERS = ("echo", "printf", "write-output")
WRITING_CMDLET = regex(
    r"(?:set|add)-content|out-file|new-item|\[(?:system\.)?io\.file\]::.*", re.IGNORECASE | re.DOTALL
)
PATH_OPTIONS = ("-path", "-filepath", "-literalpath", "-itemtype", "-encoding")
WRITING_CODE = regex(r"(?i:write\w*)\(|\b(?:echo|printf)\b[^>|]{0,2000}[>|]|(?i:(?:set|add)-content|out-file)")
PREFIXES = regex(r"\w+=.*|sudo|rtk|env|time|command|then|do|else|[({!]", re.DOTALL)


@dataclass
class Step:
    """One program with its arguments."""

    tokens: list[str]  # with the white space between them, and the separator that follows

    @cached_property
    def words(self) -> list[str]:
        """From the program's name on."""
        words = [token for token in self.tokens if token.strip(" \t\r\n\\") and token not in SEPARATORS]
        words = list(dropwhile(PREFIXES.fullmatch, words))
        return [] if not words or words[0].startswith("#") else [words[0].lstrip("("), *words[1:]]

    @cached_property
    def program(self) -> str:
        name = re.split(r"[/\\]", unquoted(self.words[0]))[-1] if self.words else ""
        return name.lower().removesuffix(".exe")

    def option(self, *names: str) -> str:
        """The value of the first of these options, as it was typed."""
        for word, following in pairwise([*self.words, ""]):
            name, equals, value = word.partition("=")
            if name in names:
                return value if equals else following
        return ""


class CommandLine:
    def __init__(self, text: str) -> None:
        self.documents: list[str] = []
        self.steps = [Step([])]
        text = HERE_STRING.sub(self._lift_string, self._lift_documents(text))
        for token in TOKEN.findall(text[:MOST_READ]):
            self.steps[-1].tokens.append(token)
            if token in SEPARATORS:
                self.steps.append(Step([]))
        self.bodies = list(self.documents)
        self.shown = " ".join("".join(self._without_bodies()).split())

    def _lift_documents(self, text: str) -> str:
        """Each here-document becomes its number, so that its quotes and lines cannot be taken for the shell's."""
        kept, lines = [], iter(text.split("\n"))
        for line in lines:
            for opening in HERE_DOCUMENT.finditer(line[:MOST_READ]):
                body = _lines_until(opening[2], lines)
                line = line.replace(opening[0], self._lifted(body), 1)
            kept.append(line)
        return "\n".join(kept)

    def _lift_string(self, match: re.Match[str]) -> str:
        return self._lifted(match[0][2:-2])

    def _lifted(self, body: str) -> str:
        self.documents.append(body)
        return f"<<{GAP}{len(self.documents) - 1}"

    def text_of(self, word: str) -> str:
        """An argument's value, also if it is `"$(cat <<EOF …)"`."""
        lifted = re.search(rf"<<{GAP}(\d+)", word)
        if lifted and int(lifted[1]) < len(self.documents):
            return self.documents[int(lifted[1])].strip()
        return unquoted(word).strip()

    def _without_bodies(self) -> Iterator[str]:
        for step, following in pairwise([*self.steps, Step([])]):
            is_piped = step.tokens[-1:] == ["|"]
            feeds_a_file = is_piped and bool(WRITING_CMDLET.fullmatch(following.program))
            is_printed = step.program in PRINTERS and (is_piped or any(">" in one[:2] for one in step.tokens))
            is_value = len(step.words) == 1 and feeds_a_file
            writes = is_printed or is_value or bool(WRITING_CMDLET.fullmatch(step.program))
            yield from self._step_without_bodies(step, writes, keeps_program=not is_value)

    def _step_without_bodies(self, step: Step, writes: bool, keeps_program: bool) -> Iterator[str]:
        previous, has_gap = "", False
        for token in step.tokens:
            if token in SEPARATORS or not token.strip(" \t\r\n\\"):
                yield {"\n": "; " if step.words else " ", "\\\n": " "}.get(token, token)
                continue
            is_program = keeps_program and step.words[:1] == [token.lstrip("(")]
            is_syntax = is_program or token.startswith("-") or token.rstrip("&").endswith(">")
            is_path = previous.rstrip("&").endswith(">") or previous.lower() in PATH_OPTIONS
            is_body = previous == "<<<" or "\n" in token or bool(WRITING_CODE.search(token[1:]))
            if is_body or (writes and not is_syntax and not is_path):
                self.bodies.append(token)
                yield "" if has_gap else GAP
                has_gap = True
            elif not token.startswith("#"):
                yield re.sub(rf"<<{GAP}\d+", f"<<{GAP}", token)
                has_gap = False
            previous = token


def _lines_until(end: str, lines: Iterator[str]) -> str:
    return "\n".join(takewhile(lambda line: line.strip() != end, lines))


def unquoted(word: str) -> str:
    if word[:1] == '"':
        return re.sub(r'\\(["\\$`])', r"\1", word[1:].removesuffix('"'))
    return word[1:].removesuffix("'").replace("'\\''", "'") if word[:1] == "'" else word
