"""A picture in the site: a copy without its metadata, and a thumbnail that is made once."""

from contextlib import suppress
from pathlib import Path

from daymem.core.errors import BadInput
from daymem.core.pictures import make_thumbnail, outgoing_copy
from daymem.core.shapes import Caption
from daymem.publish.output import put
from daymem.site import paths
from daymem.site.shapes import PublishedPicture


def publish_picture(source: Path, site: Path, day: str, caption: Caption | None) -> PublishedPicture:
    from PIL import Image

    path, thumb = f"{paths.media(day)}/{source.name}", paths.thumbnail(day, source.stem)
    if not source.is_file():
        raise BadInput(f"{source} is missing, so the diary shows its message without it.")
    size = None
    with suppress(OSError), Image.open(site / thumb) as made:
        size = made.size
    if size is None:
        data, size = make_thumbnail(source)
        put(site, thumb, data)
    try:
        put(site, path, outgoing_copy(source.read_bytes()))
    except BadInput:
        raise BadInput(f"{source} is not a readable picture, so the diary shows its message without it.") from None
    width, height = size
    picture = PublishedPicture(id=source.stem, path=path, thumb=thumb, width=width, height=height)
    if caption:
        picture["caption"], picture["captionBy"] = caption.text, caption.by
    return picture
