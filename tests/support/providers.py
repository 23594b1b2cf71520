"""What the tests of providers' replies share."""

import pytest

from daymem.panel.translation import translated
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


def has_chinese(message):
    return not translated(message, "zh").startswith("出错了")
