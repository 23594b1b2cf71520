"""The prompt text: its first line, its language, and where a folder's project stands."""

import re

import pytest
from support.claude import Session
from support.shop import Shop
from support.user import said

from daymem.core.text import estimate_tokens


@pytest.fixture
def shop(user, home):
    (home / "shop/.git").mkdir(parents=True)
    (home / "shop/src").mkdir()
    for ago in range(12, 0, -1):
        session = Session(f"s{ago}", user.day(ago), (home / "shop").as_posix()).user(f"Work on the basket, step {ago}")
        session.todos(pending=[f"Migrate the table of coupons, part {ago}"]).edit("basket.py")
        session.commit(f"abc{ago:04}", f"Round the totals of basket {ago}").write(user.folder / "logs")
    user("ingest", user.folder / "logs")
    user("run")
    return home / "shop"


def test_a_project_has_its_latest_work_in_place_of_the_recent_days(user, shop, home):
    plain, text = user("prompt").stdout, user("prompt", "--cwd", shop / "src").stdout
    added = text.removeprefix(plain.partition("<daymem-history")[0])
    assert "totals of basket 1" in added and "coupons" not in added and estimate_tokens(added) <= 250
    assert user("prompt", "--cwd", home).stdout == plain


def test_a_projects_standing_reaches_over_several_months(user, shop):
    Session("old", user.day(70), shop.as_posix()).user("Start the shop").edit("a.py").give(user)
    assert "totals of basket 1" in user("prompt", "--cwd", shop).stdout
    assert "Start the shop" in user("prompt", "--cwd", shop, "--today", user.day(13)).stdout


def test_a_project_has_what_is_in_progress(user, home):
    other = Shop(user, home, name="billing").at(user.day(2))
    other.pull_request(3, "vat", "Round VAT")
    other.branch("refunds", "Split the amount")
    user("run")
    text = user("prompt", "--cwd", other.folder).stdout
    assert f"Latest work:\n- {user.day(2)} Round VAT (#3)\nIn progress:\n- {user.day(2)} Split the amount\n" in text


def test_the_text_holds_from_turn_to_turn(user, shop):
    before = user("prompt", "--cwd", shop).stdout
    today = Session("today", user.day(0), shop.as_posix()).user("Finish the coupons")
    today.todos(completed=["Migrate the table of coupons, part 1"]).commit("fff0001", "Migrate coupons").give(user)
    assert user("prompt", "--cwd", shop).stdout == before


def test_the_first_line_says_what_it_is_for_and_an_english_text_is_all_english(user, shop):
    text = user("prompt", "--cwd", shop).stdout
    first = text.splitlines()[0]
    assert "memory_search" in first and f"{user.day(12)} to {user.day(1)}" in first
    assert not re.search("[\u4e00-\u9fff]", text)


def test_a_chinese_text_is_all_chinese(user):
    user.add(said(user.day(1), "今天去西湖看了日落"))
    assert set(re.findall("[A-Za-z_-]+", user("prompt").stdout)) <= {
        "daymem",
        "daymem-history",
        "memory_search",
        "memory_recall",
        "memory_save",
        "-",
    }
