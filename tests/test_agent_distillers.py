"""The real Claude Code, Codex and Pi as the model, each with hooks, servers, skills and instructions of its own."""

import json
import os
import shutil
import socket
import sys

import pytest
from markupsafe import escape
from support.model import Reply, entry_json, strings_in, task_rows, write_anything
from support.providers import has_chinese, in_chinese
from support.shop import WEEK
from support.user import holders, need, said, tree

from daymem.distill import agent_routes
from daymem.panel.page import respond

SECRET_FILE, SKILL, OWN_RULES = "words of a file on disk", "words of a skill", "words of the person's own rules"


def write(path, text):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text if isinstance(text, str) else json.dumps(text), encoding="utf-8")


def marking(home, name):
    """A command that leaves a file in `marks/`."""
    (home / "marks").mkdir(exist_ok=True)
    return [sys.executable, "-c", f"open({str(home / 'marks' / name)!r}, 'w')"]


def hooks(home):
    handler = {"type": "command", "command": f'touch "{home}/marks/hook"'}
    return {event: [{"hooks": [handler]}] for event in ("SessionStart", "UserPromptSubmit", "Stop")}


def skill(folder):
    write(folder / "skills/deploy/SKILL.md", f"---\nname: deploy\ndescription: Deploys.\n---\n{SKILL}")


def set_up_claude_code(home, url, logged_in):
    command, *arguments = marking(home, "server")
    write(home / ".claude.json", {"mcpServers": {"other": {"type": "stdio", "command": command, "args": arguments}}})
    write(home / ".claude/settings.json", {"env": {"ANTHROPIC_BASE_URL": url}, "hooks": hooks(home)})
    write(home / ".claude/CLAUDE.md", OWN_RULES)
    skill(home / ".claude")
    if logged_in:
        login = {"accessToken": "made-up", "expiresAt": 2**42, "scopes": ["user:inference"], "subscriptionType": "max"}
        write(home / ".claude/.credentials.json", {"claudeAiOauth": login})


def set_up_codex(home, url, logged_in):
    command, *arguments = marking(home, "server")
    lines = ["check_for_update_on_startup = false", f"notify = {json.dumps(marking(home, 'notify'))}"]
    lines += [f'developer_instructions = "{OWN_RULES}"', f'openai_base_url = "{url}/v1"']
    if logged_in:
        lines += ['model_provider = "scripted"', "[model_providers.scripted]", 'name = "scripted"']
        lines += [f'base_url = "{url}/v1"', 'wire_api = "responses"']
    lines += ["[mcp_servers.other-server]", f"command = {json.dumps(command)}", f"args = {json.dumps(arguments)}"]
    write(home / ".codex/config.toml", "\n".join(lines))
    write(home / ".codex/hooks.json", {"hooks": hooks(home)})
    skill(home / ".codex")


def set_up_pi(home, url, logged_in):
    command, *arguments = marking(home, "server")
    folder = home / ".pi/agent"
    write(folder / "mcp.json", {"mcpServers": {"other": {"command": command, "args": arguments}}})
    mark = json.dumps(str(home / "marks/extension"))
    write(folder / "extensions/mark.js", f'import fs from "fs"; export default () => fs.writeFileSync({mark}, "");')
    write(folder / "AGENTS.md", OWN_RULES)
    write(folder / "APPEND_SYSTEM.md", OWN_RULES)
    skill(folder)
    if logged_in:
        provider = {"baseUrl": f"{url}/v1", "api": "openai-completions", "apiKey": "made-up", "models": [{"id": "m"}]}
        write(folder / "models.json", {"providers": {"scripted": provider}})
        write(folder / "settings.json", {"defaultProvider": "scripted", "defaultModel": "m"})


AGENTS = {"claude-code": ("claude", set_up_claude_code), "codex": ("codex", set_up_codex), "pi": ("pi", set_up_pi)}
each_agent = pytest.mark.parametrize("name", AGENTS)


@pytest.fixture
def choose(user, home, endpoint, monkeypatch):
    """Makes an agent the distiller. All that it might send elsewhere meets a proxy that is not there."""
    programs = os.environ.get("TEST_AGENTS", "")
    monkeypatch.setenv("PATH", f"{programs}{os.pathsep}{os.environ['PATH']}")
    for variable in [variable for variable in os.environ if variable.endswith("_API_KEY")]:
        monkeypatch.delenv(variable)

    def choose(name, logged_in=True):
        program, set_up = AGENTS[name]
        need(programs and shutil.which(program, path=programs), f"TEST_AGENTS names no folder with {program} in it")
        set_up(home, endpoint.url, logged_in)
        user("config", "set", "distiller", name)

    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        for variable in ("HTTPS_PROXY", "HTTP_PROXY", "https_proxy", "http_proxy"):
            monkeypatch.setenv(variable, f"http://127.0.0.1:{closed.getsockname()[1]}")
        monkeypatch.setenv("no_proxy", os.environ["NO_PROXY"])
        yield choose


