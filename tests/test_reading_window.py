"""What `memory_read` gives at a message, and the size of every tool's answer."""

import re

import pytest
from support.claude import Session
from support.user import said

DAY, NEXT_DAY = "2026-10-27", "2026-10-28"


def id_of(user, words):
    return next(message.id for message in user.messages() if words in message.text)


def all_pages(user, name, **arguments):
    pages = [user.tool(name, **arguments)]
    while following := re.search(r"page=(\d+)\.$", pages[-1].text):
        pages.append(user.tool(name, **arguments | {"page": int(following[1])}))
        assert len(pages) < 30
    assert all(len(page.text.encode()) <= 20_000 and not page.failed for page in pages)
    assert all(page.text.count("daymem-history>") == 2 for page in pages)
    return [page.text for page in pages]


@pytest.fixture
def long_turn(user):
    session = Session().user("Refunds are paid twice, please find out why")
    for step in range(60):
        session.agent(f"Step {step}: " + "looking further. " * 12).run(f"ls dir{step}")
        if step == 10:
            session.reject("no global mutex here")
        if step == 30:
            session.agent("The lock expires before the gateway answers.")
            for number in range(80):
                session.run(f"grep -rn lock module{number} " + "--include=x " * 10)
            session.agent("So I lengthen the lease.")
    session.agent("In the end the lease is 90 seconds.").user("thanks").give(user)
    Session("other", f"{DAY}T04:20").user("Unrelated talk of tulips").give(user)
    return id_of(user, "lengthen the lease")


def test_a_window_has_the_request_the_reason_and_the_ending(user, long_turn):
    text = user.tool("memory_read", date=DAY, message=long_turn).text
    wanted = ["paid twice", "no global mutex", "lock expires", "ran 80 commands", "→", "lengthen", "Step 31:", "90 sec"]
    assert sorted(wanted, key=text.index) == wanted
    assert 4500 < len(text) < 6000 and "tulips" not in text and "left out" in text
    assert user.tool("memory_read", date=DAY, level=3, page=1, message=long_turn).text == text


def test_the_pages_before_and_after_a_window_miss_nothing(user, long_turn):
    text = user.tool("memory_read", date=DAY, message=long_turn).text
    seen = text
    for direction in ("Earlier", "Later"):
        page = text
        while following := re.search(rf"{direction}: the same call with page=(-?\d+)", page):
            page = user.tool("memory_read", date=DAY, message=long_turn, page=following[1]).text
            assert len(page) < 6000 and page not in seen
            seen += page
        assert f"{direction}: nothing" in page
    assert sorted(map(int, re.findall(r"Step (\d+):", seen))) == list(range(60)) and "thanks" in seen
    assert user.tool("memory_read", date=DAY, message=long_turn, page=999_999_999).failed
    assert "module41 " in "".join(all_pages(user, "memory_read", date=DAY, level=3))


def test_a_window_tells_in_brief_what_the_person_made_of_the_answer(user):
    session = Session().user("Guard the ledger").edit("lock.py").agent("A mutex is the way.")
    for number in range(12):
        session.user(f"Explain part {number}").agent("At length. " * 300)
    session.user("No mutex after all, take a lease").edit("lock.py").agent("Done.").give(user)
    found = user.tool("memory_search", query='"mutex is the way"').text
    assert "The user said next: Explain part 0" in found
    text = user.tool("memory_read", date=DAY, message=re.search(r"\(message (\S+)\)", found)[1]).text
    later = re.search(r"- No mutex after all, take a lease \(message (\S+)\)", text)
    assert later and len(text) < 6000
    assert "Done." in user.tool("memory_read", date=DAY, message=later[1]).text


def test_a_window_crosses_midnight_and_an_id_needs_only_a_near_date(user):
    session = Session(start=f"{DAY}T15:58").user("Why is the cache cold?")
    session.at(f"{DAY}T16:05").agent("A timer clears it.").give(user)
    for words, day in (("cache cold", DAY), ("timer", NEXT_DAY), ("timer", DAY)):
        text = user.tool("memory_read", date=day, message=id_of(user, words)).text
        assert text.index("cache cold") < text.index(f"-- {NEXT_DAY}") < text.index("A timer")
    assert "no message 'nope'" in user.tool("memory_read", date=DAY, message="nope").text


def test_a_session_of_many_days_says_where_it_goes_on(user):
    user.add(*(said(f"2026-10-{day:02}", f"day {day}.", session="long") for day in range(1, 21)))
    text = user.tool("memory_read", date="2026-10-03", message=id_of(user, "day 3.")).text
    day, message = re.search(r"Later: memory_read\(date=(\S+), message=(\w+)\)", text).groups()
    assert "day 9." not in text and "day 9." in user.tool("memory_read", date=day, message=message).text


