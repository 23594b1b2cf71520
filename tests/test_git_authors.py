"""Whose a commit or a pull request is, with real git."""

import pytest
from support.shop import COLLEAGUE, ME, subjects
from support.user import holders


@pytest.mark.parametrize("way", ["merge", "squash", "squash, branch gone"])
def test_two_small_fixes_on_a_colleagues_branch_are_help(shop, way):
    shop.git("checkout", "-b", "valkey")
    shop.commit("Sam's rewrite of the sessions", by=COLLEAGUE, lines=80)
    shop.commit("Fix a typo", lines=1)
    shop.commit("Fix lint", lines=1)
    if way == "merge":
        shop.merge("valkey", "Merge pull request #115 from acme/valkey\n\nMove sessions to Valkey", by=ME)
    else:
        shop.squash("valkey", f"Move sessions to Valkey (#115)\n\nCo-authored-by: {ME}", by=COLLEAGUE)
    if "gone" in way:
        shop.git("branch", "-D", "valkey")
    report = shop.report()
    assert [(one["text"], one["role"]) for one in report["done"]] == [("Move sessions to Valkey (#115)", "helper")]
    assert not report["open"] and "**Helped with**" in shop.user("report", "2026-W37").stdout
    assert not holders(shop.user.root, "Sam's rewrite") and not holders(shop.user.root, "value_")


def test_the_person_is_the_author_of_what_a_colleague_only_squashed(shop):
    shop.branch("refunds", "Split the amount", "Test it")
    shop.squash("refunds", "Partial refunds (#7)", by=COLLEAGUE)
    [item] = shop.report()["done"]
    assert (item["role"], subjects(item)) == ("author", ["Split the amount", "Test it"])


def test_a_colleagues_work_is_not_the_persons_though_they_reviewed_and_merged_it(shop):
    shop.branch("valkey", "Move sessions", by=COLLEAGUE)
    shop.session("review").user("Review `session.py`").run("git diff main").agent("Fine.").give(shop.user)
    shop.merge("valkey", "Merge pull request #115 from acme/valkey\n\nSessions in Valkey", by=ME)
    assert shop.lines() == {} and not holders(shop.user.root, "Sessions in Valkey")


def test_the_persons_other_addresses_are_theirs(shop):
    shop.commit("Mailmap", {".mailmap": "Lin <lin@example.com> <old@example.com>\n"}, by=COLLEAGUE)
    shop.commit("By an old address", by="L <old@example.com>")
    shop.commit("In the forge's pages", by="Lin <7+lin@users.noreply.github.com>")
    shop.commit("By a namesake", by="Lin <other.lin@example.com>")
    made = shop.commit("By the agent", by="Bot <bot@example.com>")
    shop.session("s1").user("Commit it").commit(made, "By the agent").give(shop.user)
    shop.at("2026-09-09").commit("By the agent again", by="Bot <bot@example.com>")
    titles = {item["title"] for item in shop.report()["done"]}
    assert titles == {"By an old address", "In the forge's pages", "By the agent", "By the agent again"}


def test_an_agent_that_picks_a_colleagues_commit_does_not_make_them_the_person(shop):
    [theirs] = shop.branch("valkey", "Move sessions", by=COLLEAGUE)
    shop.branch("try")
    shop.git("cherry-pick", theirs)
    picked = shop.git("rev-parse", "--short", "HEAD")
    shop.session("s1").user("Pick it").run(f"git cherry-pick {theirs}", f"[try {picked}] Move sessions").give(shop.user)
    assert shop.lines() == {}
