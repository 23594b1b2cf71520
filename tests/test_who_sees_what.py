"""Prompts, reports and pipes hold only what is theirs."""

import os
import subprocess

import pytest
from support.claude import Session
from support.git import repository
from support.user import need, said

from daymem import Diary


@pytest.fixture
def yesterday(user, home):
    day = user.day(1)
    for name, topic in (("shop", "cart"), ("rival", "walrus")):
        session = Session(name, day, cwd=repository(home / name).as_posix())
        session.user(f"Fix the {topic} bug.").edit("a.py").agent(f"The {topic} bug is fixed.").give(user)
    return day


def test_in_a_project_the_prompt_tells_of_that_project_only(user, home, yesterday):
    user("pin", "I prefer tabs")
    (home / "new folder").mkdir()
    texts = {name: user("prompt", "--cwd", home / name).stdout for name in ("shop", "new folder", ".")}
    told = {name: [word for word in ("tabs", "cart", "walrus") if word in text] for name, text in texts.items()}
    assert told == {"shop": ["tabs", "cart"], "new folder": ["tabs"], ".": ["tabs", "cart", "walrus"]}


def test_a_folder_that_is_only_chatted_in_gets_its_own_chats(user, home, yesterday):
    session = Session("chat", yesterday, cwd=(home / "chats").as_posix(), branch="")
    session.user("How do I prune my lemon tree?").agent("Prune the lemon tree in spring.").give(user)
    text = user("prompt", "--cwd", home / "chats").stdout
    assert "lemon" in text and "cart" not in text


@pytest.mark.parametrize("with_work", [True, False])
def test_notes_are_never_in_the_prompt(user, home, request, with_work):
    request.getfixturevalue("yesterday") if with_work else user.add(said(user.day(1), "The cart is broken again."))
    for ago in (1, 2):
        user("note", user.day(ago), "Quarrelled with Zorblatt about the inheritance. Zorblatt was furious.")
    assert "Zorblatt" in user("read", user.day(1)).stdout
    texts = [user("prompt").stdout, (user.root / "cache/prompt.json").read_text(encoding="utf-8")]
    assert all("cart" in text and "Zorblatt" not in text for text in texts)


@pytest.mark.parametrize("deed", [lambda one: one.run("date", "Tue"), lambda one: one.edit("symptoms.md")])
def test_a_report_of_work_holds_only_work_in_a_project(user, home, yesterday, deed):
    session = Session("health", yesterday, cwd=home.as_posix(), branch="").user("When should my biopsy be repeated?")
    deed(session).agent("Repeat the biopsy in six months.").give(user)
    texts = [user("report", yesterday).stdout, user.tool("memory_report", when=yesterday).text]
    assert all("cart" in text and "biopsy" not in text for text in texts)


def reading_commands(day):
    return [("search", "bug"), ("read", day), ("read", day, "--level", 3), ("read", day, "--json"), ("projects",)]


def test_a_pipe_gets_private_talk_only_on_request(user, yesterday):
    user.add(said(user.day(2), "The rival has a walrus.", project="rival"))
    user("private", "add", "--project", "rival")
    for command in [*reading_commands(yesterday), ("days",), ("days", "--site", user.site)]:
        is_shown = [
            any(map(user(*command, *more).stdout.__contains__, ("walrus", "rival", user.day(2))))
            for more in ((), ("--private",))
        ]
        assert is_shown == [False, True], command
    assert Diary(user.site).search("walrus").hits == [] and len(Diary(user.site).days()) == 1
    assert "walrus" not in str(Diary(user.site).read(yesterday, 3))
    assert "walrus" in str(Diary(user.site, private=True).read(yesterday, 3))


@pytest.mark.parametrize(("environment", "is_shown"), [({}, True), ({"GEMINI_CLI": "1"}, False)])
def test_a_terminal_shows_it_unless_an_agent_has_opened_that(user, yesterday, environment, is_shown):
    need(hasattr(os, "openpty"), "this system has no pseudo-terminals")
    user("private", "add", "--project", "rival")
    ours, theirs = os.openpty()
    with open(ours, "rb", buffering=0) as terminal, open(theirs, "wb") as output:
        subprocess.run(user.command("read", yesterday), stdout=output, env=os.environ | environment, check=True)
        shown = terminal.read(65536)
    assert b"cart" in shown and (b"walrus" in shown) == is_shown
