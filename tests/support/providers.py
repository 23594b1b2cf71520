"""What the tests of providers' replies share."""

import pytest

from daymem.core.translation import read_phrase
from daymem.panel.page import translated
from daymem.store.state import failures, load_state
from support.model import Reply
from support.user import said

RUNS = 6  # one more than a failing day is given


def error(status, message, code=None, kind="invalid_request_error"):
    return Reply(message, status=status, error={"code": code, "type": kind})


def cases(table):
    return pytest.mark.parametrize("reply", table.values(), ids=table.keys())


def with_two_days(user, endpoint):
    """The model is asked for one at a time."""
    user.use_model(endpoint, distill_concurrency=1)
    user("ingest", user.chat_file(said(user.day(1), "昨天修好了热水器"), said(user.day(2), "前天去了西湖")))
    return user


def statuses(user):
    found = {day: name for name, days in user.json("status")["statuses"].items() for day in days}
    return [found[user.day(1)], found[user.day(2)]]


def sent_with(endpoint, text):
    return sum(text in endpoint.sent(at) for at in range(len(endpoint.requests)))


def in_chinese(user, english):
    """Returns what the panel makes of the stored failure that `status` gives in these words."""
    stored = [failure["error"] for failure in failures(user.store).values()]
    stored += [read_phrase(attempts.phrase) for attempts in load_state(user.store).attempts.values()]
    return translated(stored[stored.index(english)], "zh")


def has_chinese(user, english):
    return not in_chinese(user, english).startswith("出错了")
