import pytest
from filelock import FileLock
from support.agents import ANSWER, Codex, OpenCode, SearchingModel
from support.claude import Session
from support.user import eventually, said

ASKED = "向日葵旁边的那台机器是哪天修的"


@pytest.fixture
def model():
    model = SearchingModel()
    yield model
    model.shutdown()
    model.server_close()


@pytest.fixture
def project(user, home):
    (folder := home / "商店 shop").mkdir()
    (folder / ".git").mkdir()
    user.add(said(user.day(1), "修好了热水器，换了镁棒"))
    Session("s", user.day(5), folder.as_posix()).user("Migrate the coupons").edit("coupon.py").give(user)
    user("pin", "对花生过敏")
    return folder


def check_turn(user, agent, model, source):
    assert ANSWER in agent.say(ASKED)
    assert model.sent(0).count("对花生过敏") == 1 and "Migrate the coupons" in model.sent(0)
    assert "镁棒" in model.results() and user.day(1) in model.results()
    eventually(lambda: user.found("向日葵", user.day(0)))  # with no `daymem run`
    with FileLock(user.root / "cache" / "refresh.lock"):
        assert [message.text for message in user.messages() if message.source == source] == [ASKED, ANSWER]


def host_line(user, name):
    return next(line for line in user("status").stdout.splitlines() if line.startswith("Host") and name in line)


def test_codex_gets_the_prompt_and_the_tools_and_its_turn_reaches_the_diary(user, home, project, model):
    codex = Codex(home, project, model)
    assert "Trust" in user("install", "codex").stdout and "Trust" in host_line(user, "codex")
    codex.trust_hooks()
    assert host_line(user, "codex").endswith("connected.")
    check_turn(user, codex, model, "codex")
    user("uninstall", "codex")
    codex.say("还记得吗")
    assert "memory_search" not in model.sent(-1) and "花生" not in model.sent(-1)


def test_opencode_gets_the_prompt_and_the_tools_and_its_turn_reaches_the_diary(user, home, project, model):
    opencode = OpenCode(home, project, model)
    user("install", "opencode")
    check_turn(user, opencode, model, "opencode")
    assert host_line(user, "opencode").endswith("connected.")
    user("uninstall", "opencode")
    assert "daymem" not in opencode.config.read_text("utf-8") and "我的设置" in opencode.config.read_text("utf-8")
