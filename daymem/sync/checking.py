"""What arrives by sync is checked in its whole shape before any of it is stored."""

from typing import Annotated, TypeVar

from pydantic import Field, TypeAdapter, ValidationError

from daymem.core.changes import Change
from daymem.core.errors import BadInput
from daymem.site.shapes import DiarySettings, PublishedDay
from daymem.store.tombstones import Tombstones

Shape = TypeVar("Shape")

TOMBSTONES = TypeAdapter(Tombstones)
CHANGE: TypeAdapter[Change] = TypeAdapter(Annotated[Change, Field(discriminator="kind")])
DAY = TypeAdapter(PublishedDay)
DIARY_SETTINGS = TypeAdapter(DiarySettings)


def checked(shape: TypeAdapter[Shape], value: object) -> Shape:
    """Raises BadInput with the first thing that is wrong. The value itself, which may be private, is not repeated."""
    try:
        return shape.validate_python(value)
    except ValidationError as error:
        first = error.errors()[0]
        place = ".".join(map(str, first["loc"]))
        raise BadInput(f"{place}: {first['msg']}".removeprefix(": ")) from None
