"""`daymem export`: a Markdown note a day, which Obsidian opens as daily notes.

It also takes what is now forgotten or private out of an earlier export, and nothing of the user's. A note may outlast
its diary, so it is not removed just because the diary lacks its day: a tombstone or a private rule must cover it.
"""

from collections import defaultdict
from collections.abc import Callable, Collection
from contextlib import suppress
from datetime import date, timedelta
from itertools import groupby
from pathlib import Path

from daymem.core import files
from daymem.core.days import is_day
from daymem.core.errors import BadInput, log
from daymem.core.pictures import PICTURE_FILE, outgoing_copy, picture_hash
from daymem.core.workers import track
from daymem.diary import DeviceDiary
from daymem.diary.reports import known_project
from daymem.operations import export_note
from daymem.site import paths
from daymem.site.builds import BuildCheck
from daymem.site.day import day_pictures
from daymem.site.index import SiteIndex
from daymem.site.index_files import open_index
from daymem.site.shapes import PublishedDay
from daymem.store.tombstones import Tombstones


def export_markdown(
    index: SiteIndex, target: Path, start: date | None, end: date | None, conversations: bool, project: str = ""
) -> int:
    """Write the notes, and return their number. A file that daymem did not write, or that was edited, is left alone."""
    days = [str(day.date) for day in DeviceDiary(index.site, lambda: index).days(start, end)]
    removals = Removals(index)
    _clean_earlier_export(index, target, removals)  # first, since the project may be what is now private
    if project:
        name = known_project(index, project)
        project_days = {unit.day for unit in index.units if unit.project.casefold() == name}
        days = [day for day in days if day in project_days]
    stems = {
        item.name.removesuffix(".md")
        for item in files.list_folder(target)
        if item.name not in ("media", export_note.RECORDS)
    }
    # A folder with the user's files keeps its permissions.
    if days and all(is_day(stem) and export_note.NoteRecord.path(target, stem).exists() for stem in stems):
        files.make_own_folder(target)
    count = 0
    for day in track(days, len(days), "Exporting"):
        path = target / f"{day}.md"
        published = index.read_day(day)
        if published and project:
            published = export_note.of_project(published, name)
        if published is None:
            log.warning("%s is left out: its file is missing, or of another build. Let the sync finish.", day)
        elif path.exists() and not export_note.is_untouched(export_note.read_note(path)):
            log.warning("%s is not as daymem wrote it, so it is left alone.", path)
        else:
            _write_pictures(index, published, target)
            text = export_note.note_text(published, index.settings["language"], conversations)
            files.write(path, files.utf8(export_note.with_checksum(text)), durable=False)
            sessions = {files.digest(conversation["session"]) for conversation in published.get("conversations", ())}
            record = export_note.NoteRecord(export_note.line_hashes(text.split("\n")), sessions)
            if (stamp := removals.stamp(day, sessions)) and removals.has_arrived(day):
                record.removals = stamp
            record.save(target, day)
            count += 1
    return count


def _write_pictures(index: SiteIndex, day: PublishedDay, target: Path) -> None:
    """Copy a day's pictures. One that is there already stays: it is the same, or the user has drawn on it."""
    for picture in day_pictures(day):
        if (source := index.picture(picture)) and not files.size(target / picture["path"]):
            with suppress(BadInput):  # it has only half arrived
                data = outgoing_copy(source.read_bytes())  # without its metadata, whoever put it into the site
                if picture_hash(data) == source.stem:
                    files.write(target / picture["path"], data)


class Removals:
    """What has been forgotten or made private, by day."""

    def __init__(self, shown: SiteIndex) -> None:
        whole = open_index(shown.site)
        news = whole.read_sync_news() if whole.has(paths.SYNC) else None
        self._tombstones = Tombstones.from_json(news["forgotten"] if news else {}, whole.site / paths.SYNC)
        self._clock = whole.clock
        self._check = BuildCheck(whole)
        self._private: defaultdict[str, set[str]] = defaultdict(set)
        public = {(unit.day, unit.session) for unit in shown.units}
        for unit in whole.units:
            if (unit.day, unit.session) not in public:
                self._private[unit.day].add(unit.session)
        self._days = whole.cards.keys()
        self.holds_phrase = self._tombstones.holds_phrase
        self._is_one_build = self._check.index_fits() and self._check.file_fits(paths.SYNC)

    def stamp(self, day: str, session_hashes: Collection[str]) -> str:
        """Return a hash that changes whenever the day loses something, or "" if it never has."""
        start = self._clock.start_of(date.fromisoformat(day)).timestamp()
        end = self._clock.start_of(date.fromisoformat(day) + timedelta(1)).timestamp()
        parts = self._tombstones.parts
        reasons = [
            sorted((part["from"], part["until"]) for part in parts if part["from"] < end and start <= part["until"]),
            sorted(session["until"] for session in self._tombstones.sessions if session["hash"] in session_hashes),
            sorted(self._private[day]),
            sorted(mark for mark in self._tombstones.writings if mark.startswith(day)),
            day in self._tombstones.emptied and day not in self._days,
        ]
        return files.digest(reasons) if any(reasons) else ""

    def has_arrived(self, day: str) -> bool:
        """Whether the day's file, or the lack of one, is of the same build as the tombstones."""
        return self._is_one_build and self._check.day_fits(day)


