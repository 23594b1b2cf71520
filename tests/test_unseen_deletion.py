"""Forgetting a day, and the settings that protect, between two stores."""

import json

import pytest
from support.claude import Session
from support.git import git, repository
from support.user import User, holders, said

from daymem.store.messages import read_day


@pytest.fixture
def laptop(tmp_path):
    return User(tmp_path / "laptop")


def meet(desktop, laptop, how):
    """Returns the store that writes the diary afterwards."""
    if how == "desktop merges":
        desktop("merge", laptop.root)
        return desktop
    if how == "laptop merges":
        laptop("merge", desktop.root)
        return laptop
    laptop("join", desktop.site)
    desktop("run")
    if how == "laptop joins":
        return desktop
    laptop("takeover", desktop.site)
    desktop("join", laptop.site)
    return laptop


MEETINGS = ["desktop merges", "laptop merges", "laptop joins", "laptop takes over"]


@pytest.mark.parametrize("how", MEETINGS)
@pytest.mark.parametrize("forgets", ["desktop", "laptop"])
def test_a_forgotten_day_takes_only_what_was_shown(writer, laptop, how, forgets):
    day = writer.day(5)
    forgetter, keeper = (writer, laptop) if forgets == "desktop" else (laptop, writer)
    Session("kept", day).user("Plan the wedding.").edit("guests.md").give(keeper)
    for one in (writer, laptop):
        one.add(said(day, "Testing Zorblatt", session="test"))
    assert "wedding" not in forgetter("forget", "--day", day, "--yes").stdout
    diary = meet(writer, laptop, how)
    for one in (keeper, diary):
        assert "Plan the wedding." in one.texts() and len(read_day(one.store, day).actions) == 1
    assert holders(diary.site, "wedding") and holders(diary.root, "Zorblatt") == holders(diary.site, "Zorblatt") == []
    assert "spans" not in json.loads((diary.site / "sync.json").read_bytes())["forgotten"]


@pytest.mark.parametrize("how", ["desktop merges", "laptop takes over"])
def test_nor_does_it_take_another_stores_title_or_its_summary_alone(writer, laptop, how):
    titled, summarised = writer.day(5), writer.day(6)
    writer.add(said(titled, "Plan the wedding.", session="kept"))
    writer("title", titled, "Wedding plans")
    (writer.root / "l2" / f"{summarised}.md").write_text("Grandmother came.", encoding="utf-8")
    writer("run")
    for day in (titled, summarised):
        laptop.add(said(day, "Testing", session="test"))
        laptop("forget", "--day", day, "--yes")
    diary = meet(writer, laptop, how)
    assert diary.json("read", titled)["title"] == "Wedding plans"
    assert diary.json("read", summarised)["summary"] == "Grandmother came."


def test_what_a_forgotten_day_has_kept_out_of_one_store_stays_in_the_other(writer, laptop):
    row = said(writer.day(5), "Plan the wedding.")
    writer.add(row)
    laptop("forget", "--day", writer.day(5), "--yes")
    laptop.add(row)
    assert laptop.texts() == []
    writer("merge", laptop.root)
    assert "Plan the wedding." in writer.texts()


def test_another_stores_copy_of_a_forgotten_days_title_goes(writer, laptop):
    day = writer.day(1)
    writer("title", day, "Zorblatt's visit")
    laptop("merge", writer.root)
    writer("forget", "--day", day, "--yes")
    assert "1 message" in laptop("merge", writer.root).stdout.partition("Forgotten there")[2]
    writer("merge", laptop.root)
    assert holders(laptop.root, "Zorblatt") == holders(writer.root, "Zorblatt") == []


def therapy(user, name):
    return Session(name, user.day(2), cwd="/home/demo/therapy").user("I dreamt of Zorblatt.").edit("Zorblatt.md")


def test_takeover_keeps_the_settings_that_protect(writer, laptop):
    writer.configure(exclude="therapy", retention_days=365, project_names="shop=Shop")
    writer("run")
    laptop.configure(exclude="diary", redact_secrets=False)
    therapy(laptop, "before").give(laptop)
    told = laptop("takeover", writer.site).stdout
    settings = laptop.store.settings
    assert (settings.exclude, settings.retention_days) == (("diary", "therapy"), 365) and "retentionDays" in told
    assert settings.redact_secrets and settings.project_names == ("shop=Shop",)
    therapy(laptop, "after").give(laptop)
    assert holders(writer.site, "Zorblatt") == [] and holders(laptop.root, "Zorblatt") == [
        f"hidden/{laptop.day(2)}.jsonl"
    ]
    laptop("config", "set", "exclude", "")
    laptop("ingest", laptop.folder / "logs/before.jsonl")
    laptop("run")
    assert len(laptop.actions(laptop.day(2))) == 1 and not list(laptop.root.glob("hidden/*"))


def test_takeover_keeps_what_the_diary_held_before_it_was_excluded(writer, laptop):
    therapy(writer, "old").give(writer)
    writer.configure(exclude="therapy")
    writer("run")
    laptop.configure(exclude="therapy")
    laptop("takeover", writer.site)
    assert "I dreamt of Zorblatt." in laptop.texts()


def test_a_device_does_not_put_what_the_diary_excludes_into_the_synced_folder(writer, device):
    writer.configure(exclude="therapy")
    writer("run")
    therapy(device, "away").give(device)
    assert holders(writer.site, "Zorblatt") == [] and "I dreamt of Zorblatt." in device.texts()


def test_a_repository_that_the_writer_excludes_by_its_path_stays_out_under_another_path(writer, device, home):
    ours = repository(home / "nda", "https://example.com/acme/portal")
    git(home, "clone", ours, "copy")
    writer.configure(exclude="~/nda")
    writer("run")
    ours.rename(home / "not on the laptop")
    Session("away", writer.day(2), cwd=(home / "copy").as_posix()).user("I dreamt of Zorblatt.").give(device)
    assert holders(writer.site, "Zorblatt") == []
    device("takeover", writer.site)
    assert holders(writer.site, "Zorblatt") == [] and "example.com/acme/portal" in device.store.settings.exclude


def test_an_heirs_retention_asks_before_it_drops_the_diarys_old_days(writer, laptop):
    writer.add(*(said(writer.day(ago), f"Day {ago}") for ago in range(20, 30)))
    laptop.configure(retention_days=10)
    laptop.add(said(laptop.day(1), "A test"))
    assert "would drop 10 message" in laptop("takeover", writer.site).stdout
    assert len(laptop.texts()) == 12
