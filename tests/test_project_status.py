"""The prompt text: its first line, its language, its size, and where the work in a checkout stands."""

import json
import os
import re
import shutil
import subprocess
from datetime import timedelta
from pathlib import Path

import pytest
from support.claude import Session
from support.shop import Shop
from support.user import holders, need, said, write_jsonl

import daymem
from daymem.core import repositories
from daymem.core.text import estimate_tokens
from daymem.diary.prompt import host_length

ASK_THE_PLUGIN = """
const { promptReader } = await import(process.argv[1]);
process.stdout.write(promptReader(process.argv[2], () => {})({ id: "new", cwd: process.argv[3] }));
"""


@pytest.fixture
def shop(user, home):
    return Shop(user, home).at(user.day(2))


def prompt(shop, folder=None):
    """The text for a folder, which DSH's plugin must find in the prompt file too."""
    text = shop.user("prompt", "--cwd", folder or shop.folder).stdout
    assert from_plugin(shop, folder) == text
    return text


def from_plugin(shop, folder=None):
    need(shutil.which("node"), "Node is not installed")
    module = (Path(daymem.__file__).parent / "hosts/plugin/prompt.js").as_uri()
    arguments = [module, shop.user.root / "cache/prompt.json", folder or shop.folder]
    command = ["node", "--input-type=module", "-e", ASK_THE_PLUGIN, *map(str, arguments)]
    return subprocess.run(command, capture_output=True, check=True).stdout.decode()


def hook(shop, session, event="start"):
    return shop.user("hook", event, typed=json.dumps({"session_id": session, "cwd": str(shop.folder)})).stdout


def in_worktree(shop, name, *options):
    folder = shop.folder.parent / f"工作 {name}"
    shop.git("worktree", "add", *options, folder)
    return folder


def pi_session(shop, name, folder, request, answer):
    """Pi, like DSH and most others, logs no branch."""
    rows = [{"type": "session", "version": 3, "id": name, "timestamp": f"{shop.time}Z", "cwd": str(folder)}]
    for role, text in (("user", request), ("assistant", answer)):
        shop.time += timedelta(seconds=5)
        message = {"role": role, "content": [{"type": "text", "text": text}]}
        rows.append({"type": "message", "id": role, "timestamp": f"{shop.time}Z", "message": message})
    shop.user("ingest", write_jsonl(shop.user.folder / f"logs/{name}.jsonl", rows))
    shop.user("run")


def test_a_checkout_gets_its_task_and_then_the_others(shop, user):
    shop.branch("vat", "Round VAT")
    shop.branch("lin/shop-47-refunds", "Split the amount")
    session = shop.session("s1").user("Open a pull request")
    session.run('gh pr create --title "Partial refunds"', "https://github.com/acme/shop/pull/12").agent("Opened.")
    shop.write("src/refund.py")
    session.user("Now refund the shipping too, but only when every item of the order comes back")
    session.edit("src/refund.py").agent("Shipping is refunded. Should the coupon come back too?").give(user)
    text = prompt(shop, shop.folder / "src")
    assert "Task: Partial refunds (SHOP-47, #12): 1 commit, not merged\n" in text
    assert "Edited since the last commit: src/refund.py\n" in text
    assert "claude-code): “Now refund the shipping too" in text and "Open a pull request" not in text
    assert "The agent's answer: “Shipping is refunded. Should the coupon come back too?”" in text
    assert f"Other tasks in progress:\n- {user.day(2)} Round VAT: vat, 1 commit, not merged\n</" in text
    day, message = re.search(r'memory_read\(date="(.+)", message="(.+)"\)', text).groups()
    assert "Should the coupon come back too?" in user.tool("memory_read", date=day, message=message).text


def test_five_worktrees_get_five_texts(shop, user):
    topics = ["coupons", "invoices", "walruses", "receipts", "shipping"]
    folders = [in_worktree(shop, topic, "-b", f"try/{number}") for number, topic in enumerate(topics[:3])]
    folders += [in_worktree(shop, topic, "--detach") for topic in topics[3:]]
    for topic, folder in zip(topics, folders, strict=True):
        pi_session(shop, topic, folder, "Where is `total` used?", f"In the {topic}.")
    for topic, folder in zip(topics, folders, strict=True):
        assert re.findall(r"answer: “In the (\w+)", prompt(shop, folder)) == [topic]
    assert "answer:" not in prompt(shop)


def test_a_new_branch_or_detached_head_is_given_no_other_ones_request(shop, user):
    shop.branch("vat", "Round VAT")
    shop.work("s1", "Round per line", "vat.py")
    for options, heading in ((("-b", "a<user>$&"), "on the branch a‹user"), (("--detach",), "detached in 工作 1")):
        text = prompt(shop, in_worktree(shop, len(options), *options))
        assert heading in text and "No recent work is recorded here.\nIn progress:" in text
        assert "Last request" not in text


