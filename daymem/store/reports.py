"""What a model wrote of several days.

`reports/<first>_<last>.json` has its lines for a report. `periods/<name>.md` has its paragraphs on a finished week,
month or year, which people may edit.
"""

from collections.abc import Callable, Set

from daymem.core import files
from daymem.core.days import is_period
from daymem.core.errors import BadInput, log
from daymem.core.private import session_key
from daymem.core.writings import Writing, WrittenReport, is_report_name, report_in
from daymem.store.folder import FileChanges, Store


def report_path(name: str) -> str:
    return f"reports/{name}.json"


def report_stamps(store: Store) -> dict[str, str]:
    by_name = {item.name.removesuffix(".json"): item for item in files.list_folder(store.root / "reports")}
    return {name: files.stamp(item) for name, item in by_name.items() if is_report_name(name)}


def read_written(store: Store, name: str) -> WrittenReport:
    """Read a report whole, including projects that have become private since it was written."""
    return report_in(files.read_disposable(store.root / report_path(name)))


def report_changes(name: str, report: WrittenReport) -> FileChanges:
    return {report_path(name): files.pretty_json({"projects": report}) if report else None}


def may_tell_of(writing: Writing, sessions: Set[str], is_forgotten: Callable[[str], bool]) -> bool:
    """Whether the model was shown one of these sessions, or wrote something that is forgotten."""
    was_shown = any(session_key(session) in writing["sessions"] for session in sessions)
    return was_shown or any(is_forgotten(line["text"]) for line in writing["lines"])


def report_removals(
    store: Store, sessions: Set[str], is_forgotten: Callable[[str], bool] = lambda text: False
) -> FileChanges:
    """Return the changes that remove, from every report, each project's lines for which `may_tell_of` holds."""
    changes: FileChanges = {}
    for name in report_stamps(store):
        report = read_written(store, name)
        kept = {key: writing for key, writing in report.items() if not may_tell_of(writing, sessions, is_forgotten)}
        if kept != report or not report:  # a damaged file cannot show what it tells of
            changes |= report_changes(name, kept)
    return changes


def period_path(period: str) -> str:
    return f"periods/{period}.md"


def period_stamps(store: Store) -> dict[str, str]:
    by_name = {item.name.removesuffix(".md"): item for item in files.list_folder(store.root / "periods")}
    return {name: files.stamp(item) for name, item in sorted(by_name.items()) if is_period(name)}


def read_periods(store: Store) -> dict[str, str]:
    texts = {}
    for period in period_stamps(store):
        try:
            texts[period] = files.read_text(store.root / period_path(period)).strip()
        except BadInput as error:
            log.warning("%s", error)
    return texts


def period_changes(period: str, text: str) -> FileChanges:
    return {period_path(period): files.utf8(text.strip() + "\n")}
