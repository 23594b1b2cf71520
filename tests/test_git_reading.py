"""Reading git harms nothing, and a repository that cannot be read costs a warning at most."""

import os
import shutil
import subprocess
import sys
import threading
from datetime import UTC, datetime, timedelta

import pytest
from support.shop import ME
from support.user import need, tree

from daymem.core import repositories
from daymem.ingest.git import watch

posix_only = pytest.mark.skipif(sys.platform == "win32", reason="it uses a shell script")


@posix_only
def test_nothing_that_the_repository_names_is_run_and_nothing_in_it_changes(shop, home):
    shop.branch("refunds", "Split the amount")
    shop.squash("refunds", "Partial refunds")
    shop.commit("Add prices", {"price.py": "a = 1\n", ".gitattributes": "* filter=evil diff=evil\n"})
    trap = home / "trap"
    trap.write_text(f'#!/bin/sh\ntouch "{home}/ran"\ncat\n', encoding="utf-8")
    trap.chmod(0o755)
    session = shop.session("s1").user("Change the price").edit("price.py")
    names = "core.fsmonitor filter.evil.clean filter.evil.process diff.evil.textconv diff.evil.command diff.external"
    for name in (*names.split(), "core.pager", "gpg.program", "core.sshCommand"):
        shop.git("config", name, f'"{trap}"')
    shop.git("config", "log.showSignature", "true")
    shutil.copy(trap, shop.folder / ".git/hooks/post-index-change")
    (shop.folder / "price.py").write_bytes(b"a = 2\n")  # of the same size, so git must read it
    before = tree(shop.folder)
    session.give(shop.user)
    assert [item["status"] for item in shop.report()["open"]] == ["uncommitted"]
    assert not (home / "ran").exists() and tree(shop.folder) == before
    subprocess.run(["git", "status"], cwd=shop.folder, capture_output=True, stdin=subprocess.DEVNULL)
    assert (home / "ran").exists()


def test_an_idle_run_starts_no_git_and_a_commit_ends_the_idleness(shop, monkeypatch):
    shop.work("s1", "Change the price", "price.py")
    shop.user("run")
    with monkeypatch.context() as patch:
        patch.setattr(subprocess, "run", None)
        shop.user("run")
    shop.commit_all("Raise the price")
    assert shop.lines() == {"done": ["Raise the price"]}


def test_a_turn_imports_only_as_much_of_the_reader_as_it_needs(shop, home):
    def imported_by_a_turn(name):
        shop.write(f"{name}.py")
        shop.session(name, "main").user("Change it").edit(f"{name}.py").write(home / ".claude/projects/shop")
        command = [sys.executable, "-X", "importtime", *shop.user.command("run")[1:]]
        imports = subprocess.run(command, capture_output=True, check=True).stderr
        return {module for module in ("clone", "history") if f"daymem.ingest.git.{module}".encode() in imports}

    shop.user.configure(sources=["claude-code"])
    (shop.folder / ".git").rename(home / "away")
    assert imported_by_a_turn("first") == imported_by_a_turn("second") == set()
    (home / "away").rename(shop.folder / ".git")
    assert imported_by_a_turn("third") == {"clone", "history"}
    shop.at((datetime.now(UTC) + timedelta(hours=1)).strftime("%Y-%m-%dT%H:%M+00:00"))  # after that reading
    assert imported_by_a_turn("fourth") == {"clone"}


def test_reading_again_changes_no_file(shop):
    shop.work("s1", "Round it", "vat.py")
    shop.commit_all("Round VAT")
    shop.pull_request(3, "gift-cards", "Gift cards")
    shop.work("s2", "Change the price", "price.py")
    before = tree(shop.user.root, "cache/")
    shutil.rmtree(shop.user.root / "cache")
    shop.user("run")
    assert tree(shop.user.root, "cache/") == before


def test_without_git_there_is_one_warning_and_edits_are_only_edits(shop, monkeypatch):
    session = shop.session("s1").user("Change the price").edit("price.py")
    with monkeypatch.context() as patch:
        patch.setattr(repositories, "_program", lambda: None)
        assert "git is not installed" in session.give(shop.user).stderr
        assert not session.agent("Done.").give(shop.user).stderr
        assert [(one["status"], one["text"]) for one in shop.report()["done"]] == [
            ("unknown", "Change the price: edited price.py")
        ]


def test_what_was_read_stays_when_the_repository_is_deleted(shop):
    shop.pull_request(3, "gift-cards", "Gift cards")
    shop.user("run")
    shop.folder.rename(shop.folder.with_name("elsewhere"))
    assert not shop.user("run").stderr and shop.lines() == {"done": ["Gift cards (#3)"]}


def test_a_shallow_clones_oldest_commit_is_not_taken_for_the_persons(shop, home):
    shop.branch("valkey", "Move sessions", by="Sam <sam@example.com>")
    shop.merge("valkey", "Merge pull request #115 from acme/valkey\n\nValkey", by=ME)
    shop.commit("Round VAT")
    shop.folder.rename(home / "origin")
    shop.git("clone", "--depth=2", (home / "origin").as_uri(), shop.folder, folder=home)
    assert shop.lines() == {"done": ["Round VAT"]}


def test_a_damaged_repository_costs_a_warning(shop):
    shop.commit("Round VAT")
    (shop.folder / ".git/HEAD").write_bytes(b"nonsense")
    assert "are not read" in shop.user("run").stderr


def test_another_users_repository_is_not_read(shop):
    need(sys.platform == "win32" or os.geteuid() == 0, "only root can give a folder away")
    if sys.platform == "win32":
        pytest.skip("Windows has no chown")
    shop.commit("Round VAT")
    os.chown(shop.folder, 12345, 12345)
    assert "dubious ownership" in shop.user("run").stderr and shop.lines() == {}


@posix_only
def test_a_git_that_hangs_is_given_up_once(shop, home, monkeypatch):
    shop.commit("Round VAT")
    script = home / "git"
    script.write_text(f'#!/bin/sh\necho >> "{home}/calls"\nexec sleep 600\n', encoding="utf-8")
    script.chmod(0o755)
    session = shop.session("s1").user("Change the price").edit("price.py")
    monkeypatch.setattr(repositories, "_program", lambda: script)
    monkeypatch.setitem(repositories.run_git.__kwdefaults__, "patience", 1)
    assert "git does not answer" in session.give(shop.user).stderr
    assert len((home / "calls").read_bytes()) == 1


def test_a_drive_that_hangs_does_not_hold_up_the_run(shop, monkeypatch):
    release = threading.Event()

    def hanging(folder):
        release.wait()
        return ""

    monkeypatch.setattr(watch, "PATIENCE", 0.05)
    monkeypatch.setattr(watch, "checkout_of", hanging)
    try:
        assert "its drive does not answer" in shop.user("run").stderr
    finally:
        release.set()


def test_edits_in_a_clone_that_cannot_be_read_are_not_taken_for_undone(shop, home):
    shop.git("clone", shop.folder, home / "shop-2")
    shop.session("s2").user("Look at `a.py`", cwd=(home / "shop-2").as_posix()).give(shop.user)
    shop.work("s1", "Change the price", "price.py")
    before, head = shop.lines(), (shop.folder / ".git/HEAD").read_bytes()
    (shop.folder / ".git/HEAD").write_bytes(b"nonsense")
    assert shop.lines() == before
    (shop.folder / ".git/HEAD").write_bytes(head)
    assert shop.lines() == before and "open" in before


def test_read_git_turns_it_off(shop):
    shop.user("config", "set", "readGit", "false")
    shop.commit("Round VAT")
    assert shop.lines() == {}
