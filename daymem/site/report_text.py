"""A report as Markdown that can be sent as it is."""

from daymem.core.patterns import regex
from daymem.core.translation import Translator
from daymem.site.report import ProjectReport, Report, sections_of
from daymem.site.report_items import Piece
from daymem.site.report_words import headings

MARKUP = regex(r"[\\`*\[]|<(?=[A-Za-z/!%])|(?<![^\W_])_|_(?![^\W_])|~(?=~)")
MARKUP_AT_START = regex(r"^((?=[#>+-])|\d+(?=[.)] ))")  # up to where the backslash goes
CODE_SPAN = regex(r"(`[^`]+`)")


def _escape(text: str) -> str:
    """Escape text so that Markdown shows it as it is. What its writer has marked as code stays code."""
    pieces = [text] if "``" in text else CODE_SPAN.split(text)
    pieces[::2] = [MARKUP.sub(r"\\\g<0>", piece) for piece in pieces[::2]]
    return "".join(pieces)


def _as_line(text: str) -> str:
    """Put text on one line, whose start Markdown does not take for a heading, a quote or a list."""
    return MARKUP_AT_START.sub(r"\1\\", " ".join(text.split()))


def report_markdown(report: Report, language: str) -> str:
    translate = Translator(language)
    title = translate("Report {}", translate(" to ").join(dict.fromkeys([report["from"], report["to"]])))
    return _markdown([f"# {title}", report["summary"]], report["projects"], translate)


def standup_markdown(since: str, projects: list[ProjectReport], language: str) -> str:
    translate = Translator(language)
    return _markdown(["# " + translate("Since {}", since)], projects, translate)


def _markdown(blocks: list[str], projects: list[ProjectReport], translate: Translator) -> str:
    titles = headings(translate)
    for project in projects:
        if project["name"] or len(projects) > 1:
            blocks.append("## " + (_as_line(_escape(project["name"])) or translate("Other")))
        sections: dict[str, list[str]] = {}
        for heading, items in sections_of(project).items():
            sections[heading] = ["".join(map(_piece_markdown, item["pieces"])) for item in items]
        sections["decided"] = [_escape(item["text"]) for item in project["decided"]]
        sections["followUps"] = [_escape(item["text"]) for item in project["followUps"]]
        for name, lines in sections.items():
            if lines:
                blocks.append(f"**{titles[name]}**\n\n" + "\n".join(f"- {_as_line(line)}" for line in lines))
    if not projects:
        blocks.append(translate("There is nothing to report for this time."))
    return "\n\n".join(filter(None, blocks))


def _piece_markdown(piece: Piece) -> str:
    return f"[{piece['text']}]({piece['link']})" if piece["link"] else _escape(piece["text"])
