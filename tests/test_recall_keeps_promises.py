"""The prompt, `why` and the hits together: with private and forgotten work, retention, and a second device."""

import json
import shutil
import subprocess
from contextlib import contextmanager
from pathlib import Path

import pytest
from support.outlets import outlets_with, what_others_get
from support.shop import COLLEAGUE, Shop
from support.user import User, holders, need
from support.why import Talk, sessions

import daymem

WORD = "Zorblatt"
RUNNING_PLUGIN = """
const { createInterface } = await import("node:readline");
const textFor = (await import(process.argv[1])).promptReader(process.argv[2], () => {});
for await (const cwd of createInterface({ input: process.stdin })) {
  console.log(JSON.stringify(textFor({ id: "running", cwd: JSON.parse(cwd) })));
}
"""


@pytest.fixture
def shop(user, home):
    return Shop(user, home).at(user.day(4))


@contextmanager
def running_dsh(user, folder):
    """Yields a function that gives the text of one conversation, from a plugin that goes on running."""
    need(shutil.which("node"), "Node is not installed")
    module = (Path(daymem.__file__).parent / "hosts/plugin/prompt.js").as_uri()
    command = ["node", "--input-type=module", "-e", RUNNING_PLUGIN, module, str(user.root / "cache/prompt.json")]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, encoding="utf-8") as node:

        def ask():
            print(json.dumps(str(folder)), file=node.stdin, flush=True)
            return json.loads(node.stdout.readline())

        yield ask


def hook(user, folder, session):
    return user("hook", "start", typed=json.dumps({"session_id": session, "cwd": str(folder)})).stdout


def secret_work(shop):
    """A public commit; then one session's branch that a colleague squashes, its commit on main and its open edit."""
    Talk(shop, "public").turn("Add the gateway", "pay.py").end()
    shop.commit_all("Add payments")
    shop.at(shop.user.day(3)).git("checkout", "-b", "price")
    talk = Talk(shop, "secret").turn(f"Price the {WORD} at the gateway", "deal/价 格.py")
    talk.session.run("pytest", "KeyError: 'tariff'", failed=True).agent(f"{WORD} lacks it.").edit("deal/价 格.py")
    talk.end()
    shop.commit_all(f"Price the {WORD}")
    shop.user("run")
    shop.squash("price", f"Price the {WORD} (#7)", by=COLLEAGUE)
    talk.session.shared["gitBranch"] = "main"
    talk.turn(f"More on the {WORD}", "deal/more.py").end()
    shop.commit_all(f"More {WORD}")
    talk.turn(f"Finish the {WORD}", "deal/open.py").end()


def outlets(shop):
    user = shop.user
    got = what_others_get(user, ["gateway", "KeyError tariff", "#7", "zorbaltt"], [user.day(4), user.day(3)])
    got["hook"] = hook(user, shop.folder, "running")
    for place in ("deal/价 格.py", "deal/价 格.py:1", "deal/more.py", "deal/open.py:1", "."):
        got[f"why {place}"] = user.tool("memory_why", path=str(shop.folder / place)).text
        got[f"why {place} --json"] = user("why", shop.folder / place, "--json").stdout
    return {name: text.casefold() for name, text in got.items()}


@pytest.mark.parametrize(
    "how", ["private session", "private project", "private folder", "forget text", "forget session", "forget day"]
)
def test_no_word_of_it_is_left_in_any_answer(shop, user, how):
    secret_work(shop)
    command = {
        "private session": ("private", "add", "--session", "secret"),
        "private project": ("private", "add", "--project", "shop"),
        "private folder": ("private", "add", "--project", shop.folder / "deal"),
        "forget text": ("forget", "--yes", "--match", WORD),
        "forget session": ("forget", "--yes", "--session", "secret"),
        "forget day": ("forget", "--yes", "--day", user.day(3)),
    }[how]
    with running_dsh(user, shop.folder) as ask:
        assert WORD in ask() and WORD in hook(user, shop.folder, "running")
        user(*command)
        assert WORD not in ask()
    assert outlets_with(outlets(shop), WORD.casefold()) == []
    assert command[0] == "private" or holders(user.root, WORD[1:]) == []


@pytest.mark.parametrize("target", [("--session", "secret"), ("--match", WORD)])
def test_forgetting_takes_commits_of_which_only_the_summary_is_kept(shop, user, target):
    secret_work(shop)
    Talk(shop.at(user.day(1)), "later").turn("Tune the gateway", "pay.py").end()
    user.configure(retention_days=1)
    assert "Retention dropped" in user("run", "--yes").output
    user("forget", "--yes", *target)
    user("run")
    assert outlets_with(outlets(shop), WORD.casefold()) == [] and holders(user.root, WORD[1:]) == []


