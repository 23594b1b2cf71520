"""From a line or a file to its commit and conversation, with real git."""

import pytest
from support.shop import COLLEAGUE
from support.why import Talk, changes, quotes, sessions

ASKED, EXPLAINED = (
    "Raise the timeout, the gateway is slow",
    "The timeout is 60 now, since the gateway takes 45 seconds.",
)
TIMEOUT, RETRIES = "GATEWAY_TIMEOUT_IN_SECONDS_FOR_PAYMENTS = 60\n", "RETRIES = 3\n"
NO_CONVERSATION = "The diary shows no conversation behind it."


def raise_timeout(shop, path="pay.py", **place):
    return Talk(shop, "timeout", **place).turn(ASKED, path, TIMEOUT, EXPLAINED).end()


def add_retries(shop, path="pay.py", **place):
    return Talk(shop, "retries", **place).turn("Give up after three tries", path, RETRIES, "It tries thrice.").end()


def test_a_line_leads_to_its_commit_task_and_words(shop):
    shop.git("checkout", "-b", "SHOP-41-gateway")
    raise_timeout(shop)
    commit = shop.commit_all("Wait longer")
    add_retries(shop)
    shop.commit_all("Retry")
    shop.merge("SHOP-41-gateway", "Merge pull request #118 from acme/SHOP-41-gateway\n\nSurvive a slow gateway")
    [change] = changes(shop, "pay.py:1")
    assert (change["date"], change["commit"], change["subject"]) == ("2026-09-07", commit, "Wait longer")
    assert (change["prs"], change["sessions"], quotes(change)) == ([118], ["timeout"], [ASKED, EXPLAINED])
    assert sessions(shop, "pay.py") == [["retries"], ["timeout"]]
    text = shop.user.tool("memory_why", path=str(shop.folder / "pay.py"), line=1).text
    assert text.startswith("<daymem-history>") and "Task: Survive a slow gateway (SHOP-41, #118), merged" in text
    message = change["passages"][0]["message"]
    assert f"(2026-09-07, message {message}): {ASKED}" in text and "three tries" not in text
    assert ASKED in shop.user.tool("memory_read", date="2026-09-07", message=message).text


@pytest.mark.parametrize("history", ["kept", "pruned", "never seen"])
@pytest.mark.parametrize("by", ["Lin <lin@example.com>", COLLEAGUE])
def test_a_squash_is_narrowed_to_the_conversation_of_the_line(shop, history, by):
    shop.git("checkout", "-b", "gateway")
    shop.user.configure(read_git=history != "never seen")
    for work in (raise_timeout, add_retries, lambda shop: Talk(shop, "docs").turn("Write a guide", "guide.md").end()):
        work(shop)
        shop.commit_all(f"Step at {shop.time}")
    shop.user("run")
    steps = "".join(f"\n\n* {subject}" for subject in shop.git("log", "--format=%s", "main..").splitlines())
    squash = shop.squash("gateway", f"Gateway (#7){steps}\n\nCo-authored-by: Lin <lin@example.com>", by=by)
    if history != "kept":
        shop.git("branch", "-D", "gateway")
        shop.git("reflog", "expire", "--expire=all", "--all")
        shop.git("gc", "--prune=now")
    shop.user.configure(read_git=True)
    [change] = changes(shop, "pay.py:1")
    assert (change["commit"], change["prs"], change["sessions"]) == (squash, [7], ["timeout"])
    assert quotes(change) == [ASKED, EXPLAINED]
    assert sessions(shop, "pay.py") == [["timeout", "retries"]]
    [change] = changes(shop, "pay.py:2")  # no word of this line was said, so only the branch's commits can tell
    if history == "kept":
        assert change["sessions"] == ["retries"]
    else:
        assert change["sessions"] == ["timeout", "retries"] and "which of 2 turns" in change["remark"]


