"""A report as Markdown that can be sent as it is."""

from daymem.core.patterns import regex
from daymem.site.report import ProjectReport, Report, sections_of
from daymem.site.report_items import TaskItem
from daymem.site.report_words import ReportWords, report_words

MARKUP = regex(r"[\\`*\[]|<(?=[A-Za-z/!%])|(?<![^\W_])_|_(?![^\W_])|~(?=~)")
MARKUP_AT_START = regex(r"^(?:[#>+-]|\d+(?=[.)] ))")
CODE_SPAN = regex(r"(`[^`]+`)")


def as_text(text: str) -> str:
    """So that Markdown shows it as it is. What its writer has marked as code stays so."""
    pieces = CODE_SPAN.split(text) if "``" not in text else [text]
    return "".join(piece if at % 2 else MARKUP.sub(r"\\\g<0>", piece) for at, piece in enumerate(pieces))


def _as_line(text: str) -> str:
    text = " ".join(text.split())
    return MARKUP_AT_START.sub(lambda start: f"{start[0]}\\" if start[0].isdigit() else f"\\{start[0]}", text)


def report_markdown(report: Report, language: str) -> str:
    words, first, last = report_words(language), report["from"], report["to"]
    title = words.report.format(range=first if last == first else first + words.to + last)
    return _markdown([f"# {title}", report["summary"]], report["projects"], words)


def standup_markdown(since: str, projects: list[ProjectReport], language: str) -> str:
    words = report_words(language)
    return _markdown([f"# {words.standup.format(range=since)}"], projects, words)


def _markdown(blocks: list[str], projects: list[ProjectReport], words: ReportWords) -> str:
    for project in projects:
        if project["name"] or len(projects) > 1:
            blocks.append(f"## {_as_line(as_text(project['name'])) or words.other}")
        sections: dict[str, list[str]] = {
            name: list(map(_linked, items)) for name, items in sections_of(project).items()
        }
        sections["decided"] = [as_text(item["text"]) for item in project["decided"]]
        sections["followUps"] = [as_text(item["text"]) for item in project["followUps"]]
        for name, lines in sections.items():
            if lines:
                blocks.append(f"**{words.headings[name]}**\n\n" + "\n".join(f"- {_as_line(line)}" for line in lines))
    return "\n\n".join(filter(None, blocks if projects else [*blocks, words.nothing]))


def _linked(item: TaskItem) -> str:
    return "".join(f"[{one['text']}]({one['link']})" if one["link"] else as_text(one["text"]) for one in item["pieces"])
