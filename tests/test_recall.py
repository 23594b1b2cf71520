"""A floor under day recall, on one person of each language. `benchmarks/recall.py` measures the whole sets."""

import json
import tarfile

import pytest
from support.user import User, shared


# The floors are counts of questions, a few under the measured ones, so that a re-tuning may trade some for others.
@pytest.mark.parametrize(
    ("person", "zone", "asked", "floor_at_1", "floor_at_5"),
    [
        pytest.param("lifebench/maxiulan", "Asia/Shanghai", 106, 47, 82, id="Chinese"),
        pytest.param("locomo/conv-41", "UTC", 152, 106, 138, id="English"),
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


def test_questions_about_work_find_their_day(tmp_path):
    folder = shared("work/person-b")
    user = User(tmp_path, time_zone=(folder / "timezone").read_text("utf-8").strip(), sources=[])
    with tarfile.open(folder / "projects.tar.xz") as archive:
        archive.extractall(tmp_path / "logs", filter="data")
    user("ingest", tmp_path / "logs")
    user("run")
    questions = [json.loads(line) for line in (folder / "questions.jsonl").read_bytes().splitlines()]
    missed = [one["kind"] for one in questions if user.found(one["q"], one["today"])[0] not in one["days"]]
    assert len(questions) > 20 and missed in ([], ["described"])
