"""A model's lines are redacted, kept private, forgotten, retained, merged and restored like all else."""

import pytest
from support.claude import Session
from support.model import Reply, entry_json, report_json, task_rows, write_anything
from support.outlets import outlets_with, what_others_get
from support.shop import WEEK
from support.user import User, holders, said, tree
from support.written import COUPONS, GOOD, sent, with_a_week


@pytest.fixture
def week(shop, user, endpoint):
    return with_a_week(shop, user, endpoint)


def test_the_choice_that_install_dsh_makes_sends_no_other_agents_task(week, user, endpoint, monkeypatch):
    user.configure(distiller="dsh", distiller_automatic=True)
    monkeypatch.setattr("daymem.distill.nightly.choose_route", lambda *_: pytest.fail("the model was called"))
    assert user("report", WEEK).stdout == user("report", WEEK, "--facts").stdout


@pytest.mark.parametrize("rule", [("--session", "vat"), ("--project", "shop"), ("--source", "claude-code")])
def test_lines_written_with_something_in_view_that_becomes_private_reach_nobody(week, user, endpoint, rule):
    user("report", WEEK)
    user("report", "2026-09-08")  # made of the line about the other task alone
    assert holders(user.site / "reports", COUPONS) == ["2026-09-07_2026-09-13.json", "2026-09-08_2026-09-08.json"]
    user("private", "add", *rule)
    endpoint.requests.clear()
    endpoint.replies("nonsense")
    assert outlets_with(what_others_get(user, ["coupon"], ["2026-09-07", "2026-09-13"]), COUPONS) == []
    assert holders(user.site, COUPONS) == [] and COUPONS not in sent(endpoint) and "a cent off" not in sent(endpoint)
    user("private", "remove", *rule)
    assert COUPONS in user.page(f"weeks/{WEEK}.html")


@pytest.mark.parametrize("command", [("private", "add"), ("forget", "--yes")])
def test_a_line_made_from_a_title_that_a_model_wrote_beside_another_chat_goes_with_that(user, endpoint, command):
    def mixing(body):
        title = "Basket, before the biopsy" if "biopsy" in str(body) else "Basket"
        return write_anything(body) if task_rows(body) else Reply(entry_json(conversations=[{"c": 1, "title": title}]))

    Session("work", user.day(1)).user("Add the basket").edit("basket.py").give(user)
    user.add(said(f"{user.day(1)}T20:00", "The biopsy is on Monday", session="health"))
    endpoint.answer = mixing
    user.use_model(endpoint)
    user("run")
    assert "Told: Basket, before the biopsy" in user("report", user.day(1)).stdout
    user(*command, "--session", "health")
    endpoint.requests.clear()
    assert "biopsy" not in user("report", user.day(1)).stdout + sent(endpoint)
    assert holders(user.site / "reports", "biopsy") == []


def test_work_whose_commits_are_private_is_not_called_mere_talk(week, user):
    user("private", "add", "--source", "git")
    assert user.json("report", WEEK, "--facts")["projects"] == []


def test_a_rule_that_the_writer_has_yet_to_hear_of_holds_for_its_lines(week, user, tmp_path):
    user.configure(site_dir=str(tmp_path / "synced"))
    user("report", WEEK)
    device = User(tmp_path / "device")
    device("join", user.site)
    assert COUPONS in device("report", WEEK).stdout
    device("private", "add", "--session", "vat")
    assert COUPONS not in device("report", WEEK).stdout + device.tool("memory_report", when=WEEK).text


@pytest.mark.parametrize(
    "target", [("--session", "vat"), ("--day", "2026-09-09"), ("--match", "a cent off"), ("--match", "totals simple")]
)
def test_forgetting_takes_the_lines_that_may_tell_of_it_in_other_words(week, user, tmp_path, target):
    user("report", WEEK)
    user("report", "2026-09-08")
    other = User(tmp_path / "other")
    other("merge", user.root)
    assert holders(other.root, COUPONS)
    user("forget", *target, "--yes")
    assert holders(user.root, COUPONS) == []
    user("merge", other.root)
    other("merge", user.root)
    assert holders(user.root, COUPONS) == holders(other.root, COUPONS) == []


def test_forgetting_goes_by_what_the_model_had_in_view_wherever_the_clock_has_moved_it(week, user):
    user("report", WEEK)
    user.add(said("2026-09-09", "A private errand", session="errand"))
    user("forget", "--session", "errand", "--yes")
    assert COUPONS in user.page(f"weeks/{WEEK}.html")
    user.configure(time_zone="America/Los_Angeles", distiller="offline")
    user("run")
    user("forget", "--session", "coupons", "--yes")
    assert holders(user.root, COUPONS) == []


def test_a_store_that_excludes_a_session_takes_no_lines_that_had_it_in_view(week, user, tmp_path):
    user("report", WEEK)
    other = User(tmp_path / "other", exclude=["vat"])
    other("merge", user.root)
    assert holders(other.root, "vouchers") and holders(other.root, COUPONS) == []


def test_an_answer_is_dropped_if_something_was_forgotten_meanwhile(week, user, endpoint):
    def forget_first(body):
        assert user.process("forget", "--session", "vat", "--yes").returncode == 0
        return Reply(report_json(*GOOD))

    endpoint.answer = forget_first
    assert "was dropped" in user("report", WEEK).stderr and holders(user.root, COUPONS) == []


def test_the_lines_outlast_retention_and_come_back_from_the_site(week, user, endpoint, tmp_path):
    backup = tree(user.root, "site/")
    written = user("report", WEEK).stdout
    restored = User(tmp_path / "restored")
    for name, data in backup.items():  # a store from before the report, with the site from after it
        (restored.root / name).parent.mkdir(parents=True, exist_ok=True)
        (restored.root / name).write_bytes(data)
    restored.configure(site_dir=str(user.site), distiller="offline")
    restored("run")
    assert holders(restored.root / "reports", COUPONS) and restored("report", WEEK).stdout == written
    user.configure(retention_days=5, distiller="offline")
    user("ingest", user.chat_file(said("2026-10-20", "later")))
    user("run", "--yes")
    assert holders(user.root, "as 40 shops asked") == [] and user("report", WEEK).stdout == written
    heir = User(tmp_path / "heir")
    heir("takeover", user.site)
    assert heir("report", WEEK).stdout == written


def test_secrets_stay_out_of_the_request_the_lines_and_the_commit_messages(week, user, endpoint):
    key = "ghp_" + "a1B2" * 9
    week.at("2026-09-11T20:00").commit(f"Call the bank\n\nIt takes the token {key} and a purple elephant.")
    endpoint.replies(report_json(*GOOD[:2], ("unmerged", ["t4"], f"Refunds call the bank with {key}")))
    assert "Refunds call the bank" in user("report", WEEK).stdout and "purple elephant" in sent(endpoint)
    assert key not in sent(endpoint) and holders(user.root, key) == []
    user("forget", "--match", "purple elephant", "--yes")
    week.commit("One more")
    user("run")
    assert holders(user.root, "purple elephant") == []


def test_a_damaged_file_of_lines_costs_only_those(week, user, endpoint):
    user("report", WEEK)
    for damage in (b"{", b'{"projects": {"x": {"lines": [{"tasks": 3}], "sessions": {}}}}'):
        next((user.root / "reports").iterdir()).write_bytes(damage)
        user("build")
        assert "Add coupon codes" in user.page(f"weeks/{WEEK}.html") and COUPONS in user("report", WEEK).stdout
