"""A project is its repository."""

import json
import os
import shutil
import sqlite3
from contextlib import closing

import pytest
from support.claude import Session
from support.git import commit, git, repository, worktree
from support.user import User, holders, shared, tree, write_jsonl

from daymem.core.repositories import remote_address

DAY, NEXT_DAY = "2026-10-27", "2026-10-28"


def work(name, folder, topic, branch="main", day=DAY):
    session = Session(name, day, cwd=folder.as_posix() if hasattr(folder, "as_posix") else folder, branch=branch)
    return session.user(f"Fix the {topic} bug.").edit(f"{topic}.py").agent(f"The {topic} bug is fixed.")


def projects(user):
    return {one["name"]: one["conversations"] for one in user.json("projects")}


def conversations(user, day=DAY):
    return user.json("read", day)["conversations"]


def report(user, *options):
    return user("report", DAY, *options).stdout


def prompt(user, folder):
    return user("prompt", "--cwd", folder, "--today", NEXT_DAY).stdout


def read_again(user):
    for log in (user.folder / "logs").iterdir():
        os.utime(log, ns=(0, log.stat().st_mtime_ns + 1000))
    user("ingest", user.folder / "logs")
    user("run")


@pytest.mark.parametrize("known_by", ["remote", "first commit", "path"])
def test_two_repositories_with_one_folder_name_are_two_projects(user, home, known_by):
    for owner, topic in (("acme", "refund"), ("globex", "walrus")):
        if known_by != "path":
            repository(home / owner / "api", f"git@example.com:{owner}/api.git" if known_by == "remote" else "")
        work(owner, home / owner / "api", topic).give(user)
    assert projects(user) == {"acme/api": 1, "globex/api": 1}
    for text in (report(user, "--project", "acme/api"), report(user, "--project", home / "acme/api")):
        assert "refund" in text and "walrus" not in text
    assert "refund" in prompt(user, home / "acme/api") and "walrus" not in prompt(user, home / "acme/api")
    assert "acme/api or globex/api" in user("report", "--project", "api", fails=True).stderr
    assert user.found("bug", project="globex/api") == [DAY] and user.found("refund", project="globex/api") == []
    user("private", "add", "--project", "globex/api")
    assert "refund" in report(user) and "walrus" not in report(user)


@pytest.mark.parametrize("remote", ["https://example.com/acme/shop.git", ""])
def test_clones_and_worktrees_are_one_project_also_once_they_are_removed(user, home, remote):
    main = repository(home / "shop", remote)
    git(home, "clone", main, "second")
    folders = [main / "src", home / "second", worktree(main, home / "gift", "gift-cards")]
    (main / "src").mkdir()
    for number, folder in enumerate(folders):
        work(f"s{number}", folder, ("cart", "refund", "voucher")[number]).give(user)
    assert projects(user) == {"shop": 3}
    git(main, "worktree", "remove", home / "gift")
    shutil.rmtree(home / "second")
    work("late", home / "gift", "latecomer").give(user)
    read_again(user)
    (user.root / "state.json").unlink()
    read_again(user)
    assert projects(user) == {"shop": 4} and "refund" in report(user, "--project", "second")
    git(home, "clone", main, "never seen")
    assert "latecomer" in prompt(user, home / "never seen")


def test_a_checkout_that_was_gone_before_its_log_was_read_is_known_by_its_branch_or_its_commit(user, home):
    main = repository(home / "shop")
    git(main, "branch", "gift-cards")
    work("main", main, "cart").give(user)
    work("detached", home / "shop-gift-cards", "conflict", branch="HEAD").give(user)
    work("by-branch", home / "shop-gift-cards", "voucher", branch="gift-cards").give(user)
    work("by-commit", home / "tryout", "stock").commit(commit(main, "Lock the stock"), "Lock the stock").give(user)
    work("unrelated", home / "blog", "feed", branch="gift").commit("abc1234", "Add a feed").give(user)
    shutil.rmtree(worktree(main, home / "wt1", "hurry"))
    work("deleted by hand", home / "wt1", "price", branch="hurry").give(user)
    assert projects(user) == {"shop": 5, "blog": 1}


def test_a_repository_stays_one_project_when_it_gets_a_remote_and_when_that_moves(user, home):
    folder = home / "shop"
    folder.mkdir()
    steps = [
        lambda: None,
        lambda: repository(folder),
        lambda: git(folder, "remote", "add", "origin", "https://example.com/me/shop"),
        lambda: git(folder, "remote", "set-url", "origin", "git@example.org:acme/shop.git"),
    ]
    for number, step in enumerate(steps):
        step()
        work(f"s{number}", folder, f"topic{number}").give(user)
    assert projects(user) == {"shop": 4}