def test_words_deep_in_a_long_message_stay_in_the_window_and_all_of_it_can_be_had(user):
    plan = "**Plan** first. " * 2000 + "We rejected polling as too slow. " + "More steps. " * 2000
    Session().user("make a plan").agent(plan).give(user)
    cited = re.search(r"message ([\w@-]+)", user.tool("memory_search", query="rejected polling").text)[1]
    text = user.tool("memory_read", date=DAY, message=cited).text
    assert "rejected polling as too slow" in text and "make a plan" in text and len(text) < 6000
    cut = re.search(r"characters cut from message ([\w-]+)", text)[1]
    whole = "".join(all_pages(user, "memory_read", date=DAY, message=cut, whole=True))
    assert whole.count("P") == 2000 and whole.count("M") == 2000 and "make a plan" not in whole


@pytest.mark.parametrize("filler", ["长", "😀", "<|"])
def test_a_window_of_wide_characters_stays_under_the_limit(user, filler):
    user.add(*(said(f"{DAY}T12:{n:02}:00", f"n{n}." + filler * 9000, ("user", "assistant")[n % 2]) for n in range(9)))
    for page in (-1, 1, 2):
        text = user.tool("memory_read", date=DAY, message=id_of(user, "n4."), page=page).text
        assert len(text.encode()) <= 20_000 and text.endswith("level=3 alone.")


def test_a_window_brings_the_pictures_that_it_names(user):
    pictures = [user.picture(f"{n}.png", (n, 0, 0)) for n in range(9)]
    user.add(*(said(f"{DAY}T12:0{n}:00", f"picture {n}", images=[name]) for n, name in enumerate(pictures)))
    answer = user.tool("memory_read", date=DAY, message=id_of(user, "picture 8"))
    assert len(answer.pictures) == answer.text.count("[image ") == 6 and "page=-1" in answer.text


def test_a_commit_made_by_hand_is_read_in_the_conversation_that_it_came_out_of(shop, user):
    shop.work("vat", "Totals are a cent off", "vat.py")
    shop.commit_all("Round per line\n\nAs the accountant does.")
    user("run")
    (hit,) = user.json("search", "round per line")["hits"]
    text = user.tool("memory_read", date=hit["date"], message=hit["passages"][0]["action"]).text
    assert text.index("a cent off") < text.index("→") < text.index("As the accountant does")


def test_a_busy_day_is_short_and_leads_to_each_conversation(user):
    for number in range(20):
        session = Session(f"s{number}", f"{DAY}T04:{number:02}").user(f"Work on part {number}")
        for step in range(8):
            session.edit(f"src/part{number}/module{step}.py")
            session.commit(f"{number:03}{step}abc", f"Rework step {step} " * 3)
        user("ingest", session.write(user.folder / "logs"))
    user("run")
    text = user.tool("memory_read", date=DAY).text
    assert len(text) < 6000 and "whole=true" in text
    assert len(set(re.findall(r"claude-code, message ([\w-]+)\)", text))) == 20
    assert "".join(all_pages(user, "memory_read", date=DAY, level=2, whole=True)).count("  Commit ") == 160


def test_long_answers_of_every_tool_come_whole_in_pages(user):
    user.add(*(said(user.day(ago), "lake " + "😀" * 150) for ago in range(1, 131)))
    (user.root / "l2" / f"{user.day(1)}.md").write_text("概" * 15_000, encoding="utf-8")
    for ago in range(1, 131):
        user.edit_level1(user.day(ago), title="𠮷" * 60)
    user("build")
    user.tool("memory_save", entry="茶", summary="口味", facts=["浓"], details="叶" * 15_000)
    for _ in range(4):
        user.tool("journal_write", when="2020-05-01", text="雨" * 1900 + str(_))

    def count(character, name, **arguments):
        pages = all_pages(user, name, **arguments)
        assert len(pages) > 1
        return "".join(pages).count(character)

    assert count("概", "memory_read", date=user.day(1), level=2) == 15_000
    assert count("叶", "memory_open", entry="茶") == 15_000
    assert count("雨", "journal_read", **{"from": "2020-05"}) == 7600
    assert count("雨", "memory_read", date="2020-05-01", level=2) == 7600
    assert count(" lake", "memory_search", query="lake", order="time", limit=150) == 130
    days = user.tool("memory_days").text
    shown = len(re.findall(r"^\d{4}-", days, re.MULTILINE))
    assert len(days.encode()) <= 20_000
    assert f"{130 - shown} earlier days: call again with to={user.day(shown + 1)}" in days
