import datetime
import shutil

import pytest
from support.corpus import ROWS
from support.user import User, said

import daymem


@pytest.fixture(scope="module")
def diary(tmp_path_factory):
    user = User(tmp_path_factory.mktemp("search"))
    user.add(*ROWS)
    return user


@pytest.mark.parametrize(
    ("query", "day"),
    [
        ("useeffect", "03-02"),
        ("ＵＳＥＥＦＦＥＣＴ", "03-02"),
        ("config.toml", "03-02"),
        ("e0502怎么回事", "03-02"),
        ("useEff", "03-02"),
        ("父亲的膝盖", "03-03"),
        ("父亲", "03-03"),
        ("醫院複查", "03-03"),
        ("记忆体", "04-10"),
        ("cafe zurich", "04-11"),
        ("buying a painting", "04-11"),
        ("𠮷野家", "04-12"),
        ("ﾗｰﾒﾝ", "04-12"),
        ("김치", "04-12"),
        ("БОРЩ", "04-12"),
        ("猫", "05-01"),
        ("我的猫呢", "05-01"),
        ('"red apples"', "05-02"),
        ("“red pears”", "05-03"),
        ("季度规划", "09-15"),
    ],
)
def test_any_text_finds_its_day_and_no_other(diary, query, day):
    assert diary.found(query) == [f"2026-{day}"]


def test_last_wednesday_afternoon_finds_the_day_and_that_afternoons_words(diary):
    result = diary.json("search", "上周三下午我们在改什么？", "--today", "2026-10-28")
    assert result["dates"] == [{"from": "2026-10-21", "to": "2026-10-21"}]
    assert (result["hits"][0]["date"], result["hits"][0]["snippet"]) == ("2026-10-21", "把摘要换成分块合并")


def test_a_date_alone_lists_its_days(diary):
    assert (
        diary.found("上周聊了什么")
        == diary.found("what happened last week")
        == ["2026-10-22", "2026-10-21", "2026-10-20"]
    )


def test_a_date_with_words_boosts_and_from_and_to_filter(diary):
    assert diary.found("九月的预算") == ["2026-09-15", "2026-10-22"]
    assert diary.found("预算", start="2026-10-01") == ["2026-10-22"]
    assert diary.found("预算", end="2026/9/30") == ["2026-09-15"]
    assert "2026-10-30" in diary.found("预算", today="2026-10-30")


def test_last_time_asks_for_the_latest(diary):
    assert diary.found("部署") == ["2026-06-01", "2026-10-20"]
    assert diary.found("上次部署") == ["2026-10-20", "2026-06-01"]


def test_words_said_together_outrank_the_same_words_scattered_over_a_day(user):
    """Both days hold the same words, and a tie would go to the later one."""
    together = ["kettle, blue, broken", "lunch, rain", "tram, office", "piano, garden", "letter, stamp"]
    scattered = ["kettle, lunch, rain", "tram, office", "blue, piano", "garden, letter", "stamp, broken"]
    days = {"2026-10-01": together, "2026-10-02": scattered}
    user.add(*(said(f"{day}T12:0{at}", text) for day, texts in days.items() for at, text in enumerate(texts)))
    assert user.found("broken blue kettle") == ["2026-10-01", "2026-10-02"]


def test_one_rare_word_outranks_two_that_come_up_on_most_days(user):
    user.add(said("2026-10-01", "walrus, lunch"), *(said(f"2026-10-0{n}", "meeting, office") for n in range(2, 10)))
    best, *others = user.diary.search("office walrus meeting", today="2026-10-28").hits
    assert str(best.date) == "2026-10-01" and len(others) == 8


def test_a_rare_word_gets_its_day_ahead_of_more_days_than_are_read_for_passages(user):
    first = datetime.date(2026, 8, 1)
    later = (said(str(first + datetime.timedelta(n)), "meeting, office") for n in range(1, 61))
    user.add(said(str(first), "walrus, lunch"), *later)
    assert user.found("office walrus meeting")[0] == "2026-08-01"


