"""Paths as people and agents give them to `why`."""

import json
import os
import shutil

import pytest
from support.claude import Session
from support.dsh import Runtime
from support.model import Reply, conversation_script
from support.shop import COLLEAGUE, Shop
from support.why import Talk, changes, sessions

from daymem.core import repositories


def work(shop, path, name="s"):
    Talk(shop, name).turn(f"The request of {name}", path).end()
    shop.commit_all("Change it")
    shop.user("run")


def asked(user, typed, *options):
    answer = json.loads(user("why", "--json", *options, "--", typed).stdout)
    return answer["line"], [change["sessions"] for change in answer["changes"]]


def test_a_place_is_taken_as_editors_and_compilers_write_it(shop, monkeypatch):
    work(shop, "源 码/pay.py")
    monkeypatch.chdir(shop.folder / "源 码")
    places = [
        "pay.py:1",
        "./pay.py:1:5",
        "pay.py:1:",
        "pay.py:1-3",
        "pay.py#L1",
        "pay.py(1,5)",
        "pay.py：1",
        "`pay.py:1`",
    ]
    for typed in [*places, "源 码\\pay.py:1", "../源 码/pay.py:1", "~/shop/源 码/pay.py:1"]:
        assert asked(shop.user, typed) == (1, [["s"]]), typed
    assert asked(shop.user, ".") == (None, [["s"]]) and asked(shop.user, "..") == (None, [["s"], []])


@pytest.mark.parametrize("name", ["-rf.py", "[id].py", "*.py", ":(top)a.py", "notes:12", 'a"b.py'])
def test_a_name_is_never_an_option_or_a_pattern(shop, monkeypatch, name):
    if os.name == "nt" and set(name) & set('*:"'):
        pytest.skip("Windows has no such names")
    work(shop, "i.py", "other")
    work(shop, name)
    monkeypatch.chdir(shop.folder)
    assert (asked(shop.user, name), asked(shop.user, f"{name}:1")) == ((None, [["s"]]), (1, [["s"]]))


def test_what_cannot_be_answered_says_why(shop):
    work(shop, "lib/pay.py")
    problems = {"lib/pay.py:2": "no line 2: it has 1", "lib/pay.py:0": "from 1", "lib:1": "is a folder"}
    problems |= {"nothing.py": "There is no file", "/no/where.py": "There is no file", "../../x.py": "There is no file"}
    for typed, problem in (problems | {" ": "Give the path", "a\0b": "Give the path", "x" * 300: "no file"}).items():
        assert problem in shop.user("why", typed, fails=True).output, typed
    assert shop.user.tool("memory_why", path="lib/pay.py", line=-5).failed
    assert "The request of s" in shop.user.tool("memory_why", path="lib/pay.py", line=0).text


def test_a_deleted_file_and_one_of_another_branch_are_found(shop):
    work(shop, "old/pay.py")
    shop.git("rm", "old/pay.py")
    shop.git("commit", "-m", "Remove it", by=COLLEAGUE)
    shop.git("checkout", "-b", "idea")
    work(shop, "idea.py", "idea")
    shop.git("checkout", "main")
    assert sessions(shop, "old/pay.py") == sessions(shop, "old") == [[], ["s"]]
    assert sessions(shop, "old/pay.py:1") == [["s"]]
    assert sessions(shop, "idea.py") == sessions(shop, "idea.py:1") == [["idea"]]
    assert "on another branch" in shop.user("why", "idea.py").stdout


def test_a_relative_path_is_found_from_anywhere_unless_it_is_ambiguous(shop, user, home, monkeypatch):
    blog = Shop(user, home, remote="git@github.com:acme/blog.git", name="blog")
    work(shop, "lib/pay.py")
    work(shop, "lib/util.py", "shops")
    work(blog, "lib/util.py", "blogs")
    work(blog, "tests/util.py", "tests")
    assert asked(user, "lib/pay.py:1") == asked(user, "pay.py:1") == (1, [["s"]])
    answer = user.tool("memory_why", path="lib/util.py")
    assert answer.failed and "ambiguous" in answer.text and "shop/lib/util.py" in answer.text
    monkeypatch.chdir(blog.folder)
    assert asked(user, "lib/util.py") == (None, [["blogs"]])
    assert "ambiguous" in user("why", "util.py", fails=True).output
    user("private", "add", "--project", "blog")
    monkeypatch.chdir(home)
    answer = user.tool("memory_why", path="lib/util.py")
    assert "The request of shops" in answer.text and "blog" not in answer.text


