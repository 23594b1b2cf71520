"""How formats change, and what happens to a file that names its format or its owner and is damaged."""

import json

import pytest
from support.user import said, tree

from daymem.panel.page import respond
from daymem.site.shapes import SITE_FORMAT
from daymem.store import edit_detection, folder, migrations
from daymem.store.entries import read_entry
from daymem.store.folder import Identity


def add_migrations(monkeypatch, *functions):
    for function in functions:
        monkeypatch.setattr(folder, "CURRENT_FORMAT", folder.CURRENT_FORMAT + 1)
        monkeypatch.setitem(migrations.MIGRATIONS, folder.CURRENT_FORMAT, function)


def test_a_store_of_a_newer_format_is_not_written(user):
    user.store.identify(Identity(format=99, id="0123456789ab"))
    assert "newer daymem" in user("run", fails=True).stderr and not user.site.exists()


def test_migrations_run_once_and_in_order(user, monkeypatch):
    user.add(said("2026-10-01", "修好了热水器"))
    before = user.store.identity

    def append(letter):
        return lambda root: {"trace": b"".join(path.read_bytes() for path in root.glob("trace")) + letter}

    add_migrations(monkeypatch, append(b"a"), append(b"b"))
    user("build")
    user("build")
    assert (user.root / "trace").read_bytes() == b"ab"
    assert user.store.identity == before._replace(format=before.format + 2)


def test_a_migration_that_fails_leaves_the_older_format(user, monkeypatch):
    user.add(said("2026-10-01", "修好了热水器"))
    before = tree(user.root)

    def full_disk(root):
        raise OSError(28, "No space left on device")

    add_migrations(monkeypatch, full_disk)
    assert "No space" in user("build", fails=True).stderr and tree(user.root) == before


def test_a_new_version_of_the_field_hashes_does_not_turn_stored_entries_into_hand_edits(user, monkeypatch):
    user.add(said("2026-10-01", "修好了热水器"))
    version = max(edit_detection.HASH_VERSIONS) + 1
    monkeypatch.setitem(edit_detection.HASH_VERSIONS, version, lambda entry: {"title": "new " + entry.title})
    user.add(said("2026-10-02", "订了火车票"))
    assert user.level1("2026-10-02")["daymem"]["seal"] == version
    assert [read_entry(user.store, day).by for day in ("2026-10-01", "2026-10-02")] == ["offline", "offline"]
    user.edit_level1("2026-10-01", title="改过")
    assert read_entry(user.store, "2026-10-01").edited == ("title",)


@pytest.mark.parametrize(("number", "words"), [(0, "from an older daymem"), (99, "from a newer daymem")])
def test_a_site_without_a_reader_is_called_what_it_is(user, number, words):
    user.add(said("2026-10-01", "修好了热水器"))
    for name in ("index.json", "index/spare.json"):
        data = (user.site / name).read_bytes()
        (user.site / name).write_bytes(data.replace(b'{"format":%d' % SITE_FORMAT, b'{"format":%d' % number, 1))
    assert words in user("search", "热水器", fails=True).stderr


@pytest.mark.parametrize(
    "damage", [lambda text: text.replace("\n}", ",\n}"), lambda _: "", lambda _: "[]", lambda _: "{}"]
)
def test_a_damaged_store_json_is_named_and_left_as_it_is(user, damage):
    user.add(said("2026-10-01", "修好了热水器"))
    path = user.root / "store.json"
    sound = path.read_text()
    path.write_text(damage(sound))
    assert f"{path} is damaged" in user("status", "--check", fails=True).stdout
    assert f"{path} is damaged" in user("run", fails=True).stderr
    assert path.read_text() == damage(sound)
    assert "热水器" in user("search", "热水器").stdout
    path.write_text(sound)
    user("run")
    assert "sound" in user("status", "--check").stdout


@pytest.mark.parametrize("name", ["merged.json", "site/.writer"])
def test_other_files_that_cannot_be_made_again_are_named_and_left_too(user, name):
    user.add(said("2026-10-01", "修好了热水器"))
    (user.root / name).write_text('{"ids": ["1-a"],}')
    assert str(user.root / name) in user("status", "--check", fails=True).stdout
    assert str(user.root / name) in user("build", fails=True).stderr
    assert (user.root / name).read_text() == '{"ids": ["1-a"],}'


@pytest.mark.parametrize("kind", ["preference", "core", None, 7])
def test_a_proposal_of_another_programs_kind_is_accepted_as_a_pin(user, kind):
    (user.root / "proposals.json").write_text(
        json.dumps([{"id": "p1", "text": "不吃香菜", "kind": kind, "status": "pending"}])
    )
    assert "不吃香菜" in respond(user.root, {}, {}).html
    user("proposals", "accept", "p1")
    assert [pin["text"] for pin in user.json("pins")] == ["不吃香菜"]
    assert user.json("proposals")[0]["kind"] == kind
