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
from daymem.operations.export_note import note_text, of_project
from daymem.operations.export_record import RECORDS, NoteRecord, is_untouched, line_hashes, read_note, with_checksum
from daymem.site.day import day_pictures
from daymem.site.index import SiteIndex
from daymem.site.shapes import PublishedDay


def export_markdown(
    index: SiteIndex, target: Path, start: date | None, end: date | None, conversations: bool, project: str = ""
) -> int:
    """Write the notes, and return their number. A file that daymem did not write, or that was edited, is left alone."""
    days = [str(day.date) for day in DeviceDiary(index.site, lambda: index).days(start, end)]
    removals = Removals(index)
    clean_earlier_export(index, target, removals)  # first, since the project may be what is now private
    if project:
        name = known_project(index, project)
        project_days = {unit.day for unit in index.units if unit.project.casefold() == name}
        days = [day for day in days if day in project_days]
    if days and _holds_only_exports(target):
        files.make_own_folder(target)
    count = 0
    for day in track(days, len(days), "Exporting"):
        path = target / f"{day}.md"
        published = index.read_day(day)
        if published and project:
            published = of_project(published, name)
        if published is None:
            log.warning("%s is left out: its file is missing, or of another build. Let the sync finish.", day)
        elif path.exists() and not is_untouched(read_note(path)):
            log.warning("%s is not as daymem wrote it, so it is left alone.", path)
        else:
            _write_pictures(index, published, target)
            text = note_text(published, index.settings["language"], conversations)
            files.write(path, files.utf8(with_checksum(text)), durable=False)
            _record_of(published, text, removals).save(target, day)
            count += 1
    return count


def _holds_only_exports(target: Path) -> bool:
    """Whether all in the folder is daymem's. A folder with the user's files keeps its permissions."""
    names = {item.name for item in files.list_folder(target)} - {"media", RECORDS}
    days = [name.removesuffix(".md") for name in names]
    return all(is_day(day) and NoteRecord.path(target, day).exists() for day in days)


def _write_pictures(index: SiteIndex, day: PublishedDay, target: Path) -> None:
    """Copy a day's pictures. One that is there already stays: it is the same, or the user has drawn on it."""
    for picture in day_pictures(day):
        if (source := index.picture(picture)) and not files.size(target / picture["path"]):
            with suppress(BadInput):  # it has only half arrived
                data = outgoing_copy(source.read_bytes())  # without its metadata, whoever put it into the site
                if picture_hash(data) == source.stem:
                    files.write(target / picture["path"], data)


def _record_of(day: PublishedDay, text: str, removals: Removals) -> NoteRecord:
    sessions = {files.digest(conversation["session"]) for conversation in day.get("conversations", ())}
    record = NoteRecord(line_hashes(text.split("\n")), sessions)
    if (stamp := removals.stamp(day["date"], sessions)) and removals.has_arrived(day["date"]):
        record.removals = stamp
    return record
