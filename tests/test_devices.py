import json
import re
import shutil

import pytest
from support.user import User, holders, said, tree

from daymem.core.changes import CreateSpace
from daymem.operations.change import make_change
from daymem.operations.memory import open_memory


@pytest.fixture
def desktop(tmp_path):
    desktop = User(tmp_path / "desktop", site_dir=str(tmp_path / "同步 folder"))
    desktop.add(said("2026-10-01", "台式机上修好了热水器", images=[desktop.picture("a.png")], project="/w/家务"))
    return desktop


@pytest.fixture
def laptop(tmp_path, desktop):
    laptop = User(tmp_path / "laptop", time_zone="UTC")
    laptop("join", desktop.site)
    return laptop


def outbox(desktop):
    return tree(desktop.site / "devices")


def test_a_second_device_writes_only_its_folder_and_clears_it_once_merged(desktop, laptop):
    before = tree(desktop.site)
    laptop.add(
        said("2026-10-01T13:00", "笔记本上订了车票", images=[laptop.picture("b.png", "blue")]),
        said("2026-10-02", "向日葵"),
    )
    laptop.tool("memory_annotate_image", date="2026-10-01", image=laptop.messages()[0].images[0], caption="蓝色方块")
    laptop.tool("memory_save", entry="咖啡", summary="口味", facts=["偏爱浅烘"])
    laptop.tool("journal_write", when="2026-10-02", text="记一笔")
    assert tree(desktop.site, "devices/") == before
    for query, day in (("车票", "2026-10-01"), ("热水器", "2026-10-01"), ("向日葵", "2026-10-02")):
        assert [hit["date"] for hit in laptop.json("search", query)["hits"]] == [day]
    assert len(laptop.tool("memory_read", date="2026-10-01", level=3).pictures) == 2
    assert "偏爱浅烘" in laptop.tool("memory_recall", topic="咖啡").text

    waiting = outbox(desktop)
    desktop("run")
    desktop("build", "--full")
    assert outbox(desktop) == waiting and len(desktop.texts()) == 3 and desktop.found("方块") == ["2026-10-01"]
    assert "偏爱浅烘" in desktop.tool("memory_recall", topic="咖啡").text
    laptop("run")
    desktop("run")
    assert outbox(desktop) == {} and laptop.tool("journal_read", **{"from": "2026-10"}).text.count("记一笔") == 1


def test_nothing_that_arrives_by_sync_reaches_the_prompt_unconfirmed(desktop, laptop):
    for one in (desktop, laptop):
        one.configure(confirm_core=False)
    assert "confirm it there" in laptop("pin", "钉住的话").stdout
    laptop.tool("memory_save", facts=["核心的话"], core=True)
    desktop("run")
    assert [(one["text"], one["status"]) for one in desktop.json("proposals")] == [
        ("钉住的话", "pending"),
        ("核心的话", "pending"),
    ]
    assert "的话" not in desktop("prompt").stdout + laptop("prompt").stdout


def test_half_arrived_files_and_conflict_copies_do_no_harm(desktop, laptop):
    laptop.add(
        said("2026-10-02", "带图的", images=[laptop.picture("b.png", "blue")]), said("2026-10-02T13:00", "最后一条")
    )
    whole = outbox(desktop)
    for name, data in whole.items():
        (desktop.site / "devices" / name).write_bytes(data[:-20])
        (desktop.site / "devices" / name.replace(".", ".sync-conflict-1.")).write_bytes(data)
    (desktop.site / "devices" / "desktop.ini").write_bytes(b"")
    desktop("run")
    assert len(desktop.texts()) == 1
    for name, data in whole.items():
        (desktop.site / "devices" / name).write_bytes(data)
    desktop("run")
    assert [(m.text, len(m.images)) for m in desktop.messages()[1:]] == [("带图的", 1), ("最后一条", 0)]


def test_what_is_forgotten_goes_from_the_other_device_and_does_not_return(desktop, laptop):
    laptop.add(said("2026-10-02", "紫罗兰保险箱"))
    desktop("forget", "--match", "紫罗兰", "--yes")
    laptop("ingest", laptop.chat_file(said("2026-10-03", "还没同步的紫罗兰")))
    for one in (desktop, laptop, desktop):
        one("run")
    assert holders(desktop.root, "紫罗兰") == holders(desktop.site, "紫罗兰") == holders(laptop.root, "紫罗兰") == []
    assert "on the writer" in laptop("forget", "--match", "x", "--yes", fails=True).stderr


