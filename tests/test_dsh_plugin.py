"""The plugin inside the real DSH runtime. Only the model is scripted."""

import json
import threading

import pytest
from deepseek_harness_runtime import bundled_runtime_path
from support.claude import Session
from support.dsh import Runtime, model_environment
from support.model import Reply, conversation_script, entry_json, strings_in
from support.shop import Shop
from support.user import eventually, said, write_jsonl

from daymem.distill import model
from daymem.distill.progress import Plan
from daymem.operations.run import distill_with_model

DAY = "2026-10-27"


def dsh_day(user, dsh_home, text="昨天在 DSH 里修好了热水器"):
    data = {"id": "m1", "source": {"kind": "user"}, "content": [{"type": "text", "text": text}]}
    rows = [
        {"type": "session", "version": 4, "id": "old"},
        {"type": "user/message", "time": f"{user.day(1)}T04:00Z", "data": data},
    ]
    user("ingest", write_jsonl(dsh_home.parent / "old" / "session.v4.jsonl", rows))


def distilling(endpoint):
    return [body for body in endpoint.requests if "person's diary" in json.dumps(body)]


def test_the_model_gets_the_pin_the_tools_and_the_picture_and_nothing_is_read_back(user, dsh_home, endpoint, tmp_path):
    user.configure(distiller="offline", include_tool_results=True)
    user.add(said(DAY, "这张截图里的插件丢了文件名", images=[user.picture("a.png")]))
    user("pin", "模板写成 {{x}} 的样子")
    user("install", "dsh")
    calls = [
        ("memory_search", {"query": "文件名"}),
        ("memory_read", {"date": DAY, "level": 3}),
        ("memory_read", {"day": 1}),
    ]
    calls += [
        ("memory_propose", {"text": "住在西湖边"}),
        ("memory_save", {"entry": "咖啡", "summary": "口味", "facts": ["浅烘"]}),
    ]
    endpoint.answer = conversation_script({"回忆": [Reply(tools=calls), Reply("想起向日葵了。")]})
    with Runtime(tmp_path, endpoint.url) as dsh:
        dsh.turn("s1", "回忆一下")
        assert "模板写成 {{x}} 的样子" in endpoint.sent(0) and user("prompt").stdout.strip() in str(
            endpoint.requests[0]
        ).replace("\\n", "\n")
        assert {"memory_days", "memory_annotate_image", "journal_read"} <= {
            tool["name"] for tool in endpoint.requests[0]["tools"]
        }
        results = [
            block
            for message in endpoint.requests[1]["messages"]
            for block in message["content"]
            if block["type"] == "tool_result"
        ]
        assert DAY in str(results[0]) and "no argument 'day'" in str(results[2]) and "日记忆" in str(results[3])
        assert '"type": "image"' in endpoint.sent(1) and "浅烘" in user.tool("memory_recall", topic="咖啡").text

        eventually(lambda: user.found("向日葵", today=None), seconds=30)
        dsh.turn("s2", "新会话")
        assert "住在西湖边" not in endpoint.sent(-1)
        user("proposals", "accept", user.json("proposals")[0]["id"])
        dsh.turn("s2", "再说一句")
        assert "住在西湖边" in endpoint.sent(-1)
    user("run")
    assert user.texts()[1:] == ["回忆一下", "想起向日葵了。", "新会话", "好的。", "再说一句", "好的。"]


def test_a_session_in_a_projects_folder_is_told_where_it_stands(user, dsh_home, endpoint, home):
    (home / "商店/.git").mkdir(parents=True)
    (home / "商店/src").mkdir()
    session = Session("earlier", user.day(3), cwd=(home / "商店").as_posix()).user("Work on the basket")
    session.edit("basket.py").give(user)
    Session("other", user.day(1), (home / "rival/商店").as_posix()).user("Feed the walrus").edit("a.py").give(user)
    user("install", "dsh")
    endpoint.answer = conversation_script({})
    with Runtime(home / "商店/src", endpoint.url) as dsh:
        dsh.turn("s1", "hello")
    assert "Work on the basket: edited basket.py" in endpoint.sent(0).partition("This folder's project, ")[2]
    assert "walrus" not in endpoint.sent(0)


