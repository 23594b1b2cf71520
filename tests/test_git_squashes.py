"""Which branch a squash stands for, with real git."""

import pytest
from support.shop import COLLEAGUE


@pytest.mark.parametrize("is_deleted", [False, True])
@pytest.mark.parametrize("message", ["Partial refunds (#7)\n\n* Split the amount\n\n* Test it", "Partial refunds (#7)"])
def test_a_squashed_branch_is_done_once_and_no_longer_in_progress(shop, message, is_deleted):
    shop.branch("partial-refunds", "Split the amount", "Test it")
    assert shop.lines() == {"open": ["Split the amount: 2 commits, not merged"]}
    shop.git("checkout", "main")
    shop.commit("Something else", by=COLLEAGUE)
    squash = shop.squash("partial-refunds", message)
    if is_deleted:
        shop.git("branch", "-D", "partial-refunds")
    report = shop.report()
    [item] = report["done"]
    assert (item["text"], item["branches"], report["open"]) == ("Partial refunds (#7)", ["partial-refunds"], [])
    assert [commit["hash"] for commit in item["commits"]] == [squash]
    assert shop.user.json("projects")[0]["commits"] == 1


def test_a_squash_is_known_by_its_lines_though_the_file_has_changed_meanwhile(shop):
    shop.commit("Add prices", ["price.py"], by=COLLEAGUE, lines=30)
    shop.git("checkout", "-b", "vat")
    shop.commit("Try one way", ["price.py"])
    shop.commit("And test", ["price.py"])
    shop.git("checkout", "main")
    path = shop.folder / "price.py"
    path.write_bytes(b"import decimal\n" + path.read_bytes())
    shop.git("commit", "-am", "Import decimal", by=COLLEAGUE)
    shop.squash("vat", "Round VAT per line")
    assert shop.lines() == {"done": ["Round VAT per line"]}


def test_what_was_committed_on_a_branch_after_its_squash_is_still_in_progress(shop):
    shop.branch("refunds", "Split the amount")
    shop.squash("refunds", "Partial refunds (#7)")
    shop.git("checkout", "refunds")
    shop.commit("Refund the shipping too")
    assert shop.lines() == {"done": ["Partial refunds (#7)"], "open": ["Refund the shipping too: 1 commit, not merged"]}


def test_another_commit_to_the_same_file_with_the_same_subject_is_no_squash(shop):
    shop.git("checkout", "-b", "idea")
    shop.commit("Update the README", ["README.md"])
    shop.git("checkout", "main")
    shop.commit("Update the README", ["README.md"])
    assert shop.lines() == {"done": ["Update the README"], "open": ["Update the README: 1 commit, not merged"]}


@pytest.mark.parametrize("message", ["Valkey (#115)\n\n* Update dependencies", "Update dependencies (#115)"])
def test_a_colleagues_squash_that_shares_only_a_subject_is_not_the_persons(shop, message):
    shop.branch("deps")
    shop.commit("Update dependencies", ["README.md"])
    shop.git("checkout", "main")
    shop.commit(message, ["README.md"], by=COLLEAGUE)
    assert shop.lines() == {"open": ["Update dependencies: 1 commit, not merged"]}


@pytest.mark.parametrize("last_step", ["removes a line", "indents", "renames", "deletes a scratch file", "binary"])
def test_a_squash_holds_a_branch_whatever_its_last_commit_does(shop, last_step):
    shop.branch("refunds")
    path = shop.folder / "refund.py"
    path.write_bytes(b"\0one" if last_step == "binary" else b"a = 1\nb = 2\nc = 3\nprint(a)\n")
    if "scratch" in last_step:
        shop.write("scratch.py")
    shop.commit_all("Try it")
    if last_step == "renames":
        path.rename(shop.folder / "refunds.py")
    elif "scratch" in last_step:
        (shop.folder / "scratch.py").unlink()
    else:
        texts = {"binary": b"\0two", "indents": b" a = 1\nb = 2\nc = 3\nprint(a)\n"}
        path.write_bytes(texts.get(last_step, b"a = 1\nb = 2\nc = 3\n"))
    shop.commit_all("Tidy it")
    shop.squash("refunds", "Partial refunds (#7)")
    assert shop.lines() == {"done": ["Partial refunds (#7)"]}


def test_a_commit_that_was_never_pushed_is_not_in_the_squash(shop):
    shop.branch("refunds")
    shop.commit("Split the amount", ["refund.py"], lines=20)
    shop.commit("Refund the shipping too", ["refund.py"], lines=2)
    shop.squash("refunds~", "Partial refunds (#7)")
    assert shop.lines() == {"done": ["Partial refunds (#7)"], "open": ["Refund the shipping too: 1 commit, not merged"]}


def test_a_squash_that_holds_a_revert_among_other_work_is_done(shop):
    switch = shop.commit("Turn refunds off")
    shop.commit(f"Partial refunds (#7)\n\n* Split the amount\n\n* Revert it\n\nThis reverts commit {switch}.")
    assert shop.lines() == {"done": ["Partial refunds (#7)"]}


def test_commits_that_were_squashed_locally_count_once_before_they_are_pushed(shop):
    shop.branch("refunds", "Split the amount", "Test it")
    shop.git("update-ref", "refs/remotes/origin/refunds", "HEAD")
    shop.user("run")
    shop.git("reset", "--soft", "main")
    shop.commit_all("Add refunds")
    assert shop.lines() == {"open": ["Add refunds: 1 commit, not merged"]}
