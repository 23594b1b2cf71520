"""What the first release wrote keeps opening. Never make these fixtures again: a new format gets new ones.

`site-1` is what commit 91859fe built from `store-1`, with a day in September and a journal note added. A joined device
has left one message and one change of each kind in it. Later releases may add JSON keys and re-make offline titles.
"""

import json
import shutil
from pathlib import Path

import pytest
from support.user import User, said, tree

from daymem import Diary

FIXTURES = Path(__file__).parent / "fixtures"
DAYS = [
    {"date": "2026-10-03"},
    {"date": "2026-10-02", "title": "Edited by hand"},
    {"date": "2026-10-01", "title": "模型写的标题"},
    {"date": "2026-09-12"},
]
RED = "c88ee9c441ac15898452eb9d0b646ba36d8fd123c6664941528f39737a999a96"
RED_PATH = f"media/2026-10-01/{RED}.png"
BLUE_PATH = "media/2026-09-12/561edfd656078a0a4db98f55c8b037ab06ca2c6e87f382880ab73321dae3c511.png"
LEVEL_1 = {
    "date": "2026-10-01",
    "title": "模型写的标题",
    "events": ["第一件事"],
    "eventMessages": ["57b67a425996110e9232"],
    "keywords": ["关键词"],
    "entities": [],
    "by": "model",
    "inProgress": False,
    "threads": [{"name": "house", "previous": "2026-09-12", "next": None}],
}
LEVEL_3 = {
    "date": "2026-10-01",
    "expired": False,
    "messages": [
        {
            "id": "57b67a425996110e9232",
            "time": "2026-10-01T12:00:00+08:00",
            "session": "s1",
            "role": "user",
            "text": "修好了热水器",
            "source": "chat",
            "title": "家务",
            "project": "house",
            "images": [{"id": RED, "path": RED_PATH, "caption": "红色方块"}],
        },
        {"id": "6cb2091883b057dc07b7", "role": "assistant", "text": "换的是加热棒吗？", "images": []},
    ],
}
LEVELS = {1: LEVEL_1, 2: LEVEL_1 | {"summary": "模型写的概括。"}, 3: LEVEL_3}


def cut_to(expected, found):
    """What was found, without the keys that are not expected."""
    if isinstance(expected, dict) and isinstance(found, dict):
        return {key: cut_to(expected[key], value) for key, value in found.items() if key in expected}
    if isinstance(expected, list) and isinstance(found, list) and len(expected) == len(found):
        return list(map(cut_to, expected, found))
    return found


def assert_holds(found, expected):
    assert cut_to(expected, found) == expected


def assert_says(text, *parts):
    assert [part for part in parts if part not in text] == [], text


@pytest.fixture
def site(tmp_path):
    return shutil.copytree(FIXTURES / "site-1", tmp_path / "同步 folder")


@pytest.fixture(scope="module")
def restored(tmp_path_factory):
    """The site as it is after a takeover."""
    folder = tmp_path_factory.mktemp("restored")
    site = shutil.copytree(FIXTURES / "site-1", folder / "同步 folder", ignore=shutil.ignore_patterns("devices"))
    heir = User(folder / "heir")
    heir("takeover", site)
    for proposal in heir.json("proposals"):
        heir("proposals", "accept", proposal["id"])
    return site


@pytest.fixture
def reader(tmp_path, restored):
    """Someone with no store, whose reading makes none and changes nothing in the site."""
    reader, before = User(tmp_path / "reader"), tree(restored)
    shutil.rmtree(reader.root)
    yield reader
    assert tree(restored) == before and not reader.root.exists()


@pytest.mark.parametrize("command", [("search", "水管"), ("days",), ("read", "2026-10-01"), ("report", "2026-10")])
@pytest.mark.parametrize("name", ["site-1", "site-2"])
def test_a_site_of_an_older_format_gets_one_clear_message(user, name, command):
    lines = user(*command, "--site", FIXTURES / name, fails=True).stderr.splitlines()
    assert len(lines) == 1 and "from an older daymem" in lines[0] and "`daymem build`" in lines[0]