def test_an_agent_that_logs_no_branch_is_placed_by_the_reflog(shop):
    shop.branch("vat", "Round VAT")
    on_vat = shop.time
    shop.branch("refunds", "Split the amount")
    pi_session(shop, "p2", shop.folder, "And refunds?", "They are split.")
    shop.time, now = on_vat, shop.time
    pi_session(shop, "p1", shop.folder, "And VAT?", "It is rounded.")  # read only after the switch
    assert "They are split." in prompt(shop) and "It is rounded." not in prompt(shop)
    shop.at(now.isoformat()).git("checkout", "vat")
    assert "pi): “And VAT?”" in prompt(shop)


def test_codex_is_followed_to_a_branch_that_it_made(shop, user):
    def row(kind, **payload):
        return {"timestamp": f"{shop.time + timedelta(seconds=9)}Z", "type": kind, "payload": payload}

    def message(role, kind, text):
        return row("response_item", type="message", role=role, content=[{"type": kind, "text": text}])

    rows = [row("session_meta", id="c1", cwd=str(shop.folder), git={"branch": "main"})]
    rows.append(message("user", "input_text", "Start on refunds"))
    shop.git("checkout", "-b", "refunds")
    rows.append(message("assistant", "output_text", "The branch is made."))
    user("ingest", write_jsonl(user.folder / "logs/rollout-c1.jsonl", rows))
    user("run")
    assert "codex): “Start on refunds”\nThe agent's answer: “The branch is made.”" in prompt(shop)


def test_a_conversation_that_moved_on_is_quoted_as_it_left_each_branch(shop, user):
    shop.git("checkout", "-b", "vat")
    session = shop.work("s1", "Round VAT per line", "vat.py")
    shop.commit_all("Round VAT")
    shop.git("checkout", "-b", "refunds", "main")
    session.at(shop.time.isoformat()).shared["gitBranch"] = "refunds"
    session.user("Now the refunds").run("ls").agent("Listed.").give(user)
    assert "“Now the refunds”" in prompt(shop)
    shop.git("checkout", "vat")
    assert "“Round VAT per line”" in prompt(shop) and "“Now the refunds”" not in prompt(shop)


def test_a_repository_with_a_reftable(user, home, monkeypatch):
    if folder := os.environ.get("TEST_NEW_GIT"):
        monkeypatch.setenv("PATH", folder, prepend=os.pathsep)
        monkeypatch.setattr(repositories, "_program", repositories._program.__wrapped__)  # it has found the older
    (home / ".config/git").mkdir(parents=True)
    (home / ".config/git/config").write_text("[init]\ndefaultRefFormat = reftable\n", encoding="utf-8")
    shop = Shop(user, home).at(user.day(2))
    need(
        (shop.folder / ".git/reftable").exists(),
        "git is older than 2.47, and TEST_NEW_GIT names no folder with a newer",
    )
    test_an_agent_that_logs_no_branch_is_placed_by_the_reflog(shop)


def test_a_rebase_keeps_the_branch(shop):
    shop.commit("Change it here", {"a.py": "here\n"})
    shop.git("checkout", "-b", "vat", "HEAD~")
    shop.commit("Change it there", {"a.py": "there\n"})
    shop.user("run")
    with pytest.raises(AssertionError):
        shop.git("rebase", "main")
    assert "on the branch vat" in prompt(shop) and "Task: Change it there" in prompt(shop)


@pytest.mark.parametrize("way", ["merge", "squash"])
def test_a_merged_branch_says_so_and_a_new_one_of_its_name_starts_afresh(shop, user, way):
    shop.git("checkout", "-b", "fix")
    shop.work("s1", "Mend the footer", "footer.py")
    shop.commit_all("Fix the footer")
    if way == "merge":
        shop.merge("fix", "Merge pull request #3 from acme/fix\n\nFix the footer")
    else:
        shop.squash("fix", "Fix the footer (#3)")
    shop.git("checkout", "fix")
    user("run")
    assert f"Task: Fix the footer (#3): merged {user.day(2)}\nLast request" in prompt(shop)
    shop.git("checkout", "main")
    shop.git("branch", "-D", "fix")
    shop.git("checkout", "-b", "fix")
    user("run")
    earlier = f"Earlier, on a branch of this name: Fix the footer (#3): merged {user.day(2)}\n"
    assert earlier in prompt(shop) and "Mend the footer" not in prompt(shop)
    shop.work("s2", "Mend the header", "header.py")
    assert f"Task: Mend the header: not committed\n{earlier}Edited since the last commit: header.py" in prompt(shop)


