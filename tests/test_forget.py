import json

import pytest
from support.model import Reply, entry_json
from support.user import User, holders, said, tree

PHRASE = "紫罗兰保险箱"


@pytest.fixture
def chat(user):
    rows = [said("2026-10-01", f"钥匙在{PHRASE}里", session="a", title=f"关于{PHRASE}", images=[user.picture("a.png")])]
    rows += [said("2026-10-01T13:00", "下午修好了热水器", session="a", title=f"关于{PHRASE}")]
    rows += [said("2026-10-02", f"又提到{PHRASE}", session="b"), said("2026-10-03", "订了去杭州的车票", session="c")]
    user.add(*rows)
    return rows


def test_a_forgotten_phrase_is_in_no_byte_of_store_or_site_and_does_not_come_back(user, chat, endpoint):
    user.configure(distiller="openai", base_url=endpoint.url, model="m")
    told = Reply(entry_json(summary=f"说到{PHRASE}", pinned=[f"有一个{PHRASE}"]))
    endpoint.answer = lambda body: told if PHRASE in str(body) or "image_url" in str(body) else Reply(entry_json())
    user("distill", "--all")
    user("run")
    assert {name.split("/")[0] for name in holders(user.root, PHRASE)} >= {
        "l2",
        "l3",
        "cache",
        "captions",
        "proposals.json",
        "site",
    }

    assert "source log" in user("forget", "--match", PHRASE, "--yes").stdout
    user.add(*chat, said("2026-10-04", f"另一份导出里的{PHRASE}", session="z"))
    assert holders(user.root, PHRASE) == holders(user.root, "保险") == [] and user.found("保险箱") == []
    assert [name for name in tree(user.root) if name.endswith((".png", ".webp"))] == []
    assert user.texts() == ["下午修好了热水器", "订了去杭州的车票"] and "热水器" in user.level1("2026-10-01")["title"]
    assert [day["date"] for day in user.json("days")] == ["2026-10-03", "2026-10-01"]


def test_it_shows_what_would_go_and_asks_first(user, chat):
    before = tree(user.root, "state.json", "cache")
    shown = user("forget", "--match", PHRASE, typed="n\n", fails=True).stdout
    assert (
        "2 message(s), 1 picture(s)" in shown
        and f"又提到{PHRASE}" in shown
        and tree(user.root, "state.json", "cache") == before
    )
    user("forget", "--match", PHRASE, typed="y\n")
    assert holders(user.root, PHRASE) == []


@pytest.mark.parametrize(("kind", "left"), [("day", 2), ("session", 2), ("message", 3)])
def test_by_day_session_or_message(user, chat, kind, left):
    user("forget", f"--{kind}", {"day": "2026/10/1", "session": "a", "message": user.messages()[0].id}[kind], "--yes")
    (user.root / "state.json").unlink()
    user.add(*chat)
    assert len(user.texts()) == left and holders(user.root, "钥匙") == holders(user.root, f"关于{PHRASE}") == []


def test_a_hand_edit_is_shown_before_it_goes_and_pins_and_entries_are_left_to_the_user(user, chat):
    user.edit_level1("2026-10-01", title=f"我写的{PHRASE}")
    user.edit_level1("2026-10-03", note=f"自己加的{PHRASE}")
    user("pin", f"{PHRASE}在书房")
    user.tool("memory_save", entry="家", summary="家", facts=[f"{PHRASE}很重"])
    shown = user("forget", "--match", PHRASE, "--yes").stdout
    assert f"will be lost: 我写的{PHRASE}" in shown and "daymem unpin" in shown and "家.md" in shown
    assert (
        holders(user.root / "l1", PHRASE) == []
        and "热水器" in user.level1("2026-10-01")["title"]
        and len(user.json("pins")) == 1
    )


def test_letter_case_and_escapes_do_not_hide_a_phrase(user):
    user.store.write(
        "l3/2026-10-01.jsonl", json.dumps({"theirs": "秘密 Project  Falcon"}).encode() + b'\n{"theirs": "other"}\n'
    )
    user.add(said("2026-10-01", "the PROJECT FALCON launch"), said("2026-10-01", "lunch was good"))
    user("forget", "--match", "project falcon", "--yes")
    assert [name for name, data in tree(user.root).items() if b"falcon" in data.lower()] == []
    assert b'"other"' in (user.root / "l3" / "2026-10-01.jsonl").read_bytes()


def test_talk_after_the_forgetting_is_new(user, chat):
    user("forget", "--match", PHRASE, "--yes")
    user.add(said(user.day(-1), f"明天又说起{PHRASE}"))
    assert PHRASE in user.texts()[-1]


def test_retention_keeps_the_summary_and_the_day_stays_closed(user):
    rows = [
        said(user.day(40), f"修好了热水器。钥匙在{PHRASE}里。", images=[user.picture("a.png")]),
        said(user.day(1), "昨天的事"),
    ]
    user.add(*rows)
    entry = user.json("read", user.day(40))
    user("config", "set", "retentionDays", "30")
    user("run")
    user.add(*rows, said(user.day(40), "迟到的"))
    (user.root / "state.json").unlink()
    user.add(*rows)
    assert user.texts() == ["昨天的事"] and [name for name in tree(user.root) if name.endswith((".png", ".webp"))] == []
    assert user.json("read", user.day(40))["summary"] == entry["summary"] and "保留期限" in user.page(
        f"days/{user.day(40)}.html"
    )
    user("forget", "--match", PHRASE, "--yes")
    user("run")
    assert holders(user.root, PHRASE) == [] and "热水器" in user.json("read", user.day(40))["summary"]


def test_retention_spares_a_day_until_the_model_has_summarised_it(user, endpoint):
    user.configure(distiller="openai", base_url=endpoint.url, model="m", retention_days=2, backfill_days=7)
    user.add(said(user.day(5), "修好了热水器"), said(user.day(0), "今天的事"))
    assert "修好了热水器" in endpoint.sent() and user.json("read", user.day(5))["summary"] == "模型写的概括。"
    assert user.texts() == ["今天的事"]


def test_retention_spares_a_day_on_which_the_model_failed_until_it_succeeds(user, endpoint):
    user.configure(distiller="openai", base_url=endpoint.url, model="m", retention_days=2, backfill_days=7)
    endpoint.replies("not an entry")
    user("ingest", user.chat_file(said(user.day(5), "修好了热水器"), said(user.day(0), "今天的事")))
    for _ in range(2):
        assert "failed and keeps its earlier entry" in user("run").stderr
    assert user.texts() == ["修好了热水器", "今天的事"]
    endpoint.replies(entry_json())
    user("run")
    assert user.texts() == ["今天的事"] and user.json("read", user.day(5))["summary"] == "模型写的概括。"


@pytest.mark.parametrize("forgets", ["here", "elsewhere"])
def test_cached_work_on_the_newest_day_goes_though_no_run_writes_it_anew(user, tmp_path, forgets):
    other = User(tmp_path / "other")
    for one in (user, other):
        one.add(said(f"{user.day(0)}T00:00", f"钥匙在{PHRASE}里", session="a"))
    assert holders(user.root / "cache", PHRASE)
    (user if forgets == "here" else other)("forget", "--session", "a", "--yes")
    if forgets == "elsewhere":
        user("merge", other.root)
    assert holders(user.root, PHRASE) == []