def test_a_colleagues_line_in_a_shared_squash_has_no_conversation(shop):
    shop.git("checkout", "-b", "gateway")
    raise_timeout(shop)
    shop.commit_all("Wait longer")
    shop.commit("Theirs", {"pay.py": RETRIES}, by=COLLEAGUE)
    shop.squash("gateway", "Gateway (#7)\n\n* Wait longer\n\n* Theirs")
    assert (sessions(shop, "pay.py:1"), sessions(shop, "pay.py:2")) == ([["timeout"]], [[]])


@pytest.mark.parametrize("is_read_again", [True, False])
@pytest.mark.parametrize("way", ["rebase", "amend", "cherry-pick"])
def test_a_rewritten_commit_keeps_its_conversation(shop, way, is_read_again):
    shop.git("checkout", "-b", "gateway")
    raise_timeout(shop)
    first = shop.commit_all("Wait longer")
    shop.user("run")
    shop.at("2026-09-09").git("checkout", "main")
    shop.commit("Something else", by=COLLEAGUE)
    if way == "cherry-pick":
        shop.git("cherry-pick", first)
    else:
        shop.git("checkout", "gateway")
        shop.git(*{"rebase": ("rebase", "main"), "amend": ("commit", "--amend", "-m", "Be patient")}[way])
    [change] = changes(shop, "pay.py:1", run=is_read_again)
    assert change["commit"] == shop.git("rev-parse", "--short=7", "HEAD") != first
    assert (quotes(change), change["subject"]) == ([ASKED, EXPLAINED], shop.git("log", "-1", "--format=%s"))


def test_a_commit_that_was_made_anew_from_another_branch_keeps_its_conversation(shop):
    shop.git("checkout", "-b", "gateway")
    raise_timeout(shop)
    first = shop.commit_all("Wait longer")
    shop.at("2026-09-09").git("checkout", "-b", "release", "main")
    shop.git("cherry-pick", "-n", first)
    shop.commit_all("Wait longer")
    assert sessions(shop, "pay.py:1") == [["timeout"]]


@pytest.mark.parametrize("rename", ["committed twice", "staged", "only on disk", "with the edit"])
def test_a_renamed_file_keeps_its_conversation(shop, rename):
    shop.commit("Add pay", {"pay.py": "".join(f"old_{number} = 0\n" for number in range(9))}, by=COLLEAGUE)
    raise_timeout(shop)
    if rename != "with the edit":
        shop.commit_all("Wait longer")
    (shop.folder / "pay.py").rename(shop.folder / "付款 new.py")
    if rename == "committed twice":
        shop.git("add", "-A")
        shop.git("mv", "付款 new.py", "between.py")
        shop.git("commit", "-m", "Rename", by=COLLEAGUE)
        shop.git("mv", "between.py", "付款 new.py")
    if rename != "only on disk":
        shop.git("add", "-A")
    if rename in ("committed twice", "with the edit"):
        shop.git("commit", "-m", "Rename again")
    assert sessions(shop, "付款 new.py:10") == [["timeout"]] and sessions(shop, "付款 new.py:1") == [[]]
    assert list(filter(None, sessions(shop, "付款 new.py"))) == [["timeout"]]


def test_a_file_that_the_agent_renamed_before_its_first_commit_keeps_its_request(shop):
    talk = Talk(shop, "timeout").turn(ASKED, "draft.py", TIMEOUT, EXPLAINED)
    talk.session.user("Put that with the other modules please").run("mkdir lib && mv draft.py lib/pay.py").agent("Ok.")
    (shop.folder / "lib").mkdir()
    (shop.folder / "draft.py").rename(shop.folder / "lib/pay.py")
    talk.end()
    assert ASKED in quotes(changes(shop, "lib/pay.py:1")[0])
    shop.commit_all("Wait longer")
    assert ASKED in quotes(changes(shop, "lib/pay.py:1")[0])