def test_the_default_branch_gets_its_own_last_conversation_and_the_latest_work(shop, user):
    shop.pull_request(3, "vat", "Round VAT")
    shop.work("s1", "Mend the footer", "footer.py")
    shop.commit_all("Fix the footer")
    shop.branch("refunds", "Split the amount")
    shop.session("s2").user("Refund the shipping").run("ls").agent("Not yet.").give(user)
    shop.git("checkout", "main")
    shop.session("s3").user("When should my biopsy be repeated?").agent("In six months.").give(user)
    text = prompt(shop)
    assert f"Task: Fix the footer: on the default branch since {user.day(2)}\n" in text and "“Mend the footer”" in text
    assert f"Latest work:\n- {user.day(2)} Round VAT (#3)\n" in text and "Split the amount" in text
    assert "biopsy" not in text and "shipping" not in text


def test_two_clones_on_the_default_branch_each_get_their_own(shop, user, home):
    shop.git("clone", shop.folder, home / "second")
    shop.work("s1", "Mend the footer", "footer.py")
    pi_session(shop, "p1", home / "second", "Where is `total` used?", "In the basket.")
    assert "“Mend the footer”" in prompt(shop) and "In the basket." not in prompt(shop)
    assert "In the basket." in prompt(shop, home / "second") and "Edited since" not in prompt(shop, home / "second")


def test_an_old_branch_is_still_known(shop, user):
    shop.at(user.day(90)).git("checkout", "-b", "vat")
    shop.work("s1", "Round VAT per line", "vat.py")
    shop.commit_all("Round VAT")
    shop.at(user.day(1)).git("checkout", "main")
    shop.work("s2", "Mend the footer", "footer.py")
    shop.git("checkout", "vat")
    text = user("prompt", "--cwd", shop.folder).stdout
    assert "Task: Round VAT: 1 commit, not merged" in text and "“Round VAT per line”" in text


def test_a_commit_by_hand_that_the_diary_has_not_read_is_allowed_for(shop, user):
    shop.git("checkout", "-b", "vat")
    shop.work("s1", "Round VAT per line", "vat.py", "税 [1].py")
    shop.git("add", "vat.py")
    shop.git("commit", "-m", "Round VAT")
    assert "Edited since the last commit: 税 [1].py\n" in user("prompt", "--cwd", shop.folder).stdout
    shop.commit_all("The rest")
    text = user("prompt", "--cwd", shop.folder).stdout
    assert "None of the agent's edits waits" in text and "not committed" not in text
    assert "The branch has moved since" in text and "The branch has moved since" in from_plugin(shop)
    user("run")
    assert "2 commits, not merged" in prompt(shop) and "has moved" not in prompt(shop)


@pytest.mark.parametrize(
    ("steps", "told"),
    [
        (lambda session: session, "”\nNo answer is recorded.\n"),
        (lambda session: session.edit("a.py"), "The agent began to work on it. No answer is recorded."),
        (
            lambda session: session.todos(pending=["Test it"]).agent("Testing.").run("pytest", "KeyError: vat", True),
            "failed: `pytest`: “KeyError: vat”\nThe agent said “Testing.” and worked on. "
            "No closing answer is recorded.\nTodo items not ticked: Test it\n",
        ),
        (
            lambda session: session.run("pytest", "KeyError", True).run("pytest").agent("It passes."),
            "the till”\nThe agent's answer: “It passes.”",
        ),
        (lambda session: session.reject("Not that file"), "“Not that file”\nWith that, the user refused a step"),
        (lambda session: session.answer("Up or down?", "Up"), "“Up”\nThat answered the question: “Up or down?”"),
        (lambda session: session.agent("Shall I?").user("yes"), "“yes”\nAn earlier request: “Round VAT per line"),
        (lambda session: session.agent("First this. " + "word " * 900 + "Last that."), "word Last that.”"),
        (
            lambda session: session.at(f"{session.time.date()}T16:30").agent("Late."),
            "till”\nThe agent's answer: “Late.",
        ),
    ],
)
def test_how_the_last_request_ended(shop, user, steps, told):
    shop.git("checkout", "-b", "vat")
    steps(shop.session("s1").user("Round VAT per line, and not per order, as the accountant does at the till")).give(
        user
    )
    assert told in prompt(shop)


def test_a_conversation_keeps_its_text_and_the_next_one_takes_over_from_it(shop, user):
    shop.at(user.day(0)).git("checkout", "-b", "vat")
    shop.work("morning", "Round VAT per line", "vat.py")
    first = hook(shop, "noon", "prompt")
    assert "“Round VAT per line”" in first
    shop.work("noon", "Now the invoices", "invoice.py")
    shop.commit_all("Round VAT")
    shop.work("other", "And the receipts", "receipt.py")
    user("private", "add", "--project", "elsewhere")
    assert hook(shop, "noon", "prompt") == "" and hook(shop, "noon") == first
    user("pin", "Use pnpm")
    again = hook(shop, "noon", "prompt")
    assert "Use pnpm" in again and again.endswith(first[first.index("<daymem-history") :])
    assert "“And the receipts”" in hook(shop, "evening")


