"""Which days are counted, how near matches are told from them, and whose words are searched."""

import json
from urllib.parse import quote

import pytest
from support.claude import Session
from support.user import User, said, shared
from test_browser_search import assert_same_answers, open_search, shown

TODAY = "2026-10-28"
DAYS = {
    "01-05": "下个月想去西安旅游，先收藏几家酒店",
    "01-06": "对了，我对这个方案很敏感，对不对",
    "02-01": "武汉的冬天很冷，东西也贵",
    "02-02": "武汉的同学来了，聊到武汉的热干面",
    "03-01": "买好了去武汉的票",
    "03-02": "今天回武汉，在江边走了走",
    "04-01": "医生说我花粉过敏",
    "04-02": "摄影课讲了构图",
    "04-03": "看了一场摄影展",
    "04-04": "黄思琪寄来了合同，王总也签了",
    "04-05": "学摄影的朋友去了电影展映",
    "05-01": "整理了书架，读了沃尔夫",
    "05-09": "明天和林总打高尔夫",
    "05-10": "高尔夫很难，挥杆总是偏",
    "06-01": "空调终于修好了",
    "06-02": "空调开了一整夜",
    "06-03": "学习计划排好了",
    "06-04": "旅行计划还没定",
    "07-01": "高尔夫球杆落在车上了",
    "08-01": "I played tennis with Ana and bought a racket",
    "08-02": "The car broke down on our trip",
    "08-03": "The parking zone was full",
    "09-01": "Tennis again, and the time zone confused me",
    "09-02": "My mom called about the tennis in August",
}
# A question, the days that match it, and those that are near.
CASES = [
    ("我什么时候去西藏旅游", "", "01-05 06-04"),
    ("when did I go on a trip to Tibet", "", "08-02"),
    ("when did I sell my car", "", "08-02"),
    ("黄思远", "", "04-04"),
    ("王思琪", "", "04-04"),
    ("五月 高尔夫", "05-09 05-10", "07-01"),
    ("五月打高尔夫", "05-09 05-10", "07-01"),
    ("四月 高尔夫", "", "05-09 05-10 07-01"),
    ("高爾夫", "05-09 05-10 07-01", ""),
    ("我对什么过敏", "04-01", ""),
    ("帮我查一下我对花粉过敏吗", "04-01", ""),
    ("上次去武汉", "02-01 02-02 03-01 03-02", ""),
    ("我去过几次武汉", "02-01 02-02 03-01 03-02", ""),
    ("摄影展", "04-03", ""),
    ("修空调", "06-01", "06-02"),
    ("学习计划", "06-03", "06-04"),
    ("三月买了什么", "03-01", ""),
    ("三月改了什么", "03-01 03-02", ""),
    ("tennis in September", "09-01 09-02", "08-01"),
    ("August tennis", "08-01 09-02", "09-01"),
    ("how many times did I play tennis", "08-01 09-01 09-02", ""),
    ("what did I buy in August", "08-01", ""),
    ("time zone", "09-01", "08-03"),
    ("mother tennis", "09-02", "08-01 09-01"),
    ("tennis racket Ana car", "08-01", "08-02 09-01 09-02"),
    ("tennis racket Ana Tibet", "", "08-01 09-01 09-02"),
    ("tennis racket car parking", "", "08-01 08-02 08-03 09-01 09-02"),
    ('"tennis" racket', "08-01", "09-01 09-02"),
]


@pytest.fixture(scope="module")
def diary(tmp_path_factory):
    user = User(tmp_path_factory.mktemp("totals"))
    user.add(*(said(f"2026-{day}", text) for day, text in DAYS.items()))
    return user


def days_of(hits, near=False):
    return " ".join(sorted(str(hit.date)[5:] for hit in hits if hit.near == near))


@pytest.mark.parametrize(("query", "matching", "near"), CASES)
def test_a_day_is_counted_if_it_has_the_words_that_matter_and_the_date(diary, query, matching, near):
    results = diary.diary.search(query, 30, TODAY)
    assert (days_of(results.hits), days_of(results.hits, near=True)) == (matching, near)
    assert results.total == len(matching.split())
    by_time = diary.diary.search(query, 30, TODAY, order="time")
    assert [str(hit.date)[5:] for hit in by_time.hits] == matching.split() and by_time.total == results.total


