"""The gists and the entry of a working day. They state what was edited, committed and merged, and no more."""

import re
from collections import defaultdict
from collections.abc import Iterator
from datetime import datetime

from daymem.core.conversations import Conversation, project_ref
from daymem.core.day_entry import DayEntry, Event
from daymem.core.git_facts import GIT
from daymem.core.parts import Part
from daymem.core.patterns import regex
from daymem.core.project_names import ShownNames, shown_name
from daymem.core.shapes import Message
from daymem.core.text import LONGEST_TITLE, as_title, one_line, speaks_chinese
from daymem.core.translation import Translator
from daymem.distill.offline.sentences import FENCED, read_sentences
from daymem.distill.offline.topics import MOST_ENTITIES, MOST_EVENTS, MOST_KEYWORDS, Topics
from daymem.site.conversations import with_date
from daymem.site.report_items import count_commits, edited_files, headings
from daymem.site.task_lines import TaskLine, logged_commits, task_name, whole_line
from daymem.site.tasks import find_tasks

HEADING = regex(r"^# +(.+)", re.MULTILINE)
PLAN_LABEL = regex(r"^(?:implementation )?(?:plan|计划|方案)\s*[:：-]\s*|\s*[-:]?\s(?:implementation )?plan$", re.I)
FIRST_SENTENCE = regex(r".{12,}?(?:[。？！]|[.?!](?=\s))|.+")
MOST_READ = 2000  # characters of a message
START_OF_A_PLAN = 200  # characters, within which a pasted plan has its heading
LEAST_SHARE_IN_TITLE = 0.25  # of the main task's weight, for a second
COMMIT_TYPE = regex(r"^(?:feat|chore|perf|refactor|build|style)(?:\([^)]*\))?!?[:：] *")  # "fix:" and "docs:" do tell
MOST_CHAT_EVENTS, MOST_SUBJECTS = 2, 3
LONGEST_BRIEF_NAME = 39  # characters: two fit a title
LONGEST_SUMMARY = 500  # characters


def describe_work(part: Part, conversation: Conversation) -> None:
    """Fill in its gist: a title that someone has already written, and what the log shows was done."""
    if conversation["source"] == GIT:
        conversation["title"] = part.actions[0].detail
        return
    prompts = [message.text for message in part.messages if message.role == "user"]
    translate = Translator("zh" if speaks_chinese(prompts) else "en")
    commits = [commit["subject"] or commit["hash"] for commit in conversation["commits"]]
    outcome = edited_files(list(conversation["edits"]), translate)
    if commits:
        outcome = translate("committed {}", "").strip() + translate(": ") + translate("; ").join(commits[-2:])
    title = next(filter(None, (as_title(text, LONGEST_TITLE) for text in _titles(part, commits, outcome))), "…")
    conversation |= {"title": title, "outcome": outcome[:1].upper() + outcome[1:], "open": part.todos("open")}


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


def entry_of_work(
    work: list[Conversation], of_chats: DayEntry | None, names: ShownNames, translate: Translator
) -> DayEntry:
    """`of_chats` is the entry that the day's chats and notes would make alone."""
    named = [conversation | {"project": shown_name(project_ref(conversation), names)} for conversation in work]
    tasks = find_tasks(with_date(conversation, work[0]["start"][:10]) for conversation in named)
    lines = sorted(map(whole_line, tasks), key=lambda line: -line.weight)
    other = of_chats or DayEntry()
    if not lines:  # its only commits have been dropped
        return of_chats or DayEntry(translate("Commits that were not kept"))
    has_several = len({line.task.project for line in lines}) > 1
    chat_events = other.events[:MOST_CHAT_EVENTS]
    events = []
    for line in lines[: MOST_EVENTS - len(chat_events)]:
        text = _labelled(line, _what_was_done(line, translate), has_several, translate)
        events.append(Event(text, next((talk.conversation["message"] for talk in line.talks), "")))
    topics = Topics(read_sentences(list(map(_as_message, lines))))
    return DayEntry(
        title=_title(lines, has_several, translate),
        summary=_summary(lines, other.summary, translate),
        events=list(dict.fromkeys(events)) + chat_events,
        keywords=_both(topics.keywords(), other.keywords, MOST_KEYWORDS),
        entities=_both(topics.entities(), other.entities, MOST_ENTITIES),
    )


