"""A message or an action without its secrets."""

from daymem.core import files
from daymem.core.redact_command import redact_command
from daymem.core.shapes import Happening, Message
from daymem.store.folder import Store


def clean_texts(store: Store, one: Happening) -> None:
    def clean(text: str) -> str:
        return store.clean(files.valid_text(text)) if text else ""

    if isinstance(one, Message):
        one.text, one.title, one.asked = clean(one.text), clean(one.title), clean(one.asked)
        one.speaker, one.branch = clean(one.speaker), clean(one.branch)
    elif one.kind == "command" and store.settings.redact_secrets:
        one.target, one.detail = redact_command(files.valid_text(one.target), files.valid_text(one.detail))
    else:
        one.target, one.detail = clean(one.target), clean(one.detail)
