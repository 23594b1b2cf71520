"""What has landed, in each way that it can. Squashes and authors have files of their own."""

import shutil

import pytest
from support.shop import COLLEAGUE, ME, NEXT_WEEK, Shop

from daymem.ingest.git.landings import pull_request_url, read_merge_message


def test_a_merged_pull_request_is_one_line_with_its_title_and_link(shop):
    hashes = shop.branch("coupons", "Add the coupon table", "Review feedback")
    shop.merge("coupons", "Merge pull request #118 from acme/coupons\n\nCoupon codes at checkout")
    [item] = shop.report()["done"]
    assert item["text"] == "Coupon codes at checkout (#118)"
    assert (item["status"], item["role"], item["prs"], item["branches"]) == ("merged", "author", [118], ["coupons"])
    assert [commit["hash"] for commit in item["commits"]] == hashes
    assert shop.user("report", "2026-W37").stdout.endswith(
        "**Done**\n\n- Coupon codes at checkout ([#118](https://github.com/acme/shop/pull/118))\n"
    )


@pytest.mark.parametrize(
    "message, title, branch, pr",
    [
        ("Merge pull request #5 from lin/feat/vat\n\nRound VAT", "Round VAT", "feat/vat", "#5"),
        ("Merge pull request #5 from lin/vat", "", "vat", "#5"),
        ("Merge pull request #5 from lin/feat/gift-cards\n\nFeat/gift cards", "Gift cards", "feat/gift-cards", "#5"),
        ("Round VAT (#5)\n\n* Try it", "Round VAT", "", "#5"),
        (
            "Merge branch 'vat' into 'main'\n\nRound VAT\n\nCloses #2\n\nSee merge request a/b!5",
            "Round VAT",
            "vat",
            "!5",
        ),
        ("Merge branch 'vat' into 'main'\n\nSee merge request a/b!5", "", "vat", "!5"),
        ("!5 税额取整\nMerge pull request !5 from 林/feat/vat", "税额取整", "feat/vat", "!5"),
        ("!5 税额取整\n\nMerge pull request !5 from 林/vat", "税额取整", "vat", "!5"),
        ("!5 税额取整\n* 试一试", "税额取整", "", "!5"),
        ("Merged in feat/vat (pull request #5)\n\nRound VAT\n\nApproved-by: Sam", "Round VAT", "feat/vat", "#5"),
        ("Merged in vat (pull request #5)\n\nApproved-by: Sam", "", "vat", "#5"),
        ("Pull request #5: Round VAT\n\nMerge in A/shop from vat to main", "Round VAT", "vat", "#5"),
        ("Merge pull request #5 in A/shop from vat to main\n\n* commit 'abc':\n  Try", "", "vat", "#5"),
        ("Merge pull request 'Round VAT' (#5) from vat into main", "Round VAT", "vat", "#5"),
        ("Merge branch 'feat/vat'\n\n# Conflicts:\n#\ta.py", "", "feat/vat", ""),
        ("Merge remote-tracking branch 'origin/feat/vat' into main", "", "feat/vat", ""),
        ("Merge duplicate rows on import", "Merge duplicate rows on import", "", ""),
    ],
)
def test_the_wording_of_each_forge_is_read(message, title, branch, pr):
    assert read_merge_message(message) == (title, branch, pr)


def test_only_a_known_host_gets_a_link():
    assert pull_request_url("gitlab.com/a/b/c", "!5") == "https://gitlab.com/a/b/c/-/merge_requests/5"
    assert pull_request_url("gitee.com/a/b", "!5") == "https://gitee.com/a/b/pulls/5"
    assert pull_request_url("github.com-work/a/b", "#5") == pull_request_url("/srv/git/shop", "#5") == ""