def _as_message(line: TaskLine) -> Message:
    members = line.task.members
    text = "\n".join(dict.fromkeys([line.name, *(conversation["title"] for conversation in members)]))
    return Message("", datetime.fromisoformat(members[0]["start"]), members[0]["session"], "user", text, "")


def _both(of_work: list[str], of_chats: list[str], most: int) -> list[str]:
    kept = of_chats[: most // 3]
    return list(dict.fromkeys(of_work[: most - len(kept)] + kept))


def _labelled(line: TaskLine, text: str, has_several: bool, translate: Translator) -> str:
    """Put the project before a text, on a day of several projects."""
    return line.task.project + translate(": ") + text if has_several and line.task.project else text


def _title(lines: list[TaskLine], has_several: bool, translate: Translator) -> str:
    """Name the day's main task, and a second, from another project if there is one."""
    main = lines[0]
    others = sorted(lines[1:], key=lambda line: line.task.project == main.task.project)
    chosen = [main, *(line for line in others if has_several or line.weight >= LEAST_SHARE_IN_TITLE * main.weight)][:2]
    first, *second = dict.fromkeys(_labelled(line, _brief_name(line), has_several, translate) for line in chosen)
    room = LONGEST_TITLE - len(translate("; "))
    if second and has_several:
        first = as_title(first, max(room // 2, room - len(second[0])))
    if second and (has_several or len(second[0]) <= room - len(first)):
        return first + translate("; ") + as_title(second[0], room - len(first))
    return as_title(first, LONGEST_TITLE)


def _brief_name(line: TaskLine) -> str:
    """A title that someone wrote is better than a branch's words, unless it is long."""
    is_brief = bool(line.changes) and len(line.name) <= LONGEST_BRIEF_NAME
    name = line.name if is_brief else task_name(line.changes, line.talks, is_brief=True)
    return COMMIT_TYPE.sub("", name) or name


def _what_was_done(line: TaskLine, translate: Translator) -> str:
    """Tell only what happened on this day, so that nothing in it ceases to be true."""
    landings = [change for change in line.changes if change.is_landing and change.state == "merged"]
    commits = line.commits if line.changes else logged_commits(line.talks)
    numbers = [change.pr for change in landings if change.pr]
    text = line.name + (translate(" ({})", translate(", ").join(numbers)) if numbers else "")
    if landings:
        fact = translate("helped with, merged") if line.role == "helper" else translate("merged")
    elif commits:
        subjects = [commit["subject"] for commit in commits if commit["subject"].rstrip(".。") not in line.name]
        listed = translate("; ").join(as_title(subject, LONGEST_TITLE) for subject in subjects[:MOST_SUBJECTS])
        fact = count_commits(len(commits), translate)
        if subjects:
            fact += translate(" ({})", listed + "…" * bool(subjects[MOST_SUBJECTS:]))
    else:
        fact = edited_files(line.edited_paths, translate)
    return text + translate(": ") + fact if fact and fact.casefold() != text.casefold() else text


def _summary(lines: list[TaskLine], of_chats: str, translate: Translator) -> str:
    """The names of what was merged, and of the rest, as far as they fit."""
    closing = one_line(of_chats, LONGEST_SUMMARY // 4)
    names = defaultdict(list)
    for line in lines:
        heading = "unknown" if line.changes or any(talk.conversation["edits"] for talk in line.talks) else "explored"
        if any(change.is_landing and change.state == "merged" for change in line.changes):
            heading = "helped" if line.role == "helper" else "done"
        names[heading].append(line.name)
    room = (LONGEST_SUMMARY - len(closing)) // len(names) - 2
    paragraphs = []
    for key, heading in headings(translate).items():
        if key in names:
            paragraphs.append(one_line(heading + translate(": ") + translate("; ").join(names[key]), room))
    return "\n\n".join(filter(None, [*paragraphs, closing]))
