"""Splits a long answer into pages, since hosts cut one that is too long."""

from collections.abc import Callable
from typing import NamedTuple

from daymem.core.errors import DaymemError
from daymem.core.files import utf8
from daymem.site.shapes import PublishedPicture

PAGE_PICTURES = 6


class Block(NamedTuple):
    """A piece of an answer that is never split over two pages. Its text has its own line ends."""

    text: str
    picture: PublishedPicture | None = None


class Page(NamedTuple):
    text: str
    pictures: list[PublishedPicture]
    total: int  # how many pages there are


def byte_size(text: str) -> int:
    return len(utf8(text))


def select_page(
    blocks: list[Block], number: int, page_bytes: int, size_of: Callable[[str], int] = byte_size, reserved: int = 0
) -> Page:
    """Returns one page, counted from 1. `reserved` is the room on the first page that something else needs."""
    pages: list[list[Block]] = [[]]
    size = reserved
    picture_count = 0
    for block in blocks:
        if size + size_of(block.text) > page_bytes or (block.picture and picture_count == PAGE_PICTURES):
            pages.append([])
            size = picture_count = 0
        pages[-1].append(block)
        size += size_of(block.text)
        picture_count += bool(block.picture)
    if not 1 <= number <= len(pages):
        raise DaymemError(f"`page` must be from 1 to {len(pages)}.")
    page = pages[number - 1]
    text = "".join(block.text for block in page).strip()
    return Page(text, [block.picture for block in page if block.picture], len(pages))
