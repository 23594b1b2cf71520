import errno
import itertools
import json
import os
import shutil
import subprocess
import sys
from datetime import date
from pathlib import Path

import pytest
from support.user import User, said, tree

from daymem.core import files
from daymem.store.folder import Store
from daymem.store.migrations import open_store
from daymem.store.tombstones import remember_zone

VOLATILE = ("state.json", "cache/", ".lock")
OLD = [
    said("2026-09-30T23:30", "Fixed the boiler and found the spare key"),
    said("2026-10-01", "Booked the train to Hangzhou"),
]
NEW = [
    said("2026-10-01T18:00", "Packed the camera", images=["a.png"]),
    said("2026-11-02", "Planted tulips on the balcony"),
]


class Killed(BaseException):
    pass


def fail_at_step(patch, step, error):
    """From the given rename or deletion on, none succeeds: as after a kill, no clean-up gets to run."""
    counter = itertools.count()

    def wrap(real):
        def call(path, *arguments, **options):
            if not str(path).endswith(".lock") and next(counter) >= step:
                raise error
            return real(path, *arguments, **options)

        return call

    for name in ("replace", "unlink"):
        patch.setattr(os, name, wrap(getattr(os, name)))


def prepare(user, scenario):
    """Returns the command to disturb."""
    user.picture("a.png")
    user.add(*OLD, *([] if scenario == "run" else NEW))
    if scenario == "run":
        user.configure(sources=[str(user.chat_file(*NEW))])
    elif scenario == "zone":
        user.configure(time_zone="America/Los_Angeles")
    elif scenario == "accept":
        user.tool("memory_propose", text="Allergic to peanuts")
        return ["proposals", "accept", user.json("proposals")[0]["id"]]
    elif scenario == "forget":
        return ["forget", "--message", user.messages()[2].id, "--yes"]
    elif scenario == "merge":
        other = User(user.folder / "other")
        other.add(said("2026-10-01T09:00", "Bought a rain jacket"))
        other.edit_level1("2026-10-01", title="Edited over there")
        return ["merge", other.root]
    return ["run"]


@pytest.mark.parametrize("scenario", ["run", "zone", "accept", "forget", "merge"])
def test_a_kill_at_any_write_ends_like_an_undisturbed_run(user, tmp_path, scenario):
    command = prepare(user, scenario)
    start = shutil.copytree(user.root, tmp_path / "start")
    user(*command)
    expected = tree(user.root, *VOLATILE)
    for step in itertools.count():
        shutil.rmtree(user.root)
        shutil.copytree(start, user.root)
        with pytest.MonkeyPatch.context() as patch:
            fail_at_step(patch, step, Killed())
            try:
                user(*command)
                break
            except Killed:
                pass
        user(*command)
        user("run")
        assert tree(user.root, *VOLATILE) == expected, f"killed at step {step}"
    assert step > 5


def test_a_real_kill_of_a_run_with_workers_ends_like_an_undisturbed_one(user, tmp_path):
    rows = [
        said(f"2025-{month:02}-{day:02}", f"Fixed the parser bug {day}")
        for month in range(1, 9)
        for day in range(1, 21)
    ]
    calm = User(tmp_path / "calm")
    calm.add(*rows)
    user("ingest", user.chat_file(*rows))
    for sign in ("l1", "site/data", "site/days"):
        with subprocess.Popen(user.command("run"), stdout=subprocess.PIPE, stderr=subprocess.DEVNULL) as process:
            while not (user.root / sign).exists():
                assert process.poll() is None
            process.kill()
            process.communicate(timeout=30)  # returns only when the workers, which share its output, have ended too
    user("run")
    assert tree(user.site, ".writer") == tree(calm.site, ".writer") and tree(user.root / "l1") == tree(calm.root / "l1")


def test_a_store_that_another_process_is_creating_is_not_taken_for_damaged(tmp_path, monkeypatch):
    read_json = files.read_json

    def read_and_be_overtaken(path, default):
        value = read_json(path, default)
        path.write_text('{"format": 3, "id": "abc"}', encoding="utf-8")
        return value

    monkeypatch.setattr(files, "read_json", read_and_be_overtaken)
    store = open_store(tmp_path)
    assert [store.identity.id, store.identity.id] == ["", "abc"]


def test_several_commands_at_once_lose_nothing(user, tmp_path):
    commands = [("ingest", user.chat_file(said("2026-10-01", f"note {n}"))) for n in range(3)]
    commands += [("pin", f"pin {n}") for n in range(3)] + [("run",), ("build", "--full")]
    processes = [subprocess.Popen(user.command(*command), stdout=subprocess.DEVNULL) for command in commands]
    assert [process.wait(120) for process in processes] == [0] * 8
    user("run")
    user("build", "--site", tmp_path / "fresh")
    assert len(user.texts()) == len(user.json("pins")) == 3 and tree(user.site) == tree(tmp_path / "fresh")


