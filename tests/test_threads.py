import json
from datetime import date, timedelta

import pytest
from support.user import holders, said, tree

from daymem.publish.quotes import sentence_with
from daymem.publish.threads import find_threads

VISITS = {
    "2026-08-03": "上午修好了自行车的链条。晚上和周秀芹吃了火锅。",
    "2026-09-10": "周秀芹寄来了一箱橙子。",
    "2026-10-05": "陪周秀芹去挑了窗帘。",
}


def card(number, title="", keywords=(), entities=()):
    day = str(date(2025, 1, 1) + timedelta(number))
    return {"date": day, "title": title, "keywords": list(keywords), "entities": list(entities), "projects": []}


def thread_page(user, name):
    threads = json.loads(user.page("threads.json"))["threads"]
    return user.page(next(thread["url"] for thread in threads if thread["name"] == name))


@pytest.fixture
def diary(user):
    user.add(*(said(day, text) for day, text in VISITS.items()))
    return user


def test_a_frequent_subject_is_a_thread_and_a_frequent_backdrop_is_not():
    busy = [card(n, "IELTS practice" if n % 2 else "Errands", entities=["IELTS", "Leeds"]) for n in range(100)]
    threads = find_threads(busy + [card(n) for n in range(100, 300)])
    assert [thread.name for thread in threads.all] == ["IELTS"] and threads.everywhere == {"leeds"}


def test_a_number_or_a_letter_is_no_thread():
    cards = [card(n, "1 3 x 猫", keywords=["1", "x", "猫"], entities=["3"]) for n in range(3)]
    assert [thread.name for thread in find_threads(cards).all] == ["猫"]


def test_a_row_is_the_sentence_that_mentions_the_subject_linked_to_its_message(diary):
    diary.edit_level1("2026-08-03", events=["修车"])
    diary("build")
    link = f"days/2026-08-03.html#m-{diary.messages()[0].id}"
    assert f'<a href="../{link}">晚上和周秀芹吃了火锅。</a>' in thread_page(diary, "周秀芹")
    assert holders(diary.root / "cache", "火锅") == []


@pytest.mark.parametrize(
    ("label", "text", "sentence"),
    [
        ("AI", "She said no. The **AI** course is full! Pity.", "The AI course is full!"),
        ("Louis", "Hello.\n- We flew to St. Louis. It rained.", "We flew to St. Louis."),
        ("C++", "我在学c++模板。很难。", "我在学c++模板。"),
        ("AI", "She said no.", ""),
    ],
)
def test_a_sentence_is_found_by_a_whole_word(label, text, sentence):
    assert sentence_with(label, text) == sentence


def test_a_long_sentence_is_cut_around_its_subject():
    quote = sentence_with("Priya", "and then more " * 50 + "Priya arrived" + " and then more" * 50)
    assert "Priya arrived" in quote and len(quote) < 200


def test_a_changed_sentence_gives_the_bytes_of_a_full_build(diary, tmp_path):
    diary.edit_level1("2026-08-03", events=["修车"])
    diary("build")
    diary.add(said("2026-08-03T08:00", "周秀芹一早就来敲门。"))
    assert "一早就来敲门" in thread_page(diary, "周秀芹")
    (diary.site / "quotes" / "2026-09.json").write_bytes(b"{")
    diary.add(said("2026-10-06", "周秀芹搬家了。"))
    diary("build", "--site", tmp_path / "fresh")
    assert tree(diary.site) == tree(tmp_path / "fresh")


def test_a_new_row_reads_no_earlier_months_day_files(diary, monkeypatch):
    opened = []
    read_bytes = type(diary.site).read_bytes
    monkeypatch.setattr(type(diary.site), "read_bytes", lambda path: opened.append(path.name) or read_bytes(path))
    diary.add(said("2026-10-06", "周秀芹搬家了。"))
    assert "2026-10-06.json" in opened and not {"2026-08-03.json", "2026-09-10.json"} & set(opened)
    assert "搬家" in thread_page(diary, "周秀芹")


def test_a_users_template_still_unpacks_the_days(diary):
    template = "{% for day, title, event, pictures in days %}[{{ day }} {{ event }}]{% endfor %}{{ thread.count }}"
    diary.store.write("templates/thread.html", template.encode())
    diary("build")
    assert "[2026-09-10 周秀芹寄来了一箱橙子]" in thread_page(diary, "周秀芹")
