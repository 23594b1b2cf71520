"""A log that is read turn by turn gives the same bytes as one that is read once, and a turn costs what it adds."""

import json
import random
import tarfile

import pytest
import zstandard
from support.claude import Session
from support.user import User, holders, said, shared, tree

from daymem.ingest import bookmarks, run
from daymem.ingest.lines import Lines
from daymem.publish import batches
from daymem.search import indexing

RESULTS = ("state.json", "cache", "store.json", "published.json", "site/.writer", "config.toml", ".")


@pytest.fixture
def lines_read(monkeypatch):
    monkeypatch.setattr(bookmarks, "SMALLEST_LOG", 1)
    monkeypatch.setattr(bookmarks, "SAMPLE_SIZE", 64)
    read, real = [], Lines.starting_at

    def counting(self, place):
        for line in real(self, place):
            read.append(line)
            yield line

    monkeypatch.setattr(Lines, "starting_at", counting)
    return read


def assert_same_when_grown(user, tmp_path, data, cuts, name="log.jsonl"):
    log = tmp_path / "logs" / name
    log.parent.mkdir(exist_ok=True)
    for cut in [*cuts, len(data)]:
        log.write_bytes(data[:cut])
        user("ingest", log.parent, fails=None)
    once = User(tmp_path / "once")
    once("ingest", log)
    for one in (user, once):
        one("run")
    assert once.texts() and tree(user.root, *RESULTS) == tree(once.root, *RESULTS)


def line_ends(data):
    return [at + 1 for at, byte in enumerate(data) if byte == 10]


def long_session():
    session = Session().user("plan the move").title("Move").todos(pending=["pack", "call"])
    for turn in range(30):
        session.user(f"step {turn}").edit(f"f{turn}.py").agent(f"Did step {turn}.").title("Move")
    return session


def as_bytes(rows):
    return "".join(json.dumps(row) + "\n" for row in rows).encode()


@pytest.mark.parametrize("is_packed", [False, True])
def test_a_turn_reads_only_what_it_added_and_the_rows_that_it_depends_on(user, tmp_path, lines_read, is_packed):
    session, log = long_session(), tmp_path / "s1.jsonl"
    pack = zstandard.compress if is_packed else bytes
    for turn in range(2):
        log.write_bytes(b"".join(pack(as_bytes([row])) for row in session.rows))
        lines_read.clear()
        user("ingest", log)
        session.user(f"more {turn}").todos(completed=["pack"], pending=["call"]).agent("Packed.")
    user("run")
    assert len(lines_read) < 15 < len(session.rows) / 10
    assert [one for one in user.actions() if one[0] == "todo"][2:] == [("todo", "pack", True, "done")]
    assert {(one.title, one.project) for one in user.messages()} == {("Move", "/home/demo/shop")}


@pytest.mark.parametrize("change", ["cut", "rewritten", "retitled", "state lost"])
def test_it_starts_over_when_the_earlier_part_may_differ(user, tmp_path, lines_read, change):
    session = long_session()
    user("ingest", session.write(tmp_path))
    if change == "cut":
        del session.rows[20:]
    elif change == "rewritten":
        session.rows.insert(40, Session("x", "2026-10-26").user("slipped in").rows[0])
    elif change == "retitled":
        session.title("Moved")
    else:
        (user.root / "state.json").unlink()
    lines_read.clear()
    user("ingest", session.user("and on").write(tmp_path))
    assert len(lines_read) >= len(session.rows) and "and on" in user.texts()


def test_a_session_that_is_cut_anywhere_ends_the_same(user, tmp_path, lines_read):
    session = long_session().run("pytest", "Error: boom", failed=True).reject("not that").title("Moved")
    session.rows += [row | {"uuid": "replayed"} for row in session.rows[:1]]
    data = as_bytes(session.todos(completed=["call"]).rows)
    chance = random.Random(1)
    assert_same_when_grown(
        user, tmp_path, data, sorted(chance.sample(line_ends(data), 40) + chance.sample(range(len(data)), 9))
    )