@pytest.mark.parametrize("command", ["pull --rebase --autostash", "pull --ff-only origin", "merge origin/main"])
def test_catching_up_with_the_remote_lands_nothing_again(shop, home, command):
    shop.commit("Round VAT")
    shop.commit("Fix the footer")
    shop.git("clone", "--bare", shop.folder, home / "remote.git")
    shop.git("remote", "set-url", "origin", home / "remote.git")
    shop.git("reset", "--hard", "HEAD~2")
    shop.git("fetch")
    shop.git("branch", "--set-upstream-to=origin/main")
    shop.at("2026-09-15").git(*command.split())
    assert shop.lines() == {"done": ["Round VAT", "Fix the footer"]}


def test_work_that_was_reverted_by_a_pull_request_is_done_once_it_lands_again(shop):
    [first] = shop.branch("cache", "Cache prices")
    shop.merge("cache", "Merge pull request #5 from acme/cache\n\nPrice cache")
    shop.branch("undo")
    shop.git("revert", "--no-edit", "-m", "1", "main")
    shop.merge("undo", 'Merge pull request #6 from acme/undo\n\nRevert "Price cache"')
    assert shop.lines() == {}
    shop.at("2026-09-15").branch("again")
    shop.git("cherry-pick", first)
    shop.merge("again", "Merge pull request #7 from acme/again\n\nPrice cache, second try")
    assert (shop.lines().get("done"), shop.lines(NEXT_WEEK)) == (None, {"done": ["Price cache, second try (#7)"]})


def test_on_gitlab_a_number_with_a_hash_is_an_issue(user, home):
    shop = Shop(user, home, remote="git@gitlab.com:acme/shop.git")
    shop.commit("Fix the login (#42)")
    assert [item["prs"] for item in shop.report()["done"]] == [[]] and "http" not in user("report", "2026").stdout


def test_pruning_changes_no_merged_task_and_ends_an_unmerged_one(shop):
    shop.branch("refunds", "Split the amount")
    shop.squash("refunds", "Partial refunds (#7)", by=COLLEAGUE)
    shop.branch("idea", "Try an idea")
    shop.user("run")
    for command in ("checkout main", "branch -D refunds idea", "reflog expire --expire=all --all", "gc --prune=now"):
        shop.git(*command.split())
    assert shop.lines() == {"done": ["Partial refunds (#7)"]}


def test_a_commit_with_a_wrong_date_hides_none_below_it(shop):
    shop.commit("Round VAT")
    shop.at("2020-01-01").commit("From a machine with a wrong clock", by=COLLEAGUE)
    shutil.rmtree(shop.user.root / "cache")
    assert shop.lines() == {"done": ["Round VAT"]}


def test_a_branch_may_have_any_name(shop):
    shop.branch("a\u2028b", "Split the amount")
    assert shop.lines() == {"open": ["Split the amount: 1 commit, not merged"]}


def test_a_rebased_branch_lands_when_it_is_rebased_and_counts_once(shop):
    shop.branch("gift-cards", "Add gift cards", "Test gift cards")
    shop.git("update-ref", "refs/remotes/origin/gift-cards", "HEAD")  # which keeps the old versions
    shop.user("run")
    shop.at("2026-09-15").git("checkout", "main")
    shop.commit("Something else", by=COLLEAGUE)
    shop.git("rebase", "main", "gift-cards")
    shop.git("checkout", "main")
    shop.git("merge", "--ff-only", "gift-cards")
    assert shop.lines() == {"open": ["Gift cards: 2 commits"]}
    assert shop.lines(NEXT_WEEK) == {"done": ["Gift cards: 2 commits"]}
    assert shop.user.json("projects")[0]["commits"] == 2


def test_a_fast_forward_lands_on_its_own_day_though_the_branch_is_gone(shop):
    shop.branch("gift-cards", "Add gift cards")
    shop.at("2026-09-15").git("checkout", "main")
    shop.git("merge", "gift-cards")
    shop.git("branch", "-d", "gift-cards")
    assert not shop.report()["done"]
    assert [item["branches"] for item in shop.report(NEXT_WEEK)["done"]] == [["gift-cards"]]


