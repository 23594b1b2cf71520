"""A long day in progress is stored in parts, so that one more turn changes little of the site."""

import shutil

import pytest
from support.claude import Session
from support.user import User, holders, tree

from daymem import Diary

WORDS = "The freight calculation rounds each parcel before it adds them up, which the invoice does not. " * 4


def talk(session, first, count):
    for number in range(first, first + count):
        session.user(f"Step {number}: {WORDS}").edit(f"file{number % 7}.py").run(f"pytest -k case{number}")
        session.agent(f"Finished step {number}. {WORDS}")
    return session


@pytest.fixture
def sessions(user):
    """Three long conversations of today."""
    user.configure(time_zone="UTC")
    sessions = [talk(Session(f"s{number}", f"{user.day(0)}T00:0{number}"), 100 * number, 50) for number in range(3)]
    for session in sessions:
        session.give(user)
    return sessions


def test_a_turn_rewrites_only_the_first_page_its_own_page_and_the_newest_data(user, sessions):
    today, before = user.day(0), tree(user.site)
    assert len([name for name in before if name.startswith(f"data/{today}-")]) > 8
    talk(sessions[1], 900, 1).give(user)
    changed = {name for name, data in tree(user.site).items() if before.get(name) != data}
    assert {name for name in changed if name.startswith("days/")} == {f"days/{today}.html", f"days/{today}-2.html"}
    assert sum(len(tree(user.site)[name]) for name in changed if name.startswith("data/")) < 200_000
    after = tree(user.site)
    user("build", "--full")
    assert tree(user.site) == after


def test_a_new_page_leaves_those_before_its_neighbour_alone(user, sessions):
    today, before = user.day(0), tree(user.site / "days")
    talk(Session("s3", f"{today}T01:00"), 900, 50).give(user)
    talk(Session("s4", f"{today}T02:00"), 1000, 50).give(user)
    middle = tree(user.site / "days")
    talk(Session("s5", f"{today}T03:00"), 1100, 50).give(user)
    changed = {name for name, data in tree(user.site / "days").items() if middle.get(name) != data}
    assert len(before) == 3 and not changed & {f"{today}-2.html", f"{today}-3.html"} and f"{today}-6.html" in changed
    assert f"{today}-6.html" in user.page(f"days/{today}.html") and f"{today}-3.html" in user.page(
        f"days/{today}-2.html"
    )


def test_all_its_parts_are_read_searched_and_restored(user, sessions, tmp_path):
    messages = user.json("read", user.day(0), "--level", 3)["messages"]
    assert [message["text"] for message in messages] == user.texts() and len(messages) == 300
    (hit,) = Diary(user.site).search("case3").hits
    assert "case3" in hit.snippet
    heir = User(tmp_path / "heir")
    heir("takeover", shutil.copytree(user.site, tmp_path / "copy"))
    assert heir.texts() == user.texts() and heir.actions(user.day(0)) == user.actions(user.day(0))


def test_the_browser_searches_its_parts(user, sessions, page):
    page.goto((user.site / "search.html").as_uri() + "#q=case3")
    page.wait_for_selector("[data-done] [data-day]")
    assert "pytest -k case3" in page.inner_text("#results") and not page.is_visible("#warning")


def test_a_site_that_lacks_a_part_says_so_and_is_not_taken_over(user, sessions, tmp_path):
    copy = shutil.copytree(user.site, tmp_path / "copy")
    part = min(copy.glob("data/*-*-*-*.json"))
    part.unlink()
    assert part.name in Diary(copy).search("case3").warnings[0]
    assert "has not fully arrived" in User(tmp_path / "heir")("takeover", copy, fails=True).stderr


def test_forgetting_reaches_its_parts(user, sessions):
    assert any(name.startswith(f"site/data/{user.day(0)}-") for name in holders(user.root, "Step 3:"))
    user("forget", "--match", "Step 3:", "--yes")
    assert holders(user.root, "Step 3:") == []
