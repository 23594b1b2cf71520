import os
import plistlib
import shlex
import subprocess
import sys
from xml.etree import ElementTree

import pytest
import yaml
from support.user import said, tree

PATCHES = [
    None,
    "[]",
    "# 我的注释\n[]\n# the end\n",
    "- id: a  # why\n  config: !!js process.env.X\n",
    "\ufeff- id: a\r\n  disabled: true\r\n\r\n# last\r\n",
    "---\n  - id: a\n    note: |\n      text\n",
    "- id: a",
    "[{id: a},\n {id: b}]\n",
    "- id: a\n...\n",
]


def row_ids(path):
    rows = yaml.load(path.read_bytes(), yaml.BaseLoader)
    return [row.get("id") or row["insert"][0]["id"] for row in rows]


@pytest.mark.parametrize("patch", PATCHES)
def test_install_twice_then_uninstall_leaves_the_home_as_it_was(user, dsh_home, patch):
    path = dsh_home / "cordis.patch.yml"
    if patch is not None:
        path.write_bytes(patch.encode())
    before, ids = tree(dsh_home), row_ids(path) if patch else []
    assert "Added one row" in user("install", "dsh").stdout
    installed = tree(dsh_home)
    assert "already" in user("install", "dsh").stdout and tree(dsh_home) == installed
    assert sorted(row_ids(path)) == [*ids, "daymem"]
    user("uninstall", "dsh")
    assert tree(dsh_home) == before and user("config", "get", "distiller").stdout == "offline\n"


@pytest.mark.parametrize(
    ("rewritten", "left"),
    [
        ("- insert:\n    - id: daymem\n      name: ./daymem/index.js\n# mine\n- id: b\n", "# mine\n- id: b\n"),
        ("- insert:\n    - id: other\n    - id: daymem\n      name: x\n", "- insert:\n    - id: other\n"),
        ("# only a note\n- insert: [{id: daymem}]\n", "# only a note\n[]\n"),
        ("- {insert: [{id: daymem, name: ./daymem/index.js}]}\n- id: later\n", "- id: later\n"),
    ],
)
def test_uninstall_finds_the_row_in_a_file_that_was_edited_since(user, dsh_home, rewritten, left):
    user("install", "dsh")
    (dsh_home / "cordis.patch.yml").write_bytes(rewritten.encode())
    user("uninstall", "dsh")
    assert (dsh_home / "cordis.patch.yml").read_bytes() == left.encode()


@pytest.mark.parametrize("patch", [b"- id: [unclosed\n", b"id: a\n"])
def test_a_patch_that_cannot_be_extended_is_left_alone(user, dsh_home, patch):
    (dsh_home / "cordis.patch.yml").write_bytes(patch)
    assert "was left alone" in user("install", "dsh", fails=True).stderr
    assert tree(dsh_home) == {"cordis.patch.yml": patch}


def test_install_respects_a_chosen_distiller_and_notices_the_originals(user, dsh_home):
    (dsh_home / "profiles" / "desktop").mkdir(parents=True)
    (dsh_home / "profiles" / "desktop" / "package.json").write_bytes(b'{"dependencies": {"dsh-memory-dict": "1"}}')
    (dsh_home / "cordis.patch.yml").write_bytes(b"- {id: day-memory, name: dsh-day-memory}\n")
    user("config", "set", "distiller", "offline")
    assert user("install", "dsh").stdout.count("same names") == 2 and user.store.settings.distiller == "offline"


def test_the_nightly_run_waits_for_the_end_of_a_late_day(user):
    assert "03:30" in printed(user, "systemd")
    user.configure(day_starts_at=5)
    assert "05:30" in printed(user, "systemd") and "T05:30" in printed(user, "windows")
    assert plistlib.loads(printed(user, "launchd").encode())["StartCalendarInterval"] == {"Hour": 5, "Minute": 30}


def printed(user, scheduler):
    return (
        user("schedule", "install", "--print", "--scheduler", scheduler)
        .stdout.partition("\n")[2]
        .partition("# then")[0]
    )


def test_each_schedule_catches_up_and_records_the_data_folder(user, home):
    unit = printed(user, "systemd")
    assert "Persistent=true" in unit and "--data-dir" in unit and user.root.name in unit
    assert str(user.root) in plistlib.loads(printed(user, "launchd").encode())["ProgramArguments"]
    task = {node.tag.partition("}")[2]: node.text for node in ElementTree.fromstring(printed(user, "windows")).iter()}
    assert (
        task["Command"].endswith("pythonw.exe")
        and task["StartWhenAvailable"] == "true"
        and f'"{user.root}"' in task["Arguments"]
    )
    assert tree(home) == {}


@pytest.mark.skipif(sys.platform == "win32", reason="cron is not for Windows")
def test_the_cron_line_runs_and_the_users_own_lines_stay(user, tmp_path, monkeypatch):
    table, program = tmp_path / "table", tmp_path / "bin" / "crontab"
    program.parent.mkdir()
    program.write_text(
        f'#!/bin/sh\nif [ "$1" = -l ]; then cat {shlex.quote(str(table))}; else cat > {shlex.quote(str(table))}; fi\n'
    )
    program.chmod(0o755)
    table.write_text("0 0 * * * backup\n")
    monkeypatch.setenv("PATH", f"{program.parent}{os.pathsep}{os.environ['PATH']}")
    for _ in range(2):
        user("schedule", "install", "--scheduler", "cron")
    _, line = table.read_text(encoding="utf-8").splitlines()
    user("ingest", user.chat_file(said("2026-10-27", "scheduled")))
    subprocess.run(["sh", "-c", line.split(" ", 5)[5]], check=True)
    assert user.found("scheduled") == ["2026-10-27"]
    user("schedule", "remove", "--scheduler", "cron")
    assert table.read_text() == "0 0 * * * backup\n"
