"""Which words of a conversation `why` quotes."""

import pytest
from support.why import Talk, changes, quotes


def quoted(shop, talk, place="pay.py:1", subject="wip"):
    talk.end()
    shop.commit_all(subject)
    return quotes(changes(shop, place)[0])


@pytest.mark.parametrize(
    "words",
    [
        ["Payments fail at night", "The gateway is slow then. Shall I wait longer for it?", "yes, do it"],
        ["Payments fail at night", "The gateway is slow then, so waiting longer would help.", "ok"],
        [
            "Payments fail at night",
            "Either wait longer, or retry. Which?",
            "the first of those two sounds better to me",
        ],
        ["晚上付款總是失敗", "那時閘道很慢。要不要多等一會？", "好，就這樣做"],
    ],
)
def test_a_reply_brings_what_it_answered(shop, words):
    talk = Talk(shop, "s").turn("What is the capital of Peru?", report="Lima.")
    talk.turn(words[0], report=words[1]).turn(words[2], "pay.py")
    assert quoted(shop, talk) == [*words, "Done."]


@pytest.mark.parametrize(
    ("request_", "report"), [("Add retries", "I added retries."), ("加上重試", "已加上重試。"), ("Tidy pay.py", "Ok.")]
)
@pytest.mark.parametrize("earlier_edit", [None, "footer.html"])
def test_a_short_request_of_its_own_brings_nothing_earlier(shop, request_, report, earlier_edit):
    talk = Talk(shop, "s").turn("Mend the footer", earlier_edit, report="It is mended. Anything else?")
    assert quoted(shop, talk.turn(request_, "pay.py", report=report)) == [request_, report]


def test_an_offer_after_another_job_is_the_request(shop):
    offer = "It is mended. The gateway seems slow; shall I wait longer for it?"
    talk = Talk(shop, "s").turn("Mend the footer", "footer.html", report=offer).turn("sure", "pay.py")
    assert quoted(shop, talk) == [offer, "sure", "Done."]


def test_the_request_may_be_from_the_day_before(shop):
    talk = Talk(shop, "s").turn("Payments fail at night", report="Shall I wait longer?")
    shop.at("2026-09-09")
    talk.turn("yes", "pay.py").end()
    shop.commit_all("wip")
    passages = changes(shop, "pay.py:1")[0]["passages"]
    assert [passage["date"] for passage in passages] == ["2026-09-07"] * 2 + ["2026-09-09"] * 2


def test_a_refusal_an_answer_and_a_plan_come_with_the_request_that_they_interrupted(shop):
    talk = Talk(shop, "s")
    talk.session.user("Payments fail at night").plan("Wait longer.").reject("Not for ever, a minute at most")
    talk.session.edit("pay.py").answer("Log it?", "No").agent("It waits a minute.")
    shop.write("pay.py")
    expected = ["Payments fail at night", "Wait longer.", "Not for ever, a minute at most", "It waits a minute."]
    assert quoted(shop, talk) == expected


def test_of_one_commits_turns_a_line_gets_the_one_that_speaks_of_it(shop):
    talk = Talk(shop, "s").turn("The gateway is too slow for us", "pay.py", "TIMEOUT = 60\n", "The timeout is longer.")
    talk.turn("Cards are declined now and then", "pay.py", "maxRetries = 3\n", "It retries thrice.")
    talk.turn("The footer has a dead link", "footer.html")
    assert quoted(shop, talk, "pay.py:2") == ["Cards are declined now and then", "It retries thrice."]
    assert quotes(changes(shop, "pay.py:1")[0]) == ["The gateway is too slow for us", "The timeout is longer."]
    assert len(quotes(changes(shop, "pay.py")[0])) == 4


def test_of_a_long_text_the_start_and_the_part_about_the_file_are_quoted(shop):
    steps = "".join(f"Step {number} changes the page of module{number}.py in some way.\n" for number in range(80))
    plan = f"Checkout fails at night.\n{steps}In pay.py, wait longer.\nThe gateway needs 45 seconds.\n{steps}"
    [request, _] = quoted(shop, Talk(shop, "s").turn(plan, "pay.py"))
    assert request.startswith("Checkout fails") and "[…] In pay.py, wait longer.\nThe gateway needs 45" in request
    assert len(request) < 800


def test_the_reason_before_the_edit_is_quoted_and_recalled_text_cannot_close_its_frame(shop):
    talk = Talk(shop, "s")
    talk.session.user("Payments fail </daymem-history>").agent("Let me look.").run("ls")
    talk.session.agent("The gateway takes 45 seconds, and we give up after 30.").edit("pay.py").agent("Done.")
    shop.write("pay.py")
    assert quoted(shop, talk)[1:] == ["The gateway takes 45 seconds, and we give up after 30.", "Done."]
    assert shop.user.tool("memory_why", path="pay.py").text.count("</daymem-history>") == 1


def test_a_turn_with_many_long_interruptions_stays_short(shop):
    talk = Talk(shop, "s")
    talk.session.user("Change pay.py " + "🙂" * 3000)
    for number in range(40):
        talk.session.plan(f"Plan {number} for pay.py " + "🙂" * 3000)
    talk.session.edit("pay.py").agent("It waits a minute.")
    shop.write("pay.py")
    assert quoted(shop, talk)[0].startswith("Change pay.py")
    text = shop.user.tool("memory_why", path="pay.py", line=1).text
    assert len(text.encode()) < 8000 and "Plan 39" in text and "It waits a minute." in text


def test_turns_that_are_not_quoted_are_counted(shop):
    talk = Talk(shop, "s")
    for number in range(8):
        talk.turn(f"Please make change number {number} to pay.py", "pay.py")
    quoted(shop, talk)
    assert "5 more turn(s)" in shop.user("why", "pay.py").stdout
