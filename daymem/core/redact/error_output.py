"""Redacts the error of a command that handled secrets, since it may quote any piece of them with no label.

Such an error keeps only the words that errors are made of, and those that the command line shows anyway.
"""

import re
from collections.abc import Iterator

from daymem.core.patterns import regex
from daymem.core.redact.arguments import Step, program_of, stores_a_secret
from daymem.core.redact.links import Span
from daymem.core.redact.values import MARK

SECRET_FILE = regex(
    r"(?<![\w.-])(?:"
    r"(?!process\.|import\.|os\.)[\w.-]{0,40}\.env(?!\.(?:example|sample|template|dist))(?:[._-][a-z]{1,20}){0,2}"
    r"|\.(?:envrc|netrc|pgpass|npmrc|pypirc|secrets?|my\.cnf|dev\.vars|git-credentials|vault-token|kube/config)"
    r"|[\w.-]{0,40}(?:secret|credential|password|token)s?(?:\.[a-z]{1,12})?\.(?:json|ya?ml|toml|ini|txt|sh|properties)"
    r"|[\w.-]{1,40}\.(?:pem|tfvars)|id_(?:rsa|ecdsa|ed25519)|\.aws/credentials|run/secrets/[\w.-]{1,40}"
    r")(?![\w/-]|\.\w)",
    re.ASCII,
)
NEVER_OPENS_A_FILE = regex("git|ls|cp|mv|rm|ln|touch|chmod|stat|test|\\[")
TAKES_A_SECRET_AS_INPUT = regex(r"--[a-z-]{1,20}-stdin|--with-token|--passphrase-fd|chpasswd")
# What a shell says of text that it was given as variables, as in `export $(cat anything)`.
NO_VARIABLE = regex("not a valid identifier|not valid in this context|bad variable name|not an identifier")
SHELL_ERROR_LINE = regex(
    r"^(?:\S{0,200}\.env(?:\.[a-z]{1,20})?(?:: line |:)\d{1,4}: "
    r"|(?:\S{0,20}sh|\(eval\)):(?: line \d{1,4}:)? ?export:).*",
    re.MULTILINE,
)
ERROR_WORDS = regex(
    "a|an|the|in|on|at|to|of|for|or|and|is|was|be|has|this|no|not|such|near|while|when|with|as|by|from|too|already"
    "|errors?|err|fatal|fail(?:ed|ure)?|warning|cannot|can't|could|unable|must|found|exists?|missing|required"
    "|(?:in)?valid|(?:un)?expected|unknown|unrecognized|unmatched|unterminated|undefined|unbound|bad|denied|refused"
    "|unauthorized|forbidden|expired|occurred|timed|out|permission|access|connection|logged|exit|code|status|http"
    "|command|file|directory|line|syntax|parse|read|open|load|looking|matching|eof|token|character|quote|single|double"
    "|identifier|context|variable|name|value|key|secret|argument|option|flag|operation|substitution|calling"
    "|-?bash|zsh|sh|dash|eval|export|source|env|xargs|cat|grep",
    re.IGNORECASE,
)
# A word ends only at a space or a quote, so that no piece of `in:valid` passes for a word of its own.
WORD = regex(r"""[^\s`'"]+(?:'t\b)?""")
PUNCTUATION = "().,:;"
ERROR_NAME = regex(r"(?:[A-Z][a-z]+)+(?:Error|Exception)|E")
PLACE = regex(r"\(?(?P<name>[^\s:()]+)\)?(?::[a-z]+)?(?::\d{1,4}){1,2}")  # `.env:3`, `(eval):export:1`
BEFORE_A_NUMBER = regex(r"(?:\b(?:line|code|status|http)|^\S*sh:) \Z", re.IGNORECASE | re.MULTILINE)


def may_quote_secrets(steps: list[Step], output: str) -> bool:
    if SECRET_FILE.search(output) or NO_VARIABLE.search(output):
        return True
    return any(_handles_secrets(step) or _blames_sourced_file(step, output) for step in steps)


def _handles_secrets(step: Step) -> bool:
    if stores_a_secret(step) or any(TAKES_A_SECRET_AS_INPUT.fullmatch(word.text) for word in step):
        return True
    return not NEVER_OPENS_A_FILE.fullmatch(program_of(step)) and any(SECRET_FILE.search(word.text) for word in step)


def _blames_sourced_file(step: Step, output: str) -> bool:
    """Tells whether the error names a file that the step sourced. Whatever its name, such a file holds variables."""
    if program_of(step) not in ("source", "."):
        return False
    names = [word.unquoted().text.rpartition("/")[2] for word in step[1:]]
    return any(f"{name}:" in output or name.startswith("$") for name in names)


def quoted_errors_secrets(text: str) -> Iterator[Span]:
    """Finds a shell's complaint about a line of `.env`, pasted into a message or kept as a tool's result."""
    if ".env" in text or "export:" in text:
        for line in SHELL_ERROR_LINE.finditer(text):
            for start, end in unknown_words(line[0], ""):
                yield line.start() + start, line.start() + end


def unknown_words(output: str, shown_line: str) -> Iterator[Span]:
    """Yields the words that must go. Neighbours make one span, so that the marks do not count a passphrase's words."""
    shown = {word.strip(PUNCTUATION).rpartition("/")[2] for word in WORD.findall(shown_line)}
    run: Span | None = None
    for match in WORD.finditer(output):
        word, start = match[0].strip(PUNCTUATION), match.start()
        is_a_code = word.isdigit() and len(word) <= 3 and BEFORE_A_NUMBER.search(output, max(0, start - 20), start)
        is_known = is_a_code or _is_known(word, shown)
        if run and (is_known or "\n" in output[run[1] : start]):
            yield run
            run = None
        if not is_known:
            end = start + len(match[0].removesuffix(":"))
            run = (run[0], end) if run else (start, end)
    if run:
        yield run


def _is_known(word: str, shown: set[str]) -> bool:
    place = PLACE.fullmatch(word)
    name = place["name"] if place else word
    if name.startswith(("/", "./", "../", "~/")):
        name = name.rpartition("/")[2] or name
    is_named = name in shown or name in ("", MARK) or SECRET_FILE.fullmatch(name)
    return bool(is_named or ERROR_WORDS.fullmatch(name) or ERROR_NAME.fullmatch(name))