def test_another_devices_copy_is_the_same_project_and_takeover_keeps_two_namesakes_apart(writer, device, home):
    for owner in ("acme", "globex"):
        work(owner, repository(home / owner / "api", f"https://example.com/{owner}/api"), owner).give(writer)
    copy = repository(home / "laptop" / "backend", "ssh://git@example.com:22/acme/api.git")
    work("away", copy, "refund").give(device)
    assert device.json("search", "refund", "--project", "acme/api")["hits"]
    writer("run")
    assert projects(writer) == {"acme/api": 2, "globex/api": 1}
    heir = User(home / "heir")
    heir("takeover", writer.site)
    work("later", home / "globex/api", "walrus").give(heir)
    assert projects(heir) == {"acme/api": 2, "globex/api": 2}


def test_a_remotes_credentials_are_not_stored(user, home):
    work("s", repository(home / "shop", "https://me:hunter2token@example.com/acme/shop.git"), "cart").give(user)
    assert holders(user.root, "example.com/acme/shop") and holders(user.root, "hunter2token") == []


@pytest.mark.parametrize(
    "url",
    [
        "https://Example.com/acme/api.git",
        "https://me:p@ss@example.com:8443/acme/api/",
        "git@example.com:acme/api.git",
        "ssh://git@example.com:22/acme/api",
        "example.com:/acme/api",
    ],
)
def test_every_way_to_reach_a_remote_is_one_address(url):
    assert remote_address(url) == "example.com/acme/api"


COMMITS_IN_BILLING = [
    'cd ../billing && git add -A && git commit -m "Round the invoice"',
    'git -C ../billing commit -m "Round the invoice"',
    '(cd ~/billing; git commit -m "Round the invoice") && ls',
    'pushd "$HOME/billing" && git commit -m "Round the invoice" && popd',
    'Set-Location -Path ..\\billing; git commit -m "Round the invoice"',
]


def into_billing(home, line=COMMITS_IN_BILLING[0]):
    session = work("s", home / "shop", "cart").user("Now round the invoice for Zorblatt.")
    session.edit((home / "billing/invoice.py").as_posix())
    return session.run(line, "[main 1a2b3c4] Round the invoice").agent("The invoice of Zorblatt is rounded.")


@pytest.fixture(params=["on disk", "gone"])
def two_repositories(request, home):
    for name in ("shop", "billing") if request.param == "on disk" else ():
        repository(home / name)


@pytest.mark.parametrize("line", COMMITS_IN_BILLING)
def test_work_counts_for_the_repository_that_it_touched(user, home, two_repositories, line):
    into_billing(home, line).give(user)
    shop, billing = conversations(user)
    assert (shop["project"], shop["files"], shop["commits"]) == ("shop", ["cart.py"], [])
    assert (billing["project"], billing["files"], len(billing["commits"])) == ("billing", ["invoice.py"], 1)
    assert "invoice" not in report(user, "--project", "shop") + prompt(user, home / "shop")
    assert user.found("Zorblatt", project="billing") == [DAY] and user.found("Zorblatt", project="shop") == []
    user("share", "--day", DAY, "--project", "shop", user.folder / "shop.html")
    shared_page = (user.folder / "shop.html").read_text(encoding="utf-8")
    assert "cart" in shared_page and "Zorblatt" not in shared_page


def test_exclude_and_private_reach_the_work_in_another_repository(user, home, two_repositories, tmp_path):
    into_billing(home).give(user)
    user("private", "add", "--project", "billing")
    assert "invoice" not in report(user) + user.tool("memory_search", query="Zorblatt round").text
    careful = User(tmp_path / "careful", exclude="billing")
    into_billing(home).give(careful)
    assert "cart" in report(careful) and holders(careful.root, "Zorblatt") == holders(careful.root, "invoice") == []


def test_a_look_into_another_repository_or_a_scratch_file_makes_no_conversation_there(user, home):
    repository(home / "shop"), repository(home / "billing"), repository(home / ".claude")
    session = work("s", home / "shop", "cart").user("How does billing do it?").run("cd ../billing && ls").run("ls")
    session.edit("/tmp/try/it.py").edit((home / ".claude/plans/plan.md").as_posix()).agent("By a table.").give(user)
    assert [one["project"] for one in conversations(user)] == ["shop"]


