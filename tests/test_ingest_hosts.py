"""The logs that OpenCode, Qwen Code, Gemini CLI, Kimi Code and Pi really wrote."""

import json
import shutil

import pytest
from support.user import shared, tree

HOSTS = {"opencode": "opencode"}


def assert_as_expected(user, source, folder):
    expected = json.loads((folder / "expected.json").read_bytes())
    day = user.json("read", expected["day"], "--level", 3)
    assert [{"role": one["role"], "text": one["text"]} for one in day["messages"]] == expected["messages"]
    (gist,) = user.json("read", expected["day"])["conversations"]
    assert (gist["source"], gist["project"]) == (source, "shop")
    assert (gist["files"], gist["commits"], gist["open"]) == (
        expected["edited"],
        [expected["commit"]],
        expected["open"],
    )
    assert [one["detail"] for one in day["actions"] if not one["ok"]] == [expected["error"]]


@pytest.mark.parametrize("source", HOSTS)
def test_a_programs_home_gives_what_was_said_and_done_and_stays_untouched(user, home, source):
    shutil.copytree(shared(f"hosts/{HOSTS[source]}"), home, dirs_exist_ok=True)
    before = tree(home)
    user.configure(sources=[source], time_zone="UTC")
    assert user("run").stderr == ""
    assert_as_expected(user, source, home)
    assert tree(home) == before


@pytest.mark.parametrize("depth", range(6))
@pytest.mark.parametrize("source", HOSTS)
def test_ingest_finds_the_logs_from_any_folder_above_them(user, tmp_path, source, depth):
    copy = shutil.copytree(shared(f"hosts/{HOSTS[source]}"), tmp_path / "旧电脑 #1" / "me")
    log = max((path for path in copy.rglob("*") if path.is_file()), key=lambda path: path.stat().st_size)
    places = [path for path in (log, *log.parents) if path.is_relative_to(copy.parent)]
    user.configure(time_zone="UTC")
    assert (
        "warning"
        not in user("ingest", places[-1 - depth] if depth < len(places) - 1 and depth < 5 else log).stderr.lower()
    )
    user("run")
    assert_as_expected(user, source, copy)
