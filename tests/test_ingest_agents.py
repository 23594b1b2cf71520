"""Claude Code and Codex, with each trap that their formats hold."""

import base64
import os

import pytest
import zstandard
from support.user import png, shared, write_jsonl

PICTURE = base64.b64encode(png()).decode()


def line(second, content, kind="user", uuid=None, session="s1", **more):
    row = {"type": kind, "uuid": uuid or f"u{second}", "sessionId": session, "cwd": "/home/demo/app"}
    return row | {"timestamp": f"2026-10-27T04:00:{second:02}Z", "message": {"content": content}} | more


def item(second, text, role="user", kind="response_item", **more):
    payload = {"type": "message", "role": role, "content": [{"type": "input_text", "text": text}]} | more
    return {"timestamp": f"2026-10-27T04:00:{second:02}Z", "type": kind, "payload": payload}


def meta(thread, **more):
    return {"timestamp": "2026-10-27T04:00:00Z", "type": "session_meta", "payload": {"id": thread, "cwd": "/w"} | more}


@pytest.fixture
def claude(user, home):
    user.configure(sources=["claude-code"])
    return lambda name, *rows: write_jsonl(home / ".claude" / "projects" / "-home-demo-app" / name, rows)


@pytest.fixture
def codex(user, home):
    user.configure(sources=["codex"])
    return lambda name, *rows: write_jsonl(home / ".codex" / name, rows)


@pytest.mark.parametrize(
    ("name", "count", "first"),
    [
        ("claude-code/claude-normalization-main.jsonl", 5, "Review the parser."),
        ("claude-code/dag_compact_after_rewind.jsonl", 10, "Start"),
        ("claude-code/representative_messages.jsonl", 7, "Hello Claude!"),
        ("claude-code/sess-title-001.jsonl", 2, "问个问题"),
        ("codex/codex-multi-turn.jsonl", 4, "第一个问题"),
        ("codex/rollout-2026-01-02T03-04-05-11111111-1111-4111-8111-111111111111.jsonl", 2, "List the"),
        ("chatgpt/chatgpt-export.json", 6, "Why is my loop"),
        ("chatgpt/native-conversation-v1.json", 2, "Analyze the attached"),
        ("deepseek-web/sample_conversation.json", 5, "Объясни"),
        ("claude-ai/claude-ai-export.json", 1, "Prove the parser"),
    ],
)
def test_every_public_sample_imports(user, name, count, first):
    user("ingest", shared(f"sources/{name}"))
    assert len(user.texts()) == count and user.texts()[0].startswith(first)
    assert {message.source for message in user.messages()} == {name.split("/")[0].removesuffix("-web")}


def test_status_sees_a_source_that_is_not_read_until_it_is_added(user, claude):
    claude("s1.jsonl", line(1, "你好"))
    user.configure(sources=["dsh"])
    user("run")
    assert user.texts() == [] and "config set sources dsh,claude-code" in user("status").stdout
    user("config", "set", "sources", "dsh,claude-code")
    user("run")
    assert "Claude Code · app" in user.page("days/2026-10-27.html")


def test_claude_code_user_lines_that_are_not_the_user(user, claude):
    starts = ["<command-name>", "<command-message>", "<local-command-stdout>", "<bash-input>", "<bash-stdout>"]
    starts += ["<task-notification>", "[Request interrupted", "Stop hook feedback:", "<system-reminder>"]
    rows = [line(at, f"{start} no") for at, start in enumerate(starts)]
    rows += [line(20, "no", isMeta=True), line(21, "no", isCompactSummary=True), line(22, "no", isSidechain=True)]
    rows += [line(23, [{"type": "tool_result", "tool_use_id": "t", "content": "no"}]), line(24, "yes")]
    claude("s1.jsonl", {"type": "file-history-snapshot"}, {"type": "brand-new"}, *rows)
    claude("only-bookkeeping.jsonl", {"type": "summary", "summary": "no", "leafUuid": "x"})
    claude("agent-1.jsonl", line(30, "no"))
    claude("s1/subagents/agent-2.jsonl", line(31, "no"))
    (warning,) = [line for line in user("ingest").stderr.splitlines() if "Warning" in line]
    assert warning.endswith("only-bookkeeping.jsonl.")
    assert user.texts() == ["yes"]


