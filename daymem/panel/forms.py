"""A posted form, with the photos in it."""

from email.parser import BytesParser
from email.policy import HTTP
from typing import NamedTuple
from urllib.parse import parse_qsl

from daymem.operations.hand import Photo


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
