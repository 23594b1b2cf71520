"""Only the person's words count as theirs, and none of them is lost."""

import sqlite3

import pytest
from support.claude import Session
from support.user import holders, png, shared, write_jsonl

USER, AGENT = "user", "assistant"


def ingest_fault(user, number):
    [folder] = shared("faults").glob(f"{number}-*")
    user("ingest", next(path for path in folder.iterdir() if path.name != "expected.md"))
    user("run")
    return [(message.role, message.text) for message in user.messages()]


@pytest.mark.parametrize(
    ("number", "roles", "typed", "absent"),
    [
        ("01", [USER, USER, AGENT], "Keep the 2019 rows, the auditor in Lisbon still needs them.", "doesn't want"),
        ("03", [USER, AGENT, AGENT], None, "idle_notification"),
        ("04", [USER, AGENT], "Why is the label printer skipping lines?", "observ"),
        ("05", [USER, AGENT], "把运费改成按重量算。", "Whiteboard"),
        ("06", [USER, AGENT], "购物车数量为零时应该移除商品", "payroll"),
        ("17", [USER, AGENT], None, "sessionId"),
    ],
)
def test_a_faulty_log_gives_the_persons_words_alone(user, number, roles, typed, absent):
    talk = ingest_fault(user, number)
    assert sorted(role for role, _ in talk) == sorted(roles) and holders(user.root / "l3", absent) == []
    assert typed is None or (USER, typed) in talk


def test_a_commands_arguments_are_kept(user):
    [typed] = [text for role, text in ingest_fault(user, "02") if role == USER]
    assert "move the bakery orders from the spreadsheet into SQLite before Easter" in typed and "<" not in typed


def test_a_chat_that_codex_imported_is_not_doubled(user):
    assert len(ingest_fault(user, "07")) == 2 and [day["date"] for day in user.json("days")] == ["2026-01-07"]


def test_chatgpts_names_documents_and_inner_archives_are_read(user):
    assert (AGENT, "Try Middlemarch by George Eliot.") in ingest_fault(user, "08")
    [letter] = [text for _, text in ingest_fault(user, "09") if "the radiator in the pantry has leaked" in text]
    ingest_fault(user, "10")
    assert "{" not in letter and len(user.json("read", "2026-03-10", "--level", 3)["messages"]) == 2


def test_answers_and_an_approved_plan_are_kept_with_their_kind(user):
    Session().user("go").answer("Which lock?", "Redis").plan("# Lock orders\n\nUse Redis.").reject("Not yet").give(user)
    assert [(one.role, one.kind, one.asked, one.text) for one in user.messages()][1:] == [
        (USER, "answer", "Which lock?", "Redis"),
        (AGENT, "plan", "", "# Lock orders\n\nUse Redis."),
        (USER, "rejection", "", "Not yet"),
    ]


def test_an_answer_to_codex_is_kept(user):
    user("ingest", shared("hosts/questions/codex/.codex"))
    assert [(one.role, bool(one.asked)) for one in user.messages() if one.kind == "answer"] == [(USER, True)]


@pytest.mark.parametrize(
    ("turn", "kept"),
    [
        ("<future-notice>Something new</future-notice>", None),
        ("<ide_opened_file>payroll.py</ide_opened_file>Fix the cart", "Fix the cart"),
        ("Stop hook feedback:\nRun the tests", None),
        ("<div>Why is this red?</div>", "<div>Why is this red?</div>"),
        ('<el-button class="x">Go</el-button>', '<el-button class="x">Go</el-button>'),
        ("What does <task-notification> mean?", "What does <task-notification> mean?"),
    ],
)
def test_wrapped_text_is_the_hosts_and_pasted_markup_is_the_persons(user, turn, kept):
    Session().user("hello").user(turn).give(user)
    assert user.texts() == ["hello", *filter(None, [kept])]


def test_what_the_log_says_of_a_rows_origin_decides(user):
    Session().user("hello").user("Plain words of another agent", origin={"kind": "peer"}).give(user)
    assert user.texts() == ["hello"]


def test_dshs_goal_and_its_older_rows_are_read(user, tmp_path):
    noon = 1_793_073_600_000
    rows = [
        {"type": "session", "version": 0, "id": "s1"},
        {"type": "command/run", "seq": 1, "time": noon, "data": {"name": "goal", "args": "迁移到 SQLite"}},
        {
            "type": "assistant/message",
            "seq": 2,
            "time": noon + 1,
            "data": {"content": [{"type": "text", "text": "好"}]},
        },
    ]
    user("ingest", write_jsonl(tmp_path / "session.jsonl", rows))
    assert user.texts() == ["/goal 迁移到 SQLite", "好"]


def test_a_named_file_that_yields_nothing_says_so_every_time(user):
    log = Session().user("<task-notification>done</task-notification>").write(user.folder)
    for _ in range(2):
        assert "no messages or actions" in user("ingest", log, fails=True).output


def test_a_picture_or_a_database_is_named_for_what_it_is(user, tmp_path):
    (tmp_path / "a.png").write_bytes(png())
    database = sqlite3.connect(tmp_path / "a.db")
    database.execute("create table t(x)")
    database.close()
    for name, word in (("a.png", "picture"), ("a.db", "database")):
        error = user("ingest", tmp_path / name, fails=True).output
        assert word in error and "UTF-8" not in error


def test_a_foreign_log_is_read_or_refused_but_never_taken_for_empty(user):
    assert "2 new messages" in user("ingest", shared("faults/18-foreign-log-taken-for-known/pi.jsonl")).stdout
