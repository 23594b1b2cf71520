"""Actions are forgotten, retained, refiled, synced, merged and taken over as messages are."""

import pytest
from support.claude import Session
from support.user import User, holders, said, tree

DAY = "2026-10-27"
WORK = [("edit", "violet_safe.py", True, "+1 -1"), ("commit", "abc1234", True, "Fix rates")]


def work():
    return Session().user("go").edit("violet_safe.py").commit("abc1234", "Fix rates")


def read_logs_again(user):
    (user.root / "state.json").unlink()
    user("ingest", user.folder / "logs")
    user("run")


@pytest.mark.parametrize("target", [("--match", "violet_safe"), ("--day", DAY), ("--session", "s1")])
def test_a_forgotten_action_is_in_no_file_and_stays_out(user, target):
    work().give(user)
    assert "action(s)" in user("forget", *target, "--yes").output
    assert holders(user.root, "violet") == []
    read_logs_again(user)
    assert holders(user.root, "violet") == []
    assert bool(holders(user.root, "abc1234")) == (target[0] == "--match")


def test_retention_drops_actions(user):
    work().run("make old-target").give(user)
    user.configure(retention_days=5)
    user.add(said("2026-11-20", "later"))
    read_logs_again(user)
    assert user.actions() == [] and holders(user.root, "old-target") == []


def test_actions_follow_a_change_of_zone(user):
    work().give(user)
    user.configure(time_zone="America/Los_Angeles")
    read_logs_again(user)
    assert [day["date"] for day in user.json("days")] == ["2026-10-26"] and user.actions("2026-10-26") == WORK


def test_a_device_sends_its_actions_sees_them_meanwhile_and_forgets_with_the_writer(tmp_path):
    desktop, laptop = User(tmp_path / "desktop"), User(tmp_path / "laptop")
    desktop.add(said("2026-10-01", "hello"))
    laptop("join", desktop.site)
    work().give(laptop)
    assert laptop.actions() == WORK
    desktop("run")
    laptop("run")
    assert desktop.actions() == WORK and tree(desktop.site / "devices") == {}
    desktop("forget", "--match", "violet_safe", "--yes")
    laptop("run")
    assert holders(laptop.root, "violet") == holders(desktop.root, "violet") == []


@pytest.mark.parametrize("command", ["merge", "takeover"])
def test_another_store_takes_the_actions_once(tmp_path, command):
    first, second = User(tmp_path / "first"), User(tmp_path / "second")
    work().give(first)
    second(command, first.root if command == "merge" else first.site)
    work().give(second)
    assert second.actions() == WORK


def test_a_day_on_which_only_the_agent_worked_has_an_entry(user):
    Session().user("keep going").at("2026-10-28").commit("abc1234", "Fix rates").give(user)
    assert user.json("read", "2026-10-28")["title"] == "Fix rates"
