"""`dsh headless` as the distiller. `TEST_DSH_RUNTIME` may name another version of the real runtime."""

import os
import sys

import psutil
import pytest
from deepseek_harness_runtime import bundled_runtime_path
from support.dsh import model_environment
from support.model import Reply, entry_json
from support.user import eventually, said

from daymem.core.programs import find_program
from daymem.distill import dsh_route
from daymem.distill.model import Busy, Refused, Stop, TooLong
from daymem.distill.programs import run_program


@pytest.fixture
def user(user, dsh_home, endpoint, monkeypatch):
    for name, value in model_environment(endpoint.url).items():
        monkeypatch.setenv(name, value)
    runtime = os.environ.get("TEST_DSH_RUNTIME") or str(bundled_runtime_path())
    user.configure(distiller="dsh", dsh_command=runtime, distill_concurrency=1)
    user("ingest", user.chat_file(said(user.day(1), '修好了热水器 {{x}} & "%PATH%"'), said(user.day(2), "去了西湖")))
    return user


def test_it_does_not_think_is_bounded_and_is_counted_against_the_budget(user, endpoint, dsh_home, monkeypatch):
    monkeypatch.delenv("DEEPSEEK_API_KEY")
    (dsh_home / ".credentials.yaml").write_text("version: 1\nrefs:\n  DEEPSEEK_API_KEY: sk-stored\n", encoding="utf-8")
    (dsh_home / ".credentials.yaml").chmod(0o600)
    user.configure(daily_token_budget=5000)
    endpoint.replies(Reply(entry_json(), tokens=3000))
    assert "dailyTokenBudget" in user("run").stderr
    (request,) = endpoint.requests
    assert (request["thinking"], request["max_tokens"]) == ({"type": "disabled"}, 4096) and not request.get("tools")
    assert "热水器 {{x}} &" in endpoint.sent() and "sk-stored" in str(endpoint.headers[0])
    assert user.level1(user.day(1))["title"] == "模型写的标题" and user.json("status")["tokens"]["today"] == 4000
    assert not list(dsh_home.glob("sessions/*/*"))


@pytest.mark.parametrize(
    ("reply", "words"),
    [
        (Reply("Model Not Exist", status=400), "does not know DSH's default model"),
        (Reply("Insufficient Balance", status=402), "is used up"),
        (Reply("", reasoning="让我想想", cut_off=True), "thinking used up"),
    ],
)
def test_trouble_with_the_model_stops_the_run_after_one_request(user, endpoint, reply, words):
    endpoint.replies(reply)
    assert words in user("run", fails=True).stderr
    assert len(endpoint.requests) == 1 and user.json("status")["failed"] == []


@pytest.mark.parametrize(
    ("code", "message", "failure"),
    [
        ("INVALID_REQUEST", "Content Exists Risk", Refused),
        ("INVALID_REQUEST", "Range of input length should be [1, 30720]", TooLong),
        ("RATE_LIMIT", "余额不足或无可用资源包,请充值。", Stop),
        ("RATE_LIMIT", "slow down", Busy),
    ],
)
def test_the_providers_words_count_behind_dshs_codes(code, message, failure):
    assert type(dsh_route.dsh_failure(code, message)) is failure


def program(path, text=""):
    path.parent.mkdir(exist_ok=True)
    path.write_text(text, encoding="utf-8")
    path.chmod(0o755)
    return path


def test_a_dsh_that_does_not_start_costs_no_day(user, tmp_path):
    user.configure(dsh_command=str(program(tmp_path / "dsh.exe", "not a program")))
    assert "does not start" in user("run", fails=True).stderr and user.json("status")["failed"] == []


def test_dsh_is_never_taken_from_the_current_folder(tmp_path, monkeypatch):
    monkeypatch.setenv("PATHEXT", ".EXE;.CMD")
    program(tmp_path / "dsh.cmd")
    program(tmp_path / "npm 目录" / "dsh")
    installed = program(tmp_path / "npm 目录" / "dsh.cmd")
    assert find_program("dsh", ["", "."]) is None
    assert find_program("dsh", ["", ".", str(installed.parent)]) == installed
    assert find_program("npm 目录/dsh.cmd", []) == installed


def test_a_timeout_ends_the_program_behind_the_wrapper_too(tmp_path):
    sleeper = "import time; time.sleep(120)"
    wrapper = (
        f"import pathlib, subprocess, sys; child = subprocess.Popen([sys.executable, '-c', {sleeper!r}]);"
        "pathlib.Path('pid').write_text(str(child.pid)); child.wait()"
    )
    assert run_program([sys.executable, "-c", wrapper], tmp_path, os.environ, timeout=5) is None

    def has_ended():
        try:
            return psutil.Process(int((tmp_path / "pid").read_text())).status() == psutil.STATUS_ZOMBIE
        except psutil.NoSuchProcess:
            return True

    eventually(has_ended, seconds=20)