def test_a_session_keeps_its_status_over_turns_and_a_restart_until_something_is_forgotten(
    user, dsh_home, endpoint, home
):
    def statuses():
        texts = [text for text in strings_in(endpoint.requests[-1]["messages"]) if "# Memory (daymem)" in text]
        return [text.partition("<daymem-history>")[2] for text in texts]

    shop = Shop(user, home).at(user.day(1))
    shop.git("checkout", "-b", "vat")
    shop.work("earlier", "Round VAT for Zorblatt", "vat.py")
    user.configure(distiller="offline")
    user("install", "dsh")
    endpoint.answer = conversation_script({})
    with Runtime(shop.folder, endpoint.url) as dsh:
        dsh.turn("s1", "Water the sunflowers")
        (first,) = statuses()
        assert "“Round VAT for Zorblatt”" in first
        eventually(lambda: "sunflowers" in (user.root / "cache/prompt.json").read_text("utf-8"))
        dsh.turn("s2", "Take over")
        assert "dsh): “Water the sunflowers”" in statuses()[0]
        dsh.turn("s1", "Go on")
        assert statuses() == [first]
        eventually(lambda: "s1" in json.loads((user.root / "cache/prompt.json").read_bytes())["conversations"])
    user("pin", "Use pnpm")
    with Runtime(shop.folder, endpoint.url) as dsh:
        dsh.call("session/resume", sessionId="s1")
        dsh.turn("s1", "After a restart")
        assert set(statuses()) == {first} and "Use pnpm" in endpoint.sent(-1)
        user("forget", "--match", "Zorblatt", "--yes")
        dsh.turn("s1", "And now?")
        assert "Zorblatt" not in statuses()[-1]
        eventually(lambda: "s1" in json.loads((user.root / "cache/prompt.json").read_bytes())["conversations"])
        dsh.turn("s1", "Once more")
        assert "“Take over”" in statuses()[-1] and "sunflowers" not in statuses()[-1]


def test_a_text_only_model_gets_captions_and_a_subagent_gets_no_prompt(user, dsh_home, endpoint, tmp_path):
    user.add(said(DAY, "看图", images=[user.picture("a.png")]))
    user("caption", DAY, user.messages()[0].images[0], "红色方块")
    user("pin", "对花生过敏")
    user("install", "dsh")
    calls = [
        ("memory_read", {"date": DAY, "level": 3}),
        ("subagent", {"description": "check", "prompt": "SUBAGENT-TASK"}),
    ]
    endpoint.answer = conversation_script({"回忆": [Reply(tools=calls)]})
    with Runtime(tmp_path, endpoint.url, model="deepseek-v4-pro") as dsh:
        dsh.turn("s1", "回忆一下")
        dsh.call("session/wait", sessionId="s1")
    assert "红色方块" in endpoint.sent() and '"type": "image"' not in endpoint.sent()
    children = [sent for sent in map(endpoint.sent, range(len(endpoint.requests))) if "回忆一下" not in sent]
    assert children and all("SUBAGENT-TASK" in sent and "花生" not in sent for sent in children)


@pytest.mark.parametrize("fault", ["no python", "no settings"])
def test_dsh_starts_and_answers_when_daymem_is_broken(user, dsh_home, endpoint, tmp_path, fault):
    user("install", "dsh")
    path = dsh_home / "daymem" / "bridge.json"
    gone = json.dumps(json.loads(path.read_bytes()) | {"command": [str(tmp_path / "gone" / "python")]})
    path.write_text(gone if fault == "no python" else "{", encoding="utf-8")
    endpoint.answer = conversation_script({"回忆": [Reply(tools=[("memory_days", {})]), Reply("照常回答")]})
    with Runtime(tmp_path, endpoint.url) as dsh:
        dsh.turn("s1", "回忆一下")
    assert len(endpoint.requests) == 2 and "DSH plugin" in user("status").stdout