def test_a_copy_has_not_the_conversation_of_its_original(shop):
    raise_timeout(shop)
    shop.commit_all("Wait longer")
    shop.commit("Copy", {"copy.py": TIMEOUT, "pay.py": RETRIES}, by=COLLEAGUE)
    assert sessions(shop, "copy.py") == sessions(shop, "copy.py:1") == [[]]


@pytest.mark.parametrize("way", ["indented", "moved to another file", "listed as a reformatting"])
def test_a_line_is_followed_through_a_commit_that_only_moved_it(shop, way):
    shop.commit("Add files", {"pay.py": "import os\n", "other.py": "import sys\n"}, by=COLLEAGUE)
    raise_timeout(shop)
    shop.commit_all("Wait longer")
    rest = {"indented": f"    {TIMEOUT}", "listed as a reformatting": TIMEOUT.replace("60", "60;")}.get(way, "")
    (shop.folder / "pay.py").write_text(f"import os\n{rest}")
    shop.commit("Tidy", {"other.py": "\n" if rest else TIMEOUT}, by=COLLEAGUE)
    if way.startswith("listed"):
        shop.write(".git-blame-ignore-revs", shop.git("rev-parse", "HEAD") + "\n")
    tidy, origin = changes(shop, "pay.py:2" if rest else "other.py:2")
    assert (tidy["sessions"], origin["sessions"]) == ([], ["timeout"]) and "only moved" in tidy["remark"]


def test_no_conversation_is_offered_for_what_none_lies_behind(shop):
    shop.commit("By a colleague", {"pay.py": "theirs = 1\n"}, by=COLLEAGUE)
    raise_timeout(shop)
    shop.commit("Wait longer", {"by hand.py": "mine = 1\n"})
    Talk(shop, "chat").turn("What is the capital of Peru?", report="Lima.").end()
    shop.commit("By hand", {"pay.py": "mine = 2\n"})
    shop.write("pay.py", "unsaved = 3\n")
    shop.user("run")
    for place in ("pay.py:1", "pay.py:3", "pay.py:4", "by hand.py", "README.md:1"):
        text = shop.user("why", shop.folder / place).stdout
        assert NO_CONVERSATION in text and "Lima" not in text and "gateway" not in text, place
        assert sessions(shop, place, run=False) == [[]]
    assert "By a colleague (by Sam)" in shop.user("why", shop.folder / "pay.py:1").stdout
    assert "older than the diary" in shop.user("why", shop.folder / "README.md:1").stdout


@pytest.mark.parametrize("reads_git", [True, False])
def test_a_line_has_its_conversation_before_its_commit_and_before_the_next_run(shop, reads_git):
    shop.user.configure(read_git=reads_git)
    raise_timeout(shop)
    [change] = changes(shop, "pay.py:1")
    assert (change["commit"], change["date"], quotes(change)) == ("", "2026-09-07", [ASKED, EXPLAINED])
    commit = shop.commit_all("Wait longer")
    shop.write("pay.py", "by_hand = 1\n")
    waiting, made = changes(shop, "pay.py", run=False)
    assert (waiting["sessions"], made["commit"], made["sessions"]) == ([], commit, ["timeout"])


def test_each_worktree_and_clone_has_its_own_lines(shop, home):
    shop.commit("Add pay", {"pay.py": "import os\n"}, by=COLLEAGUE)
    tree = home / "shop-gateway"
    shop.git("worktree", "add", "-b", "gateway", tree)
    raise_timeout(shop, folder=tree, branch="gateway")
    add_retries(shop)
    assert (sessions(shop, tree / "pay.py:2"), sessions(shop, "pay.py:2")) == ([["timeout"]], [["retries"]])
    shop.git("commit", "-am", "Wait longer", folder=tree)
    shop.git("clone", "-b", "gateway", shop.folder, home / "never seen")
    assert (sessions(shop, home / "never seen/pay.py:2"), sessions(shop, "pay.py:2")) == ([["timeout"]], [["retries"]])


