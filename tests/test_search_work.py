"""Search by conversation, over what was done, and what it says of its own answer."""

import pytest
from support.claude import Session
from support.user import User, said, shared


@pytest.fixture(scope="module")
def worker(tmp_path_factory):
    user = User(tmp_path_factory.mktemp("work"))
    lock = Session("lock", "2026-10-20").title("Choose a lock").user("Should the refund use a Redis lock?")
    lock.edit("pay/reconcile.py").run("pytest -k refund", "E   KeyError: 'ledger_id'", failed=True)
    lock.commit("9f3c2ab", "Lock refunds by order").agent("The refund now takes a **Redis** `SETNX` lock.").give(user)
    Session("blog", "2026-10-20T08:00", "/home/demo/blog").title("A post").user("Write on the Redis lock").give(user)
    talk = Session("talk", "2026-10-22").user("What does reconcile.py do? I keep rereading reconcile.py")
    talk.agent("reconcile.py compares the books.").edit("pay/callback.py").give(user)
    Session("hook", "2026-10-23").user("fix callback.py").edit("pay/callback.py").give(user)
    user.add(said("2026-10-20T20:00", "My aunt had her biopsy today"))
    return user


def test_a_hit_shows_its_own_conversations_and_nothing_else_of_the_day(worker):
    (hit,) = worker.json("search", "redis lock")["hits"]
    assert {one["project"] for one in hit["passages"]} == {"shop", "blog"}
    assert {one["session"] for one in hit["passages"]} >= {hit["session"]}
    for shown in (worker("search", "redis lock").stdout, worker.tool("memory_search", query="redis lock").text):
        assert "SETNX" in shown or "refund" in shown
        assert "biopsy" not in shown


@pytest.mark.parametrize(
    "query", ["9f3c2ab", "9f3c", "9f3c2ab41d0e5f6a", "KeyError ledger_id", "pytest -k refund", '"Redis SETNX lock"']
)
def test_what_was_done_is_found(worker, query):
    assert worker.found(query) == ["2026-10-20"]


@pytest.mark.parametrize("query", ["when did we change reconcile.py", "哪天改了 pay/reconcile.py"])
def test_an_edit_comes_before_a_mention(worker, query):
    assert worker.found(query)[0] == "2026-10-20"


def test_a_file_is_not_found_by_its_ending(worker):
    assert sorted(worker.found("reconcile.py")) == ["2026-10-20", "2026-10-22"]


def test_filters_choose_conversations_and_an_unknown_name_is_an_error(worker):
    (hit,) = worker.json("search", "redis", "--project", "BLOG")["hits"]
    assert [one["project"] for one in hit["passages"]] == ["blog"]
    assert worker.found("biopsy", source="claude-code") == []
    assert "Write on" not in worker.tool("memory_search", query="redis", project="shop").text
    assert "The projects are: blog, shop" in worker("search", "redis", "--project", "shpo", fails=True).stderr


@pytest.mark.parametrize(
    ("query", "missing"), [("我有没有学过滑翔伞", "滑翔伞"), ("when did I go to the moon", "moon")]
)
def test_a_day_with_only_the_questions_verb_is_no_match(user, query, missing):
    user.add(said("2026-10-01", "我学过钢琴，也没有学过别的"), said("2026-10-02", "I went to work, and will go again"))
    result = user.json("search", query)
    assert (result["total"], result["missing"]) == (0, [missing])
    assert f"Nowhere in the diary: {missing}" in user.tool("memory_search", query=query).text


def test_an_agent_can_count_and_follow(user):
    user.add(*(said(user.day(ago), f"swam in the cold lake, lap {ago}") for ago in range(1, 51)))
    text = user.tool("memory_search", query='"cold lake"', limit=200).text
    assert "Days found: 50; these are 1 to 20" in text and "offset=20" in text and "at most 20" in text
    rest = user.tool("memory_search", query="lake", order="time", offset=48).text
    assert [line[:10] for line in rest.splitlines() if "lap" in line] == [user.day(2), user.day(1)]
    assert user.json("search", "lake", "--order", "time")["hits"][0]["date"] == user.day(50)


@pytest.mark.parametrize(
    ("written", "query"),
    [("not now", "note"), ("ask them", "theme"), ("the plan", "plane"), ("my dog", "cat"), ("my husband", "wife")],
)
def test_another_word_is_no_match(user, written, query):
    user.add(said("2026-10-01", written))
    assert user.found(query) == []


@pytest.mark.parametrize("word", ["authentication", "camping", "running", "stories"])
def test_results_stay_while_a_word_is_typed(user, word):
    user.add(said("2026-10-01", f"all about {word}"))
    assert [word[:end] for end in range(3, len(word) + 1) if not user.found(word[:end])] == []


def test_spaced_repetition_keeps_its_first_word(user):
    user.add(said("2026-10-01", "试试间隔重复"), said("2026-10-02", "别重复了"))
    assert user.found("间隔重复")[0] == "2026-10-01"


@pytest.mark.parametrize(
    ("fault", "firsts"),
    [
        ("13-search-identifiers", {"shipping label": "05-01", "ShippingLabel": "05-01", "C++": "05-03", "C#": "05-04"}),
        ("14-search-typos", {"kuberentes": "05-11", "kubernets": "05-11"}),
        ("19-names-read-as-dates", {"五月天": "02-02", "今日头条": "02-01"}),
    ],
)
def test_identifiers_typos_and_names_like_dates(user, fault, firsts):
    user("ingest", shared(f"faults/{fault}/chat.jsonl"))
    user("run")
    assert {query: user.found(query, "2026-12-25")[0][5:] for query in firsts} == firsts


def test_a_correction_is_told(user):
    user.add(said("2026-10-01", "Upgraded Kubernetes"))
    assert user.json("search", "kuberentes")["corrected"] == {"kuberentes": "kubernetes"}
    assert "Searched for kubernetes in place of kuberentes" in user("search", "kuberentes").output


def test_a_month_with_no_year_is_the_latest_that_the_diary_has(user):
    user.add(said("2024-03-05", "spring"), said("2025-03-05", "spring again"), said("2026-10-01", "autumn"))
    assert user.found("三月") == ["2025-03-05"] and user.found("2026年3月") == []


def test_what_we_first_talked_about_is_the_first_day(user):
    user.add(said("2026-08-01", "你好"), said("2026-09-01", "第一次跑步"), said("2026-10-01", "my first talk"))
    assert user.found("我们第一次对话聊了什么话题") == user.found("what did we first talk about") == ["2026-08-01"]
    assert user.found("第一次跑步") == ["2026-09-01"] and user.found("first") == ["2026-10-01"]
