"""Exporting again removes what is now forgotten or private, and nothing else."""

import shutil

import pytest
from support.photos import has_location, photo
from support.user import User, holders, png, said, tree

FIRST, SECOND, THIRD = "2026-10-01", "2026-10-02", "2026-10-03"
SECRET = "紫罗兰保险箱"
REMOVALS = {
    "match": ("forget", "--match", SECRET, "--yes"),
    "session": ("forget", "--session", "safe", "--yes"),
    "private": ("private", "add", "--project", "家事"),
}


@pytest.fixture(params=["this release", "last release"])
def vault(request, user, tmp_path):
    """The first day has only the secret, the second has other talk too, and the third only that."""
    for seed in range(3):
        (user.folder / f"{seed}.jpg").write_bytes(photo(seed=seed))
    secret = {"session": "safe", "project": "/w/家事"}
    user.add(
        said(FIRST, f"钥匙在{SECRET}里", images=["0.jpg"], **secret),
        said(f"{SECOND}T09:00", f"护照也在{SECRET}里\n在第二层抽屉", images=["1.jpg"], **secret),
        said(f"{SECOND}T15:00", "修好了热水器", images=["2.jpg"], session="heater", project="/w/shop"),
        said(THIRD, "订了车票", session="tickets", project="/w/shop"),
    )
    user("export", vault := tmp_path / "vault")
    if request.param == "last release":  # it kept no records, and copied pictures as they were
        shutil.rmtree(vault / ".daymem", ignore_errors=True)
        shutil.copytree(user.root / "media", vault / "media", dirs_exist_ok=True)
    return vault


def text_of(vault, day):
    return (vault / f"{day}.md").read_text(encoding="utf-8")


def own_files(vault):
    return tree(vault, ".daymem")


@pytest.mark.parametrize("options", [(), ("--from", THIRD), ("--project", "shop")], ids=["all", "range", "project"])
@pytest.mark.parametrize("removal", REMOVALS)
def test_what_was_removed_from_the_diary_leaves_the_export(user, vault, removal, options):
    user(*REMOVALS[removal])
    assert user("export", vault, *options).stderr == ""
    assert holders(vault, SECRET) == holders(vault, "抽屉") == holders(vault, FIRST) == []
    ((name, picture),) = tree(vault / "media").items()
    assert not has_location(picture) and not (vault / "media" / FIRST).exists()
    assert name in text_of(vault, SECOND) and "> 修好了热水器" in text_of(vault, SECOND)
    user("export", vault)
    user("export", vault.with_name("fresh"))
    assert tree(vault) == tree(vault.with_name("fresh"))


def test_a_forgotten_day_goes_and_days_outside_the_range_stay_as_they_are(user, vault):
    before = text_of(vault, SECOND)
    user("title", SECOND, "新的标题")
    user("forget", "--day", FIRST, "--yes")
    user("export", vault, "--from", THIRD, "--no-conversations")
    assert holders(vault, FIRST) == [] and text_of(vault, SECOND) == before and len(tree(vault / "media")) == 2


def test_a_day_outside_the_range_is_cleaned_once_for_each_removal(user, vault):
    user(*REMOVALS["session"])
    user("export", vault)
    before = text_of(vault, SECOND)
    user("title", SECOND, "新的标题")
    user("export", vault, "--from", THIRD)
    assert text_of(vault, SECOND) == before
    user("forget", "--match", "热水器", "--yes")
    user("export", vault, "--from", THIRD)
    assert holders(vault, "热水器") == [] and tree(vault / "media") == {}


def test_a_project_that_is_now_private_is_refused_and_still_removed(user, vault):
    user(*REMOVALS["private"])
    user("export", vault, "--project", "家事", fails=True)
    assert holders(vault, SECRET) == []


@pytest.mark.parametrize("removal", REMOVALS)
def test_an_edited_note_keeps_the_users_lines_and_loses_the_rest(user, vault, removal):
    for day in (FIRST, SECOND):
        (vault / f"{day}.md").write_bytes((text_of(vault, day) + "我自己写的\n").replace("\n", "\r\n").encode())
    user(*REMOVALS[removal])
    assert "You have edited" in user("export", vault).stderr
    assert holders(vault, SECRET) == holders(vault, "抽屉") == [] and len(tree(vault / "media")) == 1
    assert sorted(holders(vault, "我自己写的")) == [f"{FIRST}.md", f"{SECOND}.md"]
    assert "> 修好了热水器" in text_of(vault, SECOND)


def test_the_users_lines_are_known_anywhere_in_a_note(user, vault):
    user("export", vault, "--from", THIRD)
    edited = (
        text_of(vault, SECOND).replace('daymem: "', 'mood: 好\nseal: "').replace("> 在第二", "> 我的批注\n> 在第二")
    )
    (vault / f"{SECOND}.md").write_text(edited, encoding="utf-8")
    user(*REMOVALS["session"])
    user("export", vault)
    assert holders(vault, SECRET) == holders(vault, "抽屉") == []
    assert "mood: 好" in text_of(vault, SECOND) and "> 我的批注" in text_of(vault, SECOND)


def test_the_users_own_files_are_neither_deleted_nor_overwritten(user, vault):
    mine = {f"{FIRST}.md": SECRET.encode(), "ideas.md": b"\xff", f"media/{FIRST}/mine.jpg": photo()}
    mine |= {f"media/{name}": png("blue") for name in tree(vault / "media")}  # drawn on
    for name, data in mine.items():
        (vault / name).write_bytes(data)
    user(*REMOVALS["match"])
    user("export", vault)
    assert mine.items() <= tree(vault).items()


def test_a_vault_outlives_its_diary(vault, tmp_path):
    before, other = own_files(vault), User(tmp_path / "other")
    other.add(said("2026-11-01", "新的日记"), said("2026-11-02", "不要了"))
    other("forget", "--day", "2026-11-02", "--yes")
    assert "does not know its day" in other("export", vault).stderr
    assert own_files(vault).keys() == before.keys() | {"2026-11-01.md"}
    assert all(own_files(vault)[f"{day}.md"] == before[f"{day}.md"] for day in (FIRST, SECOND, THIRD))


def test_nothing_is_judged_by_a_site_that_has_half_arrived(user, vault):
    before = text_of(vault, SECOND)
    day_file = user.site / "data" / f"{SECOND}.json"
    older = day_file.read_bytes()
    user(*REMOVALS["session"])
    newer = day_file.read_bytes()
    for half_arrived in (b"", older):
        day_file.write_bytes(half_arrived)
        assert "when the sync has finished" in user("export", vault, "--from", THIRD).stderr
        assert text_of(vault, SECOND) == before
    day_file.write_bytes(newer)
    user("export", vault, "--from", THIRD)
    assert holders(vault, SECRET) == []


def test_what_retention_drops_stays_in_the_export_until_it_is_forgotten(user, tmp_path):
    old, vault = user.day(40), tmp_path / "vault"
    user.add(
        said(old, f"钥匙在{SECRET}里", session="safe", images=[user.picture("a.png")]),
        said(old, "修好了热水器", session="heater"),
        said(user.day(1), "订了车票"),
    )
    user("export", vault)
    before = tree(vault)
    user.configure(retention_days=30)
    user("run", "--yes")
    user("export", vault, "--from", user.day(1))
    assert tree(vault) == before
    user(*REMOVALS["session"])
    user("export", vault, "--from", user.day(1))
    assert holders(vault, SECRET) == [] and tree(vault / "media") == {}