@pytest.mark.parametrize("message", [None, "Merge pull request #3 from acme/gift-cards"])
def test_a_merge_with_no_title_is_named_by_its_branch_or_its_commit(shop, message):
    shop.branch("gift-cards", "Add gift cards", "Fix lint")
    shop.merge("gift-cards", message, by=ME)
    shop.branch("x1", "Round VAT per line")
    shop.merge("x1", message and "Merge pull request #4 from acme/x1", by=ME)
    assert [item["title"] for item in shop.report()["done"]] == ["Gift cards", "Round VAT per line"]


@pytest.mark.parametrize("default", ["master", "trunk", "stable", "主干"])
def test_the_default_branch_may_have_any_name(user, home, default):
    shop = Shop(user, home, default, remote="")
    shop.commit("Round VAT per line")
    shop.branch("refunds", "Split the amount")
    assert shop.lines() == {"done": ["Round VAT per line"], "open": ["Split the amount: 1 commit, not merged"]}


def test_what_only_the_remotes_default_branch_has_is_merged(user, home):
    shop = Shop(user, home, "production")
    shop.pull_request(9, "vat", "Round VAT")
    shop.git("update-ref", "refs/remotes/origin/production", "HEAD")
    shop.git("symbolic-ref", "refs/remotes/origin/HEAD", "refs/remotes/origin/production")
    shop.git("checkout", "vat")
    shop.git("branch", "-D", "production")
    assert shop.lines() == {"done": ["Round VAT (#9)"]}


def test_a_pull_that_merges_does_not_hide_the_pull_requests_it_brings(shop):
    start = shop.git("rev-parse", "HEAD")
    shop.pull_request(9, "vat", "Round VAT")
    shop.git("checkout", "-b", "elsewhere")
    shop.git("checkout", "-B", "main", start)
    shop.commit("Fix the footer")
    shop.merge("elsewhere", "Merge branch 'main' of github.com:acme/shop", by=ME)
    assert sorted(shop.lines()["done"]) == ["Fix the footer", "Round VAT (#9)"]


def test_pull_requests_into_develop_land_there_and_not_again_with_the_release(shop):
    shop.git("branch", "develop")
    shop.branch("vat", "Round it")
    shop.merge("vat", "Merge pull request #9 from acme/vat\n\nRound VAT", into="develop")
    assert shop.lines() == {"done": ["Round VAT (#9)"]}
    shop.at("2026-09-15").merge("develop", "Merge pull request #10 from acme/develop\n\nRelease 2")
    assert (shop.lines(), shop.lines(NEXT_WEEK)) == ({"done": ["Round VAT (#9)"]}, {})


def test_commits_that_land_inside_another_pull_request_are_not_in_progress(shop):
    shop.branch("mine", "Add the session key")
    shop.git("checkout", "-b", "valkey")
    shop.commit("Move sessions", by=COLLEAGUE, lines=100)
    shop.merge("valkey", "Merge pull request #115 from acme/valkey\n\nMove sessions to Valkey")
    report = shop.report()
    assert [(one["text"], one["role"]) for one in report["done"]] == [("Move sessions to Valkey (#115)", "helper")]
    assert not report["open"]


@pytest.mark.parametrize("count", [1, 4])
def test_pull_requests_into_another_branch_land_with_that(shop, count):
    shop.branch("staging")
    for number in range(1, count + 1):
        shop.branch(f"b{number}", f"Step {number}")
        shop.merge(f"b{number}", f"Merge pull request #{number} from acme/b{number}\n\nPart {number}", into="staging")
    assert "done" not in shop.lines()
    shop.at("2026-09-15").merge("staging", "Merge pull request #9 from acme/staging\n\nAll of it")
    assert [item["prs"] for item in shop.report(NEXT_WEEK)["done"]] == ([[9]] if count == 1 else [[1], [2], [3], [4]])
    assert shop.lines(NEXT_WEEK)["done"][0] == ("All of it; Part 1 (#9)" if count == 1 else "Part 1 (#1)")


def test_an_amended_commit_counts_once(shop):
    shop.commit("Add coupons")
    shop.user("run")
    shop.write("more.py")
    shop.git("add", "-A")
    shop.git("commit", "--amend", "-m", "Add coupons and vouchers")
    [item] = shop.report()["done"]
    assert item["commits"] == [
        {"hash": shop.git("rev-parse", "--short=7", "HEAD"), "subject": "Add coupons and vouchers"}
    ]
    assert [action[3] for action in shop.user.actions("2026-09-07")[1:]] == ["Add coupons and vouchers"]


