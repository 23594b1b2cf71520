"""A report as Markdown that can be sent as it is."""

from daymem.core.patterns import regex
from daymem.core.text import is_chinese, one_line
from daymem.site.report import DoneItem, Item, Report

WORDS = {
    "zh": {"report": "工作汇报", "to": " 至 ", "other": "其他", "done": "完成", "decided": "决定", "open": "待办"},
    "en": {"report": "Report", "to": " to ", "other": "Other", "done": "Done", "decided": "Decided", "open": "Open"},
}
NOTHING = {"zh": "这段时间没有记录。", "en": "Nothing is on record for this time."}
MOST_COMMITS = 12  # under one line
MARKUP = regex(r"[\\`*\[]|<(?=[A-Za-z/!%])|(?<![^\W_])_|_(?![^\W_])|^[#>+-]|~(?=~)")


def as_text(text: str) -> str:
    """So that Markdown shows it as it is."""
    return MARKUP.sub(r"\\\g<0>", " ".join(text.split()))


def report_markdown(report: Report, language: str) -> str:
    """In the language of its lines; `language` is for a report that has none."""
    if texts := [item["text"] for project in report["projects"] for item in project["done"]]:
        language = "zh" if 2 * sum(map(is_chinese, texts)) >= len(texts) else "en"
    words, first, last = WORDS[language], report["from"], report["to"]
    shown_from = 5 if first[:4] == last[:4] else 0  # the year is left out where the heading says it
    blocks = [f"# {words['report']} {first}" + (words["to"] + last if last != first else ""), report["summary"]]
    for project in report["projects"]:
        if project["name"] or len(report["projects"]) > 1:
            blocks.append(f"## {as_text(project['name']) or words['other']}")
        sections = {
            "done": [line for item in project["done"] for line in _done_lines(item, shown_from)],
            "decided": [_line(item, [item["date"]], shown_from) for item in project["decided"]],
            "open": [_line(item, [item["date"]], shown_from) for item in project["open"]],
        }
        blocks += [f"**{words[name]}**\n\n" + "\n".join(lines) for name, lines in sections.items() if lines]
    return "\n\n".join(filter(None, blocks if report["projects"] else [*blocks, NOTHING[language]]))


def _line(item: Item, dates: list[str], shown_from: int) -> str:
    days = [day[shown_from:] for day in dates]
    when = ", ".join(days) if len(days) <= 3 else f"{days[0]} – {days[-1]}"
    return f"- {as_text(item['text'])} ({when})"


def _done_lines(item: DoneItem, shown_from: int) -> list[str]:
    commits = [
        f"  - {one['hash'][:7]} ".rstrip() + f" {as_text(one_line(one['subject'], 100))}" for one in item["commits"]
    ]
    more = [f"  - … +{len(commits) - MOST_COMMITS}"] if len(commits) > MOST_COMMITS else []
    return [_line(item, item["dates"], shown_from), *commits[:MOST_COMMITS], *more]
