"""The person's corrections to an entry or a core file. Each names what it saw, and is refused if that has changed."""

from collections.abc import Iterator
from contextlib import contextmanager
from datetime import date

from daymem.core.errors import DaymemError
from daymem.dictionary.document import Document
from daymem.dictionary.entry_files import CORE, EntryFiles, core_path, entry_path, same_name
from daymem.dictionary.saving import check_facts, save_document, typed_fact

CHANGED = "That has changed or gone since the page was loaded. Reload it."


@contextmanager
def editing(entry_files: EntryFiles, space: str | None, entry: str, today: date) -> Iterator[Document]:
    """`entry` may be the core."""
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
    """`new` None deletes it. Two sections may hold the same words, so without a section those are refused."""
    found = [one for one in document.facts if one.to_line() == f"- {old}" and section in (None, one.section)]
    if len({fact.section for fact in found}) != 1:
        raise DaymemError(CHANGED)
    if new is not None:
        check_facts([new], sections=False)
    document.replace_fact(found[0], None if new is None else typed_fact(new, sections=False))


def restore_fact(document: Document, section: str, line: str) -> None:
    check_facts([line], sections=False)
    fact = typed_fact(line, sections=False)._replace(section=" ".join(section.split()))
    if not any(one.to_line() == fact.to_line() and one.section == fact.section for one in document.facts):
        document.add_fact(fact)


def replace_details(document: Document, old: str, new: str) -> None:
    if document.closing_prose.split() != old.split():
        raise DaymemError(CHANGED)
    document.replace_closing_prose(new)
