"""`memory_report`: the report as it stands, or all that the agent needs to write one itself."""

import re
from functools import cache

from daymem.agent.paging import Block, byte_size, select_page
from daymem.agent.tool import NO_DIARY, Answer, Parameter, Tool
from daymem.core.parts import Part, split_day
from daymem.core.translation import Translator
from daymem.diary.framing import disarm, frame
from daymem.diary.reading import unreadable_day
from daymem.diary.reports import asked_range, read_report, read_tasks, read_work
from daymem.operations.memory import Memory
from daymem.site.day import restore_day
from daymem.site.index import SiteIndex
from daymem.site.report import lines_to_report, report_markdown, tasks_by_project
from daymem.site.report_items import headings
from daymem.site.report_material import HOW_TO_WRITE, Material, fitted_material
from daymem.site.task_lines import Span, TaskLine

PAGE_BYTES = 17_000  # with what stands around it, under the 20 KB above which Pi cuts an answer
LONGEST_PIECE = 2000  # characters
ALL_TOKENS, TASK_TOKENS = 24_000, 4000
FORM = """\
Write the report for {first} to {last} in Markdown, in the user's language, from the tasks below. For each project \
give at most 12 lines, under these headings as far as it needs them: {done} (section done), {helped} (helped), \
{unknown} (worked), {open} (unmerged, helping, uncommitted), {explored} (explored), {decided} (decided), {followUps} \
(followUp). Put a task's numbers in brackets after it, as links where it has them. Leave out nothing that has \
landed."""


def report(memory: Memory, when: str = "", project: str = "", detail: bool = False, page: int = 1) -> Answer:
    if not (index := memory.index):
        return NO_DIARY
    if detail:
        return _detail(index, *asked_range(index, when, project, memory.today), page)
    text = report_markdown(read_report(index, when, project, memory.today), index.settings["language"])
    last_words = "To write a report for the user, call again with detail=true. Else memory_read(date) has a day's talk."
    return _paged_answer(text, page, last_words)


def _detail(index: SiteIndex, span: Span, project: str, page: int) -> Answer:
    work = read_work(index)
    lines = []
    for tasks in tasks_by_project(read_tasks(index, span.first, span.last), work, project):
        lines += lines_to_report(tasks, work, span)
    if not lines:
        return Answer(f"There is nothing to report from {span.first} to {span.last}.")
    materials = fitted_material(lines, cache(lambda day: _parts_on(index, day)), ALL_TOKENS, TASK_TOKENS)
    titles = headings(Translator(index.settings["language"]))
    guide = f"{FORM.format(first=span.first, last=span.last, **titles)}\n{HOW_TO_WRITE}\n\n"
    text = "".join(_task_text(line, material) for line, material in zip(lines, materials, strict=True))
    return _paged_answer(text, page, "That is all. Now write the report, as page 1 says.", guide)


def _parts_on(index: SiteIndex, day: str) -> list[Part]:
    published = index.load_day(day)
    if published is None:
        raise unreadable_day(day)
    restored = restore_day(published)
    return split_day([message for message in restored.messages if message.role != "tool"], restored.actions)


def _task_text(line: TaskLine, material: Material) -> str:
    numbers = list(line.tickets)
    for label, link in line.pull_requests.items():
        numbers.append(f"[{label}]({link})" if link else label)
    facts = f"project: {line.task.project or 'none'}; section: {material['section']}; minutes: {line.minutes}"
    if numbers:
        facts += f"; numbers: {', '.join(numbers)}"
    rows = [f"## {material['title']}", facts]
    rows += [f"commit: {' '.join(message.splitlines())}" for message in material.get("commits", ())]
    if others := material.get("commitsByOthers"):
        rows.append(f"commits by others: {others}")
    if paths := material.get("files"):
        rows.append(f"files: {', '.join(paths)}")
    return "\n".join([*rows, *material.get("talk", ()), "", ""])


def _paged_answer(text: str, number: int, last_words: str, guide: str = "") -> Answer:
    """Returns one page of a text, in whole lines unless one is very long. `guide` goes before the first page."""
    blocks = [Block(piece) for piece in re.findall(rf".{{1,{LONGEST_PIECE}}}\n*", disarm(text))]
    page = select_page(blocks, number, PAGE_BYTES, reserved=byte_size(guide))
    if number > 1:
        guide = ""
    if number < page.total:
        last_words = f"Read them all first. Next: the same call with page={number + 1}."
    if page.total > 1:
        last_words = f"Page {number} of {page.total}. {last_words}"
    return Answer(f"{guide}{frame(page.text)}\n{last_words}")


TOOL = Tool(
    "memory_report",
    "What landed and what is in progress, by project. To write a weekly report (周报), pass detail=true.",
    {
        "when": Parameter("string", "上周, last month, 2026-10-01 to 2026-10-15; this week by default."),
        "project": Parameter("string", "Only this project."),
        "detail": Parameter("boolean", "Each task's commits and talk, and how to write them up."),
        "page": Parameter("integer", "From 1."),
    },
    report,
)
