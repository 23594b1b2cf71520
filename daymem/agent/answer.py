"""What a tool answers. A long answer is split into pages, since hosts cut one that is too long."""

import re
from collections.abc import Iterable
from pathlib import Path
from typing import NamedTuple

from daymem.core.errors import DaymemError
from daymem.core.files import utf8
from daymem.diary.framing import disarm, frame
from daymem.site.shapes import PublishedPicture

LONGEST_ANSWER = 20_000  # bytes: Pi cuts a longer one
PAGE_BYTES = 18_000  # which leaves room for the frame, and for the line that names the next page
PAGE_PICTURES = 6
LONGEST_PIECE = 2000  # characters. A longer line may be split over two pages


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


def pieces(text: str) -> list[Block]:
    """Splits a text into its lines, and a very long line further. It is disarmed first, which may widen it."""
    return [Block(piece) for piece in re.findall(rf".{{1,{LONGEST_PIECE}}}\n?|\n", disarm(text))]


def select_page(blocks: Iterable[Block], number: int, page_bytes: int = PAGE_BYTES, reserved: int = 0) -> Page:
    """Returns one page, counted from 1. The first keeps `reserved` bytes free."""
    pages: list[list[Block]] = [[]]
    size = reserved
    picture_count = 0
    for block in blocks:
        block_size = len(utf8(disarm(block.text)))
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


def paged(
    history: str, number: int, before: str = "", after: str = "", same_call: str = "the same call with"
) -> Answer:
    """Returns one page of recalled text in its frame. `before` stands above the first, and `after` below the last."""
    page = select_page(pieces(history), number, PAGE_BYTES - len(utf8(after)), reserved=len(utf8(before)))
    if number > 1:
        before = ""
    if number < page.total:
        after = f"Read them all first. Next: {same_call} page={number + 1}."
    if page.total > 1:
        after = f"Page {number} of {page.total}. {after}".strip()
    return Answer("\n".join(filter(None, [before, frame(page.text), after])))
