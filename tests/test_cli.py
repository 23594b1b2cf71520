import os
import re
from pathlib import Path

import pytest
from support.user import said, tree

import daymem
from daymem.agent.tools import available_tools
from daymem.cli.commands import cli
from daymem.core import config
from daymem.core.errors import log
from daymem.store.migrations import open_store

REPOSITORY = Path(__file__).parent.parent


def test_the_first_run_needs_no_settings_and_builds_even_with_no_days(user, home):
    user.root = home / ".dsh" / "day-memory"
    assert "daymem run" in user("status").stdout and not user.root.exists()
    assert "No chats from the source 'dsh'" in user("run").stderr
    assert "daymem ingest" in user.page("index.html") and user.json("days") == []
    assert config.read_values(user.root / "config.toml") == {"time_zone": config.system_zone()}


def test_the_demo_runs_twice_and_touches_neither_the_users_store_nor_a_real_site(user, home, tmp_path):
    store = tree(user.root)
    for _ in range(2):
        user("demo", "--no-open", "--language", "zh")
    (hit, *_), days = (
        user.json("search", "上周三下午我们在改什么？", "--site", "site")["hits"],
        daymem.Diary("site").days(),
    )
    assert "摘要" in hit["snippet"] and len(days) >= 20 and tree(home) == {} and tree(user.root) == store
    user.add(said("2026-10-01", "mine"))
    user("demo", "--no-open", "--site", user.site, fails=True)
    assert len(user.json("days")) == 1


def test_settings_keep_comments_and_take_any_spelling(user):
    (user.root / "config.toml").write_bytes(
        '\ufeff# 注释\r\nTimeZone = "utc"\r\nmaxpinned = "7"\r\nmaxPins = 1\r\nlanguage = ""\r\n'.encode()
    )
    user("config", "set", "max_pinned", "9")
    assert "Did you mean maxPinned" in user("config", "get").stderr
    assert [user.json("config", "get")[key] for key in ("timeZone", "maxPinned")] == ["UTC", 9]
    assert "# 注释" in (user.root / "config.toml").read_text(encoding="utf-8")


@pytest.mark.parametrize(
    ("key", "value", "expected"),
    [
        ("timeZone", "Mars/Base", "zone name"),
        ("maxPinned", "-1", "whole number"),
        ("distiller", "gpt", "offline, dsh, openai"),
        ("redactSecrets", "maybe", "true or false"),
        ("apiKeyEnv", "sk-123", "never the key"),
        ("baseUrl", "http://a:b@c", "no password"),
    ],
)
def test_a_wrong_setting_is_refused_and_not_written(user, key, value, expected):
    before = (user.root / "config.toml").read_bytes()
    assert expected in user("config", "set", key, value, fails=True).stderr
    assert (user.root / "config.toml").read_bytes() == before


def test_the_public_surface_and_the_fixed_shapes(user):
    assert daymem.__all__ == ["Day", "DaymemError", "Diary", "Hit", "Note", "Results", "__version__"]
    user.add(said("2026-10-01", "a picture", images=[user.picture("a.png")]))
    (message,), found = user.json("read", "2026-10-01", "--level", 3)["messages"], user.json("search", "picture")
    assert {"id", "time", "session", "role", "text"} <= message.keys() and (
        user.site / message["images"][0]["path"]
    ).is_file()
    assert {"dates", "hits", "recent"} <= found.keys() and {"date", "title", "score", "snippet"} <= found["hits"][
        0
    ].keys()


def test_the_manual_names_every_command_option_setting_and_tool(tmp_path):
    def page(name):
        return (REPOSITORY / "docs" / name).read_text(encoding="utf-8")

    for name, listed in cli.commands.items():
        command = listed.load()
        assert command.name == name and command.help
        rows = " ".join(line for line in page("commands.md").splitlines() if line.startswith(f"| `{name}"))
        options = [
            option
            for one in [command, *getattr(command, "commands", {}).values()]
            for p in one.params
            for option in p.opts
        ]
        assert command.hidden or (rows and all(option in rows for option in options if option.startswith("--"))), name
    assert re.findall(r"^\| `(\w+)`", page("settings.md"), re.MULTILINE) == [
        config.key_of(name) for name in config.NAMES.values()
    ]
    assert all(f"`{name}(" in page("agents.md") for name in available_tools(open_store(tmp_path)))


@pytest.mark.parametrize(
    ("arguments", "own_modules"),
    [
        (["--help"], []),
        (["search", "x"], ["open_diary", "search"]),
        (["run"], ["run"]),
        (["hook", "compacted"], ["hook"]),
    ],
)
def test_only_the_module_of_the_command_is_imported(user, arguments, own_modules):
    user.add(said("2026-10-01", "x"))
    done = user.process(*arguments, input=b"", env=os.environ | {"PYTHONVERBOSE": "1"}, check=True)
    imported = set(re.findall(r"^import '([\w.]+)'", done.stderr.decode(errors="replace"), re.MULTILINE))
    of_cli = {name.removeprefix("daymem.cli.") for name in imported if name.startswith("daymem.cli.")}
    assert of_cli == {"commands", "terminal", *own_modules}
    assert not imported & {"logging", "daymem.hosts.agents"}


def test_outside_the_command_line_a_warning_goes_to_the_logger(user, caplog):
    user("status")
    log.warning("%s is missing.", "A file")
    assert caplog.record_tuples == [("daymem", 30, "A file is missing.")]
