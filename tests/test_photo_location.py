"""A photo's location stays in the store."""

import base64
import io
import re
import struct

import pytest
from PIL import Image, ImageOps
from support.photos import PLACE, frames, has_location, looks, photo
from support.user import User, png, said, tree

from daymem.agent.tools import _for_a_model
from daymem.core import files
from daymem.store.cache import clear_cache

DAY = "2026-10-27"
KINDS = {
    "jpeg": ("JPEG", 1, {}),
    "progressive jpeg": ("JPEG", 1, {"progressive": True, "restart_marker_blocks": 1}),
    "jpeg with a second picture": ("MPO", 2, {}),
    "png": ("PNG", 1, {}),
    "animated png": ("PNG", 3, {}),
    "webp": ("WEBP", 1, {}),
    "animated webp": ("WEBP", 3, {"lossless": True}),
    "animated gif": ("GIF", 3, {}),
    "avif": ("AVIF", 1, {}),
    "animated avif": ("AVIF", 3, {}),
}


def of_kind(name):
    kind, count, options = KINDS[name]
    return photo(kind, count, **options)


def add_photo(user, data):
    (user.folder / "photo").write_bytes(data)
    user.add(said(DAY, "湖边的照片", images=["photo"]))


def only_picture(folder):
    (data,) = tree(folder / "media").values()
    return data


def as_the_last_release_built_it(user, monkeypatch):
    (name,) = tree(user.root / "media")
    (user.site / "media" / name).write_bytes(only_picture(user.root))
    monkeypatch.setattr(files, "installation_stamp", lambda: "the next release")


@pytest.mark.parametrize("kind", KINDS)
def test_the_site_and_an_export_show_the_same_photo_without_its_location(user, tmp_path, kind):
    add_photo(user, original := of_kind(kind))
    user("export", tmp_path / "vault")
    assert has_location(original) and only_picture(user.root) == original
    for folder in (user.site, tmp_path / "vault"):
        assert not has_location(only_picture(folder)) and looks(only_picture(folder)) == looks(original)
    built = tree(user.site)
    user("build", "--full")
    assert tree(user.site) == built and only_picture(tmp_path / "vault") == only_picture(user.site)


def test_chromium_draws_each_copy_as_it_draws_the_original(user, page):
    draw = """async (address) => {
        const image = new Image();
        image.src = address;
        await image.decode();
        const canvas = Object.assign(document.createElement("canvas"), { width: image.width, height: image.height });
        canvas.getContext("2d").drawImage(image, 0, 0);
        return canvas.toDataURL();
    }"""
    for number, kind in enumerate(KINDS):
        (user.folder / str(number)).write_bytes(of_kind(kind))
    user.add(said(DAY, "照片", images=[str(number) for number in range(len(KINDS))]))
    originals, copies = tree(user.root / "media"), tree(user.site / "media")
    assert len(originals) == len(KINDS) and not any(map(has_location, copies.values()))
    for name, original in originals.items():
        addresses = [f"data:image/png;base64,{base64.b64encode(data).decode()}" for data in (original, copies[name])]
        assert page.evaluate(draw, addresses[0]) == page.evaluate(draw, addresses[1]), name


def test_a_png_whose_exif_follows_its_pixels_stays_upright(user):
    data = photo("PNG")
    start, end = data.index(b"eXIf") - 4, data.index(b"IEND") - 4
    exif = data[start : start + 12 + struct.unpack_from(">I", data, start)[0]]
    add_photo(user, data[:end].replace(exif, b"") + exif + data[end:])
    assert not has_location(only_picture(user.site))
    assert ImageOps.exif_transpose(Image.open(io.BytesIO(only_picture(user.site)))).size == (32, 48)


def test_a_photo_with_broken_exif_is_still_shown(user):
    frames(1, 0)[0].save(buffer := io.BytesIO(), "JPEG", exif=b"Exif\0\0MM\0*\0\0\0\x08\xff\xff" + PLACE)
    with pytest.warns(UserWarning):
        expected = looks(buffer.getvalue())
    add_photo(user, buffer.getvalue())
    assert not has_location(only_picture(user.site)) and looks(only_picture(user.site)) == expected


def test_a_picture_without_metadata_keeps_its_bytes(user):
    add_photo(user, png())
    assert only_picture(user.site) == png()


def test_an_older_site_gives_no_location_away_and_loses_it_at_the_next_run(user, tmp_path, monkeypatch):
    add_photo(user, photo())
    as_the_last_release_built_it(user, monkeypatch)
    user("export", tmp_path / "vault")
    user("share", "--day", DAY, tmp_path / "day.html")
    (shared,) = re.findall(rb"base64,([^\"]+)", (tmp_path / "day.html").read_bytes())
    ([for_a_model], _) = _for_a_model(next((user.site / "media" / DAY).iterdir()))
    assert not any(map(has_location, (only_picture(tmp_path / "vault"), base64.b64decode(shared), for_a_model)))
    user("run")
    assert not has_location(only_picture(user.site))


def test_a_joined_device_sends_no_location_and_keeps_its_original(writer, device):
    add_photo(device, photo())
    (sent,) = (writer.site / "devices").glob("*/media/*/*")
    whole = sent.read_bytes()
    assert not has_location(whole)
    for half_arrived in (whole[:-1], whole[:700], whole[:700] + bytes(100) + whole[800:]):
        sent.write_bytes(half_arrived)
        writer("run")
        assert "湖边的照片" not in writer.texts()
    sent.write_bytes(whole)
    writer("run")
    device("run")
    assert tree(writer.site / "media") == {f"{DAY}/{sent.name}": whole} and not sent.exists()
    assert tree(device.root / "media") == {f"{DAY}/{sent.name}": photo()}
    writer("status", "--check")


def test_after_a_takeover_it_is_the_same_picture_with_its_caption(writer, tmp_path):
    add_photo(writer, photo())
    (name,) = tree(writer.root / "media")
    writer.tool("memory_annotate_image", date=DAY, image=name[11:-4], caption="断桥")
    published = tree(writer.site / "media")
    assert not has_location(published[name])
    heir = User(tmp_path / "heir")
    heir("takeover", writer.site)
    heir("status", "--check")
    assert tree(heir.site / "media") == published and heir.found("断桥") == [DAY]
    heir("ingest", max(writer.folder.glob("*.jsonl")))
    heir("run")
    assert tree(heir.root / "media") == {name: photo()} and tree(heir.site / "media") == published
    heir("forget", "--match", "断桥", "--yes")
    assert tree(heir.root / "media") == tree(heir.site / "media") == {}


def test_a_site_that_is_ahead_does_not_replace_the_original(user):
    add_photo(user, photo())
    clear_cache(user.root)
    user("build")
    assert only_picture(user.root) == photo() and not has_location(only_picture(user.site))


def test_a_damaged_avif_is_left_out_and_its_message_goes_in(user):
    buffer = io.BytesIO()
    Image.new("RGB", (32, 32), "red").save(buffer, "AVIF")
    (user.folder / "a.avif").write_bytes(buffer.getvalue().replace(b"av01", b"xxxx"))
    told = user("ingest", user.chat_file(said("2026-10-01", "Look", images=["a.avif"])))
    assert user.texts() == ["Look"] and "a.avif was left out" in told.stderr