def test_a_turn_that_only_runs_another_repositorys_tests_is_that_ones(user, home):
    repository(home / "shop"), repository(home / "billing")
    session = work("s", home / "shop", "cart").user("Run the invoice tests.").run("cd ../billing && pytest")
    session.agent("All 12 invoice tests pass.").give(user)
    assert "invoice" in prompt(user, home / "billing") and "invoice" not in prompt(user, home / "shop")


@pytest.mark.parametrize("step", ["edit", "command", "edit in a plain folder"])
def test_the_talk_about_work_in_an_excluded_folder_stays_out_with_its_title(user, home, step):
    repository(home / "shop")
    (home / "billing").mkdir() if "plain" in step else repository(home / "billing")
    user.configure(exclude="~/billing")
    session = Session("s", DAY, cwd=(home / "shop").as_posix()).title("Zorblatt's merger").user("See to Zorblatt.")
    session.run("cd ../billing && pytest") if step == "command" else session.edit((home / "billing/a.py").as_posix())
    session.agent("Done for Zorblatt.").user("Why was it wrong?").agent("Zorblatt's price was fixed.")
    session.user("Now the cart.").edit("cart.py").agent("The cart is fixed.").give(user)
    assert holders(user.root, "Zorblatt") == [] and "cart" in report(user)


def test_two_repositories_that_began_as_copies_of_one_template_keep_their_own_work(user, home):
    repository(home / "starter", "https://example.com/oss/starter")
    for name, topic in (("acme", "refund"), ("globex", "walrus")):
        work(name, shutil.copytree(home / "starter", home / name), topic).give(user)
    for name, topic in (("acme", "invoice"), ("globex", "seal")):
        git(home / name, "remote", "set-url", "origin", f"https://example.com/{name}/{name}-site")
        work(f"{name} again", home / name, topic).give(user)
    assert projects(user) == {"acme-site": 2, "globex-site": 2} and "walrus" not in prompt(user, home / "acme")
    assert "covers 2 conversations" in user("private", "add", "--project", home / "globex").stdout


def test_a_session_in_the_home_folder_works_for_the_repository_that_it_edits(user, home):
    repository(home / "shop")
    session = Session("s", DAY, cwd=home.as_posix(), branch="").user("Is this mole dangerous?").agent("See a doctor.")
    session.user("Fix the cart total in shop.").edit("shop/cart.py").agent("The cart total is fixed.")
    session.title("A mole explained").give(user)
    assert "cart" in report(user, "--project", "shop") and "mole" not in report(user)
    user("export", home / "notes", "--project", "shop")
    assert holders(home / "notes", "cart") and holders(home / "notes", "mole") == []


@pytest.mark.parametrize("rows_first_read", range(5, 11))
def test_a_turn_goes_to_its_project_wherever_the_log_was_first_read_up_to(user, home, monkeypatch, rows_first_read):
    monkeypatch.setattr("daymem.ingest.bookmarks.SMALLEST_LOG", 0)
    repository(home / "shop"), repository(home / "billing")
    session, whole = into_billing(home), User(home / "whole")
    log = write_jsonl(home / "s.jsonl", session.rows[:rows_first_read])
    user("ingest", log)
    with log.open("a", encoding="utf-8") as file:
        file.writelines(json.dumps(row) + "\n" for row in session.rows[rows_first_read:])
    for one in (user, whole):
        one("ingest", log)
    for folder in ("l3", "actions"):
        assert tree(user.root / folder) == tree(whole.root / folder) != {}


def test_the_agents_own_cd_does_not_move_the_session_but_takes_its_commands_along(user, home):
    repository(home / "shop"), repository(home / "billing")
    session = work("s", home / "shop", "cart").user("Commit the invoice too.")
    session.run("cd ../billing").rows[-1]["cwd"] = session.shared["cwd"] = (home / "billing").as_posix()
    session.commit("1a2b3c4", "Round the invoice").agent("Done.").user("Why was the cart wrong?").give(user)
    assert [(one["project"], len(one["commits"])) for one in conversations(user)] == [("shop", 0), ("billing", 1)]
    assert user.messages()[-1].project.endswith("/shop")


