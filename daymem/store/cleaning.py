"""A message or an action without its secrets."""

from daymem.core import files
from daymem.core.redact_command import redact_command
from daymem.core.shapes import Message, MessageOrAction
from daymem.store.cache import remove_talk
from daymem.store.folder import Store
from daymem.store.messages import FOLDERS_WITH_HIDDEN, read_day, save_day
from daymem.store.reports import report_removals
from daymem.store.state import State

RULES_VERSION = 1  # raise it when redaction finds more: the next run then goes over every stored day


def clean_texts(store: Store, one: MessageOrAction) -> None:
    def clean(text: str) -> str:
        return store.clean(files.valid_text(text)) if text else ""

    if isinstance(one, Message):
        one.text, one.title, one.asked = clean(one.text), clean(one.title), clean(one.asked)
        one.speaker, one.branch = clean(one.speaker), clean(one.branch)
    elif one.kind == "command" and store.settings.redact_secrets:
        one.target, one.detail = redact_command(files.valid_text(one.target), files.valid_text(one.detail))
    else:
        one.target, one.detail, one.branch = clean(one.target), clean(one.detail), clean(one.branch)
        one.body, one.paths = clean(one.body), list(map(clean, one.paths))


def clean_stored_days(store: Store, state: State) -> None:
    """Apply today's rules to what was stored under older ones, or with redaction off. Its log may be gone by now."""
    if not store.settings.redact_secrets:
        state.redaction = 0
        return
    if state.redaction < RULES_VERSION:
        for day in store.day_stamps(*FOLDERS_WITH_HIDDEN):
            _clean_day(store, day)
    state.redaction = RULES_VERSION


def _clean_day(store: Store, day: str) -> None:
    stored = read_day(store, day)
    cleaned = stored.only(lambda one: True)
    for one in cleaned.everything:
        clean_texts(store, one)
    if cleaned != stored:
        pairs = zip(stored.everything, cleaned.everything, strict=True)
        told_in = report_removals(store, {before.session for before, after in pairs if before != after})
        remove_talk(store.root, [day])
        save_day(store, cleaned, told_in)
