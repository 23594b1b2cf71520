"""Lines that hold more or less than one record, and files that are not text."""

import gzip
import json
import random
from pathlib import Path
from zoneinfo import ZoneInfo

import pytest
import zstandard
from support.user import png, said

from daymem.core.errors import BadInput
from daymem.ingest.logs import Log
from daymem.ingest.opening import refuse_binary

FIRST = {"id": 1, "inner": {"list": [{"a": 1}, 2]}, "text": '汉字, {} "x" \\'}
SECOND = {"id": 2, "text": 'a } and a "{" 字 \\', "inner": {"b": "\\"}}
ONE, TWO = (json.dumps(row, ensure_ascii=False).encode() for row in (FIRST, SECOND))


def read(content):
    Path("log.jsonl").write_bytes(content)
    log = Log(Path("log.jsonl"), ZoneInfo("UTC"), quiet=True)
    return list(log.rows()), log.problems


@pytest.mark.parametrize("gap", [b"", b" ", b"\r", b"\0" * 5000, b"\xef\xbb\xbf"], ids=len)
def test_whole_records_on_one_line_are_all_read(gap):
    rows, problems = read(ONE + b"\n" + gap + ONE + gap + TWO + gap + ONE + gap + b"\n" + gap)
    assert (rows, problems) == ([(1, FIRST), (2, FIRST), (2, SECOND), (2, FIRST)], 0)


def test_a_torn_record_gives_none_of_its_parts():
    for cut in range(1, len(ONE)):
        assert read(ONE[:cut]) == ([], 1)
        assert read(TWO + ONE[:cut]) == ([(1, SECOND)], 1)


def test_whole_records_after_a_torn_one_are_read():
    for cut in range(1, len(ONE)):
        torn = ONE[:cut]
        assert read(torn + b"\0\0" + TWO) == ([(1, SECOND)], 1)
        # Where the torn record awaits a value, the next one cannot be told from that value.
        awaits_value = torn.rstrip().endswith((b":", b"[", b"1},"))
        assert read(torn + TWO + ONE) == ([(1, FIRST)] if awaits_value else [(1, SECOND), (1, FIRST)], 1)


def test_a_record_in_another_encoding_is_not_salvaged():
    assert read('{"text": "你好"}'.encode("gbk") + TWO) == ([(1, SECOND)], 1)


@pytest.mark.parametrize("unit", [b'{"a":', b"{", b'{"', b'\\"}', b"{\0", b"]"])
def test_a_long_line_of_rubbish_is_one_problem(unit):
    assert read(b"{" + unit * 100_000) == ([], 1)


def test_messages_that_share_a_line_go_in_and_a_tear_is_reported(user, tmp_path):
    one, two, three = (json.dumps(said("2026-10-27", text)) for text in ("one", "two", "three"))
    (tmp_path / "chat.jsonl").write_text(f"{one}{two}\n{one[:15]}{three}\n")
    warning = user("ingest", tmp_path / "chat.jsonl").stderr
    assert ":2: skipped: a damaged part of the line" in warning
    assert user.texts() == ["one", "two", "three"]


BINARY = {
    "a PNG picture": png(),
    "a JPEG picture": b"\xff\xd8\xff\xe0\0\x10JFIF",
    "a WebP picture": b"RIFF\n\0\0\0WEBPVP8 ",
    "a HEIC picture": b"\0\0\0\x18ftypheic",
    "a PDF document": b"%PDF-1.7\n%\xe2\xe3\xcf\xd3\n",
    "an SQLite database": b'SQLite format 3\0\n{"role": "user"}',
    "a gzip archive": gzip.compress(ONE),
    "a binary file": random.Random(0).randbytes(4096),
}


@pytest.mark.parametrize("name", ["a.bin", "a.json", "a.jsonl"])
@pytest.mark.parametrize("kind", BINARY)
def test_a_binary_file_is_told_what_it_is(name, kind):
    with pytest.raises(BadInput, match=f"{name} is {kind}, not a chat log or export") as caught:
        refuse_binary(Path(name), BINARY[kind])
    assert "UTF-8" not in str(caught.value)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "gbk", "utf-16", "utf-16-le", "utf-16-be", "utf-32"])
@pytest.mark.parametrize("text", ['{"text": "一上午"}\n', "BMW 一上午\n"])
def test_text_in_any_encoding_is_not_binary(encoding, text):
    refuse_binary(Path("a.jsonl"), (text * 999).encode(encoding)[:4095])


def test_zip_zstd_and_damaged_logs_are_not_binary():
    for start in (b"", b"PK\3\4\0", zstandard.compress(ONE), bytes(4096), bytes(99) + ONE, b"\1\xff\n" + ONE):
        refuse_binary(Path("a.jsonl"), start)
    refuse_binary(Path("a.jsonl.zst"), b"\0\1\2\xff")
