"""What the person keeps telling the agent becomes a proposal, and then a pin of that project."""

import json
import re

import pytest
from support.claude import Session
from support.model import Reply, entry_json, task_rows, write_anything
from support.user import User, holders

from daymem.panel.actions import act

HABIT = "Run the linter before committing"


def model(body):
    """It notes what follows "always", and takes all such instructions for one habit."""
    prompt = body["messages"][1]["content"]
    if "keeps telling" in body["messages"][0]["content"]:
        rows = list(range(1, prompt.count('{"n":') + 1))
        return Reply(json.dumps({"habits": [{"text": HABIT if len(rows) <= 4 else "Lint it", "rows": [*rows, 99]}]}))
    if task_rows(body):
        return write_anything(body)
    return Reply(
        entry_json(conversations=[{"c": 1, "title": "T", "instructions": re.findall(r"always ([\w ]+)", prompt)}])
    )


def tell(user, name, ago, words, project="shop"):
    Session(name, user.day(ago), f"/home/demo/{project}").user(f"No, always {words}").edit("a.py").give(user)


@pytest.fixture
def user(user, endpoint):
    endpoint.answer = model
    user.use_model(endpoint)
    tell(user, "first", 8, "lint first")
    tell(user, "first", 7, "lint, I said")
    tell(user, "second", 6, "run the linter")
    tell(user, "elsewhere", 5, "lint here too", project="blog")
    assert user.json("proposals") == [] and "keeps telling" not in endpoint.sent()
    tell(user, "third", 4, "check the lint")
    return user


def prompt_in(user, project):
    return user("prompt", "--cwd", f"/home/demo/{project}").stdout


def test_the_third_conversation_makes_a_proposal_that_holds_in_that_project_alone(user, tmp_path):
    [proposal] = user.json("proposals")
    assert (proposal["text"], proposal["project"], proposal["reason"]) == (
        HABIT,
        "shop",
        "You said so in 3 conversations.",
    )
    assert "(only in shop)" in user("proposals").stdout and HABIT not in prompt_in(user, "shop")
    user("proposals", "accept", proposal["id"])
    assert HABIT in prompt_in(user, "shop") and HABIT not in prompt_in(user, "blog") + user("prompt").stdout
    for_dsh = json.loads((user.root / "cache/prompt.json").read_bytes())
    assert HABIT in for_dsh["bodiesWithPins"].pop("shop")[0] and HABIT not in str(for_dsh)
    undo = act(user.store, "unpin", {"id": proposal["id"]}, (), None).undo
    act(user.store, undo["action"], undo, (), None)
    user("config", "set", "projectNames", "shop=store")
    user("run")
    assert HABIT in prompt_in(user, "shop") and HABIT not in prompt_in(user, "blog")
    merged, heir = User(tmp_path / "merged"), User(tmp_path / "heir")
    merged("merge", user.root)
    heir("takeover", user.site)
    assert merged.json("pins")[0]["project"] == "shop" and heir.json("proposals")[0]["project"] == "store"


def test_one_that_was_ignored_does_not_return_in_other_words(user):
    user("proposals", "ignore", user.json("proposals")[0]["id"])
    for ago in (3, 2, 1):
        tell(user, f"again-{ago}", ago, "lint once more")
    assert [proposal["status"] for proposal in user.json("proposals")] == ["ignored"]


def test_it_goes_when_any_of_its_conversations_is_forgotten(user):
    user("forget", "--session", "second", "--yes")
    assert holders(user.root, HABIT) == holders(user.root, "run the linter") == []


def test_a_private_conversation_does_not_count(user, endpoint):
    user("forget", "--session", "third", "--yes")
    user("private", "add", "--session", "second")
    endpoint.requests.clear()
    tell(user, "fourth", 3, "lint please")
    assert user.json("proposals") == [] and "run the linter" not in endpoint.sent()


def test_the_person_can_pin_for_one_project(user):
    user("pin", "Use pnpm", "--project", "BLOG")
    user("pin", "Use pnpm", "--project", "shop")
    assert [pin["project"] for pin in user.json("pins")] == ["blog", "shop"]
    assert "no project" in user("pin", "x", "--project", "nowhere", fails=True).stderr
    user("unpin", "use pnpm")
    assert "Use pnpm" in prompt_in(user, "shop") and "Use pnpm" not in prompt_in(user, "blog")