@pytest.mark.parametrize("days_later", [0, 60])
@pytest.mark.parametrize("way", ["direct", "merge", "squash"])
def test_reverted_work_is_not_done(shop, way, days_later):
    if way == "direct":
        landed = shop.commit("Cache prices")
    elif way == "merge":
        landed = shop.pull_request(4, "cache", "Cache prices")
    else:
        shop.branch("cache", "Try it")
        landed = shop.squash("cache", "Cache prices (#4)")
    shop.commit("Round VAT")
    assert len(shop.report()["done"]) == 2
    if days_later:
        shop.at("2026-10-01").commit("Between", by=COLLEAGUE)
        shop.user("run")
        shop.at("2026-11-06")
    shop.git("revert", "--no-edit", *(["-m", "1"] if way == "merge" else []), landed)
    assert shop.lines("2026", "2026-11-08") == {"done": ["Round VAT"]}
    shop.git("revert", "--no-edit", "HEAD")
    assert any(text.startswith("Cache prices") for text in shop.lines()["done"])


def test_a_commit_that_was_reset_or_moved_to_a_branch_is_no_longer_done(shop):
    shop.commit("Split the amount")
    shop.commit("A mistake")
    assert len(shop.report()["done"]) == 2
    shop.git("branch", "refunds", "HEAD~")
    shop.git("reset", "--hard", "HEAD~2")
    assert shop.lines() == {"open": ["Split the amount: 1 commit, not merged"]}
    shop.git("branch", "-D", "refunds")
    assert shop.lines() == {} and shop.user.json("projects")[0]["commits"] == 0


def test_a_tools_branch_with_a_root_of_its_own_is_no_work(shop):
    shop.git("checkout", "--orphan", "gh-pages")
    shop.commit("Deploy the site")
    assert shop.lines() == {}


def test_a_person_who_commits_only_by_hand_gets_a_line_for_each_run_of_related_commits(shop):
    shop.at("2026-09-08").commit("Add the tax table", ["tax.py", "rates.py"])
    shop.commit("Test the tax table", ["tax.py"])
    shop.commit("Fix the footer", ["footer.html"])
    shop.at("2026-09-10").commit("支持部分退款", ["tax.py"])
    assert shop.lines() == {"done": ["Add the tax table; Test the tax table", "Fix the footer", "支持部分退款"]}
    assert shop.user.json("days")[0] == {"date": "2026-09-10", "title": "支持部分退款"}
    assert shop.user.found("部分退款") == ["2026-09-10"]
    assert shop.user.found(shop.git("rev-parse", "--short", "HEAD")) == ["2026-09-10"]


def test_commits_from_before_the_diarys_first_day_stay_out_but_their_merge_counts(shop):
    shop.at("2026-08-20").commit("Too early")
    shop.branch("vat", "Also too early")
    shop.at("2026-09-08").merge("vat", "Merge pull request #9 from acme/vat\n\nRound VAT")
    assert shop.lines("2026") == {"done": ["Round VAT (#9)"]}
    assert [day["date"] for day in shop.user.json("days")] == ["2026-09-08", "2026-09-07"]


def test_a_clone_that_is_behind_does_not_undo_what_another_knows(shop, home):
    shop.branch("refunds", "Split the amount")
    shop.git("checkout", "main")
    shop.git("clone", shop.folder, home / "shop-2")
    shop.session("s2").user("Look at `a.py`", cwd=(home / "shop-2").as_posix()).give(shop.user)
    shop.squash("refunds", "Partial refunds (#7)")
    shop.git("branch", "-D", "refunds")
    assert shop.lines() == {"done": ["Partial refunds (#7)"]}
    (shop.folder / ".git").rename(home / "gone")
    shop.git("branch", "anything", folder=home / "shop-2")
    assert shop.lines() == {"done": ["Partial refunds (#7)"]}