def test_the_bridge_distills_with_the_users_model_from_dshs_own_chats_only(user, dsh_home, endpoint, tmp_path):
    dsh_day(user, dsh_home)
    user.add(said(user.day(1), "别处导入的私事是体检报告"), said(user.day(2), "别处导入的另一天"))
    assert "Set the distiller to dsh" in user("install", "dsh").stdout
    with Runtime(tmp_path, endpoint.url):
        eventually(lambda: user.json("read", user.day(1))["by"] == "model")
    (request,) = endpoint.requests
    assert not request.get("tools") and "热水器" in endpoint.sent() and "别处导入" not in endpoint.sent()
    assert "体检报告" in str(user.level1(user.day(1))["events"]) and user.json("status")["tokens"]["today"] == 1100
    assert not list(dsh_home.glob("sessions/*/*"))
    user("config", "set", "distiller", "dsh")
    assert user.json("status")["statuses"]["pending"] == [user.day(2)]


def test_the_bridge_captions_pictures_and_reports_a_refused_key(user, dsh_home, endpoint, tmp_path):
    user.add(said(user.day(1), "看图", images=[user.picture("a.png")]))
    user.configure(distiller="dsh", maintenance_interval_minutes=0.03)
    user("install", "dsh")
    endpoint.replies(Reply("bad key", status=401))
    with Runtime(tmp_path, endpoint.url):
        eventually(lambda: "refused the API key" in user("status").stdout)
        endpoint.answer = lambda body: Reply("红色方块" if "caption pictures" in str(body) else entry_json())
        eventually(lambda: user.found("方块", today=None))
    assert "refused" not in user("status").stdout


def test_a_slow_model_delays_no_turn_and_a_killed_dsh_leaves_no_process(user, dsh_home, endpoint, tmp_path):
    dsh_day(user, dsh_home)
    user("install", "dsh")
    release = threading.Event()
    endpoint.answer = lambda body: Reply("照常回答" if body.get("tools") or release.wait(90) else "")
    try:
        with Runtime(tmp_path, endpoint.url) as dsh:
            eventually(lambda: distilling(endpoint))
            dsh.turn("s1", "模型还在整理时说的向日葵")
            eventually(lambda: user.found("向日葵", today=None), seconds=30)
            dsh.process.kill()
            dsh.process.wait()
        # The distiller's lock is free only when the process that was waiting for the model has ended.
        eventually(
            lambda: distill_with_model(user.store, Plan(), lambda _: model.Reply(entry_json())).done,
            seconds=20,
        )
    finally:
        release.set()


@pytest.mark.parametrize("status", [200, 401])
def test_headless_distills_with_no_tools_and_no_log_when_dsh_is_not_running(
    user, dsh_home, endpoint, monkeypatch, status
):
    for name, value in model_environment(endpoint.url).items():
        monkeypatch.setenv(name, value)
    dsh_day(user, dsh_home)
    user("install", "dsh")
    user.configure(dsh_command=str(bundled_runtime_path()))
    endpoint.replies(Reply(entry_json(), status=status))
    result = user("run", fails=status != 200)
    (request,) = endpoint.requests
    assert (
        not request.get("tools")
        and "Memory (daymem)" not in endpoint.sent()
        and not list(dsh_home.glob("sessions/*/*"))
    )
    assert (
        user.level1(user.day(1))["title"] == "模型写的标题" if status == 200 else "refused the API key" in result.stderr
    )


def test_dsh_starts_with_a_users_patch_after_install_and_after_uninstall(user, dsh_home, endpoint, tmp_path):
    (dsh_home / "cordis.patch.yml").write_bytes(b"# my notes\n[]\n")
    endpoint.answer = conversation_script({})
    for command, has_tools in (("install", True), ("uninstall", False)):
        user(command, "dsh")
        with Runtime(tmp_path, endpoint.url) as dsh:
            dsh.turn(command, "你好")
        assert ("memory_search" in endpoint.sent(-1)) == has_tools