def test_a_plain_chat_with_equal_times_keeps_its_order(user, tmp_path, lines_read):
    data = as_bytes([said(f"2026-10-27T12:0{n // 3}", f"line {9 - n}") for n in range(9)])
    assert_same_when_grown(user, tmp_path, data, line_ends(data))


def long_plain_chat():
    return [said(f"2026-10-27T12:{n // 60:02}:{n % 60:02}", f"line {n:03} of the talk") for n in range(300)]


@pytest.mark.parametrize("has_ids", [False, True])
def test_a_correction_counts_the_same_whether_or_not_the_plain_chat_has_grown(user, tmp_path, lines_read, has_ids):
    rows = [row | {"id": n} if has_ids else row for n, row in enumerate(long_plain_chat())]
    before, added = as_bytes(rows), as_bytes([said("2026-10-27T13:00", "and on")])
    corrected, stepwise = before.replace(b"line 145", b"LINE 145"), User(tmp_path / "stepwise")
    for one, versions in ((user, [before, corrected + added]), (stepwise, [before, corrected, corrected + added])):
        for version in versions:
            (tmp_path / "chat.jsonl").write_bytes(version)
            one("ingest", tmp_path / "chat.jsonl")
    assert "LINE 145 of the talk" in user.texts() and tree(user.root / "l3") == tree(stepwise.root / "l3")


def test_a_plain_chat_that_has_only_grown_is_read_from_its_bookmark(user, tmp_path, lines_read):
    rows, log = long_plain_chat(), tmp_path / "chat.jsonl"
    for turn in range(3):
        log.write_bytes(as_bytes(rows))
        lines_read.clear()
        user("ingest", log)
        rows.append(said(f"2026-10-27T13:0{turn}", f"more {turn}"))
    assert len(lines_read) < 30 and user.texts()[-2:] == ["more 0", "more 1"]


def test_an_agents_log_that_was_replaced_is_read_whole_though_its_samples_match(user, tmp_path, lines_read):
    session = long_session()
    log = session.write(tmp_path)
    user("ingest", log)
    (tmp_path / "edited").write_bytes(as_bytes(session.user("and on").rows).replace(b"Did step 14", b"Did STEP 14"))
    (tmp_path / "edited").replace(log)
    lines_read.clear()
    user("ingest", log)
    assert len(lines_read) >= len(session.rows)


@pytest.mark.parametrize("host", ["codex", "codex-code-mode"])
def test_codex_line_by_line(user, tmp_path, lines_read, host):
    (log,) = shared(f"hosts/{host}").rglob("rollout*.jsonl")
    assert_same_when_grown(user, tmp_path, log.read_bytes(), line_ends(log.read_bytes()), log.name)


HOSTS_LOGS = {"qwen": "chats/*.jsonl", "gemini": "chats/*.jsonl", "kimi-code": "wire.jsonl", "pi": "*.jsonl"}


@pytest.mark.parametrize("host", HOSTS_LOGS)
def test_other_agents_line_by_line(user, tmp_path, lines_read, host):
    (log,) = shared(f"hosts/{host}").rglob(HOSTS_LOGS[host])
    assert_same_when_grown(user, tmp_path, log.read_bytes(), line_ends(log.read_bytes()), log.name)


@pytest.mark.parametrize("host", HOSTS_LOGS)
def test_other_agents_last_turn_is_read_from_a_bookmark(user, tmp_path, lines_read, monkeypatch, host):
    (log,) = shared(f"hosts/{host}").rglob(HOSTS_LOGS[host])
    rows, copy = log.read_bytes().splitlines(keepends=True), tmp_path / log.name
    last_answer = max(at for at, row in enumerate(rows) if "已改为按重量计费并提交".encode() in row and len(row) < 2000)
    copy.write_bytes(b"".join(rows[: last_answer + 1]))
    user("ingest", copy)
    earlier = user.texts()
    copy.write_bytes(b"".join(rows))
    monkeypatch.setattr(run, "read_file", lambda log: pytest.fail("read whole"))
    user("ingest", copy)
    (reading,) = run.LOG_READINGS.open(user.root).all().values()
    assert user.texts()[len(earlier) :][-1] == "好的。" and len(reading.bookmark.kept) < 6