def _clean_earlier_export(index: SiteIndex, target: Path, removals: Removals) -> None:
    """Clean every day in the folder, whichever range and project are being exported now."""
    files.clear_temporary(target)
    stems: set[str] = set()
    for folder in (".", "media", export_note.RECORDS):
        stems.update(item.name.partition(".")[0] for item in files.list_folder(target / folder))
    for day in sorted(filter(is_day, stems)):
        _clean_day(index, target, day, removals)


def _clean_day(index: SiteIndex, target: Path, day: str, removals: Removals) -> None:
    path = target / f"{day}.md"
    media = target / paths.media(day)
    text = export_note.read_note(path)
    record = export_note.NoteRecord.read(target, day)
    record.lines |= export_note.line_hashes(export_note.checksummed_lines(text))
    is_exported = bool(text) and bool(record.lines or export_note.CHECKSUM.search(text))
    stamp = removals.stamp(day, record.sessions)
    has_lost_talk = stamp not in ("", record.removals)
    if not has_lost_talk and not (is_exported and removals.holds_phrase(text)):
        _clean_pictures(media, is_gone=lambda _: False)
        if is_exported and day not in index.cards and not stamp and not index.faults:
            log.warning("%s is from an earlier export, and this diary does not know its day. It is left alone.", path)
    elif removals.has_arrived(day):
        shown = index.read_day(day) if day in index.cards else None
        pictures = {picture["id"] for picture in day_pictures(shown)} if shown else set()
        _clean_pictures(media, is_gone=lambda picture: has_lost_talk and picture not in pictures)
        if has_lost_talk and shown is None and export_note.is_untouched(text):
            files.remove(path)
        elif is_exported:
            current = _current_lines(index, day, shown)
            _clean_note(
                path, text, record, lambda line: line not in current and (has_lost_talk or removals.holds_phrase(line))
            )
        text = export_note.read_note(path)
        record.removals = stamp
    else:
        log.warning("%s may hold something forgotten or private. Export again when the sync has finished.", path)
    record.lines &= export_note.line_hashes(text.split("\n"))
    if record.lines:
        record.save(target, day)
    else:
        files.remove(export_note.NoteRecord.path(target, day))


def _current_lines(index: SiteIndex, day: str, shown: PublishedDay | None) -> set[str]:
    """Return the lines that an export of the day could write now, with any options."""
    versions = [shown]
    if shown:
        for conversation in shown.get("conversations", ()):
            versions.append(export_note.of_project(shown, conversation["project"].casefold()))
    lines = {"", "---", f"date: {day}"}
    for version in filter(None, versions):
        text = export_note.note_text(version, index.settings["language"], conversations=True)
        lines.update(line.rstrip() for line in text.split("\n"))
    return lines


def _clean_note(path: Path, text: str, record: export_note.NoteRecord, is_gone: Callable[[str], bool]) -> None:
    cleaned = _without_lines(text, record.lines, is_gone)
    if export_note.is_untouched(text):
        cleaned = export_note.with_checksum(export_note.CHECKSUM.sub("", cleaned, count=1))
    else:
        advice = "Lines that may be yours are kept, so look through it."
        log.warning("You have edited %s, and its day has something forgotten or private. %s", path, advice)
    if cleaned != text or export_note.is_untouched(text):
        files.write(path, cleaned.encode("utf-8", "surrogateescape"))


def _without_lines(text: str, exported: set[str], is_gone: Callable[[str], bool]) -> str:
    """Remove the lines that are gone, if `export` wrote them. A quotation is one message, and goes whole."""
    kept: list[str] = []
    has_gap = False
    for is_quotation, group in groupby(text.split("\n"), key=lambda line: line.startswith(">")):
        lines = list(group)
        ours = {line for line in lines if export_note.line_hash(line) in exported}
        gone = {line for line in ours if is_gone(line.rstrip())}
        if gone and is_quotation:
            gone = ours
        for line in lines:
            is_spare_blank = has_gap and not line.strip() and bool(kept) and not kept[-1].strip()
            has_gap = line in gone or is_spare_blank
            if not has_gap:
                kept.append(line)
    return "\n".join(kept)


def _clean_pictures(folder: Path, is_gone: Callable[[str], bool]) -> None:
    """Delete the pictures that are gone. The others lose their metadata, which earlier exports copied."""
    files.clear_temporary(folder)
    for path in map(Path, files.list_folder(folder)):
        if not PICTURE_FILE.fullmatch(path.name):
            continue
        data = path.read_bytes()
        if picture_hash(data) != path.stem:
            if is_gone(path.stem):
                log.warning("You have edited %s, so it is kept, though it is now forgotten or private.", path)
        elif is_gone(path.stem):
            files.remove(path)
            with suppress(OSError):  # only an empty folder can be removed
                folder.rmdir()
                folder.parent.rmdir()
        else:
            with suppress(BadInput):
                files.write(path, outgoing_copy(data))
