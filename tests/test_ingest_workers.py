"""Logs that workers parse give the same store, and the same warnings, as logs that the run reads itself."""

import base64

import pytest
from support.claude import Session
from support.user import User, png, shared, tree

from daymem.core.workers import JOBS_AHEAD, Workers
from daymem.ingest import run

STAMPED = ("state.json", "cache", "store.json", "config.toml", ".")


@pytest.fixture
def results(monkeypatch):
    """Sends every log but the newest to the workers, and notes what they give back."""
    monkeypatch.setattr(run, "BYTES_WORTH_WORKERS", 1)
    monkeypatch.setattr(run, "MOST_LIVE_LOGS", 1)
    monkeypatch.setattr("os.cpu_count", lambda: 2)
    given, real = [], Workers.ahead

    def noting(self, work, jobs):
        for result in real(self, work, jobs):
            given.append(result)
            yield result

    monkeypatch.setattr(Workers, "ahead", noting)
    return given


def assert_same_without_workers(folder, logs, monkeypatch, **settings):
    helped, alone = User(folder / "helped", **settings), User(folder / "alone", **settings)
    with_workers = helped("ingest", logs)
    monkeypatch.setattr(run, "BYTES_WORTH_WORKERS", 2**60)
    assert alone("ingest", logs).output == with_workers.output
    assert tree(helped.root, *STAMPED) == tree(alone.root, *STAMPED)
    assert helped("ingest", logs).stdout.startswith("0 new messages")
    return helped, with_workers


@pytest.mark.parametrize("include_tool_results", [False, True])
def test_pictures_problems_and_secrets_fare_the_same(tmp_path, monkeypatch, results, include_tool_results):
    logs = tmp_path / "日志 logs"
    image = {"type": "image", "source": {"media_type": "image/png", "data": base64.b64encode(png()).decode()}}
    Session("a-picture").user([image]).write(logs)
    damaged = Session("b-damaged").user("before the damage").write(logs)
    damaged.write_bytes(damaged.read_bytes() + b"{broken\n")
    Session("c-silent").title("Nothing").write(logs)
    plain = JOBS_AHEAD + 2
    for number in range(plain + 1):
        Session(f"s{number}").user(f"step {number}, password: hunter2x9").edit("a.py", result="patched").write(logs)
    user, result = assert_same_without_workers(tmp_path, logs, monkeypatch, include_tool_results=include_tool_results)
    assert [bool(one) for one in results] == [False] * 3 + [True] * plain
    assert "b-damaged.jsonl:2" in result.stderr and "c-silent.jsonl" in result.stderr
    assert ("patched" in user.texts()) == include_tool_results
    assert any(one.images for one in user.messages()) and "hunter2x9" not in str(user.texts())


@pytest.mark.parametrize("logs", ["hosts", "sources", "dsh"])
def test_real_logs_fare_the_same(tmp_path, monkeypatch, results, logs):
    assert_same_without_workers(tmp_path, shared(logs), monkeypatch)
    assert any(results)


def test_a_turn_that_is_added_after_a_worker_has_read_is_read_next_time(user, tmp_path, monkeypatch, results):
    session, logs, noting = Session("a").user("early"), tmp_path / "logs", Workers.ahead
    for one in (session, Session("b").user("other"), Session("c").user("newest")):
        one.write(logs)

    def then_a_turn(self, work, jobs):
        parsed = list(noting(self, work, jobs))
        session.user("late").write(logs)
        return iter(parsed)

    with monkeypatch.context() as patch:
        patch.setattr(Workers, "ahead", then_a_turn)
        user("ingest", logs)
    assert results[0] and "late" not in user.texts()
    user("ingest", logs)
    assert "late" in user.texts()
