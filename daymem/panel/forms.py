"""A posted form. The page is one form, so that what is typed in one row outlasts the saving of another.

A row's fields are named `<row>.<field>`, and each button names its row in the address. Fields with plain names, as a
script may post them, are one row.
"""

from collections import defaultdict
from collections.abc import Mapping
from email.parser import BytesParser
from email.policy import HTTP
from urllib.parse import parse_qsl

from daymem.operations.user_edits import Photo


def read_form(body: bytes, content_type: str) -> tuple[dict[str, str], list[Photo]]:
    """Returns the posted fields, and the uploaded photos."""
    if not content_type.lower().startswith("multipart/form-data"):
        return dict(parse_qsl(body.decode("utf-8", "replace"), keep_blank_values=True)), []
    form = {}
    photos = []
    message = BytesParser(policy=HTTP).parsebytes(f"content-type: {content_type}\r\n\r\n".encode() + body)
    for part in message.iter_parts():
        data = part.get_payload(decode=True)
        if isinstance(data, bytes) and part.get_filename() is None:
            name = str(part.get_param("name", "", "content-disposition"))
            form[name] = data.decode("utf-8", "replace").replace("\r\n", "\n")
        elif isinstance(data, bytes) and data:
            photos.append(Photo(part.get_filename(""), data))
    return form, photos


def rows_of(form: Mapping[str, str]) -> dict[str, dict[str, str]]:
    rows: defaultdict[str, dict[str, str]] = defaultdict(dict)
    for name, value in form.items():
        row, _, field = name.rpartition(".")
        rows[row][field] = value
    return rows


def is_edited(row: Mapping[str, str]) -> bool:
    """Returns whether a row's text differs from the one that the page showed, which it posts as `was`."""
    return "was" in row and row.get("text", "").split() != row["was"].split()
