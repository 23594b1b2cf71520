"""The gist of a working session: a title that someone has already written, and what the log shows was done."""

import re
from collections.abc import Iterator

from daymem.core.conversations import Gist
from daymem.core.parts import Part
from daymem.core.patterns import regex
from daymem.core.text import LONGEST_TITLE, as_title, speaks_chinese
from daymem.core.translation import Translator
from daymem.distill.facts import logged_commits
from daymem.site.report_words import edited_files

HEADING = regex(r"^# +(.+)", re.MULTILINE)
PLAN_LABEL = regex(r"^(?:implementation )?(?:plan|计划|方案)\s*[:：-]\s*|\s*[-:]?\s(?:implementation )?plan$", re.I)
FIRST_SENTENCE = regex(r".{12,}?(?:[。？！]|[.?!](?=\s))|.+")
FENCED = regex(r"(```|~~~).*?(?:\1|\Z)", re.DOTALL)
MOST_READ = 2000  # characters of a message
START_OF_A_PLAN = 200  # characters, within which a pasted plan has its heading


def describe_work(part: Part) -> Gist:
    prompts = [message.text for message in part.messages if message.role == "user"]
    translate = Translator("zh" if speaks_chinese(prompts) else "en")
    commits = [commit["subject"] or commit["hash"] for commit in logged_commits(part)]
    outcome = edited_files(list(part.edits()), translate)
    if commits:
        outcome = translate("committed {}", "").strip() + translate(": ") + translate("; ").join(commits[-2:])
    title = next(filter(None, (as_title(text, LONGEST_TITLE) for text in _titles(part, commits, outcome))), "…")
    unticked = [item for item, state in part.todo_states().items() if state == "open"]
    return Gist(title=title, outcome=outcome[:1].upper() + outcome[1:], done=[], decided=[], open=unticked)


def _titles(part: Part, commits: list[str], outcome: str) -> Iterator[str]:
    """Texts that could be its title, the best first."""
    requests = [message.text[:MOST_READ] for message in part.messages if message.role == "user"]
    title = next((message.title for message in reversed(part.messages) if message.title), "")
    if not any(" ".join(text.split()).startswith(title.rstrip("….")) for text in requests[:1]):  # or it is only cut off
        yield title
    for message in part.messages:
        is_first_request = message.role == "user" and message.text[:MOST_READ] == requests[0]
        heading = (message.kind == "plan" or is_first_request) and HEADING.search(message.text[:START_OF_A_PLAN])
        if heading and (message.kind == "plan" or "```" not in message.text[: heading.start()]):
            yield PLAN_LABEL.sub("", heading[1].strip())
    yield from commits
    for text in requests:
        if sentence := FIRST_SENTENCE.search(FENCED.sub("", text).strip()):
            yield sentence[0]
    yield outcome
    yield from (item.text[:MOST_READ] for item in part.items)