def test_claude_code_input_typed_while_busy_is_kept_once(user, claude):
    queued = line(1, None, "attachment", attachment={"type": "queued_command", "prompt": "new style"})
    removed = [
        line(at, None, "queue-operation", operation="remove") | {"content": text}
        for at, text in ((2, "new style"), (3, "old style"))
    ]
    claude("s1.jsonl", queued, *removed)
    user("ingest")
    assert user.texts() == ["new style", "old style"]


def test_claude_code_replies_keep_text_and_images_and_drop_thinking(user, claude):
    image = {"type": "image", "source": {"media_type": "image/png", "data": PICTURE}}
    parts = [
        [{"type": "thinking", "thinking": "no"}],
        [{"type": "text", "text": "half\udc00"}],
        [{"type": "text", "text": "rest"}],
    ]
    path = claude("s1.jsonl", line(0, [image]), *(line(at, part, "assistant") for at, part in enumerate(parts, 1)))
    path.write_bytes(path.read_bytes() + b'{"type":"user","mess')
    assert "half written" in user("ingest").stderr
    assert [(m.text, len(m.images)) for m in user.messages()] == [("", 1), ("half\ufffd", 0), ("rest", 0)]


def test_claude_code_resume_credits_the_earliest_session_and_replays_count_once(user, claude):
    claude(
        "a.jsonl",
        line(1, "first", session="later"),
        line(1, "first", uuid="replayed", session="later"),
        line(2, "more", session="later"),
    )
    os.utime(claude("b.jsonl", line(1, "first", session="earliest")), (1, 1))
    user("ingest")
    assert [(m.session, m.text) for m in user.messages()] == [("earliest", "first"), ("later", "more")]


def test_results_of_the_memory_tools_are_never_recorded(user, claude):
    user.configure(include_tool_results=True)
    names = {"t1": "mcp__daymem__memory_read", "t2": "Bash", "t3": "Bash"}
    results = {"t1": "recalled", "t2": "output", "t3": "<daymem-history>recalled"}
    calls = line(0, [{"type": "tool_use", "id": key, "name": name} for key, name in names.items()], "assistant")
    claude(
        "s1.jsonl",
        calls,
        *(
            line(int(key[1]), [{"type": "tool_result", "tool_use_id": key, "content": text}])
            for key, text in results.items()
        ),
    )
    user("ingest")
    assert [(m.role, m.text) for m in user.messages()] == [("tool", "output")]


def test_codex_reads_each_message_once_in_either_history_mode(user, codex):
    starts = ["# AGENTS.md", "<environment_context>", "<INSTRUCTIONS>", "<user_instructions>", "<permissions"]
    rows = [item(1, "no", "developer"), *(item(2, f"{start} no") for start in starts), item(3, "question")]
    rows += [item(3, "", kind="event_msg", type="user_message", message="question"), item(4, "answer", "assistant")]
    rows += [item(4, "", kind="event_msg", type="item_completed", item={"type": "AgentMessage"})]
    rows += [item(5, "", kind="compacted", replacement_history=[item(3, "question")["payload"]])]
    rows += [item(6, "", content=[{"type": "input_image", "image_url": f"data:image/png;base64,{PICTURE}"}])]
    codex("sessions/2026/10/27/rollout-1-t1.jsonl", meta("t1", history_mode="paginated"), *rows)
    codex("history.jsonl", {"ts": 1793073600, "text": "question"})
    codex("sessions/rollout-2-sub.jsonl", meta("sub", source={"subagent": {"thread_spawn": {}}}), item(9, "no"))
    user("ingest")
    assert [(m.text, len(m.images)) for m in user.messages()] == [("question", 0), ("answer", 0), ("", 1)]


def test_codex_forks_and_reverts_do_not_repeat_their_origin(user, codex):
    origin = codex(
        "archived_sessions/rollout-1-t1.jsonl", meta("t1"), item(1, "question"), item(2, "answer", "assistant")
    )
    origin.with_suffix(".jsonl.zst").write_bytes(zstandard.compress(origin.read_bytes()))
    origin.unlink()
    copy = [item(10, "question"), item(10, "answer", "assistant")]
    codex("sessions/rollout-2-t2.jsonl", meta("t2", forked_from_id="t1"), meta("t1"), *copy, item(11, "forked"))
    codex("sessions/rollout-3-t1_r2.jsonl", meta("t1"), item(20, "question"), item(21, "reverted"))
    user("ingest")
    assert [(m.session, m.text) for m in user.messages()] == [
        ("t1", "question"),
        ("t1", "answer"),
        ("t2", "forked"),
        ("t1", "reverted"),
    ]
