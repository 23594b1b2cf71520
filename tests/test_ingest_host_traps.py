"""What Qwen Code, Gemini CLI, Kimi Code and Pi also write: injected text, forks, subagents and pictures."""

import base64
import json

from support.user import png, write_jsonl

PICTURE = base64.b64encode(png()).decode()
INLINE = {"inlineData": {"mimeType": "image/png", "data": PICTURE}}
FILES = [{"text": "\n--- Content from referenced files ---"}, {"text": "RATE = 5"}]
NOON = 1793073600000


def at(second):
    return f"2026-10-27T04:00:{second:02}Z"


def run(user, source):
    user.configure(sources=[source])
    assert user("run").stderr == ""
    return [(one.session, one.kind, one.text, len(one.images)) for one in user.messages()]


def work(user):
    actions = user.json("read", "2026-10-27", "--level", 3)["actions"]
    return [(one["session"], one["target"], one["ok"], one["detail"]) for one in actions]


def qwen(second, kind, *parts, **more):
    row = {"sessionId": "s1", "timestamp": at(second), "type": kind, "cwd": "/w/shop", "message": {"parts": parts}}
    return row | more


def test_qwen(user, home):
    project, first = home / ".qwen/projects/-w-shop", qwen(0, "user", {"text": "看 @a.py"}, *FILES, INLINE)
    hook = {"text": "<qwen:user-prompt-submit-context>\nRemember\n</qwen:user-prompt-submit-context>"}
    command = {"phase": "invocation", "rawCommand": "/review 运费", "sentToModel": True}
    fork = [first | {"sessionId": "s2", "forkedFrom": {"sessionId": "s1"}}, qwen(9, "user", "另一条路", sessionId="s2")]
    write_jsonl(project / "chats/archive/s2.jsonl", fork)
    rows = [
        first,
        qwen(1, "assistant", {"text": "Hmm", "thought": True}, {"text": "看"}, {"text": "过了"}),
        qwen(2, "user", {"text": "The task has ended"}, subtype="notification", provenance="system"),
        qwen(3, "user", {"text": "[Note] 停"}, subtype="mid_turn_user_message", systemPayload={"displayText": "停"}),
        qwen(4, "system", subtype="slash_command", systemPayload=command),
        qwen(5, "user", {"text": "You are a reviewer."}),
        qwen(6, "user", {"text": "继续"}, hook),
        qwen(7, "system", subtype="custom_title", systemPayload={"customTitle": "运费"}),
    ]
    write_jsonl(project / "chats/s1.jsonl", rows)
    output = "Command: make\nDirectory: (root)\nOutput: no rule\nError: (none)\nExit Code: 2\nSignal: (none)"
    call = {"functionCall": {"id": "1", "name": "run_shell_command", "args": {"command": "make"}}}
    result = {"functionResponse": {"id": "1", "response": {"output": output}}}
    rows = [qwen(2, "user", {"text": "Build it"}), qwen(3, "assistant", call), qwen(4, "tool_result", result)]
    write_jsonl(project / "subagents/s1/agent-a.jsonl", [row | {"isSidechain": True} for row in rows])
    assert run(user, "qwen") == [
        ("s1", "", "看 @a.py", 1),
        ("s1", "", "看过了", 0),
        ("s1", "queued", "停", 0),
        ("s1", "command", "/review 运费", 0),
        ("s1", "", "继续", 0),
        ("s2", "", "另一条路", 0),
    ]
    assert work(user) == [("s1", "make", False, "no rule")] and user.messages()[1].title == "运费"


def gemini(second, kind, content, **more):
    return {"id": f"m{second}", "timestamp": at(second), "type": kind, "content": content} | more


def test_gemini(user, home):
    chats, header = home / ".gemini/tmp/shop/chats", {"sessionId": "s1", "projectHash": "0"}
    rows = [
        header,
        gemini(0, "user", [{"text": "看 @a.py"}, *FILES, INLINE]),
        gemini(1, "user", [{"text": "You are a reviewer."}], displayContent=[{"text": "/review 运费"}]),
        gemini(2, "user", "/model flash"),
        gemini(3, "user", [{"text": "<state_snapshot>So far</state_snapshot>"}]),
        gemini(4, "gemini", [{"text": "Got it. Thanks for the additional context!"}]),
        gemini(5, "user", [{"text": "看 @a.py"}]),
        {"$patch": {"removeIds": ["m0", "m1"]}},
        gemini(6, "user", [{"text": "/tmp is full"}]),
        {"$rewindTo": "m6"},
        {"$set": {"summary": "运费"}},
    ]
    write_jsonl(chats / "session-1.jsonl", rows)
    call = {"id": "1", "name": "replace", "args": {"file_path": "/w/shop/a.py"}, "status": "cancelled"}
    subagent = [header | {"sessionId": "sub", "kind": "subagent"}, gemini(2, "gemini", "My report", toolCalls=[call])]
    write_jsonl(chats / "s1/sub.jsonl", subagent)
    older = header | {"sessionId": "s0", "messages": [gemini(9, "user", "旧格式")]}
    (chats / "session-0.json").write_text(json.dumps(older, indent=2), encoding="utf-8-sig", newline="\r\n")
    (chats.parent / ".project_root").write_text("/w/shop\n", encoding="utf-8")
    assert run(user, "gemini") == [
        ("s1", "", "看 @a.py", 1),
        ("s1", "command", "/review 运费", 0),
        ("s1", "", "/tmp is full", 0),
        ("s0", "", "旧格式", 0),
    ]
    assert work(user) == [("s1", "a.py", False, "")] and user.messages()[0].title == "运费"


