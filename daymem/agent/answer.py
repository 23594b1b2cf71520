"""What a tool answers. A long answer is split into pages, since hosts cut one that is too long."""

from collections.abc import Iterable
from pathlib import Path
from typing import NamedTuple

from daymem.core.errors import DaymemError
from daymem.core.files import utf8
from daymem.site.shapes import PublishedPicture

PAGE_PICTURES = 6


class Answer(NamedTuple):
    text: str
    pictures: tuple[Path, ...] = ()
    failed: bool = False


NO_DIARY = Answer("The diary is empty so far: nothing has been recorded or built yet.")


class Block(NamedTuple):
    """A piece of an answer that is never split over two pages. Its text has its own line ends."""

    text: str
    picture: PublishedPicture | None = None


class Page(NamedTuple):
    text: str
    pictures: list[PublishedPicture]
    total: int  # how many pages there are


def select_page(blocks: Iterable[Block], number: int, page_bytes: int, reserved: int = 0, widening: int = 0) -> Page:
    """Returns one page, counted from 1. The first keeps `reserved` bytes free, and each "<" counts `widening` more."""
    pages: list[list[Block]] = [[]]
    size = reserved
    picture_count = 0
    for block in blocks:
        block_size = len(utf8(block.text)) + widening * block.text.count("<")
        if size + block_size > page_bytes or (block.picture and picture_count == PAGE_PICTURES):
            pages.append([])
            size = picture_count = 0
        pages[-1].append(block)
        size += block_size
        picture_count += bool(block.picture)
    if not 1 <= number <= len(pages):
        raise DaymemError(f"`page` must be from 1 to {len(pages)}.")
    page = pages[number - 1]
    text = "".join(block.text for block in page).strip()
    return Page(text, [block.picture for block in page if block.picture], len(pages))
