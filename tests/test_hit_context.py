"""What a search shows beside a hit: its task, and what followed a failed command."""

import pytest
from support.claude import Session
from support.user import said

DAY = "2026-10-27"
ERROR = "KeyError: 'ledger_id'"


def failing(command="pytest -k refund 2>&1", start=f"{DAY}T04:00"):
    return Session(start=start).user("Make the suite green").run(command, f"collected 3\n{ERROR}\nsee zebra.log", True)


def both(user, query):
    return user.tool("memory_search", query=query).text, user("search", query).stdout


def best(user, query):
    return user.json("search", query)["hits"][0]


def test_a_failed_command_shows_the_edits_and_the_run_that_passed(user):
    session = failing().agent("The fixture lacks a ledger.").edit("refused.py", failed=True).edit("conftest.py")
    session.run("pytest -k refund 2>&1", "AssertionError", True).edit("conftest.py").edit("pay.py")
    session.run("ruff check . && pytest -k refund").edit("afterwards.py").give(user)
    Session("other", f"{DAY}T04:00:20").user("meanwhile").edit("other.py").run("pytest -k refund 2>&1").give(user)
    for text in both(user, ERROR):
        assert "The fixture lacks a ledger." in text
        assert "edited conftest.py ×2, pay.py; it failed once more; `ruff check . && pytest -k refund` passed" in text
    hit = best(user, ERROR)
    assert hit["next"]["edits"] == {"conftest.py": 2, "pay.py": 1} and hit["next"] == hit["passages"][0]["next"]


@pytest.mark.parametrize(
    "later",
    [
        "pytest -k refund | tail -5",
        "pytest -k refund || true",
        "pytest -k refund; echo done",
        "true || pytest -k refund",
        "pytest -k refund &",
        "pytest -k coupons",
        'grep "a && pytest -k refund && b" notes',
    ],
)
def test_a_run_that_proves_nothing_is_not_said_to_have_passed(user, later):
    failing().edit("pay.py").run(later).agent("All tests pass!").give(user)
    assert best(user, ERROR)["next"]["passed"] is None
    assert all("edited pay.py" in text and "no passing run" in text for text in both(user, ERROR))


def test_an_error_that_the_person_pastes_gets_its_reply_and_no_earlier_failure(user):
    session = failing().agent("It is only the fixture.").user(f"Production says {ERROR} too, yes {ERROR}")
    session.edit("pay.py").agent("The migration was missing.").give(user)
    text = user.tool("memory_search", query=ERROR).text
    assert "Reply: The migration was missing." in text and "no passing run" not in text


def test_the_run_that_passed_may_be_on_the_next_day(user):
    session = failing(start=f"{DAY}T15:50").at(f"{DAY}T16:10").user("go on").edit("pay.py")
    session.run("pytest -k refund 2>&1").give(user)
    assert "edited pay.py; the same command passed on 2026-10-28 at 00:10" in both(user, ERROR)[0]


def test_a_hit_on_the_output_or_on_talk_of_the_error_shows_the_same(user):
    user.configure(include_tool_results=True)
    failing().agent(f"So {ERROR}. That {ERROR} is odd.").edit("pay.py").run("pytest -k refund").give(user)
    for query in ("zebra", f"what fixed {ERROR}"):
        hit = best(user, query)
        assert hit["message"] and hit["next"]["passed"]["text"] == "pytest -k refund"
    assert best(user, "suite green")["next"] is None


@pytest.fixture
def attempts(shop, user):
    shop.branch("lin/poll-gateway")
    shop.work("first", "Fix double refunds by polling", "poll.py")
    shop.commit_all("Poll the gateway")
    shop.at("2026-09-08").branch("lin/shop-41-lease")
    shop.work("second", "Fix double refunds with a lease", "lease.py")
    shop.commit_all("Take a lease")
    shop.at("2026-09-10").merge("lin/shop-41-lease", "Merge pull request #118 from acme/lin/shop-41-lease\n\nLease it")
    user("run")
    return user


def test_a_hit_tells_an_abandoned_attempt_from_the_merged_one(attempts):
    tasks = {hit["date"]: hit["task"] for hit in attempts.json("search", "double refunds")["hits"]}
    assert (tasks["2026-09-07"]["status"], tasks["2026-09-07"]["landed"]) == ("unmerged", None)
    assert [tasks["2026-09-08"][key] for key in ("status", "prs", "tickets")] == ["merged", [118], ["SHOP-41"]]
    for text in both(attempts, "double refunds"):
        assert "Poll the gateway: not merged" in text and "Lease it (SHOP-41, #118): merged 2026-09-10" in text
    attempts("close", tasks["2026-09-07"]["id"])
    assert "not merged, closed by the user" in both(attempts, "polling")[0]