def test_a_store_of_format_1_opens_whole(tmp_path):
    user = User(tmp_path)
    shutil.copytree(FIXTURES / "store-1", user.root, dirs_exist_ok=True)
    kept = tree(user.root, "state.json", "store.json", "inbox", "l1/2026-10-03", "forgotten.json", ".")
    user.add(said("2026-10-02", "紫罗兰保险箱", session="s2"))
    assert {name: data for name, data in tree(user.root).items() if name in kept} == kept
    assert user.texts() == ["修好了热水器", "换的是加热棒吗？", "Booked the train", "还没过完的一天"]
    assert [user.json("read", f"2026-10-0{n}")["by"] for n in (1, 2, 3)] == ["model", "user", "offline"]
    assert user.found("方块") == ["2026-10-01"] and [one["status"] for one in user.json("proposals")] == [
        "pending",
        "ignored",
    ]
    assert "对花生过敏" in user("prompt").stdout and "偏爱浅烘" in user("recall", "咖啡").stdout


@pytest.mark.parametrize(
    ("query", "day", "snippet"),
    [
        ("热水器", "2026-10-01", "修好了热水器"),
        ("方块", "2026-10-01", "红色方块"),
        ("booking trains", "2026-10-02", "Booked the train"),
        ("水管", "2026-09-12", "阳台的水管漏水，约了师傅"),
        ("上个月", "2026-09-12", "阳台的水管漏水，约了师傅"),
    ],
)
def test_a_restored_site_of_format_1_is_searched_in_every_month(reader, restored, query, day, snippet):
    result = reader.json("search", query, "--site", restored, "--today", "2026-10-28")
    assert_holds(result, {"hits": [{"date": day}], "warnings": []})
    assert snippet in result["hits"][0]["snippet"]
    assert [str(hit.date) for hit in Diary(restored).search(query, today="2026-10-28").hits] == [day]


def test_a_search_of_a_restored_site_of_format_1_leads_to_its_messages_and_notes(reader, restored):
    hit = {"message": "0fddc147a3087f88dd75", "url": "days/2026-09-12.html#m-0fddc147a3087f88dd75", "marks": [[3, 5]]}
    note = {"kind": "journal", "snippet": "搬进了新家", "url": "months/2026-09.html#journal"}
    assert_holds(reader.json("search", "水管", "--site", restored, "--today", "2026-10-28"), {"hits": [hit]})
    assert_holds(reader.json("search", "新家", "--site", restored, "--today", "2026-10-28"), {"notes": [note]})


@pytest.mark.parametrize("level", LEVELS)
def test_a_restored_site_of_format_1_is_read_at_each_level(reader, restored, level):
    assert_holds(reader.json("read", "2026-10-01", "--site", restored, "--level", level), LEVELS[level])
    assert_holds(Diary(restored).read("2026-10-01", level=level), LEVELS[level])


def test_a_restored_site_of_format_1_lists_its_days(reader, restored):
    assert_holds(reader.json("days", "--site", restored), DAYS)
    assert_holds(reader.json("days", "--site", restored, "--to", "2026-09-30"), DAYS[-1:])


def test_a_restored_site_of_format_1_is_exported(reader, restored, tmp_path):
    reader("export", tmp_path / "notes", "--site", restored, "--conversations")
    notes = tree(tmp_path / "notes")
    assert {f"{day['date']}.md" for day in DAYS} <= notes.keys()
    assert_says(notes["2026-10-01.md"].decode(), "模型写的标题", "模型写的概括。", "换的是加热棒吗？", "红色方块")
    assert all(notes[path] == (restored / path).read_bytes() for path in (RED_PATH, BLUE_PATH))


def test_a_restored_site_of_format_1_gives_the_prompt_and_recalls_an_entry(reader, restored):
    prompt = reader("prompt", "--site", restored, "--today", "2026-10-05").stdout
    assert_says(prompt, "对花生过敏", "关于用户本人与日常。", "2026-10-02 Edited by hand", "2026-10-01 模型写的标题")
    assert "周五不排会" not in prompt and "习惯用左手" not in prompt
    assert_says(reader("recall", "咖啡", "--site", restored).stdout, "口味", "偏爱浅烘")


