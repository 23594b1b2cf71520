"""Our own parsers under generated input. HYPOTHESIS_PROFILE=fuzz runs them for much longer."""

import io
import json
import tempfile
from collections import Counter
from contextlib import suppress
from datetime import date
from pathlib import Path
from zoneinfo import ZoneInfo

import pytest
from hypothesis import example, given
from hypothesis import strategies as st
from support.date_phrases import CASES, EmptyIndex

from daymem.core.errors import BadInput, DaymemError
from daymem.dictionary.document import Document
from daymem.dictionary.entry_files import EntryFiles, file_name
from daymem.dictionary.journal import read_journal, write_journal
from daymem.dictionary.saving import typed_fact
from daymem.distill.answer import BadAnswer, parse_answer
from daymem.ingest.logs import Log
from daymem.ingest.sources import EXPORT_SOURCES, LOG_SOURCES
from daymem.search.postings import DIGITS, Encoder, find_postings
from daymem.search.query import parse_query
from daymem.search.tables import load_tables
from daymem.search.terms import Analyser
from daymem.search.when import read_when
from daymem.site import shards
from daymem.site.folder import Unusable
from daymem.site.shapes import SITE_FORMAT
from daymem.store.entries import parse_entry

ANALYSER = Analyser(load_tables()["words"])


def words(text):
    return st.sampled_from(text.split())


def mixed(*pieces):
    return st.lists(st.sampled_from(pieces) | st.text(max_size=3), max_size=14).map("".join)


MARKDOWN = mixed(
    "\n",
    "\n",
    "\n- ",
    "---",
    "\n## 事实",
    "\n## 细节",
    "\n### 节",
    "\n# ",
    "[槽] ",
    " @since a",
    " @until b",
    "summary: ",
    "aliases:",
    "：",
    '"',
    "[",
    "]",
    "\n## 10-18",
    "\\",
    "\n-（暂无）",
    "  ",
)
PHRASES = mixed(
    *(case["q"] for case in CASES), *"上个月日号年前天到至和,-/. 0139十〇", "9999", " ago", "last ", "since "
)
KEYS = words(
    "type data message content text time role source kind id seq payload mapping parent parts author fragments "
    "chat_messages sender version seedLength sessionId timestamp images attachment title summary events keywords "
    "daymem current_node create_time "
)
ATOMS = words(
    "session user/message assistant/message tool/result user assistant text image message response_item "
    "session_meta human 2026-10-27T04:00:00Z "
)
VALUES = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | ATOMS,
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(KEYS, inner, max_size=7),
    max_leaves=25,
)
OBJECTS = st.dictionaries(KEYS, VALUES, max_size=8)


def encode_groups(units):
    encoder = Encoder()
    for counts in units:
        encoder.add(counts)
    return encoder.groups()


@given(MARKDOWN)
def test_parsing_and_writing_an_entry_loses_nothing(text):
    text = "x" + text.replace("\r", "") if not text.startswith("---") else text.replace("\r", "")
    assert Document(text).text() == text


@given(MARKDOWN, MARKDOWN, MARKDOWN, MARKDOWN)
@example("---", "", "", "---")  # an unclosed fence must not pair up with one in the new details
def test_a_save_keeps_every_line_and_fact_and_reads_back(old, said, summary, details):
    document, fact = Document(old.replace("\r", "")), typed_fact(said, sections=True)
    lines, facts = (
        Counter(line for line in document.lines if line.strip() != "-（暂无）"),
        [one[:5] for one in document.facts],
    )
    document.set("summary", summary)
    if fact.text:
        document.add_fact(fact)
    if details.strip():
        document.add_details(details)
    document.set("updated", "2026-12-25")  # as every save does
    again = Document(document.text())
    assert not lines - Counter(again.lines) and again.get("summary").split() == summary.split()
    assert Counter(one[:5] for one in again.facts) == Counter(facts + [fact[:5]] * bool(fact.text))


@given(st.lists(st.tuples(st.sampled_from(["2026-10-18", "2026-秋", "2026"]), MARKDOWN.filter(str.strip)), max_size=4))
def test_the_journal_reads_back_what_was_written_under_its_own_heading(notes):
    entry_files, expected = EntryFiles({}, "日常"), {}
    for when, text in notes:
        section = write_journal(entry_files, read_when(when, date(2026, 12, 25)), text)
        expected[section.heading] = expected.get(section.heading, []) + text.split()
    assert {section.heading: section.text.split() for section in read_journal(entry_files)} == expected


