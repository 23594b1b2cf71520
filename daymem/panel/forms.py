"""A posted form. The page is one form, so that what is typed in one row outlasts the saving of another.

A row's fields are named `<row>.<field>`, and each button names its row in the address. Fields with plain names, as a
script may post them, are one row.
"""

from collections import defaultdict
from collections.abc import Mapping
from email.parser import BytesParser
from email.policy import HTTP
from typing import NamedTuple
from urllib.parse import parse_qsl

from daymem.operations.user_edits import Photo


class Posted(NamedTuple):
    form: dict[str, str]
    photos: list[Photo]


def read_form(body: bytes, content_type: str = "") -> Posted:
    if not content_type.lower().startswith("multipart/form-data"):
        return Posted(dict(parse_qsl(body.decode("utf-8", "replace"), keep_blank_values=True)), [])
    posted = Posted({}, [])
    for part in (
        BytesParser(policy=HTTP).parsebytes(f"content-type: {content_type}\r\n\r\n".encode() + body).iter_parts()
    ):
        data, name = part.get_payload(decode=True), str(part.get_param("name", "", "content-disposition"))
        if isinstance(data, bytes) and part.get_filename() is None:
            posted.form[name] = data.decode("utf-8", "replace").replace("\r\n", "\n")
        elif isinstance(data, bytes) and data:
            posted.photos.append(Photo(part.get_filename(""), data))
    return posted


def rows_of(form: Mapping[str, str]) -> dict[str, dict[str, str]]:
    rows: defaultdict[str, dict[str, str]] = defaultdict(dict)
    for name, value in form.items():
        row, _, field = name.rpartition(".")
        rows[row][field] = value
    return rows


def is_edited(row: Mapping[str, str]) -> bool:
    """`was` is the text that the page showed."""
    return "was" in row and row.get("text", "").split() != row["was"].split()
