"""The cache only spares work: it may be deleted or damaged at any time, and forgetting leaves nothing in it."""

import shutil

import pytest
from support.user import User, holders, said, tree, write_jsonl

from daymem.store import cache
from daymem.store.cache import CACHE_FILE, Step, remove_forgotten, remove_talk

SECRET = "紫罗兰保险箱"
NUMBERS = Step("numbers", list[int], holds="hashes")
FOLDERS = Step("folders", str, holds="names")
WORDS = Step("words", str)


def results_of(user):
    return tree(user.root, "cache", "state.json", ".", "store.json", "published.json", "site/.writer", "config.toml")


@pytest.fixture
def log(user, tmp_path):
    rows = [said(user.day(ago), f"第{ago}天修好了热水器", session=f"s{ago}") for ago in (40, 3, 1)]
    path = write_jsonl(tmp_path / "logs" / "chat.jsonl", rows)
    user.configure(sources=(str(path.parent),))
    return path


def test_a_step_is_done_again_only_for_other_inputs(tmp_path):
    calls = []

    def work():
        calls.append(1)
        return [len(calls)]

    for inputs, expected in (("a", [1]), ("a", [1]), ("b", [2]), ("b", [2])):
        with NUMBERS.open(tmp_path) as results:
            assert results.make("subject", inputs, work) == expected
    assert NUMBERS.open(tmp_path, "another group").last("subject") is None


def test_work_that_failed_saves_nothing(tmp_path):
    with pytest.raises(ZeroDivisionError), NUMBERS.open(tmp_path) as results:
        results.put("subject", "", [1])
        results.put("other", "", [1 // 0])
    assert NUMBERS.open(tmp_path).all() == {}


def test_a_result_of_another_shape_is_missing(tmp_path):
    with Step("numbers", str).open(tmp_path) as results:
        results.put("subject", "", "from another release")
    assert NUMBERS.open(tmp_path).get("subject") is None


def test_removed_text_leaves_no_byte_and_the_rest_stays(tmp_path):
    with NUMBERS.open(tmp_path) as numbers, FOLDERS.open(tmp_path) as folders:
        numbers.put("n", "", [1])
        folders.put("f", "", "/home/custody")
    for size in range(1, 3000, 37):  # rows that grow and move between pages
        with WORDS.open(tmp_path) as words:
            words.put(str(size % 11), "", SECRET * size)
    with WORDS.open(tmp_path, "paid") as paid:
        paid.put("of the day", "", SECRET, day="2026-10-01")
        paid.put("quoting it", "", "custody hearing", day="2026-10-02")
        paid.put("unrelated", "", "boiler", day="2026-10-03")
    remove_talk(tmp_path, ["2026-10-01"])
    assert holders(tmp_path, SECRET) == [] and FOLDERS.open(tmp_path).all()
    remove_forgotten(tmp_path, [], lambda result: b"custody" in result)
    assert holders(tmp_path, "custody") == []
    assert WORDS.open(tmp_path, "paid").all() == {"unrelated": "boiler"}
    assert NUMBERS.open(tmp_path).all() == {"n": [1]}


@pytest.mark.parametrize(
    "damage",
    [
        lambda data: b"",
        lambda data: SECRET.encode() * 500,
        lambda data: data[:5000],
        lambda data: data.replace(b"inputs TEXT", b"others TEXT"),
    ],
)
def test_a_damaged_cache_changes_no_result_and_is_made_again(user, log, damage):
    user("run")
    before, path = results_of(user), user.root / CACHE_FILE
    path.write_bytes(damage(path.read_bytes()))
    assert "Warning" not in user("run").stderr and results_of(user) == before
    assert "from 0 changed files" in user("ingest").stdout


def test_forgetting_removes_a_cache_that_cannot_be_read(user, log):
    user("run")
    (user.root / CACHE_FILE).write_bytes(SECRET.encode() * 500)
    remove_forgotten(user.root, [], lambda result: False)
    assert holders(user.root, SECRET) == []


def test_the_cache_may_be_deleted_in_the_middle_of_a_run(user, log, tmp_path, monkeypatch):
    undisturbed = User(tmp_path / "undisturbed", sources=(str(log.parent),))
    undisturbed("run")
    save = cache.Results.save

    def save_and_lose(results):
        save(results)
        shutil.rmtree(user.root / "cache", ignore_errors=True)

    monkeypatch.setattr(cache.Results, "save", save_and_lose)
    user("run")
    user("run")
    assert results_of(user) == results_of(undisturbed)


def test_without_the_cache_status_is_the_same_and_no_model_is_paid_again(user, log, endpoint):
    user.use_model(endpoint)
    user("run")
    status, calls = user.json("status"), len(endpoint.requests)
    assert status["tokens"]["total"] and status["statuses"]["model"]
    shutil.rmtree(user.root / "cache")
    assert user.json("status") == status
    user("run")
    assert len(endpoint.requests) == calls


def test_a_store_that_is_restored_under_a_newer_cache_reads_its_logs_again(user, log, tmp_path):
    user("run")
    shutil.copytree(user.root, tmp_path / "backup", ignore=shutil.ignore_patterns("cache", "site"))
    with log.open("a", encoding="utf-8") as file:
        file.write(f'{{"time": "{user.day(1)}T13:00:00", "role": "user", "text": "备份之后说的", "session": "s1"}}\n')
    user("ingest")
    shutil.copytree(tmp_path / "backup", user.root, dirs_exist_ok=True)
    assert "备份之后说的" not in user.texts()
    user("run")
    assert "备份之后说的" in user.texts()


def test_ingest_again_mends_a_damaged_message(user, log):
    user("run")
    path = user.root / "l3" / f"{user.day(3)}.jsonl"
    path.write_bytes(path.read_bytes()[:40] + b"\n")
    assert "daymem ingest --again" in user("status", "--check", fails=True).stdout
    assert "0 new messages" in user("ingest").stdout
    assert "1 new message " in user("ingest", "--again").stdout
    assert "第3天修好了热水器" in user.texts()


def test_a_day_that_retention_has_closed_can_be_reopened(user, log):
    day = user.day(40)
    user("run")
    before = results_of(user)
    user.configure(retention_days=10)
    user("run")
    assert user.json("read", day, "--level", 3)["expired"]
    assert "Raise retentionDays first" in user("ingest", "--reopen", day, fails=True).stderr
    user.configure(retention_days=None)
    assert "nothing to reopen" in user("ingest", "--reopen", user.day(3), fails=True).stderr
    assert "1 new message " in user("ingest", "--reopen", day).stdout
    user("run")
    assert results_of(user) == before


def test_a_reopened_day_keeps_its_summary_of_what_no_log_has_any_more(user, log):
    day = user.day(40)
    user.add(said(f"{day}T15:00:00", "下午去看了牙医", session="gone"))
    user.configure(retention_days=10)
    user("run")
    summary = user.json("read", day, "--level", 2)["summary"]
    user.configure(retention_days=None)
    assert "no longer have all" in user("ingest", "--reopen", day).stderr
    user("run")
    assert "牙医" in summary and user.json("read", day, "--level", 2)["summary"] == summary
    assert [message["text"] for message in user.json("read", day, "--level", 3)["messages"]] == ["第40天修好了热水器"]