@given(st.text() | mixed("..", "/", "\\", "con", "NUL", ".", " ", "COM1"))
def test_a_name_is_one_safe_path_part(name):
    with suppress(DaymemError):
        safe = file_name(name)
        assert (
            not set(safe) & set('/\\:*?"<>|\0') and safe[0] != "." and safe[-1] not in ". " and file_name(safe) == safe
        )
        assert safe.partition(".")[0].rstrip().lower() not in ("con", "nul", "com1")


@given(PHRASES, st.dates(date(1970, 1, 1), date(2199, 1, 1)))
def test_any_query_parses_to_ordered_ranges(text, today):
    query = parse_query(text, today, EmptyIndex(), ANALYSER, load_tables())
    assert all(one.first <= one.last for one in query.dates)
    with suppress(DaymemError):
        first, last = read_when(text, today)
        assert first <= last


@given(st.lists(st.dictionaries(st.text("ab1中文𠮷é", min_size=1, max_size=3), st.integers(1, 120))))
@example([{"a": DIGITS.index(",")}])  # a count whose digit is also JSON's separator
@example([{"a": 1}, *[{}] * 200, {"a": 2}])  # a step of more than one digit
def test_postings_read_back_from_the_file(units):
    shard = shards.encode_shard({"month": "", "days": []}, [], encode_groups(units))
    assert json.loads(shard)["terms"] == encode_groups(units)
    for term in {"missing", *(term for counts in units for term in counts)}:
        expected = {at: min(counts[term], len(DIGITS) - 1) for at, counts in enumerate(units) if term in counts}
        assert postings_in(shard, term, False, len(units)) == expected


def postings_in(shard, term, prefix, units):
    file = io.BytesIO(shard)
    _, layout = shards.read_head(file, SITE_FORMAT)
    return find_postings([(shards.read_group(file, layout, term[0]), range(units))], term, prefix)


@pytest.mark.parametrize("line_end", [b"\n", b"\r\n"])
def test_every_block_of_a_large_index_file_is_found(line_end):
    terms = [chr(0x4E00 + 2 * at) + "文" * (at % 90) for at in range(400)]
    shard = shards.encode_shard({"month": "", "days": []}, [], encode_groups([dict.fromkeys(terms, 3)]))
    assert len(json.loads(shard)["blocks"][0]) > 10
    shard = shard.replace(b"\n", line_end)
    assert all(postings_in(shard, term, False, 1) == {0: 3} for term in terms)
    assert not any(postings_in(shard, term, False, 1) for term in ("a", chr(0x4E01), "𠮷"))


@given(st.integers(0, 140), st.integers(0, 9), st.binary(max_size=5))
def test_a_damaged_index_file_is_refused_or_read_but_never_crashes(at, cut, junk):
    whole = shards.encode_shard({"month": "", "days": []}, [], encode_groups([{"ab": 1, "中文": 2, "z": 3}]))
    try:
        postings = postings_in(whole[:at] + junk + whole[at + cut :], "中文", True, 1)
    except Unusable as error:
        assert str(error).startswith("is ")
    else:
        assert all(place == 0 and 0 < count < len(DIGITS) for place, count in postings.items())


@given(st.lists(OBJECTS, max_size=5), st.binary(max_size=9))
def test_every_source_survives_rows_of_any_shape(rows, tail):
    with tempfile.TemporaryDirectory() as folder:
        (path := Path(folder) / "log.jsonl").write_bytes(
            "".join(json.dumps(row) + "\n" for row in rows).encode() + tail
        )
        log = Log(path, ZoneInfo("UTC"), quiet=True)
        said = [one for source in LOG_SOURCES for one in source.read(log)]
    for row in rows:
        assert {source.recognises(row) for source in LOG_SOURCES + EXPORT_SOURCES} <= {True, False}
        said += [one for source in EXPORT_SOURCES for one in log.attempt(1, source.read, row, None) or ()]
    assert all(one.time.tzinfo and {type(one.text), type(one.session), type(one.title)} == {str} for one in said)


@given(VALUES)
def test_an_entry_or_an_answer_of_any_shape_is_accepted_whole_or_refused(value):
    with suppress(BadInput):
        assert all(isinstance(event.text, str) for event in parse_entry(value, "", Path("l1.json")).events)
    with suppress(BadAnswer):
        assert parse_answer(json.dumps(value)).title