def prompt(second, *blocks, kind="turn.prompt", **origin):
    blocks = [{"type": "text", "text": block} if isinstance(block, str) else block for block in blocks]
    return {"type": kind, "time": NOON + 1000 * second, "input": blocks, "origin": {"kind": "user"} | origin}


def call(second, name, given, **result):
    row, key = (
        {"type": "context.append_loop_event", "time": NOON + 1000 * second},
        {"toolCallId": "functions.SomeLongName:0"},
    )
    events = {"type": "tool.call", "name": name, "args": given}, {"type": "tool.result", "result": result}
    return [row | {"event": event | key} for event in events]


def test_kimi(user, home):
    session = home / ".kimi-code/sessions/wd_shop/s1"
    picture = {"type": "image_url", "imageUrl": {"url": "blobref:image/png;ab12"}}
    refusal = 'Tool "Bash" was not run because the user rejected the approval request. Reason: 先备份'
    rows = [
        prompt(0, "A skill's text", "看图", "<system>Image compressed.</system>", picture, skillActivations=[{}]),
        prompt(1, "The timer has fired") | {"origin": {"kind": "cron_job"}},
        prompt(2, "A skill's text", trigger="user-slash", skillName="review", skillArgs="运费"),
        prompt(3, "停", kind="turn.steer"),
        *call(4, "Bash", {"command": "rm -r data"}, output=refusal, isError=True),
        *call(5, "TodoList", {"todos": [{"title": "补测试", "status": "pending"}]}, output=""),
        *call(6, "TodoList", {}, output="Current todo list"),
    ]
    write_jsonl(session / "agents/main/wire.jsonl", rows)
    write_jsonl(session / "agents/agent-0/wire.jsonl", [prompt(7, "Build it"), *call(8, "Bash", {"command": "make"})])
    write_jsonl(session / "state.json", [{"cwd": "/w/shop", "title": "运费", "titleKind": "generated"}])
    (session / "agents/main/blobs").mkdir()
    (session / "agents/main/blobs/ab12").write_bytes(png())
    assert run(user, "kimi") == [
        ("s1", "", "看图", 1),
        ("s1", "command", "/skill:review 运费", 0),
        ("s1", "queued", "停", 0),
        ("s1", "rejection", "先备份", 0),
    ]
    assert work(user) == [("s1", "rm -r data", False, ""), ("s1", "补测试", True, "open"), ("s1", "make", True, "")]
    assert user.messages()[0].title == "运费"


def entry(second, role, content, **more):
    return {
        "type": "message",
        "parentId": None,
        "timestamp": at(second),
        "message": {"role": role, "content": content} | more,
    }


def test_pi(user, home):
    folder, header = home / ".pi/agent/sessions/--w-shop--", {"type": "session", "version": 3, "cwd": "/w/shop"}
    attached = {"type": "text", "text": '<file name="/w/a.py">\nRATE = 5\n</file>\n<file name="/w/b.png"></file>\n看图'}
    first = entry(1, "user", [attached, {"type": "image", "data": PICTURE}])
    fork = header | {"id": "s2", "timestamp": at(8), "parentSession": "C:\\pi\\2026-10-27T04-00-00-000Z_s1.jsonl"}
    write_jsonl(folder / "a.jsonl", [fork, first, entry(9, "user", "另一条路")])
    nested = {"calls": [{"id": "1/1", "name": "write", "arguments": {"path": "a.py", "content": "x"}, "status": "ok"}]}
    rows = [
        header | {"id": "s1", "timestamp": at(0)},
        first,
        entry(2, "user", '<skill name="review" location="/s">\nYou are a reviewer.\n</skill>\n\n运费'),
        entry(3, "custom", "An extension's words"),
        entry(4, "assistant", [{"type": "toolCall", "id": "1", "name": "codemode", "arguments": {}}]),
        entry(5, "toolResult", [], toolCallId="1", nestedCalls=nested),
        {"type": "session_info", "name": "运费"},
    ]
    write_jsonl(folder / "b.jsonl", rows)
    assert run(user, "pi") == [
        ("s1", "", "看图", 1),
        ("s1", "command", "/skill:review 运费", 0),
        ("s2", "", "另一条路", 0),
    ]
    assert work(user) == [("s1", "a.py", True, "+1 -0")] and user.messages()[1].title == "运费"