def test_a_conversation_is_never_told_of_itself_even_without_the_cache(shop, user):
    shop.work("morning", "Round VAT per line", "vat.py")
    shop.work("noon", "Now the invoices", "invoice.py")
    shutil.rmtree(user.root / "cache")
    assert "“Round VAT per line”" in hook(shop, "noon") and "invoice" not in hook(shop, "noon")


@pytest.mark.parametrize(
    "command",
    [
        ("private", "add", "--session", "morning"),
        ("private", "add", "--project", "shop"),
        ("forget", "--match", "Zorblatt", "--yes"),
        ("forget", "--session", "morning", "--yes"),
    ],
)
def test_what_is_forgotten_or_private_leaves_a_running_conversations_text(shop, user, command):
    shop.git("checkout", "-b", "vat")
    shop.work("morning", "Round VAT for Zorblatt", "vat.py")
    assert "Zorblatt" in hook(shop, "noon")
    user(*command)
    assert "Zorblatt" not in hook(shop, "noon") + prompt(shop)
    assert "prompt.json" not in holders(user.root / "cache", "Zorblatt")
    assert command[0] == "private" or holders(user.root, "Zorblatt") == []


def test_any_number_of_pins_leave_room_for_the_task_and_say_what_is_missing(shop, user):
    shop.git("checkout", "-b", "vat")
    shop.work("s1", "Round VAT per line", "vat.py")
    pins = [f"Rule {number} " + "😀长" * 200 for number in range(29)]
    for pin in pins:
        user("pin", pin)
    user("pin", "Use pnpm", "--project", "shop")
    request = {"id": 1, "method": "initialize", "params": {"clientInfo": {"name": "claude-code"}}}
    served = user.process("mcp", "--cwd", shop.folder, input=json.dumps(request).encode()).stdout
    instructions = json.loads(served)["result"]["instructions"]
    for text, limit in ((hook(shop, "new"), 10_000), (from_plugin(shop), 10_000), (instructions, 2048)):
        assert host_length(text) <= limit and "“Round VAT per line”" in text and "Use pnpm" in text
        assert f"({sum(pin not in text for pin in pins)} more had no room. `daymem prompt --cwd . --all`" in text
        assert pins[-1] in text
    assert all(pin in user("prompt", "--cwd", shop.folder, "--all").stdout for pin in pins)


@pytest.mark.parametrize("word", ["longer", "很长"])
def test_the_status_stays_small_however_long_its_parts_are(shop, user, word):
    long = f"{word} " * 40
    for number in range(6):
        shop.branch(f"{number}-{word * 20}", long)
    session = shop.session("s1").user(long * 9).todos(pending=[long])
    for number in range(9):
        shop.write(f"{word * 9}/{number}.py")
        session.edit(f"{word * 9}/{number}.py")
    session.answer(long, long).agent(long).run(long, f"Error: {long}", True).give(user)
    text = prompt(shop)
    assert estimate_tokens(text[text.index("<daymem-history") :]) <= 600 and "memory_read(" in text


@pytest.fixture
def folder(user, home):
    """A project that git cannot read."""
    (home / "shop/.git").mkdir(parents=True)
    for ago in range(3, 0, -1):
        session = Session(f"s{ago}", user.day(ago), (home / "shop").as_posix()).user(f"Work on the basket, step {ago}")
        session.edit("basket.py").commit(f"abc{ago:04}", f"Round the totals of basket {ago}").give(user)
    return home / "shop"


def test_a_project_has_its_latest_work_in_place_of_the_recent_days(user, folder, home):
    text = user("prompt", "--cwd", folder).stdout
    assert "“Work on the basket, step 1”" in text and "totals of basket 2" in text and "Yesterday" not in text
    assert user("prompt", "--cwd", home).stdout == user("prompt").stdout


def test_a_projects_status_reaches_over_several_months(user, folder):
    Session("old", user.day(70), folder.as_posix()).user("Start the shop").edit("a.py").give(user)
    assert "Start the shop" in user("prompt", "--cwd", folder, "--today", user.day(13)).stdout


def test_the_first_line_says_what_it_is_for_and_an_english_text_is_all_english(user, folder):
    text = user("prompt", "--cwd", folder).stdout
    first = text.splitlines()[0]
    assert "memory_search" in first and f"{user.day(3)} to {user.day(1)}" in first
    assert not re.search("[\u4e00-\u9fff]", text)


def test_a_chinese_text_is_all_chinese(user):
    user.add(said(user.day(1), "今天去西湖看了日落"))
    words = set(re.findall("[A-Za-z_-]+", user("prompt").stdout))
    assert words <= {"daymem", "daymem-history", "memory_search", "memory_recall", "memory_save", "-"}
