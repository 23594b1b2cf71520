"""What was forgotten is gone in every spelling, from every place, whichever store hears of it first."""

import pytest
from support.model import entry_json
from support.user import User, holders, said

PHRASE = "紫罗兰保险箱"


@pytest.mark.parametrize(
    ("phrase", "written", "trace"),
    [
        (PHRASE, "钥匙在**紫罗兰**保险箱里", "紫罗兰"),
        (PHRASE, "钥匙在[紫罗兰](https://example.com)`保险箱`里", "紫罗兰"),
        (PHRASE, "钥匙在紫罗兰\u200b保险\n箱里", "紫罗兰"),
        ("13800138000", "电话是 138 0013 8000", "0013 8000"),
        ("138 0013 8000", "电话是１３８-００１３-８０００", "００１３"),
        ("project falcon", "the *Project* _Falcon_ launch", "Falcon"),
    ],
)
def test_a_phrase_is_matched_as_a_reader_sees_it(user, phrase, written, trace):
    rows = [said(user.day(1), written, "assistant"), said(f"{user.day(1)}T13:00", "修好了热水器")]
    user.add(*rows)
    user("forget", "--match", phrase, "--yes")
    user.add(*rows, said(user.day(2), written, session="another export"))
    assert holders(user.root, trace) == [] and user.texts() == ["修好了热水器"]


def test_words_that_only_run_together_are_no_match(user):
    user.add(said("2026-10-01", "on vacation"))
    user("forget", "--match", "a cat", "--yes")
    assert user.texts() == ["on vacation"]


def test_a_file_that_still_has_the_phrase_is_named_and_is_no_success(user):
    user.add(said("2026-10-01", PHRASE))
    (user.root / "mine.txt").write_text(f"关于{PHRASE}", encoding="utf-8")
    result = user("forget", "--match", PHRASE, "--yes", fails=True)
    assert "mine.txt" in result.stdout and "Forgotten" not in result.stdout and user.texts() == []


def test_an_abandoned_site_and_one_built_elsewhere_lose_it_too(user, tmp_path):
    user.add(said("2026-10-01", PHRASE), said("2026-10-02", "修好了热水器"))
    user("build", "--site", tmp_path / "second")
    user("config", "set", "siteDir", tmp_path / "synced")
    user("forget", "--match", PHRASE, "--yes")
    assert [holders(folder, PHRASE) for folder in (user.root, tmp_path / "second", user.site)] == [[], [], []]
    assert holders(tmp_path / "second", "热水器")


@pytest.mark.parametrize("kind", ["match", "session"])
def test_a_models_entry_that_a_change_of_zone_left_behind_goes_too(user, endpoint, kind):
    user.use_model(endpoint)
    endpoint.replies(entry_json(summary="藏起了一把钥匙。"))
    user("ingest", user.chat_file(said("2026-10-02T03:00:00+08:00", f"钥匙在{PHRASE}里", session="s")))
    user("distill", "--all")
    endpoint.replies(entry_json())
    user("config", "set", "timeZone", "America/Los_Angeles")
    user("run")
    user("forget", f"--{kind}", {"match": PHRASE, "session": "s"}[kind], "--yes")
    assert holders(user.root, "钥匙") == []


@pytest.fixture
def other(tmp_path):
    return User(tmp_path / "other")


def test_merge_brings_no_proposal_of_a_forgotten_day(user, other):
    for one in (user, other):
        one.add(said(f"{user.day(0)}T00:00", "今天聊了体检"))
    other.tool("memory_propose", text="血压偏高")
    user("forget", "--day", user.day(0), "--yes")
    user("merge", other.root)
    assert holders(user.root, "血压") == holders(user.root, "体检") == []


def test_merge_brings_no_forgotten_message_inside_a_retained_summary(user, other):
    rows = [said(user.day(40), f"钥匙在{PHRASE}里", session="a"), said(user.day(1), "昨天的事")]
    for one in (user, other):
        one.add(*rows)
    other.add(said(f"{user.day(40)}T15:00", "下午修好了热水器", session="b"))
    other.configure(retention_days=30)
    other("run", "--yes")
    assert holders(other.root, PHRASE)
    user("forget", "--message", user.messages()[0].id, "--yes")
    user("merge", other.root)
    assert holders(user.root, "紫罗兰") == [] and "热水器" in user.json("read", user.day(40))["summary"]