def test_a_qwen_command_in_the_first_row_stands_for_one_prompt_only(user, tmp_path, lines_read):
    def row(minute, kind, **rest):
        return {"sessionId": "q", "cwd": "/shop", "type": kind, "timestamp": f"2026-10-27T04:0{minute}:00Z", **rest}

    typed = {"phase": "invocation", "rawCommand": "/review the cart", "sentToModel": True}
    rows = [row(0, "system", subtype="slash_command", systemPayload=typed)]
    rows += [row(n, "user", message={"parts": [{"text": f"prompt {n}"}]}) for n in (1, 2, 3, 4)]
    assert_same_when_grown(user, tmp_path, as_bytes(rows), line_ends(as_bytes(rows)))
    assert user.texts() == ["/review the cart", "prompt 2", "prompt 3", "prompt 4"]


def test_dsh_frame_by_frame(user, tmp_path, lines_read):
    log = max(shared("dsh").rglob("session*.jsonl.zstd"), key=lambda path: path.stat().st_size)
    data = log.read_bytes()
    frames = [at for at in range(1, len(data)) if data.startswith(zstandard.FRAME_HEADER, at)]
    assert_same_when_grown(user, tmp_path, data, sorted([*frames, frames[-2] + 9]), log.name)


def test_a_real_working_session(user, tmp_path, lines_read):
    with tarfile.open(shared("work/person-a/projects.tar.xz")) as archive:
        data = archive.extractfile(max(archive, key=lambda member: member.size)).read()
    assert_same_when_grown(user, tmp_path, data, sorted(random.Random(1).sample(line_ends(data), 25)))


def test_turns_on_the_newest_day_give_the_bytes_of_a_full_build(user, tmp_path):
    today = Session("now", f"{user.day(0)}T00:00")
    for ago in (3, 2, 1):
        Session(f"s{ago}", user.day(ago)).user(f"mend lock {ago}").edit("lock.py").agent("Mended it.").give(user)
    for turn in range(3):
        today.user(f"step {turn}").edit("a.py").agent(f"**Did** step {turn}.").give(user)
        user("title", user.day(2), f"title {turn}")
    today.user("the violet safe").agent("Noted.").give(user)
    assert holders(user.root / "cache", "violet")
    user("forget", "--match", "violet", "--yes")
    today.user("the last step").agent("Done.").give(user)
    by_turns = tree(user.root, "cache", "state.json", ".")
    user("distill", user.day(0), "--force")
    user("build", "--full")
    assert tree(user.root, "cache", "state.json", ".") == by_turns and holders(user.root, "violet") == []


def test_a_turn_counts_only_the_last_piece_of_a_long_conversation(user, monkeypatch):
    today = Session("now", f"{user.day(0)}T00:00")
    for turn in range(indexing.PIECE + 5):
        today.user(f"step{turn}").edit(f"f{turn}.py").agent(f"Did step{turn}.")
    today.give(user)
    counted, real = [], indexing._count
    monkeypatch.setattr(indexing, "_count", lambda texts, analyser: counted.extend(texts) or real(texts, analyser))
    today.user("and the lock").edit("lock.py").agent("Mended.").give(user)
    assert "and the lock" in "".join(counted) and "step3" not in "".join(counted) and "f3.py" not in "".join(counted)
    by_turns = tree(user.root / "site")
    monkeypatch.setattr(indexing, "PIECE", 10**6)
    user("build", "--full")
    assert tree(user.root / "site") == by_turns


def test_a_turn_reads_no_other_day_of_its_month(user, monkeypatch):
    user.add(*(said(f"2026-10-{day:02}", f"watered plant {day}") for day in range(1, 9)))
    gathered, real = [], batches.gather_day
    monkeypatch.setattr(batches, "gather_day", lambda *given: gathered.append(given[2]) or real(*given))
    user.add(said("2026-10-08T13:00", "and the roses"))
    user.add(said("2026-10-09", "and the tulips"))
    assert gathered == ["2026-10-08", "2026-10-08", "2026-10-09"] and len(user.found("plant")) == 8
