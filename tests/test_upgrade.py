"""A better reader reaches logs that were already read.

`fixtures/agents-1/store` is what commit 91859fe made of the logs beside it. A model wrote the entry of the 20th, and
the 21st, the session `gone` and the phrase "violet_safe" were forgotten.
"""

import json
import shutil
from pathlib import Path

import pytest
from support.user import User, holders

FIXTURE = Path(__file__).parent / "fixtures" / "agents-1"


@pytest.fixture
def upgraded(tmp_path, endpoint):
    user = User(tmp_path)
    shutil.copytree(FIXTURE / "store", user.root, dirs_exist_ok=True)
    user.configure(sources=[str(FIXTURE / "logs")], distiller="openai", base_url=endpoint.url, model="m")
    user.configure(backfill_days=36_500)
    user("run")
    return user


def test_lost_words_and_actions_arrive_and_damaged_text_is_mended_under_its_id(upgraded):
    before = [json.loads(line) for line in (FIXTURE / "store/l3/2026-10-20.jsonl").read_bytes().splitlines()]
    [damaged] = [one for one in before if "hook-context" in one["text"]]
    after = {one.id: one for one in upgraded.messages()}
    assert after[damaged["id"]].text == "Fix the cart"
    assert [one.text for one in after.values()] == ["Fix the cart", "Keep the 2019 rows", "The cart is fixed."]
    assert [target for _, target, ok, _ in upgraded.actions("2026-10-20") if ok] == ["cart.py", "abc1234"]


def test_what_was_no_talk_is_hidden_and_not_deleted(upgraded):
    assert holders(upgraded.root, "idle_notification") == ["hidden/2026-10-20.jsonl"]
    upgraded("forget", "--match", "idle_notification", "--yes")
    assert holders(upgraded.root, "idle_notification") == []


def test_nothing_forgotten_comes_back_as_an_action_or_as_new_words(upgraded):
    assert [day["date"] for day in upgraded.json("days")] == ["2026-10-20"]
    assert [word for word in ("violet_safe", "of_the_day", "of_the_session") if holders(upgraded.root, word)] == []


def test_no_day_goes_to_the_model_again(upgraded, endpoint):
    upgraded("run")
    assert endpoint.requests == [] and upgraded.json("read", "2026-10-20")["by"] == "model"