@pytest.mark.parametrize("has_one_folder", [False, True])
def test_an_edit_on_main_goes_with_the_branch_that_its_session_got_later(shop, home, has_one_folder):
    shop.commit("Add pay", {"pay.py": "import os\n"}, by=COLLEAGUE)
    tree = home / "shop-retries"
    shop.git("worktree", "add", "-b", "retries", tree)
    talk = raise_timeout(shop)
    other = Talk(shop, "retries", shop.folder if has_one_folder else tree, "retries")
    other.session.user("Give up after three tries").edit("pay.py")
    other.end()
    (tree / "pay.py").write_text(f"import os\n{RETRIES}")
    shop.git("commit", "-am", "Retry", folder=tree)
    shop.git("checkout", "-b", "gateway")
    talk.session.shared["gitBranch"] = "gateway"
    talk.turn("Thanks").end()
    shop.commit_all("Wait longer")
    assert (sessions(shop, "pay.py:2"), sessions(shop, tree / "pay.py:2")) == ([["timeout"]], [["retries"]])


def test_a_conflict_that_the_agent_resolved_has_its_conversation(shop):
    shop.commit("Add pay", {"pay.py": "import os\n"}, by=COLLEAGUE)
    shop.branch("gateway", "Begin")
    shop.git("checkout", "main")
    shop.commit("Theirs", by=COLLEAGUE)
    shop.git("checkout", "gateway")
    shop.git("merge", "--no-commit", "main")
    raise_timeout(shop)
    merge = shop.commit_all("Merge branch 'main' into gateway")
    [change] = changes(shop, "pay.py:2")
    assert (change["commit"], change["sessions"]) == (merge, ["timeout"])


@pytest.mark.parametrize(
    ("command", "has_written"),
    [
        ("sed -i 's/30/60/' lib/pay.py", True),
        ("cd lib && cat >> pay.py <<EOF\nx\nEOF", True),
        ("Add-Content -Path lib\\pay.py -Value 'x'", True),
        ("sed -n 1p lib/pay.py && git diff lib/pay.py > /tmp/out", False),
        ("cp lib/pay.py backup.py; echo x > pay.py", False),
    ],
)
def test_a_command_that_wrote_the_file_counts_as_an_edit(shop, command, has_written):
    talk = Talk(shop, "timeout")
    talk.session.user(ASKED).run(command).agent(EXPLAINED)
    talk.end()
    shop.at("2026-09-08").commit("Wait longer", {"lib/pay.py": TIMEOUT})
    assert quotes(changes(shop, "lib/pay.py:1")[0]) == [ASKED, EXPLAINED] * has_written


@pytest.mark.parametrize(("named", "is_quoted"), [("lib/pay.py", True), ("tests/pay.py", False), ("repay.py", False)])
def test_without_an_edit_only_talk_that_names_the_file_is_quoted(shop, named, is_quoted):
    Talk(shop, "timeout").turn(ASKED, report=f"A subagent has changed {named}.").end()
    shop.commit("Wait longer", {"lib/pay.py": TIMEOUT})
    shop.user("run")
    text = shop.user("why", shop.folder / "lib/pay.py").stdout
    assert (ASKED in text, "No log shows an edit" in text) == (is_quoted, is_quoted)


def test_a_shallow_clone_does_not_give_old_lines_to_its_first_commit(shop, home):
    shop.commit("Add pay", {"pay.py": "import os\n"}, by=COLLEAGUE)
    raise_timeout(shop)
    shop.commit_all("Wait longer")
    shop.git("clone", "--depth=1", shop.folder.as_uri(), home / "shallow")
    [change] = changes(shop, home / "shallow/pay.py:1")
    assert change["sessions"] == [] and "history begins here" in change["remark"]


