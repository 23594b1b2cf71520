"""What commit 30f7f65 wrote keeps opening. Never make these fixtures again.

`store-2` has two projects in folders named `api`, `projectNames`, private rules by a new name and by a folder's name,
a lifted rule, a withheld title, a forgotten day and two paragraphs. Its logs are gone. `site-2` is its site, in which a
joined device has left a message.
"""

import shutil
from pathlib import Path

import pytest
from support.claude import Session
from support.git import repository
from support.outlets import outlets_with, what_others_get
from support.user import User, holders

from daymem import DaymemError, Diary

FIXTURES = Path(__file__).parent / "fixtures"
DAYS = ["2026-10-01", "2026-10-02"]


@pytest.fixture
def site(tmp_path):
    return shutil.copytree(FIXTURES / "site-2", tmp_path / "同步 folder")


@pytest.fixture
def stored(user, site):
    shutil.copytree(FIXTURES / "store-2", user.root, dirs_exist_ok=True)
    user.configure(site_dir=str(site))
    return user


def projects(user):
    return {one["name"]: one["conversations"] for one in user.json("projects", "--private")}


def assert_nothing_private_gets_out(user):
    got = what_others_get(user, ["bug"], DAYS)
    assert outlets_with(got, "custody") == outlets_with(got, "deduction") == []
    assert "report" in outlets_with(got, "refund")


def test_its_store_opens_whole_and_its_rules_and_names_mean_what_they_meant(stored):
    before = stored.texts()
    stored("run")
    assert stored.texts() == [*before, "Planned the wedding on the laptop"] and len(before) == 16
    assert projects(stored) == {"acme/api": 1, "globex/api": 1, "shop": 2, "Family": 1, "taxes": 1}
    assert stored.json("read", DAYS[1], "--private")["title"] == "The custody day"
    assert_nothing_private_gets_out(stored)
    assert "biopsy" not in stored("report", "2026-W40").stdout and (stored.root / "periods/2026-09.md").exists()
    assert stored.json("status", "--check")["problems"] == []


def test_a_name_that_is_changed_before_the_first_run_releases_nothing(stored):
    stored("config", "set", "projectNames", "")
    stored("run")
    assert_nothing_private_gets_out(stored)


def test_stored_days_get_their_repository_from_the_disk(stored, home):
    for path in [*stored.root.glob("l3/*"), *stored.root.glob("actions/*")]:
        path.write_bytes(path.read_bytes().replace(b"/home/demo", home.as_posix().encode()))
    for folder in ("acme/api", "globex/api"):
        repository(home / folder, "https://example.com/acme/billing")
    repository(home / "papers")
    stored("run")
    Session("new", DAYS[1], cwd=(home / "papers/taxes").as_posix()).user("One more deduction bug").give(stored)
    assert projects(stored) == {"billing": 2, "shop": 2, "Family": 1, "taxes": 1}
    assert_nothing_private_gets_out(stored)


def test_its_site_is_read_once_its_writer_has_built_it_again(stored, site):
    with pytest.raises(DaymemError, match=r"from an older daymem.*`daymem build`"):
        Diary(site).search("voucher")
    stored("build")
    assert [str(hit.date) for hit in Diary(site).search("voucher", project="shop").hits] == [DAYS[1]]
    assert not Diary(site).search("custody").hits and Diary(site, private=True).search("custody").hits
    assert "cart" in stored("prompt", "--cwd", "/home/demo/shop", "--today", "2026-10-04").stdout
    assert not list(site.glob("*/2026-10.js*")), "the older index is gone"


def test_its_site_is_taken_over_and_its_forgotten_day_takes_nothing_of_the_heirs(tmp_path, site):
    heir = User(tmp_path / "heir")
    Session("own", "2026-10-03").user("Booked the train").give(heir)
    heir("takeover", site)
    assert len(heir.texts()) == 18 and {"Booked the train", "Planned the wedding on the laptop"} < set(heir.texts())
    assert holders(site, "violet") == []
    assert_nothing_private_gets_out(heir)
