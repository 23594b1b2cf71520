"""`daymem export`: a Markdown note a day, which Obsidian opens as daily notes."""

from contextlib import suppress
from datetime import date
from pathlib import Path

from daymem.core import files
from daymem.core.days import is_day
from daymem.core.errors import BadInput, log
from daymem.core.pictures import outgoing_copy, picture_hash
from daymem.core.workers import track
from daymem.diary import DeviceDiary
from daymem.diary.reports import known_project
from daymem.operations.export_cleanup import Removals, clean_earlier_export
from daymem.operations.export_note import (
    RECORDS,
    NoteRecord,
    is_untouched,
    line_hashes,
    note,
    of_project,
    read_note,
    record_path,
    save_record,
    sealed,
)
from daymem.site.day import day_pictures
from daymem.site.index import SiteIndex
from daymem.site.shapes import PublishedDay


def export_markdown(
    index: SiteIndex, target: Path, start: date | None, end: date | None, conversations: bool, project: str = ""
) -> int:
    """Returns how many notes were written. A note that daymem did not write, or that was edited since, is left."""
    days, count = DeviceDiary(index.site, lambda: index).days(start, end), 0
    removals = Removals(index)
    clean_earlier_export(index, target, removals)  # first, since the project may be what is now private
    if project:
        name = known_project(index, project)
        its_days = {unit.day for unit in index.units if unit.project.casefold() == name}
        days = [one for one in days if one.date.isoformat() in its_days]
    if days and _holds_only_exports(target):
        files.make_own_folder(target)
    for listed in track(days, len(days), "Exporting"):
        day, path = index.read_day(listed.date.isoformat()), target / f"{listed.date}.md"
        if day and project:
            day = of_project(day, name)
        if day is None:
            log.warning("%s is left out: its file is missing, or of another build. Let the sync finish.", listed.date)
        elif path.exists() and not is_untouched(read_note(path)):
            log.warning("%s is not as daymem wrote it, so it is left alone.", path)
        else:
            _write_pictures(index, day, target)
            text = note(day, index.settings["language"], conversations)
            files.write(path, files.utf8(sealed(text)), durable=False)
            save_record(target, day["date"], _record_of(day, text, removals))
            count += 1
    return count


def _holds_only_exports(target: Path) -> bool:
    """A folder with files of the user's is theirs, and keeps the rights that they gave it."""
    names = {item.name for item in files.list_folder(target)} - {"media", RECORDS}
    days = [name.removesuffix(".md") for name in names]
    return all(is_day(day) and record_path(target, day).exists() for day in days)


def _write_pictures(index: SiteIndex, day: PublishedDay, target: Path) -> None:
    """One that is there already is the same, or the user has drawn on it."""
    for picture in day_pictures(day):
        if (source := index.picture(picture)) and not files.size(target / picture["path"]):
            with suppress(BadInput):  # it has only half arrived
                data = outgoing_copy(source.read_bytes())  # the site may be from an earlier release
                if picture_hash(data) == source.stem:
                    files.write(target / picture["path"], data)


def _record_of(day: PublishedDay, text: str, removals: Removals) -> NoteRecord:
    sessions = {files.digest(one["session"]) for one in day.get("conversations", ())}
    stamp = removals.stamp(day["date"], sessions)
    return NoteRecord(
        line_hashes(text.split("\n")), sessions, stamp if stamp and removals.has_arrived(day["date"]) else ""
    )
