"""Codes, misspellings, titles that look like dates, and phrases as the page shows them."""

import pytest
from support.claude import Session
from support.user import User, holders, said
from test_browser_search import assert_same_answers

TODAY = "2026-10-28"
MARKDOWN = """See [the refund guide](https://example.com/a_(b)/zebra "Guide") before you start.
Read <https://example.com/faq> twice, or [the manual][1] once. It is _really quite_ short: R&amp;D, snake\\_case.

> quoted first
> quoted second

- [x] pack boots
- pack gloves

| Town | Nights |
|---|---|
| Lyon | three |

请先看[退款文档](https://example.com/zh)里的说明，这是*最要紧*的一步。Call handlers[0](event) last.
"""
TEXTS = {
    "01-01": "Fixed ENT-221 at last",
    "01-02": "git switch feature/ent-221-retry",
    "01-03": "今天处理了ENT‑221的问题",
    "01-04": "ENT-2210 and ENT-222 wait; see line 221 and PRESENT-221",
    "02-01": "Merged #123 today",
    "02-02": "Review https://github.com/acme/shop/pull/123/files",
    "02-03": "PR 123 needs a rebase",
    "02-04": "#1234 has 123 lines, and the sign &#123; too",
    "03-01": "Released v1.2.3.",
    "03-02": "pinned to 1.2.3, for now",
    "03-03": "Tried 1.2.30, 11.2.3, 1.2.3.4 and 1.2.3-rc1, steps 1 2 3",
    "03-04": "Moved to python3.11.4 with gpt4 and Llama 3",
    "04-01": "Left the hospital, and booked a vacation",
    "04-02": "A seminar on philosophy and psychology, then a restaurant",
    "04-03": "Paid money for a ticket in parseShippingLabel",
    "04-04": "周末爬了梵净山，又看了黄果树瀑布",
    "04-05": "去西安旅游，见到李铭和张小红",
    "04-06": "支付新车的首款",
    "04-07": "支付成功",
    "05-01": "We watched Saturday Night Live",
    "05-02": "Bought a kettle on Black Friday",
    "05-03": "Reread The Hunt for Red October",
    "05-04": "买到了五月天的票，又看了《十月围城》",
    "05-05": "We had dinner on Saturday night, and deployed Friday. 周五开会",
    "05-06": "Saw Last Night in Soho, and dreamt of Paris in October",
    "05-07": "A black cat; a live show; we deployed; 开会了",
    "05-08": "We deployed again; 又开会",
}


@pytest.fixture(scope="module")
def diary(tmp_path_factory):
    user = User(tmp_path_factory.mktemp("words"))
    user.tool("memory_save", entry="Garden", summary="Plants", facts=["[shade] The rhododendron is from 张家界"])
    user.tool("memory_save", entry="Band", summary="Music", facts=["[best] Ruby Tuesday, and a hospitel"])
    Session("pr", "2026-02-05").user("Look at it").run("gh pr list").run("gh pr view 123").give(user)
    Session("branch", "2026-01-05", branch="kim/ENT-221-retry").user("Carry on").give(user)
    Session("other", "2026-02-06").user("Wait").run("gh pr list").run("sleep 5; echo list 123").give(user)
    user.add(*(said(f"2026-{day}", text) for day, text in TEXTS.items()), said("2026-06-01", MARKDOWN, "assistant"))
    return user


def search(diary, query):
    return diary.diary.search(query, today=TODAY)


def days(diary, query):
    """Those that match, which come before any near match."""
    results = search(diary, query)
    return sorted(str(hit.date)[5:] for hit in results.hits[: results.total])


TICKET = ["01-01", "01-02", "01-03", "01-05"]
PULL_REQUEST = ["02-01", "02-02", "02-03", "02-05"]
CODES = {
    "ENT-221": TICKET,
    '"ENT-221"': TICKET,
    "ent-221是什么": TICKET,
    "ENT-2210": ["01-04"],
    "#123": PULL_REQUEST,
    "PR 123": PULL_REQUEST,
    "pull request #123": PULL_REQUEST,
    "v1.2.3": ["03-01", "03-02"],
    "1.2.3": ["03-01", "03-02"],
    '"1.2.3"': ["03-01", "03-02"],
    "1.2.3-rc1": ["03-03"],
    "3.11": ["03-04"],
    "221": sorted([*TICKET, "01-04"]),
    "ENT": sorted([*TICKET, "01-04"]),
}


@pytest.mark.parametrize("query", CODES)
def test_a_ticket_a_number_and_a_version_match_whole(diary, query):
    assert days(diary, query) == CODES[query]


@pytest.mark.parametrize("query", ["ENT-22", "ENT-223", "#12", "#124", "1.2.4", "v1.2.31"])
def test_a_code_that_occurs_nowhere_is_missing_and_not_corrected(diary, query):
    results = search(diary, query)
    assert (results.total, results.missing, results.corrected) == (0, (query.lower(),), {})


def test_a_code_is_marked_as_it_was_written(diary):
    marked = {hit.snippet[start:end] for hit in search(diary, "#123").hits for start, end in hit.marks}
    assert marked == {"#123", "/pull/123", "PR 123", "gh pr view 123"}


@pytest.mark.parametrize("query", ["ENT-22 last week", "PR 12 last week", "#2025 last week"])
def test_the_number_of_a_code_is_no_part_of_a_date(diary, query):
    results = search(diary, query)
    assert results.dates == search(diary, "last week").dates
    assert results.missing == (query.lower().removesuffix(" last week"),)


