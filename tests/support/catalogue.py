"""Bring the Chinese catalogue up to date with the code, and compile it: `python tests/support/catalogue.py`.

It lists the texts that lack their Chinese. Write that in `daymem/locale/zh.po`, and run it again.
"""

import ast
import io
import json
import sys
from collections.abc import Iterator
from pathlib import Path
from string import Formatter

from babel.messages import Catalog, Message, mofile, pofile

ROOT = Path(__file__).parents[2]
PO = ROOT / "daymem" / "locale" / "zh.po"
MO = PO.with_suffix(".mo")

Text = tuple[str, str | None]  # the English, and its context


def texts_in_use() -> set[Text]:
    return {*_texts_of_code(), *_texts_of_pages()}


def _texts_of_code() -> Iterator[Text]:
    for path in (ROOT / "daymem").rglob("*.py"):
        for node in ast.walk(ast.parse(path.read_bytes())):
            if isinstance(node, ast.Call) and node.args and getattr(node.func, "id", "") in ("Phrase", "translate"):
                english = node.args[0]
                if isinstance(english, ast.JoinedStr):
                    raise ValueError(f"{path}:{node.lineno}: an f-string has no id. Write {{}} and pass the value.")
                if isinstance(english, ast.Constant) and isinstance(english.value, str):
                    yield english.value, next((ast.literal_eval(keyword.value) for keyword in node.keywords), None)


def _texts_of_pages() -> Iterator[Text]:
    for key, texts in json.loads((ROOT / "templates" / "strings.json").read_bytes()).items():
        if isinstance(texts, str):
            texts = [texts]
        elif isinstance(texts, dict):
            texts = texts.values()
        for english in texts:
            yield english, key


def read_catalogue() -> Catalog:
    return pofile.read_po(io.BytesIO(PO.read_bytes()), abort_invalid=True)


def messages(catalogue: Catalog) -> list[Message]:
    return [message for message in catalogue if message.id]  # the header has no id


def placeholders(text: str) -> set[str]:
    """Return the names of a text's placeholders. Each `{}` is named by its number."""
    names = [name for _, name, _, _ in Formatter().parse(text) if name is not None]
    return {name or str(number) for number, name in enumerate(names)}


def faults(catalogue: Catalog) -> Iterator[str]:
    """The placeholders may differ only under a comment that names them, such as `# Leaves out {0}.`"""
    for message in messages(catalogue):
        intended = placeholders(" ".join(message.user_comments))
        if not message.string or message.fuzzy:
            yield f"Needs its Chinese: {message.id}"
        elif placeholders(message.string) ^ placeholders(message.id) != intended:
            yield f"The Chinese has other placeholders: {message.id}"


def compiled(catalogue: Catalog) -> bytes:
    file = io.BytesIO()
    mofile.write_mo(file, catalogue)
    return file.getvalue()


def update() -> None:
    """Add the new texts and remove the unused ones. The header stays, so nothing else changes."""
    catalogue = read_catalogue()
    in_use = texts_in_use()
    for message in messages(catalogue):
        if (message.id, message.context) not in in_use:
            print(f"Removed: {message.id} = {message.string}")
            catalogue.delete(message.id, message.context)
    for english, context in in_use:
        if catalogue.get(english, context) is None:
            catalogue.add(english, "", context=context)
    for message in messages(catalogue):
        message.flags &= {"fuzzy"}  # Babel marks formats by guessing, which differs between its versions
    with PO.open("wb") as file:
        pofile.write_po(file, catalogue, width=0, sort_output=True)
    MO.write_bytes(compiled(read_catalogue()))


if __name__ == "__main__":
    update()
    sys.exit("\n".join(faults(read_catalogue())) or None)
