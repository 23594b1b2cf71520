"""A floor under day recall, on one person of each language. `benchmarks/recall.py` measures the whole sets."""

import json

import pytest
from support.user import User, shared


# The floors are counts of questions, a few under the measured ones, so that a re-tuning may trade some for others.
@pytest.mark.parametrize(
    ("person", "zone", "asked", "floor_at_1", "floor_at_5"),
    [
        pytest.param("lifebench/maxiulan", "Asia/Shanghai", 106, 47, 82, id="Chinese"),  # measured: 51 and 86
        pytest.param("locomo/conv-41", "UTC", 152, 111, 138, id="English"),  # measured: 115 and 142
    ],
)
def test_questions_about_a_long_chat_find_their_day(tmp_path, person, zone, asked, floor_at_1, floor_at_5):
    folder, user = shared(f"recall/{person}"), User(tmp_path, time_zone=zone, sources=[])
    user("ingest", folder / "chat.jsonl")
    user("run")
    diary, rankings = user.diary, []
    for question in map(json.loads, (folder / "questions.jsonl").read_bytes().splitlines()):
        hits = diary.search(question["q"], limit=5, today=question["today"]).hits
        rankings.append([str(hit.date) in question["days"] for hit in hits])
    at_1, at_5 = (sum(any(ranking[:depth]) for ranking in rankings) for depth in (1, 5))
    assert len(rankings) == asked
    assert at_1 >= floor_at_1 and at_5 >= floor_at_5, f"Hit@1 {at_1} and Hit@5 {at_5} of {asked}"