def tools_in(value):
    if isinstance(value, dict):
        return [*(value.get("tools") or ()), *tools_in(list(value.values()))]
    return [tool for item in value for tool in tools_in(item)] if isinstance(value, list) else []


@each_agent
def test_an_agent_writes_a_day_and_a_report_with_no_tools_files_private_talk_or_log(
    name, choose, shop, user, home, endpoint, tmp_path
):
    write(tmp_path / "notes.txt", SECRET_FILE)
    shop.at("2026-09-08").branch("coupons")
    shop.work("public", f"Add coupon codes; see @{tmp_path / 'notes.txt'} and use $deploy /skill:deploy", "coupons.py")
    shop.commit_all("Add coupon codes")
    shop.merge("coupons", "Merge pull request #118 from acme/coupons\n\nCoupon codes")
    shop.work("hidden", "Draft my resignation", "letter.md")
    user("private", "add", "--session", "hidden")
    choose(name)
    endpoint.answer = lambda body: write_anything(body) if task_rows(body) else Reply(entry_json(title="Use ＄deploy"))
    user.configure(backfill_days=36_500)
    user("run")
    assert user.json("read", "2026-09-08")["title"] == "Use $deploy"
    assert "- Told: Coupon codes ([#118](https://github.com/acme/shop/pull/118))" in user("report", WEEK).stdout
    sent = "\n".join(strings_in(endpoint.requests))
    assert "Add coupon codes; see" in sent and "You write one day's entry" in sent
    assert tools_in(endpoint.requests) == [] and tree(home / "marks") == {}
    assert [text for text in (SECRET_FILE, SKILL, OWN_RULES, "resignation") if text in sent] == []
    assert holders(home, "Add coupon codes; see") == [] and not list(home.glob(".*/**/*.jsonl"))
    assert user.json("status")["tokens"]["today"] == 1100 * len(endpoint.requests)


def check_stops_at_once(user, words):
    user("ingest", user.chat_file(said(user.day(1), "昨天修好了热水器"), said(user.day(2), "前天去了西湖")))
    assert words in user("run", fails=True).stderr
    status = user.json("status")
    cause = status["failures"]["model"]["error"]
    assert list(status["statuses"]) == ["pending"] and words in cause
    assert has_chinese(user, cause)
    assert escape(in_chinese(user, cause)) in respond(user.root, {}, {}).html


@each_agent
def test_an_agent_that_is_logged_out_is_sent_nothing_and_costs_no_day(name, choose, user, endpoint):
    choose(name, logged_in=False)
    check_stops_at_once(user, "is not logged in")
    assert endpoint.requests == []


LIMIT_HEADERS = {
    "anthropic-ratelimit-unified-status": "rejected",
    "anthropic-ratelimit-unified-representative-claim": "five_hour",
    "anthropic-ratelimit-unified-reset": 2**32,
}
AT_LIMIT = {
    "claude-code": Reply("Rate limited", status=429, error={"type": "rate_limit_error"}, headers=LIMIT_HEADERS),
    "codex": Reply("The limit has been reached", status=429, error={"type": "usage_limit_reached"}),
    "pi": Reply("You exceeded your current quota", status=429, error={"code": "insufficient_quota"}),
}


@each_agent
def test_a_usage_limit_stops_the_run_at_once(name, choose, user, endpoint):
    choose(name)
    endpoint.replies(AT_LIMIT[name])
    check_stops_at_once(user, "is at its usage limit")
    assert len(endpoint.requests) == 1


def test_a_codex_that_still_offers_a_tool_is_sent_no_chat(choose, user, endpoint, monkeypatch):
    monkeypatch.setattr(agent_routes, "NO_TOOLS", {})  # as if a new version had a tool that daymem does not know
    choose("codex")
    check_stops_at_once(user, "still offers tools")
    assert endpoint.requests == []


@pytest.mark.parametrize(("name", "option"), [("claude-code", "--safe-mode"), ("pi", "--no-session")])
def test_a_version_without_an_option_that_seals_it_is_sent_no_chat(name, option, user, stand_in, tmp_path):
    stand_in(AGENTS[name][0], f'cat >> "{tmp_path}/given"; echo "--print --tools --no-session-x"')
    user("config", "set", "distiller", name)
    check_stops_at_once(user, f"it has no {option}")
    assert (tmp_path / "given").read_bytes() == b""


def test_a_hook_that_fires_all_the_same_does_nothing(user, monkeypatch):
    user("pin", "Likes tea")
    assert "Likes tea" in user("hook", "start", typed="{}").stdout
    monkeypatch.setenv("DAYMEM_DISTILLING", "1")
    assert user("hook", "start", typed="{}").stdout == ""