def test_a_missing_subject_is_named_and_nothing_passes_for_an_answer(diary):
    query = "我什么时候去西藏旅游"
    result = diary.json("search", query, "--today", TODAY)
    assert (result["total"], result["missing"], result["words"]) == (0, ["西藏"], ["西藏", "旅游"])
    assert [(hit["near"], hit["lacks"]) for hit in result["hits"]] == [(True, ["西藏"])] * 2
    for text in (diary("search", query).stdout, diary.tool("memory_search", query=query).text):
        assert "Nowhere in the diary: 西藏" in text and "Days found: 0." in text and "only near matches" in text
        assert text.count("(near match: lacks 西藏)") == 2
    assert "near matches are listed" in diary("search", query, "--order", "time").stdout


@pytest.mark.parametrize(
    ("written", "query", "missing"),
    [("他很敏感", "我对什么过敏", "过敏"), ("吉祥如意", "我的吉他", "吉他"), ("海上的云，出差", "去上海出差", "上海")],
)
def test_a_character_of_a_missing_word_does_not_stand_for_it(user, written, query, missing):
    user.add(said("2026-10-01", written))
    results = user.diary.search(query, today=TODAY)
    assert (results.total, results.missing) == (0, (missing,))


def test_a_day_that_is_counted_for_most_words_of_a_long_question_says_what_it_lacks(diary):
    text = diary("search", "tennis racket Ana car", "--today", TODAY).stdout
    assert "No day has every word" in text and "Days found: 1." in text and "(lacks car)" in text


def test_a_day_of_another_date_says_so(diary):
    text = diary("search", "五月 高尔夫", "--today", TODAY).stdout
    assert "Days found: 2. Near matches are marked" in text
    assert [line[:10] for line in text.splitlines() if "(near match: another date)" in line] == ["2026-07-01"]


def test_going_to_a_place_also_finds_arriving_there(diary):
    assert sorted(diary.found("上次去武汉")[:2]) == ["2026-03-01", "2026-03-02"]


def test_a_short_question_and_a_few_bare_words_have_their_matches_first(user):
    user.add(said("2026-10-01", "walrus " * 9), said("2026-10-02", "a walrus and a kettle, " + "and so on " * 200))
    user.add(*(said(f"2026-10-1{n}", "kettle") for n in range(9)))
    assert user.found("walrus kettle")[:2] == ["2026-10-02", "2026-10-01"]
    assert user.found("where was the walrus kettle")[:2] == ["2026-10-02", "2026-10-01"]


def test_pages_hold_each_day_once_and_the_same_total(diary):
    whole = diary.found("mother tennis")
    pages = [diary.diary.search("mother tennis", 1, TODAY, offset=offset) for offset in range(4)]
    assert [str(hit.date) for page in pages for hit in page.hits] == whole
    assert {page.total for page in pages} == {1}
    assert "--offset 2" in diary("search", "mother tennis", "--limit", 2, "--today", TODAY).stdout
    assert "--offset" not in diary("search", "mother tennis", "--limit", 3, "--today", TODAY).stdout


def test_a_word_in_another_project_makes_no_match(user):
    Session("a", "2026-10-20", "/home/demo/shop").user("The refund failed").give(user)
    Session("b", "2026-10-20T15:00", "/home/demo/blog").user("A post about Redis").give(user)
    assert user.diary.search("refund redis", today=TODAY).total == 1
    results = user.diary.search("refund redis", today=TODAY, project="shop")
    assert (results.total, results.hits[0].lacks, results.missing) == (0, ("redis",), ())


def test_notes_are_counted_as_days_are(user, page):
    user.add(said("2026-10-01", "你好"))
    user.tool("memory_save", entry="旅游", summary="旅游的偏好", facts=["喜欢海边"])
    user("run")
    result = user.json("search", "去西藏旅游")
    assert (result["notesTotal"], result["missing"]) == (0, ["西藏"])
    assert [(note["near"], note["lacks"]) for note in result["notes"]] == [(True, ["西藏"])]
    assert "(near match: lacks 西藏)" in user.tool("memory_search", query="去西藏旅游").text
    result = user.json("search", "旅游偏好")
    assert (result["notesTotal"], result["missing"]) == (1, [])
    assert_same_answers(page, user.site, [{"q": query, "today": TODAY} for query in ("去西藏旅游", "旅游偏好")])