def test_merge_removes_here_a_phrase_that_the_other_store_forgot(user, other):
    user.add(said(user.day(40), f"修好了热水器。钥匙在{PHRASE}里。"), said(user.day(1), f"又说起{PHRASE}"))
    user.add(said(user.day(0), "今天的事"))
    user.tool("memory_propose", text=f"有一个{PHRASE}")
    user.configure(retention_days=30)
    user("run")
    other("forget", "--match", PHRASE, "--yes")
    user("merge", other.root)
    assert holders(user.root, PHRASE) == [] and "热水器" in user.json("read", user.day(40))["summary"]


def test_a_phrase_with_no_match_yet_is_kept_out_when_a_device_brings_it(writer, tmp_path):
    laptop = User(tmp_path / "laptop")
    laptop.add(said(writer.day(2), f"钥匙在{PHRASE}里"))
    assert "kept out" in writer("forget", "--match", PHRASE, "--yes").stdout
    laptop("join", writer.site)
    for one in (laptop, writer):
        one("run")
    assert [holders(folder, PHRASE) for folder in (laptop.root, writer.root, writer.site)] == [[], [], []]


def test_what_a_device_forgot_before_it_joined_goes_on_the_writer_but_a_whole_day_does_not(writer, other):
    writer.add(said(f"{writer.day(0)}T00:00", f"钥匙在{PHRASE}里"))
    for target in (("--match", PHRASE), ("--day", writer.day(1))):
        other("forget", *target, "--yes")
    other("join", writer.site)
    assert holders(other.root, PHRASE) == []
    for one in (writer, other):
        one("run")
    assert holders(writer.site, PHRASE) == [] and "热水器" in other("prompt").stdout


def test_a_match_dated_far_ahead_goes_and_later_talk_is_still_new(user):
    stray = said("2099-01-01", f"日期错了的{PHRASE}")
    user.add(stray)
    user("forget", "--match", PHRASE, "--yes")
    user.add(stray, said(user.day(-1), f"明天又说起{PHRASE}"))
    assert user.texts() == [f"明天又说起{PHRASE}"]


def test_a_file_that_cannot_be_read_is_named(user):
    user.add(said("2026-10-01", "修好了热水器"))
    (user.root / "l2" / "2026-10-01.md").write_bytes(f"钥匙在{PHRASE}里".encode("gbk"))
    shown = user("forget", "--match", PHRASE, "--yes").stdout
    assert "2026-10-01.md" in shown and "as far as it could be checked" in shown


def test_a_forgotten_days_journal_note_is_mentioned(user):
    user.add(said("2026-10-01", "修好了热水器"))
    user.tool("journal_write", when="2026-10-01", text="那天心情不好")
    assert "那天心情不好" in user("forget", "--day", "2026-10-01", "--yes").stdout


def test_it_says_forgotten_only_if_something_went_and_nothing_stays(user):
    user.add(said("2026-10-01", PHRASE, session="abcdef"))
    assert "nothing was removed" in user("forget", "--session", "abc", "--yes").stdout
    user("pin", PHRASE)
    assert "Forgotten, apart from" in user("forget", "--match", PHRASE, "--yes").stdout


@pytest.mark.parametrize("forgets", ["here", "there"])
def test_a_session_that_one_store_forgot_unseen_takes_the_others_left_behind_entry_with_it(
    user, other, endpoint, forgets
):
    holder, forgetter = (other, user) if forgets == "here" else (user, other)
    holder.use_model(endpoint)
    endpoint.replies(entry_json(summary="藏起了一把钥匙。"))
    holder("ingest", holder.chat_file(said("2026-10-02T03:00:00+08:00", f"钥匙在{PHRASE}里", session="s")))
    holder("distill", "--all")
    holder.configure(time_zone="America/Los_Angeles")
    holder("run")
    assert holders(holder.root / "l2", "藏起")
    forgetter("forget", "--session", "s", "--yes")
    user("merge", other.root)
    assert holders(user.root, "钥匙") == []


@pytest.mark.parametrize("where", ["here", "in a merged store"])
def test_a_title_that_the_clock_has_parted_from_the_message_that_it_repeats_goes_with_that(user, other, where):
    text = f"钥匙在{PHRASE}里，别告诉任何人"
    holder = user if where == "here" else other
    for one in {user, holder}:
        one.add(said("2026-10-02T01:00", text, session="s"), said("2026-10-02T20:00", "修好了热水器", session="t"))
    holder("title", "2026-10-02", text)
    holder.configure(day_starts_at=4)
    holder("run")
    user("forget", "--session", "s", "--yes")
    if holder is other:
        user("merge", other.root)
    assert holders(user.root, PHRASE) == []