CORRECTIONS = [
    ("hospial", "hospial", "hospital", "04-01"),
    ("the vacaion", "vacaion", "vacation", "04-01"),
    ("vacaions", "vacaions", "vacations", "04-01"),
    ("hospitaal", "hospitaal", "hospital", "04-01"),
    ("vacatoin", "vacatoin", "vacation", "04-01"),
    ("acation", "acation", "vacation", "04-01"),
    ("ketle", "ketle", "kettle", "05-02"),
    ("filosophy", "filosophy", "philosophy", "04-02"),
    ("sikology", "sikology", "psychology", "04-02"),
    ("resteraunt", "resteraunt", "restaurant", "04-02"),
    ("parseShippingLbel", "parseshippinglbel", "parseshippinglabel", "04-03"),
    ("梵静山", "梵静山", "梵净山", "04-04"),
    ("我什么时候去的凡淨山", "凡净山", "梵净山", "04-04"),
    ("黄果数瀑布", "黄果数瀑布", "黄果树瀑布", "04-04"),
    ("GPT-4", "gpt-4", "gpt4", "03-04"),
    ("llama-3", "llama-3", "llama 3", "03-04"),
]


@pytest.mark.parametrize(("query", "typed", "meant", "day"), CORRECTIONS)
def test_a_misspelling_is_corrected_and_that_is_said(diary, query, typed, meant, day):
    results = search(diary, query)
    assert (results.corrected, results.missing, str(results.hits[0].date)[5:]) == ({typed: meant}, (), day)


RIGHT = [
    "monkey",
    "tibet",
    "picket",
    "西藏",
    "去西藏旅游",
    "西岸",
    "西岸旅游",
    "李明",
    "张小明",
    "支付新居",
    '"hospial"',
    '"梵静山"',
]


@pytest.mark.parametrize("query", [*RIGHT, "hospitel"])
def test_a_word_that_no_day_has_is_not_taken_for_another(diary, query):
    assert search(diary, query).corrected == {}


IN_NOTES = {"rhododenron": "rhododendron", "rododendrun": "rhododendron", "张家届": "张家界"}


@pytest.mark.parametrize("typed", IN_NOTES)
def test_a_word_of_the_dictionary_alone_is_corrected(diary, typed):
    results = search(diary, typed)
    assert (results.corrected, [note.title for note in results.notes]) == (
        {typed: IN_NOTES[typed]},
        ["Everyday › Garden"],
    )


def test_a_private_word_corrects_nothing_and_makes_no_title(user):
    secret = "The biopsy at 梵净山 on Black Friday"
    user.add(said("2026-10-01", secret, session="clinic"), said("2026-10-01T15:00", "tea", session="home"))
    queries = ["biposy", "byopsie", "梵静山"]
    assert all(search(user, query).corrected for query in queries) and not search(user, "Black Friday").dates
    (session,) = {message.session for message in user.messages() if message.text == secret}
    user("private", "add", "--session", session)
    assert not any(search(user, query).corrected for query in queries) and search(user, "Black Friday").dates


def test_the_list_of_english_words_cannot_be_taken_for_the_diarys_text(diary):
    assert holders(diary.site / "index", "monkey") == []


TITLES = {
    "Saturday Night Live": "05-01",
    "when did we watch saturday night live": "05-01",
    "what did I buy on black friday": "05-02",
    "The Hunt for Red October": "05-03",
    "五月天": "05-04",
    "五月天的票": "05-04",
    "十月围城": "05-04",
    "《十月围城》": "05-04",
    "Last Night in Soho": "05-06",
}


@pytest.mark.parametrize("query", TITLES)
def test_a_title_that_the_diary_has_is_words(diary, query):
    results = search(diary, query)
    assert (results.dates, str(results.hits[0].date)[5:]) == ([], TITLES[query])


DATES = ["dinner on Saturday night", "what was deployed Friday", "Paris in October", "Monday Night Football"]
DATES += ["周五开会", "五月天气", "last Saturday night"]


@pytest.mark.parametrize("query", DATES)
def test_a_date_beside_other_words_stays_a_date(diary, query):
    assert len(search(diary, query).dates) == 1


def test_a_title_may_have_a_date_beside_it_or_be_in_a_note(diary):
    assert search(diary, "Black Friday last year").dates == search(diary, "last year").dates
    assert search(diary, "Ruby Tuesday").dates == []


PHRASES = [
    "see the refund guide before you start",
    "guide before",
    "See [the refund guide](https://example.com/a_(b)/zebra) before",
    "example.com/a_(b)/zebra",
    "read https://example.com/faq twice",
    "or the manual once",
    "it is really quite short",
    "R&D, snake_case",
    "quoted first quoted second",
    "pack boots pack gloves",
    "Nights Lyon three",
    "先看退款文档里的说明",
    "这是最要紧的一步",
    "handlers[0](event) last",
]


@pytest.mark.parametrize("phrase", PHRASES)
def test_a_phrase_is_found_as_the_page_shows_it(diary, phrase):
    assert days(diary, f'"{phrase}"') == ["06-01"]


def test_words_that_the_page_shows_apart_are_no_phrase_and_an_address_is_still_found(diary):
    assert days(diary, '"guide zebra"') == days(diary, '"boots gloves"') == []
    assert days(diary, "zebra") == ["06-01"]


def test_the_browser_gives_the_same_answers(diary, page):
    queries = [*CODES, *(row[0] for row in CORRECTIONS), *RIGHT, *IN_NOTES, *TITLES, *DATES]
    queries += [f'"{phrase}"' for phrase in PHRASES] + [
        "ENT-22 last week",
        "#12",
        "Ruby Tuesday",
        "𠮷𠮷五月𠮷",
        "hospitel",
    ]
    assert_same_answers(page, diary.site, [{"q": query, "today": TODAY} for query in queries])
