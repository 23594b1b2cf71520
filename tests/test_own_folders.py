"""Folders that were there before daymem are closed to other accounts once it takes them."""

import json
import sys
from pathlib import Path

import pytest
from support.user import User, said

pytestmark = pytest.mark.skipif(sys.platform == "win32", reason="Windows inherits rights")


def open_to_all(*folders):
    for folder in folders:
        folder.mkdir(parents=True, exist_ok=True)
        folder.chmod(0o755)


def modes(*folders):
    return {folder.stat().st_mode & 0o7777 for folder in folders}


def test_existing_folders_become_private(tmp_path):
    folders = [tmp_path / name for name in ("记忆 store", "site", "词典")]
    open_to_all(*folders)
    user = User(tmp_path, site_dir=str(tmp_path / "site"))
    user.add(said("2026-10-01", "修好了热水器"))
    user.tool("memory_save", entry="咖啡", summary="口味", facts=["偏爱浅烘"])
    assert modes(*folders) == {0o700}


@pytest.mark.parametrize("which", ["root", "site", "dictionary_dir"])
def test_a_run_with_nothing_else_to_do_closes_an_open_folder(writer, which):
    writer.tool("memory_save", entry="咖啡", summary="口味", facts=["偏爱浅烘"])
    writer("run")
    open_to_all(getattr(writer.store, which))
    writer("run")
    assert modes(getattr(writer.store, which)) == {0o700}


def test_a_joined_device_closes_its_copy_of_the_site(writer, device):
    open_to_all(writer.site)
    device("run")
    assert modes(writer.site) == {0o700}


def test_a_folder_that_is_refused_or_only_read_keeps_its_rights(user, writer, tmp_path):
    open_to_all(tmp_path / "documents", writer.site, writer.root, user.store.dictionary_dir)
    (tmp_path / "documents" / "letter.txt").write_text("mine", encoding="utf-8")
    user.add(said("2026-10-01", "修好了热水器"))
    for site in (tmp_path / "documents", writer.site):
        user.configure(site_dir=str(site))
        user("run", fails=True)
    user("search", "热水器", "--site", writer.site)
    (writer.root / "store.json").write_text(json.dumps({"format": 99, "id": "newer"}), encoding="utf-8")
    writer("run", fails=True)
    assert modes(tmp_path / "documents", writer.site, writer.root, user.store.dictionary_dir) == {0o755}


def test_a_folder_that_is_everyones_stays_so(user):
    user.root.chmod(0o1777)
    user.add(said("2026-10-01", "修好了热水器"))
    assert modes(user.root) == {0o1777}


def test_a_file_system_that_refuses_does_not_stop_a_run(writer, monkeypatch):
    def refuse(*_):
        raise PermissionError

    open_to_all(writer.root, writer.site)
    monkeypatch.setattr(Path, "chmod", refuse)
    writer.add(said("2026-10-01", "订了车票"))
    assert writer.found("车票") == ["2026-10-01"]


def test_an_export_is_private_unless_its_folder_has_files_of_the_users(writer, tmp_path):
    open_to_all(tmp_path / "empty", tmp_path / "vault")
    (tmp_path / "vault" / "2020-01-01.md").write_text("mine", encoding="utf-8")
    for name in ("new", "empty", "vault"):
        writer("export", tmp_path / name)
    assert modes(tmp_path / "new", tmp_path / "empty") == {0o700} and modes(tmp_path / "vault") == {0o755}
    open_to_all(tmp_path / "new")
    writer("export", tmp_path / "new")
    assert modes(tmp_path / "new") == {0o700}