def test_a_second_builder_is_told_who_writes_and_a_takeover_costs_nothing(desktop, tmp_path):
    forgotten = said("2026-10-03", "紫罗兰保险箱")
    desktop.add(said("2026-10-02", "第二天"), forgotten)
    desktop.edit_level1("2026-10-02", title="手改的标题")
    desktop.tool("memory_save", entry="咖啡", summary="口味", facts=["偏爱浅烘"])
    desktop("caption", "2026-10-01", desktop.messages()[0].images[0], "红色方块")
    desktop("forget", "--match", "紫罗兰", "--yes")
    site, heir = desktop.site, User(tmp_path / "heir", time_zone="UTC")
    before = tree(site, ".writer")
    desktop("pin", "对花生过敏")
    error = heir("build", "--site", site, fails=True).stderr
    assert "daymem takeover" in error and "daymem join" in error and "on the device" in error

    heir("takeover", site)
    heir.add(forgotten)
    assert tree(site, ".writer") == before and heir.json("pins") == []
    assert [(one["text"], one["status"]) for one in heir.json("proposals")] == [("对花生过敏", "pending")]
    assert "daymem takeover" in desktop("run", fails=True).stderr


def test_a_takeover_waits_for_the_whole_site(desktop, tmp_path):
    shutil.rmtree(desktop.site / "media")
    assert "has not fully arrived" in User(tmp_path / "heir")("takeover", desktop.site, fails=True).stderr
    desktop("run")
    assert tree(desktop.site / "media")


def test_merge_loses_nothing_and_keeps_both_sides_of_an_edit(desktop, tmp_path):
    other = User(tmp_path / "other")
    other.add(
        said("2026-10-01T15:00", "另一边的消息"),
        said("2026-10-05", "只有那边有", images=[other.picture("b.png", "blue")]),
    )
    other("pin", "那边的常驻")
    for one, word in ((desktop, "向日葵"), (other, "薰衣草")):
        one.edit_level1("2026-10-01", title=f"标题{word}", keywords=[word])
        one.store.write("l2/2026-10-01.md", f"概括{word}".encode())
        one.tool("memory_save", entry="花园", summary="花园", facts=[f"种了{word}"])
        one.tool("journal_write", when="2026-10", text=f"手记{word}")
    theirs = tree(other.root)
    assert "Both sides had written on 2026-10-01" in desktop("merge", other.root).stdout
    once = tree(desktop.site)
    desktop("merge", other.root)
    assert tree(desktop.site) == once and tree(other.root) == theirs
    everything = str(desktop.json("read", "2026-10-01")) + desktop.page("dictionary.json")
    assert all(
        start + word in everything for start in ("标题", "概括", "种了", "手记") for word in ("向日葵", "薰衣草")
    )
    assert [len(message.images) for message in desktop.messages()] == [1, 0, 1] and "那边的常驻" in desktop(
        "prompt"
    ).stdout


def test_merge_leaves_out_the_summary_of_a_message_that_was_forgotten_here(desktop, tmp_path):
    other, rows = User(tmp_path / "other"), [said("2026-10-02", "紫罗兰保险箱"), said("2026-10-02T13:00", "订了车票")]
    for one in (desktop, other):
        one.add(*rows, said("2026-10-03", "无关的一天"))
    other.edit_level1("2026-10-02", title="藏钥匙的地方")
    other.edit_level1("2026-10-03", title="手改的标题")
    desktop("forget", "--message", desktop.json("read", "2026-10-02", "--level", 3)["messages"][0]["id"], "--yes")
    desktop("merge", other.root)
    assert holders(desktop.root, "藏钥匙") == holders(desktop.site, "藏钥匙") == []
    assert "订了车票" in desktop.texts() and desktop.json("read", "2026-10-03")["title"] == "手改的标题"


def test_merge_leaves_out_a_forgotten_day_of_which_the_other_store_has_only_the_summary(desktop, tmp_path):
    other, rows = User(tmp_path / "other"), [said("2026-10-02", "紫罗兰保险箱"), said("2026-10-03", "无关的一天")]
    desktop.add(rows[0])
    other.add(*rows, said("2026-10-20", "后来的事"))
    other.configure(retention_days=5)
    other("run")
    assert other.texts() == ["后来的事"] and "紫罗兰" in other.json("read", "2026-10-02")["summary"]
    desktop("forget", "--day", "2026-10-02", "--yes")
    desktop("merge", other.root)
    assert holders(desktop.root, "紫罗兰") == holders(desktop.site, "紫罗兰") == []
    assert [day["date"] for day in desktop.json("days")] == ["2026-10-20", "2026-10-03", "2026-10-01"]