@pytest.mark.parametrize(("code", "remedy"), [(errno.ENOSPC, "Free some space"), (errno.EROFS, "can be written")])
def test_a_full_disk_or_a_read_only_folder_is_one_line_and_loses_nothing(user, code, remedy):
    prepare(user, "run")
    before, real_open = tree(user.root), Path.open

    def refusing(path, mode="r", *arguments, **options):
        if "w" in mode:
            raise OSError(code, os.strerror(code), str(path))
        return real_open(path, mode, *arguments, **options)

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(Path, "open", refusing)
        (error,) = user("run", fails=True).stderr.splitlines()
        assert remedy in error and user.json("search", "boiler")["hits"]
    assert tree(user.root) == before
    user("run")
    assert len(user.texts()) == 4


def test_a_rename_that_windows_refuses_at_first_is_tried_again(user, monkeypatch):
    real, refusals = os.replace, itertools.cycle([True, False])

    def reluctant(source, target):
        if next(refusals):
            raise PermissionError(errno.EACCES, "in use by another process")
        real(source, target)

    monkeypatch.setattr(os, "replace", reluctant)
    user.add(*OLD)
    assert user.found("boiler") == ["2026-09-30"]


@pytest.mark.parametrize(
    "content", [None, b"", b'{"daymem": {"da', b"[]", b'{"daymem": {"days": [], "logs": {"a": 1}}}']
)
def test_state_can_be_lost_or_damaged(user, content):
    prepare(user, "run")
    user("run")
    user.edit_level1("2026-10-01", title="Edited by hand")
    user("run")
    before = tree(user.root, "state", "cache/")
    (user.root / "state.json").unlink() if content is None else (user.root / "state.json").write_bytes(content)
    user("status")
    user("run")
    assert tree(user.root, "state", "cache/") == before


@pytest.mark.parametrize("wrong", [date(2046, 1, 1), date(2006, 1, 1)])
def test_a_clock_that_jumps_and_returns_changes_nothing(user, wrong):
    user.configure(retention_days=30)
    user.add(said(user.day(1), "Fixed the boiler"), said(user.day(0), "Booked the train"))
    before = tree(user.root, *VOLATILE)
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(Store, "today", lambda _: wrong)
        user("run")
        assert len(list((user.root / "inbox").iterdir())) == (0 if wrong.year > 2040 else 2)
    user("run")
    assert tree(user.root, *VOLATILE) == before


def test_a_changed_time_zone_refiles_messages_pictures_and_captions(user, tmp_path):
    western = User(tmp_path / "western", time_zone="America/Los_Angeles")
    for one in (user, western):
        one.add(said("2026-10-02T03:00:00+08:00", "Packed the camera", images=[one.picture("a.png")]))
        one("caption", one.messages()[0].day, one.messages()[0].images[0], "A red square")
    remember_zone(western.store, "Asia/Shanghai")  # the one trace that the earlier zone leaves
    western("run")
    user("config", "set", "timeZone", "america/los_angeles")
    user("run")
    assert user.found("square") == ["2026-10-01"] and tree(user.site, ".writer") == tree(western.site, ".writer")


def test_a_console_that_is_not_utf8_neither_crashes_nor_loses_json(user):
    environment = os.environ | {"PYTHONIOENCODING": "gbk", "PYTHONUTF8": "0"}
    user("ingest", user.chat_file(said("2026-10-01", "热水器修好了😀 𠮷 \x1b[2J")))
    for command in (
        ["run"],
        ["search", "热水器"],
        ["read", "2026-10-01", "--level", 3],
        ["prompt"],
        ["status"],
        ["--help"],
    ):
        done = user.process(*command, env=environment)
        assert done.returncode == 0 and b"\x1b" not in done.stdout, done.stderr
    printed = user.process("read", "2026-10-01", "--level", 3, "--json", env=environment).stdout
    assert json.loads(printed)["messages"][0]["text"].startswith("热水器修好了😀 𠮷")


def test_a_locale_that_knows_only_ascii_still_works(user):
    environment = os.environ | {"LC_ALL": "C", "PYTHONUTF8": "0", "PYTHONCOERCECLOCALE": "0"}
    user("ingest", user.chat_file(said("2026-10-01", "热水器修好了")))
    assert user.process("run", env=environment).returncode == 0
    assert b"2026-10-01" in user.process("search", "热水器", env=environment).stdout


def test_search_and_an_idle_run_load_no_heavy_library(user):
    user.add(said("2026-10-01", "热水器修好了"))
    for command in (["search", "热水器"], ["run"]):
        imports = subprocess.run(
            [sys.executable, "-X", "importtime", *user.command(*command)[1:]], capture_output=True, check=True
        ).stderr
        assert b"daymem.cli" in imports
        assert [
            name
            for name in (b"jieba", b"mcp", b"openai", b"pydantic", b"jinja2", b"PIL", b"filelock")
            if b" " + name in imports
        ] == []