@pytest.mark.parametrize(
    ("name", "arguments", "parts"),
    [
        ("memory_search", {"query": "水管"}, ["2026-09-12", "0fddc147a3087f88dd75", "阳台的水管漏水，约了师傅"]),
        ("memory_read", {"date": "2026-10-01", "level": 1}, ["模型写的标题", "第一件事", "house", "2026-09-12"]),
        ("memory_read", {"date": "2026-10-01"}, ["模型写的概括。"]),
        ("memory_read", {"date": "2026-10-01", "level": 3}, ["修好了热水器", "换的是加热棒吗？", "红色方块"]),
        ("memory_days", {}, ["2026-10-03", "2026-10-02 Edited by hand", "2026-10-01 模型写的标题", "2026-09-12"]),
        ("memory_recall", {"topic": "咖啡"}, ["偏爱浅烘"]),
        ("memory_open", {"entry": "咖啡"}, ["口味", "偏爱浅烘"]),
        ("memory_spaces", {}, ["关于用户本人与日常。", "咖啡"]),
        ("journal_read", {"from": "2026-09"}, ["搬进了新家", "2026-09-12"]),
    ],
)
def test_a_restored_site_of_format_1_answers_the_reading_tools(reader, restored, name, arguments, parts):
    answer = reader.tool(name, site=restored, **arguments)
    assert not answer.failed
    assert_says(answer.text, *parts)
    assert list(answer.pictures) == ([restored / RED_PATH] if arguments.get("level") == 3 else [])


def test_a_device_whose_writer_is_not_upgraded_keeps_its_chats_and_sends_them_afterwards(site, tmp_path):
    laptop, before = User(tmp_path / "laptop", site_dir=str(site)), tree(site)
    laptop.store.identify(laptop.store.identity._replace(id="0123456789ab", joined=True))
    laptop.configure(sources=(str(laptop.chat_file(said("2026-10-05", "新设备上买了雨伞"))),))
    assert "Upgrade daymem on the device that writes" in laptop("run", fails=True).stderr
    assert laptop.texts() == ["新设备上买了雨伞"] and tree(site) == before
    heir = User(tmp_path / "heir")
    heir("takeover", site)
    laptop("run")
    heir("run")
    assert "新设备上买了雨伞" in heir.texts()


@pytest.fixture
def heir(site, tmp_path):
    heir = User(tmp_path / "heir", time_zone="UTC")
    assert "'desktop'" in heir("build", "--site", site, fails=True).stderr
    heir("takeover", site)
    return heir


def test_a_takeover_restores_a_site_of_format_1_whole(heir, site):
    heir.add(said("2026-10-02", "紫罗兰保险箱", session="s2"))
    assert heir.texts() == [
        "阳台的水管漏水，约了师傅",
        "修好了热水器",
        "换的是加热棒吗？",
        "Booked the train",
        "还没过完的一天",
        "笔记本上挑了向日葵种子",
    ]
    shutil.rmtree(site)  # from here on, everything comes out of the restored store
    heir("run")
    assert_holds(heir.json("days"), [{"date": "2026-10-04"}, *DAYS])
    for level, expected in LEVELS.items():
        assert_holds(heir.json("read", "2026-10-01", "--level", level), expected)
    assert_holds(heir.json("read", "2026-10-02"), {"by": "user", "summary": "Booked the train."})
    assert tree(site / "media") == tree(FIXTURES / "site-1" / "media")
    assert "偏爱浅烘" in heir("recall", "咖啡").stdout
    assert "搬进了新家" in heir.tool("journal_read", **{"from": "2026-09"}).text
    heir("status", "--check")


def test_a_takeover_of_a_site_of_format_1_merges_all_that_its_device_sent(heir, site):
    heir("run")
    message = {"id": "d7faeb88f0d6114a903b", "time": "2026-10-04T15:00:00+08:00", "text": "笔记本上挑了向日葵种子"}
    assert_holds(heir.json("read", "2026-10-04", "--level", 3)["messages"], [message])
    picture = {"path": BLUE_PATH, "caption": "蓝色水桶"}
    assert_holds(heir.json("read", "2026-09-12", "--level", 3)["messages"], [{"images": [picture]}])
    assert_says(heir("recall", "茶").stdout, "喝茶的习惯", "常喝龙井")
    assert heir.tool("journal_read", **{"from": "2026-10-04"}).text.count("第一次播种") == 1
    proposals = heir.json("proposals")
    assert {one["text"]: (one["kind"], one["status"]) for one in proposals} == {
        "对花生过敏": ("pin", "pending"),
        "周五不排会": ("pin", "pending"),
        "习惯用左手": ("core", "pending"),
        "园艺": ("space", "pending"),
    }
    for one in proposals:
        heir("proposals", "accept", one["id"])
    assert_says(heir("prompt").stdout, "对花生过敏", "周五不排会", "习惯用左手", "阳台上种的花草")
    sent = {path.stem for path in (FIXTURES / "site-1").glob("devices/*/changes/*.json")}
    assert len(sent) == 6 and sent <= set(json.loads(heir.page("sync.json"))["merged"])
