"""The person's corrections to an entry or a core file. Each names what it saw, and is refused if that has changed."""

from collections.abc import Iterator
from contextlib import contextmanager
from datetime import date

from daymem.core.errors import DaymemError, Phrase
from daymem.dictionary.document import Document
from daymem.dictionary.entry_files import CORE, EntryFiles, core_path, entry_path, same_name
from daymem.dictionary.saving import check_facts, save_document, typed_fact

CHANGED = Phrase("That has changed or gone since the page was loaded. Reload it.")


@contextmanager
def editing(entry_files: EntryFiles, space: str | None, entry: str, today: date) -> Iterator[Document]:
    """Open an entry, or the core if `entry` is `CORE`, under the lock, and save it afterwards."""
    with entry_files.lock():
        if entry == CORE:
            path = core_path(entry_files.space(space) if space else None)
        else:
            space = entry_files.space(space)
            path = entry_path(space, same_name(entry, entry_files.entries(space)) or ".")  # no entry has this name
        document = entry_files.document(path)
        if document is None:
            raise DaymemError(CHANGED)
        yield document
        save_document(entry_files, path, document, today)


def replace_fact(document: Document, section: str | None, old: str, new: str | None) -> None:
    """Replace a fact, or delete it if `new` is None. If two sections hold the same words, `section` must say which."""
    matches = [fact for fact in document.facts if fact.to_line() == f"- {old}" and section in (None, fact.section)]
    if len({fact.section for fact in matches}) != 1:
        raise DaymemError(CHANGED)
    if new is not None:
        check_facts([new], sections=False)
    document.replace_fact(matches[0], None if new is None else typed_fact(new, sections=False))


def restore_fact(document: Document, section: str, line: str) -> None:
    check_facts([line], sections=False)
    fact = typed_fact(line, sections=False)._replace(section=" ".join(section.split()))
    if not any(other.to_line() == fact.to_line() and other.section == fact.section for other in document.facts):
        document.add_fact(fact)


def replace_details(document: Document, old: str, new: str) -> None:
    if document.closing_prose.split() != old.split():
        raise DaymemError(CHANGED)
    document.replace_closing_prose(new)
