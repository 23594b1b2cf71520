"""Where retention, backups, sync, zones and forgetting meet, only what the person removed is gone."""

import shutil
from datetime import timedelta

import pytest
from support.user import User, holders, said, tree

from daymem.core.days import Clock


def ten_days(user, step=5):
    user.add(*(said(user.day(n * step), f"第{n}件事是修理{n}号水管", session=f"s{n}") for n in range(10)))


def test_the_writers_retention_deletes_nothing_on_a_device_and_its_old_chat_reaches_the_summary(writer, tmp_path):
    writer.add(said(writer.day(60), "台式机上的旧对话", session="old"))
    writer.configure(retention_days=30)
    writer("run")
    laptop = User(tmp_path / "laptop")
    laptop.add(said(writer.day(60), "笔记本上商量了向日葵的种法", session="older"))
    laptop("join", writer.site)
    for one in (laptop, writer, laptop, writer):
        one("run")
    assert laptop.texts() == ["笔记本上商量了向日葵的种法"] and tree(writer.site / "devices") == {}
    day = writer.json("read", writer.day(60))
    assert "向日葵" in day["summary"] and "旧对话" in day["summary"] and len(day["conversations"]) == 2


@pytest.mark.parametrize("command", ["merge", "takeover"])
def test_another_stores_retention_drops_nothing_here(writer, user, command):
    for one in (writer, user):
        ten_days(one)
    writer.configure(retention_days=17)
    writer("run", "--yes")
    assert len(writer.texts()) == 5
    user(command, writer.root if command == "merge" else writer.site)
    assert len(user.texts()) == 11 and user.json("read", user.day(45), "--level", 3)["messages"]


def test_a_large_drop_is_shown_and_waits_to_be_confirmed(user):
    ten_days(user, step=1)
    assert "drops 6 message(s)" in user("config", "set", "retentionDays", "3").stdout
    for _ in range(2):
        assert "would drop 6 message(s)" in user("run").stderr and len(user.texts()) == 10
    assert "run --yes" in user("status").stdout
    assert "dropped 6 message(s)" in user("run", "--yes").stdout and len(user.texts()) == 4
    assert "run --yes" not in user("status").stdout


def test_a_clock_ten_years_ahead_drops_nothing_unasked_but_the_next_day_does(user, monkeypatch):
    user.configure(retention_days=9)
    ten_days(user, step=1)
    today = user.store.today()
    with monkeypatch.context() as patch:
        patch.setattr(Clock, "today", lambda _: today + timedelta(1))
        assert "dropped 1 message(s)" in user.add(said(user.day(0), "第二天的事")).stdout
    monkeypatch.setattr(Clock, "today", lambda _: today + timedelta(3653))
    assert "would drop 10 message(s)" in user.add(said(user.day(0), "十年后的事")).stderr
    assert len(user.texts()) == 11


def test_a_restored_backup_takes_back_what_the_site_has_and_keeps_out_what_was_forgotten(writer, tmp_path):
    day = writer.day(1)
    writer.add(said(writer.day(2), "钥匙在紫罗兰保险箱里"))
    writer("title", day, "旧标题")
    backup = shutil.copytree(writer.root, tmp_path / "backup")
    writer.add(said(f"{day}T15:00", "备份之后订了车票", images=[writer.picture("a.png")]))
    writer("caption", day, writer.messages()[-1].images[0], "红色方块")
    writer("title", day, "新标题")
    writer("forget", "--match", "紫罗兰保险箱", "--yes")
    shutil.rmtree(writer.root)
    shutil.copytree(backup, writer.root)
    assert "was ahead of this store" in writer("run").stderr
    assert writer.texts() == ["台式机上修好了热水器", "备份之后订了车票"] and writer.level1(day)["title"] == "新标题"
    assert writer.found("方块", today=day) == [day]
    assert holders(writer.root, "紫罗兰") == holders(writer.site, "紫罗兰") == []


def test_a_restored_device_takes_back_what_it_had_sent(writer, device, tmp_path):
    backup = shutil.copytree(device.root, tmp_path / "backup")
    device.add(said(writer.day(2), "备份之后说的话"))
    shutil.rmtree(device.root)
    shutil.copytree(backup, device.root)
    for one in (device, writer):
        one("run")
    assert device.texts() == ["备份之后说的话"] and "备份之后说的话" in writer.texts()


def test_an_older_file_in_the_site_does_not_undo_an_edit(writer):
    day = writer.day(1)
    writer("title", day, "旧标题")
    old = (writer.site / "data" / f"{day}.json").read_bytes()
    writer("title", day, "新标题")
    (writer.site / "data" / f"{day}.json").write_bytes(old)
    writer("build")
    assert writer.json("read", day)["title"] == "新标题" and holders(writer.root, "旧标题") == []


def test_a_copied_store_drops_nothing_of_the_original_and_may_join(writer, tmp_path):
    copy = User(tmp_path / "copy")
    shutil.copytree(writer.root, copy.root, dirs_exist_ok=True)
    writer.add(said(writer.day(2), "原来的机器"))
    assert "daymem join" in copy.add(said(writer.day(2), "复制的机器")).stderr
    writer("run")
    assert len(writer.texts()) == len(copy.texts()) == 3
    writer("join", writer.site, fails=True)
    copy("join", writer.site)
    copy.add(said(writer.day(3), "加入以后"))
    writer("run")
    assert len(writer.texts()) == 4 and copy.store.identity.id != writer.store.identity.id