def test_a_shell_tools_workdir_counts(user, home):
    repository(home / "shop"), repository(home / "billing")
    arguments = json.dumps({"cmd": "git commit -am Round", "workdir": str(home / "billing")})
    payloads = [
        ("session_meta", {"id": "t", "cwd": str(home / "shop")}),
        ("response_item", {"type": "message", "role": "user", "content": "Commit the invoice."}),
        ("response_item", {"type": "function_call", "name": "exec_command", "call_id": "c", "arguments": arguments}),
        ("response_item", {"type": "function_call_output", "call_id": "c", "output": "[main 1a2b3c4] Round"}),
    ]
    rows = [
        {"timestamp": f"{DAY}T04:00:0{at}Z", "type": kind, "payload": one} for at, (kind, one) in enumerate(payloads)
    ]
    user("ingest", write_jsonl(home / "rollout.jsonl", rows))
    user("run")
    assert projects(user) == {"billing": 1}


def test_a_renaming_by_a_folders_name_holds_for_the_repository_in_it(user, home):
    main = repository(home / "backend", "https://example.com/acme/billing")
    git(home, "clone", main, "backend-copy")
    work("a", main, "refund").give(user), work("b", home / "backend-copy", "invoice").give(user)
    assert projects(user) == {"billing": 2} and "refund" in report(user, "--project", "backend")
    user("config", "set", "projectNames", "backend=Acme")
    user("run")
    assert projects(user) == {"Acme": 2}


def test_a_temporary_folder_is_no_project_but_may_be_a_worktree_of_one(user, home, tmp_path):
    work("scratch", repository(tmp_path / "tryout"), "cart").give(user)
    work("aside", worktree(repository(home / "shop"), tmp_path / "aside", "aside"), "voucher").give(user)
    assert projects(user) == {"shop": 1}


def test_without_git_a_repository_is_still_a_project(user, home, monkeypatch):
    main = repository(home / "shop", "https://example.com/acme/shop")
    monkeypatch.setattr("daymem.core.repositories._program", lambda: None)
    work("s", main / "src", "cart").give(user)
    assert projects(user) == {"shop": 1}


def fault(user, name, inside):
    user("ingest", shared("faults") / name / inside)
    user("run")


def test_codex_tells_two_repositories_apart_by_their_remotes(user):
    fault(user, "24-same-folder-name", "codex")
    assert projects(user) == {"billing": 1, "birdsong": 1}
    user("config", "set", "projectNames", "/home/demo/acme/backend=acme,/home/demo/hobby/backend=birds")
    user("run")
    assert projects(user) == {"acme": 1, "birds": 1}
    texts = [
        user("prompt", "--cwd", f"/home/demo/{one}/backend", "--today", "2026-09-09").stdout
        for one in ("acme", "hobby")
    ]
    assert ["Add refunds" in text for text in texts] == [True, False] and "upload route" in texts[1]


def test_slash_cd_moves_a_session(user, tmp_path):
    fault(user, "25-session-moves-to-another-project", "session.jsonl")
    (moved,) = conversations(user, "2026-09-10")
    assert (moved["project"], moved["files"], moved["commits"][0]["hash"]) == ("blog", ["feed.py"], "6d5c4b3")
    assert {one["name"]: one["commits"] for one in user.json("projects")} == {"shop": 0, "blog": 1}
    careful = User(tmp_path / "careful", exclude="blog")
    fault(careful, "25-session-moves-to-another-project", "session.jsonl")
    assert projects(careful) == {"shop": 1} and holders(careful.root, "RSS") == []


def test_opencodes_removed_worktree_is_its_project(user, tmp_path):
    database = shutil.copy(shared("faults") / "26-opencode-worktrees/opencode.db", tmp_path)
    user("ingest", database)
    user("run")
    assert projects(user) == {"shop": 2}
    os.chmod(database, 0o600)
    with closing(sqlite3.connect(database)) as connection:
        connection.execute("DROP TABLE project")
    without_table = User(tmp_path / "other")
    without_table("ingest", database)
    assert without_table.texts() == user.texts()


def test_a_worktree_may_be_named_after_a_branch_with_a_slash(user):
    fault(user, "27-worktree-branch-with-slash", "session.jsonl")
    assert [(one["project"], one["files"]) for one in conversations(user, "2026-09-14")] == [("shop", ["src/cart.py"])]


def test_the_folder_that_the_codex_app_makes_for_a_chat_is_no_project(user):
    fault(user, "36-codex-projectless", "codex")
    assert [one["project"] for one in conversations(user, "2026-09-29")] == ["", ""] and projects(user) == {}
