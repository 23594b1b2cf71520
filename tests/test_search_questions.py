"""A question as people put it: the words that only ask are not needed of a day."""

import pytest
from support.user import User, said
from test_browser_search import assert_same_answers

TODAY = "2026-10-28"
DAYS = {
    "01-01": "Yoga in the park, and I loved the sushi afterwards",
    "01-02": "Our dog Rex turned five",
    "01-03": "Got promoted at last",
    "01-04": "The search box is slow, and the list view too",
    "01-05": "A box of old letters, with a view of the sea",
    "02-01": "高尔夫很难，挥杆总是偏",
    "02-02": "武汉的酒店很安静",
    "02-03": "父亲的膝盖好多了",
    "02-04": "机票订好了，一千二",
    "02-05": "女儿满五岁了",
    "02-06": "我喜欢钓鱼，也喜欢钓鱼的安静",
    "02-07": "这部分代码太乱",
    "02-08": "分了一半给同事，代码明天看",
    "02-09": "端午包了粽子，端午真热闹，节目不错",
    "02-10": "日语课开始了",
    "03-01": "听了五月天的演唱会，看了《星期三的情事》，周五的例会取消",
}
# A question, the words that a day needs, and the days that have them.
CASES = [
    ("tell me about yoga", "yoga", "01-01"),
    ("Can you show me chats about yoga?", "yoga", "01-01"),
    ("search for sushi", "sushi", "01-01"),
    ("please find where I mentioned Rex", "rex", "01-02"),
    ("do you remember our dog", "dog", "01-02"),
    ("I don't remember when I got promoted", "promoted", "01-03"),
    ("the day I got promoted", "promoted", "01-03"),
    ("do I like sushi", "sushi", "01-01"),
    ("how old is Rex", "rex", "01-02"),
    ("what is my dog's name", "dog", "01-02"),
    ("search box", "search box", "01-04"),
    ("list view", "list view", "01-04"),
    ("old letters", "old letters", "01-05"),
    ("search for", "search", "01-04"),
    ("帮我找一下关于高尔夫的聊天", "高尔夫", "02-01"),
    ("幫我搜索高爾夫的記錄", "高尔夫", "02-01"),
    ("我甚麼時候去過武漢", "武汉", "02-02"),
    ("我在武汉住的哪家酒店", "武汉 酒店", "02-02"),
    ("我爸膝盖怎么样了", "爸 膝盖", "02-03"),
    ("机票花了多少钱", "机票", "02-04"),
    ("女儿几岁了", "女儿 岁", "02-05"),
    ("我喜不喜欢钓鱼", "喜欢 钓鱼", "02-06"),
    ("这部分代码", "这部分 代码", "02-07"),
    ("我想学日语", "日语", "02-10"),
    ("我什么时候开始学吉他的", "吉他", ""),
    ("中秋节吃了什么", "中秋节", ""),
    ("端午节去哪里玩了", "端午节", ""),
]


@pytest.fixture(scope="module")
def diary(tmp_path_factory):
    user = User(tmp_path_factory.mktemp("questions"))
    user.add(*(said(f"2026-{day}", text) for day, text in DAYS.items()))
    return user


@pytest.mark.parametrize(("query", "words", "days"), CASES)
def test_a_day_needs_what_is_asked_about_and_not_the_words_that_ask(diary, query, words, days):
    results = diary.diary.search(query, today=TODAY)
    assert " ".join(results.words) == words
    assert [str(hit.date)[5:] for hit in results.hits[: results.total]] == days.split()


def test_a_request_for_a_date_lists_that_day(diary):
    assert diary.found("show me January 2", TODAY) == diary.found("告诉我1月2日", TODAY) == ["2026-01-02"]


TITLES = {"五月天演唱会是哪天": 0, "星期三的情事": 0, "周五的例会": 1, "五月天气预报": 1}


@pytest.mark.parametrize(("query", "dates"), TITLES.items())
def test_a_title_is_told_from_a_date_whatever_follows_it(diary, query, dates):
    assert len(diary.diary.search(query, today=TODAY).dates) == dates


def test_the_browser_reads_questions_the_same_way(diary, page):
    queries = [query for query, *_ in CASES] + list(TITLES)
    assert_same_answers(page, diary.site, [{"q": query, "today": TODAY} for query in queries])
