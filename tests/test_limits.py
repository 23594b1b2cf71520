"""Input past a limit is refused by a process whose memory is capped."""

import io
import json
import struct
import sys
import zipfile
import zlib

import pytest
import zstandard
from support.user import png, said

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="the memory cap needs Linux")
GOOD = json.dumps(said("2026-10-01", "kept")).encode() + b"\n"
MB = 2**20


def ingest_capped(user, name, content):
    def cap():
        import resource

        resource.setrlimit(resource.RLIMIT_DATA, (450 * MB, 450 * MB))

    (user.folder / name).write_bytes(content)
    complaint = user.process("ingest", user.folder / name, preexec_fn=cap).stderr.decode()
    assert "Traceback" not in complaint and "Out of memory" not in complaint
    return complaint


def test_a_line_over_the_limit_is_skipped(user):
    assert "big.jsonl:1: skipped: the line is over the limit of 64 MB" in ingest_capped(
        user, "big.jsonl", b"x" * 70 * MB + b"\n" + GOOD
    )
    assert user.texts() == ["kept"]


@pytest.mark.parametrize(("name", "start"), [("deep.jsonl", GOOD), ("deep.json", b"")])
def test_deep_nesting_is_refused(user, name, start):
    assert "nested too deeply" in ingest_capped(user, name, start + b"[" * 5 * MB)


@pytest.mark.parametrize(("filler", "cause"), [(b"x", "expands over the limit"), (b"\n", "lines in a row")])
def test_a_zstd_bomb_is_refused(user, filler, cause):
    with zstandard.ZstdCompressor().stream_writer(buffer := io.BytesIO(), closefd=False) as writer:
        for piece in [GOOD, *[filler * MB] * 1000]:
            writer.write(piece)
    assert cause in ingest_capped(user, "bomb.jsonl.zst", buffer.getvalue())
    assert user.texts() == ["kept"]


def test_a_zip_bomb_is_refused(user):
    with zipfile.ZipFile(buffer := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("conversations.json", b" " * 250 * MB)
    assert "expands over the limit" in ingest_capped(user, "bomb.zip", buffer.getvalue())


def test_a_picture_with_too_many_pixels_is_left_out(user):
    header = b"IHDR" + struct.pack(">II", 60_000, 60_000) + png()[24:29]
    (user.folder / "huge.png").write_bytes(png()[:12] + header + struct.pack(">I", zlib.crc32(header)) + png()[33:])
    line = json.dumps(said("2026-10-01", "kept", images=["huge.png"])).encode()
    assert "over the limit of 64 million pixels" in ingest_capped(user, "chat.jsonl", line) and user.texts() == ["kept"]
