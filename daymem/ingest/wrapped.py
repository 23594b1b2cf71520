"""The person's own words in a turn. Hosts, plugins and other agents write into the same place, wrapped in tags.

Their tags have compound or upper-case names, which HTML's have not. That rule also holds for tags not yet invented.
"""

import re

from daymem.core.patterns import regex

REMINDER = regex(r"<system-reminder>.*?(?:</system-reminder>|\Z)", re.DOTALL)
OPENING_TAG = regex(r"\s*<([A-Za-z][A-Za-z0-9]*(?:[-_][A-Za-z0-9]+)+|[A-Z]{7,})(\s[^<>]{0,2000})?/?>")
MARKUP_ATTRIBUTE = regex(r"\s(?:class|className|style|v-[\w:.-]+|[:@(\[*#][\w:.-]+[)\]]?)=")  # of a pasted component
# What a host adds beside the person's words, and what it reports in place of them.
ADDITION = regex(r"(?:^|[-_])(?:system|ide|hook|reminder|environment|plugins?|caveat|instructions)(?:[-_]|$)", re.I)
REPORT = regex(r"notification|^(?:teammate|agent|subagent)[-_]|^(?:local-)?command-|^bash-|^user_shell|^turn_")
NOTICE = regex(
    r"\s*(?:\[Request interrupted|[A-Z]\w+(?::\S+)? hook (?:feedback|success|(?:blocking )?error|additional context):"
    r"|Operation stopped by hook|Caveat: The messages below|This session is being continued from a previous conv"
    r"|Base directory for this skill:|Unknown (?:skill|slash command):|Another Claude session sent a message)"
)
MOST_BLOCKS = 100


def without_reminders(text: str) -> str:
    return REMINDER.sub("", text) if "<system-reminder>" in text else text


def own_words(text: str, typed: bool = False) -> str:
    """Returns what the person wrote, if anything. `typed` says that the log vouches for one, who may write tags too."""
    rest = without_reminders(text).strip()
    if NOTICE.match(rest):
        return ""
    kept = []
    for _ in range(MOST_BLOCKS):
        tag = "<" in rest and OPENING_TAG.match(rest)
        if not tag or MARKUP_ATTRIBUTE.search(tag[2] or ""):
            break
        if REPORT.search(tag[1]):
            return ""
        end = tag.end()
        if not tag[0].endswith("/>"):
            at = rest.find(closing := f"</{tag[1]}>", end)
            end = at + len(closing) if at >= 0 else 0  # 0 if the tag is never closed
        if ADDITION.search(tag[1]):
            rest = rest[end or len(rest) :]
        elif end:
            kept.append(rest[:end])
            rest = rest[end:]
        else:
            break
    return "".join([*kept, rest]).strip() if rest or typed else ""


def has_wrapped_block(text: str) -> bool:
    """Tells whether some line opens a block in a host's tags, as in a prompt that a program has filled in."""
    if "</" not in text:
        return False
    lines = text.split("\n", MOST_BLOCKS)[:MOST_BLOCKS]
    return any((tag := OPENING_TAG.match(line)) and f"</{tag[1]}>" in text for line in lines)