def test_checkouts_that_differ_in_the_line_are_ambiguous(shop, home):
    work(shop, "pay.py")
    shop.git("worktree", "add", "-b", "idea", home / "idea")
    assert asked(shop.user, "pay.py:1") == (1, [["s"]])
    (home / "idea/pay.py").write_text("other = 1\n")
    assert "ambiguous" in shop.user("why", "pay.py:1", fails=True).output


def test_a_host_tells_the_tool_where_the_agent_works(shop, user, home):
    work(shop, "util.py", "shops")
    work(Shop(user, home, remote="", name="blog"), "util.py", "blogs")
    request = {"tool": "memory_why", "args": {"path": "util.py", "line": 1}, "cwd": str(shop.folder)}
    assert b"The request of shops" in user.process("bridge", input=json.dumps(request).encode() + b"\n").stdout
    call = {"id": 1, "method": "tools/call", "params": {"name": "memory_why", "arguments": request["args"]}}
    served = user.process("mcp", "--no-prompt", "--cwd", home / "blog", input=json.dumps(call).encode())
    assert b"The request of blogs" in served.stdout


def test_dsh_tells_the_tool_its_sessions_folder(shop, user, home, dsh_home, endpoint, tmp_path):
    class StartedElsewhere(Runtime):
        def call(self, method, **params):
            return super().call(method, **(params | {"cwd": str(shop.folder)} if "cwd" in params else params))

    work(shop, "util.py", "shops")
    work(Shop(user, home, remote="", name="blog"), "util.py", "blogs")
    user.configure(distiller="offline")
    user("install", "dsh")
    endpoint.answer = conversation_script({"Why": [Reply(tools=[("memory_why", {"path": "util.py"})]), Reply("Ok.")]})
    with StartedElsewhere(tmp_path, endpoint.url) as dsh:
        dsh.turn("s1", "Why is that so?")
    assert "shop/util.py: 1 change" in endpoint.sent(-1)


def test_a_path_in_a_removed_worktree_or_through_a_link_is_found(shop, home):
    work(shop, "lib/pay.py")
    assert sessions(shop, ".claude/worktrees/gone/lib/pay.py:1") == [["s"]]
    if os.name != "nt":
        (home / "link").symlink_to(shop.folder)
        assert sessions(shop, home / "link/lib/pay.py:1") == [["s"]]


def test_a_path_of_another_device_is_answered_from_the_logs(user):
    session = Session(cwd="C:\\Users\\林\\a b").user("Round the VAT per line")
    session.call("Edit", file_path="C:\\Users\\林\\a b\\src\\c.py", old_string="a", new_string="b").give(user)
    for typed in ("C:\\Users\\林\\a b\\src\\c.py:12", "c:/users/林/a b/src/c.py:12:5", "src\\c.py:12"):
        assert asked(user, typed) == (12, [["s1"]])
    assert "may not be of that line" in user("why", "c.py:12").stdout


@pytest.mark.parametrize("lacking", ["git", "repository"])
def test_without_git_the_logs_still_tell_of_a_file(shop, monkeypatch, lacking):
    work(shop, "pay.py")
    commit = shop.git("rev-parse", "--short=7", "HEAD")
    if lacking == "git":
        monkeypatch.setattr(repositories, "_program", lambda: None)
    else:
        shutil.move(shop.folder / ".git", shop.user.folder / "gone")
    [change] = changes(shop, "pay.py:1", run=False)
    assert (change["commit"], change["sessions"]) == (commit, ["s"])
    assert "Git cannot tell" in shop.user("why", "pay.py").stdout
    assert "no conversation" in shop.user("why", shop.folder / "README.md").stdout


@pytest.mark.parametrize("is_repository", [True, False])
def test_a_file_outside_any_project_has_its_conversation(shop, tmp_path, is_repository):
    scratch = tmp_path / "scratch"
    scratch.mkdir()
    if is_repository:
        shop.git("init", folder=scratch)
    Talk(shop, "s", folder=scratch).turn("Try it out", "try.py").end()
    Talk(shop, "other", folder=tmp_path / "elsewhere").turn("Try another", "try.py").end()
    assert sessions(shop, scratch / "try.py:1") == [["s"]]
