import pytest
from support.claude import Session
from support.model import Reply, entry_json
from support.outlets import outlets_with, what_others_get
from support.user import User, holders, said

SECRET = "穿刺"


@pytest.fixture
def day(writer):
    day = writer.day(1)
    work = (
        Session("work", day, cwd="/w/shop")
        .user("修复医院订单的库存锁")
        .edit("lock.py")
        .commit("abc1234", "Fix the lock")
    )
    work.give(writer)
    talk = [said(f"{day}T20:0{n}", f"妈妈的{SECRET}结果周五去医院拿，第{n}次说起") for n in range(6)]
    writer.add(*(one | {"session": "family", "project": "/w/家事", "title": f"妈妈的{SECRET}"} for one in talk))
    return day


def leaks(user, day):
    return outlets_with(what_others_get(user, ["医院", "妈妈"], [day]), SECRET)


@pytest.mark.parametrize(("kind", "value"), [("session", "family"), ("project", "家事"), ("source", "chat")])
def test_it_reaches_nobody_else_and_stays_the_persons(writer, day, kind, value):
    assert {"search 医院", f"read {day} 3", "report", "prompt", "export"} <= set(leaks(writer, day))
    writer("private", "add", f"--{kind}", value)
    assert leaks(writer, day) == [] and "库存锁" in writer.tool("memory_search", query="医院").text
    assert SECRET not in writer.level1(day)["title"] + writer.json("read", day, "--private")["summary"]
    assert [hit["date"] for hit in writer.json("search", SECRET, "--private")["hits"]] == [day]
    assert f'{SECRET} <span class="badge">私密</span>' in writer.page(f"days/{day}.html")
    assert writer.json("private", "list") == [{"kind": kind, "value": value}]
    writer("private", "remove", f"--{kind}", value)
    assert "export" in leaks(writer, day) and writer.json("private", "list") == []


def test_a_search_for_its_words_does_not_tell_that_they_exist(writer, day):
    writer("private", "add", "--session", "family")
    assert writer.tool("memory_search", query=SECRET).text.replace(SECRET, "滑翔") == (
        writer.tool("memory_search", query="滑翔").text
    )


def test_a_models_entry_is_withheld_until_it_is_made_again_without_it(writer, day, endpoint):
    writer.use_model(endpoint)
    endpoint.answer = lambda body: Reply(entry_json(summary=f"等{SECRET}结果" if SECRET in str(body) else "修了锁"))
    writer("run")
    assert SECRET in writer.json("read", day, "--private")["summary"]
    writer("private", "add", "--session", "family")
    assert leaks(writer, day) == [] and "重写之前" in writer.page(f"days/{day}.html")
    endpoint.requests.clear()
    writer("run")
    assert endpoint.requests and SECRET not in endpoint.sent()
    assert "修了锁" in writer.tool("memory_read", date=day, level=2).text and leaks(writer, day) == []


def test_an_earlier_title_is_withheld_and_a_later_one_is_not(writer, day):
    writer("title", day, f"等{SECRET}结果的一天")
    writer("private", "add", "--session", "family")
    assert leaks(writer, day) == [] and SECRET in writer.json("read", day, "--private")["title"]
    writer("title", day, "修锁的一天")
    assert "修锁的一天" in writer.tool("memory_read", date=day).text


def test_a_rule_that_the_writer_has_yet_to_see_withholds_the_entry_that_the_clock_has_left_behind(writer, device):
    day = writer.day(3)
    writer.add(said(f"{day}T01:00", f"妈妈的{SECRET}结果出来了", session="family"))
    writer.add(said(f"{day}T20:00", "修好了锁", session="s"))
    writer("title", day, f"等{SECRET}结果的一天")
    writer.configure(day_starts_at=4)
    writer("run")
    assert SECRET in device.tool("memory_read", date=day).text
    device("private", "add", "--session", "family")
    assert leaks(device, day) == []


def test_a_summary_that_outlived_its_talk_is_withheld(writer, day):
    writer.add(said(writer.day(-5), "后来的事"))
    writer.configure(retention_days=1)
    with pytest.MonkeyPatch.context() as patch:
        later = writer.store.today().replace(year=writer.store.today().year + 1)
        patch.setattr(type(writer.store), "today", lambda _: later)
        writer("run", "--yes")
    assert writer.texts() == ["后来的事"] and leaks(writer, day)
    writer("private", "add", "--project", "家事")
    assert leaks(writer, day) == [] and holders(writer.site, SECRET)


def test_a_rule_from_a_device_holds_there_at_once_and_then_everywhere(writer, device, day, tmp_path):
    device("private", "add", "--project", "家事")
    device.add(said(f"{day}T22:00", f"笔记本上又说起医院的{SECRET}", session="more", project="/w/家事"))
    assert leaks(device, day) == []
    writer("run")
    heir, merger = User(tmp_path / "heir"), User(tmp_path / "merger")
    merger("merge", writer.root)
    assert leaks(writer, day) == leaks(merger, day) == []
    assert SECRET not in heir.tool("memory_read", site=writer.site, date=day, level=3).text
    heir("takeover", writer.site)
    assert leaks(heir, day) == []


def test_bad_rules_are_refused_and_a_damaged_file_lifts_no_curtain(writer, day):
    assert "The sources are" in writer("private", "add", "--source", "slack", fails=True).stderr
    assert "No rule" in writer("private", "remove", "--session", "family", fails=True).stderr
    writer("private", "add", fails=True)
    writer("private", "add", "--session", "family")
    (writer.root / "private.json").write_text("[1]", encoding="utf-8")
    assert "private.json" in writer("run", fails=True).stderr
    assert writer.tool("memory_read", date=day, level=3).failed
