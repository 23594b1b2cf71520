"""A picture in the site: the original's bytes, and a thumbnail that is made once."""

from contextlib import suppress
from pathlib import Path

from daymem.core import files
from daymem.core.errors import BadInput
from daymem.core.pictures import THUMBNAIL, is_long, make_thumbnail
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
    if size is None or (is_long(size) and size[1] == THUMBNAIL[1]):  # an earlier release shrank a long one whole
        data, size = make_thumbnail(source)
        put(site, thumb, data)
    if files.size(site / path) != files.size(source):  # the name is the content's hash
        put(site, path, source.read_bytes())
    width, height = size
    picture = PublishedPicture(id=source.stem, path=path, thumb=thumb, width=width, height=height)
    if caption:
        picture["caption"], picture["captionBy"] = caption.text, caption.by
    return picture