def test_a_squash_that_the_diary_has_not_read_does_not_tell_of_private_work(shop, user):
    old = shop.at(user.day(60)).commit("Set up the till", ["till.py"], by=COLLEAGUE)
    shop.at(user.day(3)).git("checkout", "-b", "price")
    Talk(shop, "secret").turn(f"Price the {WORD}", "price.py").end()
    shop.commit_all(f"Price the {WORD}")
    user("private", "add", "--session", "secret")
    shop.squash("price", f"Price the {WORD} (#7)", by=COLLEAGUE)
    assert WORD not in user("why", shop.folder / "price.py").stdout
    assert f"{old} Set up the till (by Sam)" in user("why", shop.folder / "till.py").stdout


def test_a_kept_status_goes_when_its_project_gets_another_name_and_then_a_private_session(shop, user):
    shop.work("secret", f"Price the {WORD}", "price.py")
    assert WORD in hook(user, shop.folder, "running")
    shop.git("remote", "set-url", "origin", "git@github.com:acme/store.git")
    shop.work("next", "Tune the gateway", "pay.py")
    assert "project, store," in user("prompt", "--cwd", shop.folder).stdout
    user("private", "add", "--session", "secret")
    assert WORD not in hook(user, shop.folder, "running")


def test_an_edit_whose_commit_went_with_a_squashed_branch_is_not_given_to_the_next_commit(shop, user):
    shop.git("checkout", "-b", "slow")
    Talk(shop, "first").turn("Wait longer", "pay.py", "TIMEOUT = 60\n").end()
    shop.commit_all("Wait longer")
    Talk(shop, "second").turn("Try three times", "pay.py", "RETRIES = 3\n").end()
    shop.commit_all("Retry")
    shop.squash("slow", "Survive a slow gateway (#118)", by=COLLEAGUE)
    shop.git("branch", "-D", "slow")
    shop.at(user.day(2)).git("mv", "pay.py", "gateway.py")
    shop.commit_all("Rename")
    assert sessions(shop, "gateway.py") == [[], ["first", "second"]]
    assert sessions(shop, "gateway.py:2") == [["second"]]


def test_a_turn_over_midnight_is_not_also_an_earlier_conversation(shop, user):
    shop.git("checkout", "-b", "vat")
    Talk(shop.at(f"{user.day(2)}T15:59:50"), "night").turn("Round VAT", "vat.py").end()
    text = user("prompt", "--cwd", shop.folder).stdout
    assert "“Round VAT”" in text and "Earlier conversations" not in text


def test_pins_with_angle_brackets_leave_claude_code_room_for_the_task(shop, user):
    shop.work("s1", "Round VAT", "vat.py")
    for number in range(5):
        user("pin", f"Rule {number}: " + "Map<K, List<V>> " * 15)
    request = {"id": 1, "method": "initialize", "params": {"clientInfo": {"name": "claude-code"}}}
    served = user.process("mcp", "--cwd", shop.folder, input=json.dumps(request).encode()).stdout
    text = json.loads(served)["result"]["instructions"]
    assert len(text.replace("<", "&lt;")) <= 2048 and "“Round VAT”" in text and "Rule 4" in text


@pytest.fixture
def laptop(shop, user, tmp_path):
    """Has joined the shop's diary, which knows of one conversation on the branch `vat`."""
    shop.git("checkout", "-b", "vat")
    shop.work("old", "Round VAT per line", "vat.py")
    laptop = User(tmp_path / "laptop", sources=[])
    laptop("join", user.site)
    return laptop


@pytest.mark.parametrize("branch", ["vat", "new", "main"])
def test_agents_on_a_joined_device_take_over_before_the_writer_has_run(shop, user, laptop, branch):
    shop.at(user.day(1)).git("checkout", "-B", branch)
    shop.user = laptop
    shop.work("morning", f"Invoice the {WORD}", "invoice.py")
    text = hook(laptop, shop.folder, "noon")
    assert f"“Invoice the {WORD}”" in text and "may be incomplete" in text and "No recent work" not in text
    assert WORD not in hook(laptop, shop.folder, "morning")
    with running_dsh(laptop, shop.folder) as ask:
        assert ask() == text
        laptop("private", "add", "--session", "morning")
        assert WORD not in ask() + hook(laptop, shop.folder, "noon")
    laptop("private", "remove", "--session", "morning")
    user("run")
    laptop("run")
    assert laptop("prompt", "--cwd", shop.folder).stdout == user("prompt", "--cwd", shop.folder).stdout


def test_a_day_that_arrives_late_is_missed_and_then_quoted(shop, user, laptop):
    shop.at(user.day(1)).work("new", "Now the invoices", "invoice.py")
    day = user.site / "data" / f"{user.day(1)}.json"
    day.rename(away := user.folder / "on its way")
    laptop("run")
    with running_dsh(laptop, shop.folder) as ask:
        assert "may be incomplete" in ask() and "may be incomplete" in hook(laptop, shop.folder, "early")
    away.rename(day)
    laptop("run")
    with running_dsh(laptop, shop.folder) as ask:
        assert "“Now the invoices”" in ask() and "may be incomplete" not in ask()
