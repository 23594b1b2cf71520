"""`daymem share`: a conversation, a day or a report as one HTML file that loads nothing and runs nothing."""

import base64
from contextlib import suppress
from datetime import date
from functools import partial
from pathlib import Path

from daymem.core import files
from daymem.core.conversations import Conversation
from daymem.core.errors import BadInput, DaymemError, log
from daymem.core.folders import without_homes
from daymem.core.pictures import readable_pieces
from daymem.core.private import session_key
from daymem.diary.reading import unreadable_day
from daymem.diary.reports import known_project, read_report
from daymem.ingest.sources import PROGRAMS
from daymem.publish.day_pages import talks_of
from daymem.publish.render import environment, inline_style
from daymem.site.conversations import whole_session_id
from daymem.site.index import SiteIndex
from daymem.site.privacy_filter import only_conversations, only_project
from daymem.site.shapes import PublishedDay, PublishedPicture

MARK = b'<meta name="generator" content="daymem">'
STYLE_SHEETS = ("theme.css", "overview.css", "day.css")
PICTURE_BOX = (1400, 1400)


def share_session(index: SiteIndex, session: str, project: str, target: Path) -> None:
    whole_id = whole_session_id(session.strip(), [conversation["session"] for conversation in index.conversations()])
    name = known_project(index, project) if project else ""

    def is_wanted(conversation: Conversation) -> bool:
        return conversation["session"] == whole_id and name in ("", conversation["project"].casefold())

    dates = sorted({unit.day for unit in index.units if unit.session == session_key(whole_id)})
    days = [part for day in dates if (part := only_conversations(_whole_day(index, day), is_wanted))]
    if not days:
        problem = f"There is no conversation {session[:60]!r}, or it is private."
        raise DaymemError(f"{problem} `daymem read DATE --json` has ids.")
    _write(index, target, title=days[0]["title"], days=days)


def share_day(index: SiteIndex, when: date, project: str, target: Path) -> None:
    if when.isoformat() not in index.cards and not index.may_lack(when.isoformat()):
        raise DaymemError(f"The diary has nothing for {when}, or only what is private.")
    day: PublishedDay | None = _whole_day(index, when.isoformat())
    if day and project:
        day = only_project(day, known_project(index, project))
    if day is None:
        raise DaymemError(f"{when} has no conversation of the project {project[:60]!r}.")
    _write(index, target, title=day["title"], days=[day])


def share_report(index: SiteIndex, when: str, project: str, target: Path) -> None:
    _write(index, target, report=read_report(index, when, project, index.today()))


def _whole_day(index: SiteIndex, day: str) -> PublishedDay:
    if published := index.read_day(day):
        return published
    raise unreadable_day(day)


def _write(index: SiteIndex, target: Path, **shown: object) -> None:
    if target.is_dir() or (target.exists() and MARK not in target.read_bytes()[:1000]):
        raise DaymemError(f"{target} exists, and is not a file that `daymem share` wrote. Name a new one.")
    style = inline_style(*STYLE_SHEETS)
    template = environment(index.settings["language"]).get_template("share.html")
    labels = {program.name: program.label for program in PROGRAMS}
    embedded = partial(_embedded, index)
    html = template.render(without_homes(shown), style=style, labels=labels, talks_of=talks_of, embedded=embedded)
    files.write(target, files.utf8(html))


def _embedded(index: SiteIndex, picture: PublishedPicture) -> list[str]:
    """Return a picture as base64 pieces. It is encoded anew, which drops its metadata, such as its location."""
    with suppress(BadInput):
        if source := index.picture(picture):
            return [base64.b64encode(piece).decode() for piece in readable_pieces(source, PICTURE_BOX, "WEBP")]
    log.warning("%s is missing or damaged, and is left out.", picture["path"])
    return []