def test_a_pull_request_a_branch_or_a_ticket_leads_to_its_task(attempts):
    reported = attempts.json("report", "2026-W37")["projects"][0]["done"][0]
    for query in (
        "#118",
        "118",
        "what became of PR 118?",
        "shop-41",
        "SHOP-41花了多久",
        "on lin/shop-41-lease.",
    ):
        (task,) = attempts.json("search", query)["tasks"]
        assert (task["id"], task["minutes"], task["dates"]) == (reported["id"], reported["minutes"], ["2026-09-08"])
        for text in both(attempts, query):
            assert "merged 2026-09-10;" in text and "active minutes, worked on 1 day: 2026-09-08" in text
            assert "No real match" not in text
    for query in ("#11", "line 118 is wrong", "SHOP-4", "lease"):
        assert attempts.json("search", query)["tasks"] == []
    assert attempts.json("search", "#118", "--from", "2026-09-11")["tasks"] == []


def test_each_pull_request_of_a_ticket_has_its_own_day(shop, user):
    shop.pull_request(1, "shop-41-a", "Coupons")
    shop.at("2026-09-09").pull_request(2, "shop-41-b", "More coupons")
    shop.branch("shop-41-c", "Yet more")
    user("run")
    assert "#1 merged 2026-09-07, #2 merged 2026-09-09, the rest not merged" in both(user, "#1")[0]


def test_in_a_conversation_of_two_tasks_a_hit_has_that_of_its_turn(shop, user):
    session = shop.session("both", "main")
    for branch, request in (("fix-footer", "Mend the footer"), ("try-valkey", "Try valkey now")):
        shop.branch(branch)
        shop.write(f"{branch}.py")
        session.at(shop.time.isoformat()).user(request).edit(f"{branch}.py").agent("Done.")
        shop.commit_all(f"Change {len(session.rows)}")
    shop.merge("fix-footer")
    session.give(user)
    for query, status in (('"Mend the footer"', "merged"), ('"valkey now"', "unmerged")):
        (passage,) = [passage for passage in best(user, query)["passages"] if passage["session"] == "both"]
        assert passage["task"]["status"] == status


def test_talk_of_the_next_thing_on_the_branch_of_the_last_is_not_given_that_task(shop, user):
    shop.branch("fix-footer", "Mend the footer")
    shop.session("aside", "fix-footer").user("Is the kettle descaled?").agent("No.").run("ls").give(user)
    session = shop.session("next", "fix-footer").user("How would valkey help?").agent("It is shared.")
    shop.branch("try-valkey")
    session.at(shop.time.isoformat()).shared["gitBranch"] = "try-valkey"
    session.user("Do it").edit("cache.py")
    shop.commit("Share the sessions", ["cache.py"])
    shop.merge("try-valkey")
    session.give(user)
    for text in both(user, '"would valkey help"'):
        assert "Said on the branch of: Mend the footer: not merged" in text and "Task:" not in text
        assert "The next edits went into: Share the sessions: merged" in text
    for text in both(user, "kettle"):
        assert "Said on the branch of: Mend the footer" in text and "next edits" not in text


def test_a_turn_whose_edits_were_undone_is_marked_within_a_merged_task(shop, user):
    session = shop.session("one").user("Try a mutex").edit("mutex.py").user("No, use a lease").edit("lease.py")
    shop.commit("Take it", ["lease.py"])
    session.give(user)
    assert best(user, '"Try a mutex"')["editsDropped"] and not best(user, '"use a lease"')["editsDropped"]
    assert "No known commit holds the edits of this turn" in both(user, '"Try a mutex"')[0]


def test_a_private_task_is_not_named(attempts):
    attempts("private", "add", "--session", "second")
    for query in ("#118", "SHOP-41", "double refunds"):
        assert all("Lease it" not in text and "merged 2026" not in text for text in both(attempts, query))


def test_a_half_synced_site_claims_no_status(attempts):
    (attempts.site / "conversations" / "2026-09-10.json").unlink()
    result = attempts.json("search", "double refunds")
    assert [hit["task"] for hit in result["hits"]] == [None, None]
    assert "2026-09-10.json is missing" in attempts.tool("memory_search", query="double refunds").text


def test_the_best_hit_is_long_enough_to_answer_from(user):
    reason = "We dropped the mutex " + "after a long look at it, " * 10 + "because workers run on two hosts."
    user.add(said(DAY, "Why is the kettle slow?"), said(f"{DAY}T12:01:00", "It has limescale.", "assistant"))
    user.add(said("2026-10-20", reason))
    assert "two hosts" in user.tool("memory_search", query="mutex").text
    text = user.tool("memory_search", query="kettle").text
    assert "Reply: It has limescale." in text and "Task" not in text


def test_a_near_match_far_below_a_real_one_is_only_named(user):
    user.add(said(DAY, "Shall we descale the kettle?"))
    for day in range(20, 24):
        user.add(said(f"2026-10-{day}", "Tea time"), said(f"2026-10-{day}T12:01:00", "A kettle, in blue.", "assistant"))
    text = user.tool("memory_search", query="descale kettle").text
    assert text.count("near match: lacks descale") == 4 and text.count("in blue") == 1 and text.count("(message ") == 5
    assert user.tool("memory_search", query="zebra kettle").text.count("in blue") == 4
