"""A picture in the site: the original's bytes, and a thumbnail that is made once."""

from contextlib import suppress
from pathlib import Path

from daymem.core import files
from daymem.core.errors import BadInput
from daymem.core.pictures import make_thumbnail
from daymem.core.shapes import Json
from daymem.publish.output import put


def publish_picture(source: Path, site: Path, day: str) -> Json:
    from PIL import Image

    path, thumb = f"media/{day}/{source.name}", f"thumbs/{day}/{source.stem}.webp"
    if not source.is_file():
        raise BadInput(f"{source} is missing, so the diary shows its message without it.")
    size = None
    with suppress(OSError), Image.open(site / thumb) as made:
        size = made.size
    if size is None:
        data, size = make_thumbnail(source)
        put(site, thumb, data)
    if files.stamp(site / path).partition(":")[0] != str(source.stat().st_size):  # the name is the content's hash
        put(site, path, source.read_bytes())
    return {"id": source.stem, "path": path, "thumb": thumb, "width": size[0], "height": size[1]}