def test_merge_leaves_out_a_summary_that_alone_holds_a_forgotten_phrase(desktop, tmp_path):
    other = User(tmp_path / "other")
    other.add(said("2026-10-05", "钥匙收好了"), said("2026-10-06", "无关的一天"))
    other.edit_level1("2026-10-05", title="钥匙在紫罗兰保险箱里")
    other.edit_level1("2026-10-06", title="手改的标题")
    desktop.add(said("2026-10-02", "紫罗兰保险箱"))
    desktop("forget", "--match", "紫罗兰", "--yes")
    desktop("merge", other.root)
    assert holders(desktop.root, "紫罗兰") == holders(desktop.site, "紫罗兰") == []
    assert "钥匙收好了" in desktop.texts() and desktop.json("read", "2026-10-06")["title"] == "手改的标题"


def leave_only_in_site(device, identity, **change):
    """As the first release sent a change: with no copy in the store, and no word of the one before it."""
    path = device.site / "devices" / device.store.identity.id / "changes" / f"{identity}.json"
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(json.dumps({"date": "2026-10-02"} | change), encoding="utf-8")


def leave_entry_in_site(device, space):
    about = {"summary": "口味", "details": "", "aliases": [], "related": []}
    leave_only_in_site(device, "1-0a", kind="entry", space=space, entry="咖啡", facts=["偏爱浅烘"], **about)


def test_a_change_that_only_the_site_has_outlasts_the_devices_runs_until_it_is_merged(desktop, laptop):
    leave_entry_in_site(laptop, space=None)
    laptop("run")
    laptop.tool("memory_save", entry="咖啡", facts=["不加糖"])  # which needs the entry that the first change makes
    laptop("run")
    assert "偏爱浅烘" in laptop.tool("memory_recall", topic="咖啡").text
    desktop("run")
    assert all(fact in desktop.tool("memory_recall", topic="咖啡").text for fact in ("偏爱浅烘", "不加糖"))
    laptop("run")
    assert outbox(desktop) == {}


def test_a_change_that_only_the_site_has_and_must_wait_outlasts_a_takeover(desktop, laptop):
    leave_entry_in_site(laptop, space="饮食")
    laptop("run")
    laptop("takeover", desktop.site)
    assert outbox(desktop) == {}
    laptop.configure(confirm_core=False)
    make_change(open_memory(laptop.store), CreateSpace(date="2026-10-02", space="饮食", description="吃的"))
    laptop("run")
    assert "偏爱浅烘" in laptop.tool("memory_recall", topic="咖啡").text


@pytest.mark.parametrize(
    "change",
    [
        {"kind": "紫罗兰"},
        {"kind": "caption", "picture": "a", "text": "b", "by": "紫罗兰 - at `$.紫罗兰`"},
        {"kind": "core", "space": None, "facts": "紫罗兰"},
        {"kind": "pin", "紫罗兰": "紫罗兰"},
        {"kind": "pin", "\ud800": "紫罗兰"},
    ],
)
def test_a_misshapen_change_is_named_without_its_words_and_stays(desktop, laptop, change):
    leave_only_in_site(laptop, "1-0a", **change)
    before = outbox(desktop)
    warning = desktop("run").stderr
    assert "1-0a from another device is not merged" in warning and "紫罗兰" not in warning
    assert outbox(desktop) == before


def test_a_rule_that_is_added_while_the_site_cannot_be_read_reaches_the_writer_later(desktop, laptop):
    indexes = {desktop.site / name: (desktop.site / name).read_bytes() for name in ("index.json", "index/spare.json")}
    for path, data in indexes.items():
        path.write_bytes(re.sub(rb'"format":\d+', b'"format":0', data, count=1))
    assert "older daymem" in laptop("private", "add", "--source", "chat", fails=True).stderr
    for path, data in indexes.items():
        path.write_bytes(data)
    laptop("run")
    desktop("run")
    assert "热水器" not in desktop.tool("memory_read", date="2026-10-01", level=3).text


def test_a_misshapen_tombstone_stops_the_run(desktop):
    (desktop.root / "forgotten.json").write_text('{"phrases": [{"hash": "00"}]}', encoding="utf-8")
    assert "forgotten things may return" in desktop("run", fails=True).stderr
