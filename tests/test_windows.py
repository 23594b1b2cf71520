"""What goes wrong on Windows, and under schedulers. `.ci/wine` runs these with Windows' Python."""

import json
import mimetypes
import os
import plistlib
import subprocess
import sys
from pathlib import Path

import pytest
from support.claude import Session
from support.user import said

from daymem.core import files
from daymem.core.desktop import open_page

not_on_windows = pytest.mark.skipif(sys.platform == "win32", reason="its stand-in is a shell script")


def test_windows_gets_the_path_to_open_and_no_mode_that_would_shut_the_user_out(tmp_path, monkeypatch):
    opened, modes = [], []
    with monkeypatch.context() as patch:
        patch.setattr(sys, "platform", "win32")
        patch.setattr(os, "startfile", opened.append, raising=False)
        patch.setattr(Path, "mkdir", lambda _, mode, **more: modes.append(mode))
        open_page(tmp_path / "日记 1" / "index.html")
        files.make_own_folder(tmp_path / "store")
    assert opened == [tmp_path / "日记 1" / "index.html"] and modes == [0o777]


def test_scripts_are_served_as_scripts_whatever_the_registry_says(user):
    from daymem.panel.server import make_app

    mimetypes.add_type("text/plain", ".js")
    make_app(user.root, user.site, "token", with_panel=False)
    assert mimetypes.guess_type("search.js")[0] == "text/javascript"


@pytest.mark.parametrize(("typed", "proper"), [("utc", "UTC"), ("asia/TOKYO", "Asia/Tokyo")])
def test_a_zone_gets_its_proper_spelling(user, typed, proper):
    (user.root / "config.toml").write_text(f'timeZone = "{typed}"', encoding="utf-8")
    assert user.store.settings.zone.key == proper


def test_piped_json_is_utf8_in_any_locale(user):
    user.add(said("2026-10-01", "热水器修好了😀"))
    printed = user.process(
        "read", "2026-10-01", "--level", 3, "--json", env=os.environ | {"PYTHONIOENCODING": "gbk"}
    ).stdout
    assert "热水器修好了😀".encode() in printed and json.loads(printed)["date"] == "2026-10-01"


def test_a_scheduled_run_finds_logs_that_a_variable_has_moved(user, tmp_path, monkeypatch):
    Session().user("the scheduled words").write(tmp_path / "别处 100%" / "projects" / "shop")
    user.configure(sources=["claude-code"])
    without = dict(os.environ)
    monkeypatch.setenv("CLAUDE_CONFIG_DIR", str(tmp_path / "别处 100%"))
    shown = user("schedule", "install", "--print", "--scheduler", "launchd").stdout
    command = plistlib.loads(shown.partition("\n")[2].partition("# then")[0].encode())["ProgramArguments"]
    subprocess.run(command, env=without, check=True, capture_output=True)
    assert user.texts() == ["the scheduled words"] and f"PATH={os.environ['PATH']}" in command


@not_on_windows
def test_a_long_path_is_cut_to_what_cron_takes(user, monkeypatch):
    monkeypatch.setenv("PATH", os.pathsep.join([*(f"/opt/tool-{n}/bin" for n in range(99)), os.environ["PATH"]]))
    line = user("schedule", "install", "--print", "--scheduler", "cron").stdout.splitlines()[1]
    assert len(line.encode()) < 1000 and "/usr/bin" in line


@not_on_windows
@pytest.mark.parametrize(
    ("scheduler", "program"), [("launchd", "launchctl"), ("windows", "schtasks"), ("systemd", "systemctl")]
)
def test_a_scheduler_that_refuses_is_no_success(user, stand_in, scheduler, program):
    stand_in(program, 'case "$*" in print*|/Query*|*is-active*) exit 0;; esac; echo "Access is denied." >&2; exit 5')
    for action in ("install", "remove"):
        result = user("schedule", action, "--scheduler", scheduler, fails=True)
        assert "Access is denied." in result.stderr and result.stdout == ""
    stand_in(program, 'case "$*" in print*|/Query*|*is-active*) exit 1;; esac')
    user("schedule", "install", "--scheduler", scheduler, fails=True)
    user("schedule", "remove", "--scheduler", scheduler)


def test_the_windows_command_is_quoted_for_windows(user):
    last = user("schedule", "install", "--print", "--scheduler", "windows").stdout.splitlines()[-1]
    assert last.endswith(f'/XML "{user.root / "cache" / "task.xml"}"')
