import json
import shutil

import pytest
import zstandard
from support.dsh import Runtime, image_block
from support.model import Reply, conversation_script
from support.user import png, shared, tree, write_jsonl

NOON = 1_793_073_600_000  # 2026-10-27 12:00 in Shanghai


def header(session="s1", **more):
    return {"type": "session", "version": 4, "id": session, "cwd": "C:\\work\\项目"} | more


def human(key, text, seq=1, content=()):
    data = {"id": key, "source": {"kind": "user"}, "content": [{"type": "text", "text": text}, *content]}
    return {"type": "user/message", "seq": seq, "time": NOON + seq, "data": data, "surfaceOp": "append"}


def log_path(home, session="s1", name="session.v4.jsonl"):
    return home / "sessions" / "--p--" / session / name


@pytest.mark.parametrize("name", ["0.1.1rc1", "0.1.2rc1", "0.2.1rc2", "0.2.1rc2-plain", "migrated"])
def test_a_sample_home_gives_exactly_its_expected_messages_twice(user, dsh_home, name):
    shutil.copytree(shared(f"dsh/homes/{name}"), dsh_home, dirs_exist_ok=True)
    expected = json.loads((dsh_home / "expected.json").read_bytes())["messages"]
    for _ in range(2):
        user("run")
        found = [
            (
                m["session"],
                m["time"][:10],
                m["time"][11:16],
                m["role"],
                m["text"],
                [f"sha256:{i['id']}" for i in m["images"]],
            )
            for day in reversed(user.json("days"))
            for m in user.json("read", day["date"], "--level", 3)["messages"]
        ]
        assert found == [
            (m["session"], m["day"], m["minute"], m["role"], m["text"], m.get("images", [])) for m in expected
        ]


@pytest.mark.parametrize("profile", ["sdk", "sdk-minimal"])
def test_what_the_real_runtime_logs_becomes_the_diary(user, dsh_home, endpoint, home, profile):
    (home / "项目").mkdir()
    (dsh_home / "AGENTS.md").write_text("INJECTED", encoding="utf-8")
    endpoint.answer = conversation_script({"这张图": [Reply("红色方块。\u2028第二行", reasoning="REASONING")]})
    with Runtime(home / "项目", endpoint.url, profile=profile) as dsh:
        dsh.turn("s1", "这张图是什么？", image_block(png()))
    logs = tree(dsh_home / "sessions")
    user("run")
    first, second = user.messages()
    assert (first.role, first.text, second.text) == ("user", "这张图是什么？", "红色方块。\u2028第二行")
    assert first.title == "这张图是什么？" and first.project.endswith("/项目")
    assert (user.root / "media" / first.day / first.images[0]).is_file()
    assert (user.root / "inbox" / f"{first.day}.jsonl").is_file() and user.level1(first.day)["inProgress"]
    assert tree(dsh_home / "sessions") == logs


def test_tool_results_only_when_asked_and_never_a_subagents_talk(user, dsh_home, endpoint, tmp_path):
    (tmp_path / "notes.txt").write_text("TOOL-OUTPUT", encoding="utf-8")
    calls = [("read", {"file_path": "notes.txt"}), ("subagent", {"description": "check", "prompt": "SUBAGENT-TASK"})]
    script = {"看笔记": [Reply(tools=calls), Reply("看完了。")], "SUBAGENT-TASK": [Reply("SUBAGENT-ANSWER")]}
    endpoint.answer = conversation_script(script)
    with Runtime(tmp_path, endpoint.url) as dsh:
        dsh.turn("s1", "看笔记")
        dsh.call("session/wait", sessionId="s1")
    assert len(list(dsh_home.glob("sessions/*/*/*.zstd"))) == 2
    user("ingest")
    assert user.texts()[:2] == ["看笔记", "看完了。"] and "TOOL-OUTPUT" not in str(user.texts())
    user("config", "set", "includeToolResults", "true")
    user("ingest")
    assert "TOOL-OUTPUT" in str(user.texts()) and "SUBAGENT" not in str(user.texts())


def test_a_resumed_session_adds_only_what_is_new(user, dsh_home, endpoint, tmp_path):
    endpoint.answer = conversation_script({})
    with Runtime(tmp_path, endpoint.url) as dsh:
        dsh.turn("s1", "第一次")
    user("ingest")
    assert "from 0 changed files" in user("ingest").stdout
    with Runtime(tmp_path, endpoint.url) as dsh:
        dsh.call("session/resume", sessionId="s1")
        dsh.turn("s1", "第二次")
    assert user("ingest").stdout.startswith("2 new messages")
    shutil.rmtree(dsh_home / "sessions")
    user("run")
    assert user.texts() == ["第一次", "好的。", "第二次", "好的。"]


@pytest.mark.parametrize("order", [("parent", "fork"), ("fork", "parent"), ("fork",)])
def test_a_forks_inherited_messages_belong_to_its_parent_in_any_order(user, dsh_home, order):
    seed_end = {"type": "session/end-seed", "seq": 2, "time": NOON, "data": {"inherited": True}}
    rows = {"parent": [header("parent"), human("a", "旧话")]}
    rows["fork"] = [header("fork", parentSession="parent"), human("a", "旧话"), seed_end, human("b", "新话", 3)]
    for name in order:
        user("ingest", write_jsonl(log_path(dsh_home, name), rows[name]))
    assert [(m.session, m.text) for m in user.messages()] == [("parent", "旧话"), ("fork", "新话")]


def test_a_newer_log_version_is_read_with_a_warning(user, dsh_home):
    write_jsonl(log_path(dsh_home, name="session.v9.jsonl"), [header(version=9), {"type": "new"}, human("a", "还能读")])
    assert "version 9 is newer" in user("run").stderr
    assert user.texts() == ["还能读"]


def test_a_damaged_frame_costs_only_its_own_lines(user, dsh_home):
    rows = [header(), human("a", "之前"), human("b", "坏掉的", 2), human("c", "之后", 3), human("d", "写到一半", 4)]
    frames = [zstandard.ZstdCompressor(write_checksum=True).compress(json.dumps(row).encode() + b"\n") for row in rows]
    frames[2], frames[4] = frames[2][:9] + b"\xff" * 30 + frames[2][39:], frames[4][:-20]
    path = write_jsonl(log_path(dsh_home, name="session.v4.jsonl.zstd"), [])
    path.write_bytes(b"".join(frames))
    assert f"{path}:3: a compressed block is damaged" in user("run").stderr
    assert user.texts() == ["之前", "之后"]


def test_a_missing_image_is_named_by_file_and_line_and_its_message_stays(user, dsh_home):
    image = {"type": "image", "attachment": {"attachmentId": "sha256:" + "ab" * 32}}
    path = write_jsonl(log_path(dsh_home), [header(), human("a", "看图", content=[image])])
    assert f"{path}:2: the image sha256:abab" in user("run").stderr
    assert [(m.text, m.images, m.project) for m in user.messages()] == [("看图", [], "C:/work/项目")]


def test_a_title_cut_inside_a_key_does_not_keep_half_the_key(user, dsh_home):
    text = "用这个key部署 sk-" + "a1B2" * 8
    title = {"type": "session/title", "data": {"title": text[:32], "source": {"kind": "fallback"}}}
    write_jsonl(log_path(dsh_home), [header(), human("a", text), title])
    user("ingest")
    assert [(m.text, m.title) for m in user.messages()] == [("用这个key部署 [REDACTED]", "用这个key部署")]
