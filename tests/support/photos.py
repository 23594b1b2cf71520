"""Photos with a location in every place that their format has for one."""

import io
import random
import struct

from PIL import Image, ImageCms, ImageSequence, PngImagePlugin

PLACE = b"West Lake, Hangzhou"
XMP = b'<x:xmpmeta xmlns:x="adobe:ns:meta/"><exif:GPSLatitude>' + PLACE + b"</exif:GPSLatitude></x:xmpmeta>"
VIDEO = b"\0\0\0\x10ftypmp42\0\0\0\0" + struct.pack(">I4s", 8 + len(PLACE), b"moov") + PLACE
PROFILE = ImageCms.ImageCmsProfile(ImageCms.createProfile("sRGB")).tobytes()
ORIENTATION, GPS, TURNED = 0x0112, 0x8825, 6


def frames(count, seed):
    return [Image.frombytes("RGB", (48, 32), random.Random(seed + n).randbytes(48 * 32 * 3)) for n in range(count)]


def photo(kind="JPEG", count=1, seed=0, **options):
    exif, text = Image.Exif(), PngImagePlugin.PngInfo()
    exif[ORIENTATION] = TURNED
    exif.get_ifd(GPS).update({1: "N", 2: (30.0, 14.0, 35.0), 28: PLACE})
    exif.get_ifd(0x8769)[0x927C] = PLACE  # the maker's note
    text.add_itxt("XML:com.adobe.xmp", XMP.decode())
    text.add_text("Raw profile type iptc", PLACE.decode())
    first, *more = frames(count, seed)
    if more:
        options |= {"save_all": True, "append_images": more, "duration": 70, "loop": 3}
    metadata = {"exif": exif.tobytes(), "xmp": XMP, "comment": PLACE, "pnginfo": text, "icc_profile": PROFILE}
    if kind == "AVIF" and more:
        del metadata["exif"]  # Pillow's encoder crashes on that
    first.save(buffer := io.BytesIO(), kind, **metadata, **options)
    data = buffer.getvalue()
    if kind == "JPEG":
        iptc, preview = b"Photoshop 3.0\0" + PLACE, b"JFXX\0\x10\xff\xd8" + PLACE + b"\xff\xd9"
        for marker, content in ((0xED, iptc), (0xE0, preview)):
            data = data[:2] + struct.pack(">BBH", 0xFF, marker, len(content) + 2) + content + data[2:]
    if kind == "GIF":
        data = data[:-1] + b"!\xff\x0bXMP DataXMP" + bytes([len(XMP)]) + XMP + b"\0;"
    return data + VIDEO


def has_location(data):
    with Image.open(io.BytesIO(data)) as image:
        return PLACE in data or bool(image.getexif().get_ifd(GPS))


def looks(data):
    """All that decides how a picture is shown."""
    with Image.open(io.BytesIO(data)) as image:
        about = image.getexif().get(ORIENTATION), image.info.get("icc_profile"), image.info.get("loop")
        pages = [image] if image.format == "MPO" else ImageSequence.Iterator(image)
        return about, [(page.convert("RGBA").tobytes(), page.info.get("duration")) for page in pages]
