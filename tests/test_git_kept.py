"""Commits are redacted, excluded, kept private, forgotten, retained and synced like everything else."""

import shutil

import pytest
from support.outlets import outlets_with, what_others_get
from support.shop import NEXT_WEEK, WEEK, Shop
from support.user import User, holders

DAYS = ["2026-09-07", "2026-09-08"]


def leaks(user, word):
    got = what_others_get(user, ["custody", "VAT"], DAYS)
    got["standup"] = user("standup", "--today", "2026-09-09").stdout + user("close").stdout
    got["week"] = user("report", WEEK, "--json").stdout
    return outlets_with(got, word)


def test_a_secret_in_a_subject_or_a_title_is_redacted(shop):
    key = "sk-" + "a1B2c3D4" * 5
    shop.commit(f"Set OPENAI_API_KEY={key}")
    shop.pull_request(3, "keys", f"Use the token {key}")
    assert len(shop.report()["done"]) == 2 and not holders(shop.user.root, key)


def test_the_commits_of_an_excluded_project_or_subfolder_are_not_stored(shop):
    shop.user("config", "set", "exclude", (shop.folder / "hr").as_posix())
    shop.commit("Raise the salaries", ["hr/pay.csv", "README.md"])
    shop.branch("pay")
    shop.commit("More", ["hr/pay.csv"])
    shop.merge("pay", "Merge pull request #5 from acme/pay\n\nHigher salaries")
    shop.commit("Round VAT")
    assert shop.lines() == {"done": ["Round VAT"]}
    shop.user("config", "set", "exclude", "shop")
    shop.commit("Add coupons")
    shop.user("run")
    assert not holders(shop.user.root, "salaries") and not holders(shop.user.root, "Add coupons")


@pytest.mark.parametrize("rule_comes_first", [False, True])
def test_a_commit_that_came_out_of_a_private_conversation_is_private_and_so_is_its_merge(shop, rule_comes_first):
    if rule_comes_first:
        shop.user("private", "add", "--session", "secret")
    shop.branch("letter")
    shop.work("secret", "Draft it", "letter.md")
    shop.work("open", "Fix the spelling", "letter.md")
    shop.at("2026-09-08").commit_all("Write the custody letter")
    shop.merge("letter", "Merge pull request #3 from acme/letter\n\nThe custody hearing")
    shop.at("2026-09-08T09:00").commit("Round VAT")
    shop.user("run")
    if not rule_comes_first:
        assert leaks(shop.user, "custody letter")
        shop.user("private", "add", "--session", "secret")
    assert not leaks(shop.user, "custody letter") and not leaks(shop.user, "custody hearing")
    assert shop.lines() == {"done": ["Round VAT"]}
    assert "custody letter" in shop.user.page("days/2026-09-08.html")
    shop.user("private", "remove", "--session", "secret")
    assert len(shop.lines()["done"]) == 2


def test_a_commit_typed_during_a_private_conversation_is_private_and_stays_so_when_amended(shop):
    shop.session("secret").user("How do I word `letter.md`?").agent("Like this.").give(shop.user)
    shop.user("private", "add", "--session", "secret")
    shop.commit("Write the custody letter")
    shop.user("run")
    shop.at("2026-09-08").git("commit", "--amend", "-m", "Write the custody letter again")
    shop.at("2026-09-08T09:00").commit("Round VAT")
    assert shop.lines() == {"done": ["Round VAT"]} and not leaks(shop.user, "custody letter")


@pytest.mark.parametrize("rule", [("--project", "shop"), ("--source", "git")])
def test_a_rule_for_the_project_or_the_source_covers_commits_with_no_conversation(shop, rule):
    shop.user("private", "add", *rule)
    shop.at("2026-09-08").commit("Write the custody letter")
    assert shop.lines() == {} and not leaks(shop.user, "custody letter")


@pytest.mark.parametrize("target", [("--match", "custody"), ("--day", "2026-09-08"), ("--session", "s1")])
def test_a_forgotten_commit_does_not_return_from_git(shop, target):
    shop.at("2026-09-08").branch("custody-letter")
    shop.work("s1", "Draft it", "letter.md")
    shop.commit_all("Write the custody letter")
    shop.merge("custody-letter", "Merge pull request #3 from acme/custody-letter\n\nThe custody hearing")
    shop.user("run")
    shop.user("forget", *target, "--yes")
    shop.at("2026-09-10").commit("Round VAT")
    shutil.rmtree(shop.user.root / "cache")
    assert shop.lines() == {"done": ["Round VAT"]} and not holders(shop.user.root, "custody")


