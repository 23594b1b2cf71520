"""The real agents get a checkout's task, whole and unchanged, however many pins there are."""

import json
import os

import pytest
from filelock import FileLock
from support.agents import Agent, Codex, OpenCode, SearchingModel
from support.model import Reply, strings_in
from support.shop import Shop
from support.user import eventually

REQUEST = "“Round VAT per line”"
UNREACHABLE = dict.fromkeys(("HTTPS_PROXY", "HTTP_PROXY"), "http://127.0.0.1:1")


@pytest.fixture
def shop(user, home):
    shop = Shop(user, home).at(user.day(1))
    shop.git("checkout", "-b", "vat")
    shop.work("earlier", "Round VAT per line", "vat.py")
    pins = [{"text": f"Rule {number}: " + "very long " * 45} for number in range(40)]
    (user.root / "pinned.json").write_text(json.dumps(pins), encoding="utf-8")
    user("run")
    return shop


@pytest.fixture
def model():
    model = SearchingModel()
    yield model
    model.shutdown()
    model.server_close()


def statuses_in(request):
    """Check that the text has arrived whole, and return each different status."""
    texts = [text for text in strings_in(request) if "# Memory (daymem)" in text]
    assert texts and all(REQUEST in text and "Rule 39:" in text and "had no room" in text for text in texts)
    return {text[text.index("daymem-history>") : text.index("/daymem-history>")] for text in texts}


def wait_for_the_turn(user):
    eventually(lambda: user.found("sunflowers", user.day(0)))
    with FileLock(user.root / "cache" / "refresh.lock"):
        pass


def claude_code(shop, endpoint):
    endpoint.answer = lambda _: Reply("Fine.")
    switches = {"ANTHROPIC_BASE_URL": endpoint.url, "ANTHROPIC_API_KEY": "made-up", "DISABLE_AUTOUPDATER": "1"}
    return Agent("claude", shop.folder, CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC="1", **switches, **UNREACHABLE)


def test_claude_code_gets_the_same_status_when_resumed_and_the_next_session_takes_over(user, shop, endpoint):
    claude = claude_code(shop, endpoint)
    user("install", "claude-code")
    claude.run("-p", typed="Water the sunflowers")
    first = statuses_in(endpoint.requests[-1])
    wait_for_the_turn(user)
    claude.run("-p", "--continue", typed="Again")
    assert statuses_in(endpoint.requests[-1]) == first
    assert "Water the sunflowers" in user("prompt", "--cwd", shop.folder).stdout


def test_a_request_that_claude_code_could_not_answer_reaches_the_next_agent(user, shop, endpoint):
    claude = claude_code(shop, endpoint)
    endpoint.answer = lambda _: Reply("Your credit balance is too low.", status=400)
    user("install", "claude-code")
    with pytest.raises(AssertionError):
        claude.run("-p", typed="Water the sunflowers")
    wait_for_the_turn(user)
    assert "“Water the sunflowers”\nNo answer is recorded." in user("prompt", "--cwd", shop.folder).stdout


def test_claude_code_gets_all_of_the_servers_instructions(user, shop, endpoint):
    program, *arguments = user.command("mcp")
    servers = json.dumps({"mcpServers": {"daymem": {"command": program, "args": arguments}}})
    claude_code(shop, endpoint).run("-p", "--mcp-config", servers, typed="Hello")
    assert statuses_in(endpoint.requests[-1])


def test_codex_gets_the_whole_text(user, home, shop, model):
    codex = Codex(home, shop.folder, model)
    user("install", "codex")
    codex.say("Hello")
    assert statuses_in(model.turns[0])


def test_opencode_gets_the_same_status_when_resumed(user, home, shop, model):
    opencode = OpenCode(home, shop.folder, model)
    user("install", "opencode")
    opencode.say("Water the sunflowers")
    wait_for_the_turn(user)
    opencode.run("run", "--continue", typed="Again")
    assert statuses_in(model.turns[-1]) == statuses_in(model.turns[0])
    assert "opencode): “" in user("prompt", "--cwd", shop.folder).stdout


def test_pi_gets_the_same_status_when_resumed(user, home, shop, model):
    pi = Agent("pi", shop.folder, PI_OFFLINE="1", PI_TELEMETRY="0")
    pi.env["PATH"] = os.pathsep.join([os.environ["TEST_AGENTS"], pi.env["PATH"]])  # which has a Node new enough
    provider = {"baseUrl": model.url, "api": "openai-completions", "apiKey": "made-up", "models": [{"id": "m"}]}
    (home / ".pi/agent").mkdir(parents=True)
    (home / ".pi/agent/models.json").write_text(json.dumps({"providers": {"scripted": provider}}), encoding="utf-8")
    user("install", "pi")
    options = ("--provider", "scripted", "--model", "m", "-p")
    pi.run(*options, typed="Water the sunflowers")
    wait_for_the_turn(user)
    pi.run("--continue", *options, typed="Again")
    assert statuses_in(model.turns[-1]) == statuses_in(model.turns[0])