def test_takeover_refuses_a_day_of_another_build(writer, user):
    path = writer.site / "data" / f"{writer.day(1)}.json"
    old = path.read_bytes()
    writer.add(*(said(f"{writer.day(1)}T13:0{n}", f"后来的第{n}句") for n in range(5)))
    new = path.read_bytes()
    path.write_bytes(old)
    assert path.name in user("takeover", writer.site, fails=True).stderr and user.texts() == []
    path.write_bytes(new)
    assert "6 messages" in user("takeover", writer.site).stdout


def test_a_device_does_not_send_a_forgotten_message_again_while_the_tombstones_are_late(writer, device):
    device.add(said(writer.day(1), "钥匙在紫罗兰保险箱里"))
    for one in (writer, device):
        one("run")
    old = (writer.site / "sync.json").read_bytes()
    writer("forget", "--match", "紫罗兰保险箱", "--yes")
    new = (writer.site / "sync.json").read_bytes()
    (writer.site / "sync.json").write_bytes(old)
    device("run")
    assert holders(writer.site, "紫罗兰") == []
    (writer.site / "sync.json").write_bytes(new)
    device("run")
    assert holders(device.root, "紫罗兰") == []


def test_a_devices_changes_apply_in_their_order_however_they_arrive(writer, device):
    for city in ("北京", "上海"):
        device.tool("memory_save", entry="住处", summary="住处", facts=[f"[城市] {city}"])
    first = min((writer.site / "devices").glob("*/changes/*.json"))
    late = first.read_bytes()
    first.unlink()
    writer("run")
    first.write_bytes(late)
    writer("run")
    recalled = writer("recall", "住处").stdout
    assert "上海" in recalled and "北京" not in recalled


def test_deleting_the_site_loses_nothing_that_a_device_has_sent(writer, device):
    device.tool("journal_write", when=writer.day(1), text="还没合并的一笔")
    device("note", writer.day(2), "还没合并的随记")
    shutil.rmtree(writer.site)
    for one in (writer, device, writer):
        one("run")
    assert "还没合并的随记" in writer.texts() and holders(writer.store.dictionary_dir, "还没合并的一笔")


def test_times_without_an_offset_are_neither_doubled_nor_revived_in_another_zone(user):
    rows = [said("2026-10-01T23:00", "留着的话"), said("2026-10-02T23:00", "忘掉的话")]
    user.add(*rows)
    user("forget", "--message", user.messages()[1].id, "--yes")
    user("forget", "--day", "2026-10-05", "--yes")
    rows.append(said("2026-10-05T23:00", "迟到而且已经忘掉的话"))
    user.add(*rows)
    for zone in ("America/Los_Angeles", "Europe/London"):
        user("config", "set", "timeZone", zone)
        user.add(*rows)
        assert user.texts() == ["留着的话"]


def test_forgetting_a_message_spares_unrelated_proposals_and_a_summary_that_lacks_it(user):
    day = user.day(0)
    user.add(said(f"{day}T00:01", "钥匙在紫罗兰保险箱里"), said(f"{day}T00:02", "修好了热水器"))
    for text in ("对花生过敏", "钥匙在紫罗兰保险箱里"):
        user.tool("memory_propose", text=text)
    (user.root / "l2" / f"{day}.md").write_text("今天很累。钥匙在紫罗兰保险箱里。早点睡。", encoding="utf-8")
    assert "your edit" in user("forget", "--message", user.messages()[0].id, "--yes").stdout
    assert [one["text"] for one in user.json("proposals")] == ["对花生过敏"]
    assert user.json("read", day)["summary"] == "今天很累。早点睡。"


def test_excluding_the_home_folder_spares_the_projects_under_it(user, home):
    assert "would exclude every project" in user("config", "set", "exclude", str(home)).stdout
    user.add(
        said("2026-10-01", "在家目录里", project=str(home)), said("2026-10-02", "项目里", project=str(home / "shop"))
    )
    assert user.texts() == ["项目里"]


def test_an_entry_with_carriage_returns_is_recalled(user):
    user.tool("memory_save", entry="咖啡", summary="口味", facts=["偏爱浅烘"])
    (path,) = user.store.dictionary_dir.rglob("咖啡.md")
    clean = user("recall", "咖啡").stdout
    path.write_bytes(path.read_bytes().replace(b"\n", b"\r"))
    assert user("recall", "咖啡").stdout == clean and "偏爱浅烘" in clean


def test_a_backup_from_before_a_change_of_the_clock_takes_back_a_day_that_only_that_clock_has(writer, tmp_path):
    writer.add(said(f"{writer.day(5)}T01:00", "半夜修好了锁"))
    backup = shutil.copytree(writer.root, tmp_path / "backup")
    writer.configure(day_starts_at=4)
    writer("run")
    shutil.rmtree(writer.root)
    shutil.copytree(backup, writer.root)
    writer("run")
    assert [day["date"] for day in writer.json("days")] == [writer.day(1), writer.day(5)]