@pytest.mark.parametrize("way", ["merge", "squash"])
def test_a_forgotten_commit_does_not_return_as_the_title_of_its_merge(shop, way):
    shop.branch("letter")
    shop.work("s1", "Draft it", "letter.md")
    shop.commit_all("Write the custody letter")
    shop.user("forget", "--session", "s1", "--yes")
    getattr(shop, way)("letter", "Write the custody letter (#3)")
    assert shop.lines() == {} and not holders(shop.user.root, "custody")


def test_the_revert_of_a_private_commit_is_private(shop):
    shop.work("secret", "Draft it", "letter.md")
    shop.commit_all("Write the custody letter")
    shop.user("private", "add", "--session", "secret")
    for _ in range(2):
        shop.at("2026-09-08").git("revert", "--no-edit", "HEAD")
        shop.user("run")
        assert not leaks(shop.user, "custody letter")


def test_a_commit_that_changes_a_private_folder_among_others_is_private(shop):
    shop.at("2026-09-08").commit("Write the custody letter", ["family/2026/letter.md", "README.md"])
    shop.commit("Round VAT", ["src/vat.py"])
    shop.user("private", "add", "--project", shop.folder / "family")
    assert shop.lines() == {"done": ["Round VAT"]} and not leaks(shop.user, "custody letter")


def test_the_squash_of_a_private_branch_that_git_no_longer_has_is_private(shop):
    shop.user("private", "add", "--session", "secret")
    shop.session("secret", "letter").user("Draft it").edit("letter.md").give(shop.user)
    shop.at("2026-09-29").commit("The custody hearing (#3)", ["letter.md"])
    assert shop.lines("2026-09", "2026-09-30") == {}


def test_a_forgotten_name_leaves_the_links_and_the_branches(shop):
    shop.pull_request(3, "acme-rates", "New rates", "Add the rates")
    shop.user("run")
    shop.user("forget", "--match", "acme", "--yes")
    shop.commit("Round VAT")
    assert sorted(shop.lines()["done"]) == ["New rates (#3)", "Round VAT"] and not holders(shop.user.root, "acme")


def test_tasks_outlast_retention_and_a_branch_still_lands(shop):
    shop.pull_request(3, "vat", "Round VAT")
    shop.branch("refunds", "Split the amount")
    shop.branch("footer", "Fix the footer")
    shop.at("2026-09-14").session("later").user("Hello").give(shop.user)
    shop.user.configure(retention_days=2)
    shop.user("run", "--yes")
    assert not shop.user.actions("2026-09-07") and shop.lines()["done"] == ["Round VAT (#3)"]
    shop.merge("refunds", "Merge pull request #7 from acme/refunds\n\nPartial refunds")
    shop.git("cherry-pick", "footer")
    assert shop.lines(NEXT_WEEK) == {"done": ["Partial refunds (#7)", "Fix the footer"]}
    assert not shop.user.actions("2026-09-07")


@pytest.mark.parametrize("command", ["takeover", "merge"])
def test_tasks_and_closings_are_restored_with_no_repository(shop, tmp_path, command):
    shop.pull_request(3, "vat", "Round VAT")
    shop.branch("refunds", "Split the amount")
    shop.branch("idea", "Try an idea")
    shop.work("s1", "Change the price", "price.py")
    shop.user("close", "refunds")
    before = shop.user.json("report", WEEK)
    shop.folder.rename(shop.folder.with_name("elsewhere"))
    other = User(tmp_path / "other")
    other(command, shop.user.site if command == "takeover" else shop.user.root)
    assert other.json("report", WEEK) == before and len(before["projects"][0]["open"]) == 1


def test_a_joined_device_sends_its_commits_what_becomes_of_them_and_its_closings(user, home, tmp_path):
    user("run")
    laptop = User(tmp_path / "laptop")
    laptop("join", user.site)
    shop = Shop(laptop, home)
    user.configure(read_git=False)  # it has no clone

    def synced():
        for device in (laptop, user, laptop):
            device("run")
        assert not list(user.site.glob("devices/*/actions/*"))
        return shop.lines()

    shop.branch("refunds", "Split the amount")
    shop.branch("idea", "Try an idea")
    assert len(synced()["open"]) == 2
    laptop("close", "idea")
    shop.squash("refunds", "Partial refunds (#7)")
    shop.work("s1", "Change the price", "price.py")
    assert synced() == {"done": ["Partial refunds (#7)"], "open": ["Change the price: edited price.py, not committed"]}
    (shop.folder / "price.py").unlink()
    assert synced() == {"done": ["Partial refunds (#7)"]}