def test_the_browser_counts_and_marks_the_same_days(diary, page):
    orders = [{}, {"order": "time"}]
    cases = [{"q": query, "today": TODAY, "filters": order} for query, *_ in CASES for order in orders]
    assert_same_answers(page, diary.site, cases)


def test_the_page_labels_near_matches(diary, page):
    open_search(page, diary.site, f"q={quote('我什么时候去西藏旅游')}&today={TODAY}")
    assert len(shown(page)) == 2 and page.locator(".near").all_inner_texts() == ["相近结果：缺少 西藏"] * 2
    assert "只是相近结果" in page.inner_text("#status") and "2" not in page.inner_text("#status")
    page.fill("[name=q]", "五月 高尔夫")
    assert len(shown(page)) == 3 and page.inner_text('[data-day="2026-07-01"] .near') == "相近结果：日期不符"
    assert page.locator(".near").count() == 1 and page.is_hidden("#more")


@pytest.fixture(scope="module")
def talkers(tmp_path_factory):
    user = User(tmp_path_factory.mktemp("roles"))
    Session("a", "2026-10-20").title("Redis").user("Use a Redis lock").agent("Done, with a mutex").give(user)
    Session("b", "2026-10-21").user("Why is it slow?").agent("The Redis lock waits. Redis is far away").give(user)
    Session("c", "2026-10-22").title("Health").user("Is Redis up?").agent("Yes, and the lock is free").give(user)
    Session("d", "2026-10-23").title("Redis lock").user("Go on").run("redis-cli del lock").give(user)
    return user


@pytest.mark.parametrize(
    ("query", "role", "matching", "near"),
    [
        ("redis lock", None, "10-20 10-21 10-22 10-23", ""),
        ("redis lock", "user", "10-20", "10-22"),
        ("redis lock", "assistant", "10-21", "10-22"),
        ('"redis lock"', "assistant", "10-21", ""),
        ("mutex", "user", "", ""),
        ("last week", "assistant", "10-20 10-21 10-22", ""),
    ],
)
def test_a_role_counts_only_its_own_words(talkers, query, role, matching, near):
    results = talkers.diary.search(query, today=TODAY, role=role)
    assert (days_of(results.hits), days_of(results.hits, near=True)) == (matching, near)
    assert results.total == len(matching.split()) and not results.missing


def test_a_role_is_shown_only_its_own_words(talkers):
    hits = talkers.json("search", "redis lock", "--role", "user", "--today", TODAY)["hits"]
    assert [hit["snippet"] for hit in hits] == ["Use a Redis lock", "Is Redis up?"]
    text = talkers.tool("memory_search", query="redis lock", role="assistant").text
    assert "far away" in text and "Is Redis up" not in text and "near match: lacks redis" in text
    assert 'must be "user" or "assistant"' in talkers.tool("memory_search", query="redis", role="tool").text


def test_totals_in_a_year_of_chat(tmp_path):
    chat = shared("recall/lifebench/fenghaoran/chat.jsonl")
    rows = [json.loads(line) for line in chat.read_bytes().splitlines()]
    user = User(tmp_path, sources=[])
    user("ingest", chat)
    user("run")
    subjects = {"我什么时候去西藏旅游": "西藏", "五月 高尔夫": "高尔夫", "我对什么过敏": "过敏", "上次去武汉": "武汉"}
    for query, word in subjects.items():
        for role in (None, "user"):
            days = {row["time"][:10] for row in rows if word in row["text"] and role in (None, row["role"])}
            results = user.diary.search(query, 400, "2025-12-31", order="time", role=role)
            assert ([str(hit.date) for hit in results.hits], results.total) == (sorted(days), len(days))
    assert "2025-12-13" in user.found("上次去武汉", "2025-12-31")[:5]