def test_the_snippet_is_the_message_with_the_rare_word(user):
    user.add(*(said(f"2026-10-0{n}", "meeting, office") for n in range(1, 10)), said("2026-10-01T18:00", "walrus, tea"))
    assert user.diary.search("office walrus meeting", today="2026-10-28").hits[0].snippet == "walrus, tea"


@pytest.mark.parametrize("query", ["量子纠缠", "quantum", '"apples red"', "？！", "", "去年", "最近在忙什么"])
def test_no_real_match_gives_the_latest_titles(diary, query):
    result = diary.json("search", query, "--today", "2026-10-28")
    assert result["hits"] == [] and len(result["recent"]) == 13
    assert result["recent"][0] == {"date": "2026-10-22", "title": "预算批下来了"}


def test_the_latest_titles_are_sixty(user):
    user.add(*(said(user.day(ago), f"note {ago}") for ago in range(70)))
    assert [day.date.isoformat() for day in user.diary.search("量子").recent] == [user.day(ago) for ago in range(60)]


def test_a_hit_explains_itself(diary):
    (hit,) = daymem.Diary(diary.site).search("软体 记忆体", today=datetime.date(2026, 10, 28)).hits
    assert hit.date == datetime.date(2026, 4, 10)
    assert [hit.snippet[start:end] for start, end in hit.marks] == ["軟體", "記憶體"]
    assert f'id="{hit.url.partition("#")[2]}"' in diary.page(hit.url.partition("#")[0])
    assert "words 1.000, passage 1.000, date 0.000, recency 1.000" in diary("search", "记忆体", "--explain").stdout


def test_a_snippet_has_no_marks_of_headings(user):
    user.add(said("2026-10-01", "## Walrus\n### Care\nC## and x ## y\n# fish"))
    assert user.diary.search("walrus", today="2026-10-28").hits[0].snippet == "Walrus Care C## and x ## y # fish"


def test_the_snippet_is_the_matching_part_of_a_long_message(user):
    user.add(said("2026-10-01", "无关的话。" * 500 + "钥匙放在花盆底下。" + "别的事情。" * 500))
    (hit,) = user.diary.search("花盆").hits
    assert "钥匙放在花盆底下" in hit.snippet and len(hit.snippet) <= 162


@pytest.mark.parametrize("damage", ["missing", "half", "empty", "newer"])
@pytest.mark.parametrize(
    ("name", "left"),
    [
        ("index/2026-09.json", ["2026-10-22"]),
        ("index/2026-10-22.json", ["2026-09-15"]),
        ("index.json", ["2026-10-22", "2026-09-15"]),
        ("index/tables.json", ["2026-10-22", "2026-09-15"]),
    ],
)
def test_an_index_file_in_mid_sync_is_named_and_the_rest_is_searched(diary, tmp_path, damage, name, left):
    path = shutil.copytree(diary.site, tmp_path / "copy") / name
    data = path.read_bytes()
    path.unlink()
    if damage != "missing":
        path.write_bytes(
            {"half": data[:-40], "empty": b"", "newer": data.replace(b'{"format":', b'{"format":9')}[damage]
        )
    results = daymem.Diary(tmp_path / "copy").search("预算", today="2026-10-28")
    assert [str(hit.date) for hit in results.hits] == left and results.warnings[0].startswith(name)


def test_bad_requests_say_what_is_wrong(diary, tmp_path):
    assert "may have 1000 characters" in diary("search", "长" * 1001, fails=True).stderr
    assert "not a date" in diary("read", "2026-02-30", fails=True).stderr
    assert "Nearest: 2026-06-01, 2026-09-15" in diary("read", "2026-07-01", fails=True).stderr
    assert "Swap" in diary("search", "x", "--from", "2026-10-02", "--to", "2026-10-01", fails=True).stderr
    assert "There is no diary" in diary("days", "--site", tmp_path, fails=True).stderr