@pytest.mark.parametrize("step", ["edited", "committed", "rule not published", "squashed by a colleague", "forgotten"])
def test_a_private_or_forgotten_conversation_leaves_no_trace(shop, step):
    shop.git("checkout", "-b", "walrus")
    Talk(shop, "secret").turn("Price the walrus", "pay.py", TIMEOUT, "The walrus is priced.").end()
    if step != "edited":
        shop.commit_all("Add the walrus")
    if step.startswith("squashed"):
        shop.squash("walrus", "Add the walrus (#7)", by=COLLEAGUE)
    shop.user("run")
    if step == "forgotten":
        shop.user("forget", "--session", "secret", "--yes")
    elif step == "rule not published":
        shop.user.site.rename(before := shop.user.folder / "before")
        shop.user("private", "add", "--session", "secret")
    else:
        shop.user("private", "add", "--session", "secret")
    site = before if step == "rule not published" else shop.user.site
    for place in (shop.folder / "pay.py", shop.folder / "pay.py:1", shop.folder):
        text = shop.user.tool("memory_why", site, path=str(place)).text
        assert "no conversation" in text
        text += (
            shop.user("why", place, "--site", site).stdout + shop.user("why", place, "--site", site, "--json").stdout
        )
        assert (
            "walrus" not in text
            and '"secret"' not in text
            and "private" not in text.replace(shop.folder.as_posix(), "")
        )
    assert ("Price the walrus" in shop.user("why", shop.folder / "pay.py:1", "--private").stdout) == (
        step != "forgotten"
    )


def test_git_runs_no_program_of_the_repositorys_and_no_content_is_shown(shop, home):
    token = "ghp_" + "a1B2c3D4e5" * 3 + "a1B2c3"
    shop.commit(f"Use {token}", {"pay.py": "hunter2hunter2\n", ".gitattributes": "* filter=x diff=x\n"}, by=COLLEAGUE)
    for key in ("filter.x.clean", "diff.x.textconv", "diff.x.command", "diff.external", "core.fsmonitor"):
        shop.git("config", key, f"touch '{home.as_posix()}/ran'; cat")
    shop.git("config", "blame.ignoreRevsFile", "not-there")
    shop.write("pay.py", "hunter3hunter3\n")
    text = "".join(shop.user("why", shop.folder / place).stdout for place in ("pay.py", "pay.py:1", "pay.py:2"))
    assert not (home / "ran").exists() and "Git cannot tell" not in text
    assert "Use [REDACTED]" in text and "hunter" not in text


def test_a_long_history_is_short_and_every_change_can_be_reached(shop):
    talk = Talk(shop, "long")
    commits = []
    for number in range(36):
        talk.turn(
            f"第{number}个要求：" + "请把这里改好。" * 200,
            "pay.py",
            report=f"第{number}个说明。" + "已经改好了。" * 200,
        )
        shop.time = talk.session.time
        commits.insert(0, shop.commit_all(f"改动 {number}"))
    talk.end()
    assert [change["commit"] for change in changes(shop, "pay.py")] == commits
    offset = 0
    while True:
        text = shop.user.tool("memory_why", path=str(shop.folder / "pay.py"), offset=offset).text
        assert len(text) < 5000 and len(text.encode()) < 20_000 and f"第{35 - offset}个要求" in text
        left_out = len([commit for commit in commits[offset:] if commit not in text])
        assert (f"{left_out} change" in text.rpartition("</daymem-history>")[2]) == bool(left_out)
        if "offset=" not in text:
            break
        offset = int(text.partition("offset=")[2].partition(".")[0])
        assert f"第{36 - offset}个要求" in text
    assert "第0个要求" in text
    assert shop.user.tool("memory_why", path=str(shop.folder / "pay.py"), offset=36).failed


def test_a_conversation_whose_words_are_gone_is_still_named(shop):
    raise_timeout(shop)
    shop.commit_all("Wait longer")
    shop.at("2026-09-14").session("later").user("Hello").give(shop.user)
    shop.user.configure(retention_days=2)
    shop.user("run", "--yes")
    [change] = changes(shop, "pay.py:1")
    assert (change["sessions"], change["passages"]) == (["timeout"], [])
    assert "only the summary is kept" in shop.user("why", shop.folder / "pay.py:1").stdout
