import json
import re
from pathlib import Path

import pytest

import daymem
from daymem.core.translation import VARIABLES, system_language
from daymem.demo import QUESTIONS, build_demo

CHINESE = re.compile("[\u4e00-\u9fff]+")
LINK = re.compile(r"\[#(\d+)\]\(https://git\.example\.com/demo/[\w-]+/pull/\1\)")
REPORTS = {
    "en": """
        ## billing-api
        **Done**
        - Move invoice exports to a queue; Delete expired exports (BILL-41, <87>, <89>)
        - Fix the export of credit notes (<91>)
        - Alert when an export waits over five minutes
        **Helped with**
        - Move sessions to Valkey (<88>)
        **In progress**
        - Partial refunds (BILL-47): 3 commits, not merged
        **Looked into**
        - Cost of keeping invoices for ten years
        ## recipe-box
        **Done**
        - Print long recipes in full (<12>)
        ## run-log
        **In progress**
        - Distance on each pair of shoes: edited shoes.py, cli.py, not committed
    """,
    "zh": """
        ## billing-api
        **完成**
        - 发票导出改走后台队列；清理过期的导出文件（BILL-41，<87>，<89>）
        - 导出排队超过五分钟时告警
        **协助**
        - 登录会话迁移到 Valkey（<88>）
        **进行中**
        - 支持部分退款（BILL-47）：3 次提交，未合并
        **调研**
        - 发票保存十年的存储成本
        - 导出队列的排队时间
        ## memory-plugin
        **完成**
        - 长对话的摘要不再丢细节（<5>）
        - 合并摘要时按消息编号去重；发布 0.1.0
        **调研**
        - 讨论分块方案
        - Windows 上中文路径报错
        ## run-log
        **进行中**
        - 统计跑鞋里程：改了 shoes.py、cli.py，未提交
    """,
}


@pytest.fixture(autouse=True)
def no_locale(monkeypatch):
    for name in VARIABLES:
        monkeypatch.delenv(name, raising=False)
    monkeypatch.setattr("daymem.core.translation._locale_of_windows", lambda: "")


@pytest.fixture(scope="module")
def sites(demo_site, tmp_path_factory):
    english = tmp_path_factory.mktemp("demo") / "site"
    build_demo(english, "en")
    return {"zh": demo_site, "en": english}


def chinese_on_pages(site):
    pages = [re.sub("<[^>]*>", "", path.read_text(encoding="utf-8")) for path in site.rglob("*.html")]
    return set(CHINESE.findall("\n".join(pages)))


def actions_of(site):
    days = [json.loads(path.read_bytes()) for path in sorted(site.glob("data/*.json"))]
    return [action for day in days for action in day.get("actions", [])]


def lines_of(text):
    return [line.strip() for line in text.splitlines() if line.strip()]


@pytest.mark.parametrize(
    ("variables", "language"),
    [
        ({}, "zh"),
        ({"LANG": "C"}, "zh"),
        ({"LANG": "POSIX"}, "zh"),
        ({"LANG": "C.UTF-8"}, "zh"),
        ({"LANG": "zh_TW.UTF-8"}, "zh"),
        ({"LANG": "en_GB.UTF-8"}, "en"),
        ({"LANG": "de_DE@euro"}, "en"),
        ({"LC_ALL": "", "LANG": "ja_JP"}, "en"),
        ({"LC_ALL": "C", "LANG": "en_US"}, "zh"),
        ({"LC_MESSAGES": "en_US", "LANG": "zh_CN"}, "en"),
        ({"LANGUAGE": "zh:en", "LC_ALL": "en_US"}, "zh"),
    ],
)
def test_the_language_is_the_systems_and_chinese_if_it_names_none(monkeypatch, variables, language):
    for name, value in variables.items():
        monkeypatch.setenv(name, value)
    assert system_language() == language


@pytest.mark.parametrize(("display", "language"), [("zh_CN", "zh"), ("fr_FR", "en")])
def test_windows_goes_by_its_display_language(monkeypatch, display, language):
    monkeypatch.setattr("daymem.core.translation._locale_of_windows", lambda: display)
    assert system_language() == language


def test_the_english_demo_replaces_the_chinese_one_without_a_trace(user, tmp_path):
    user("demo", "--no-open")
    assert "摇橹船" in str(user.json("search", "西湖日落", "--site", "site"))
    user("demo", "--no-open", "--language", "en")
    assert '<html lang="en"' in (tmp_path / "site" / "index.html").read_text(encoding="utf-8")
    assert chinese_on_pages(tmp_path / "site") == set()


@pytest.mark.parametrize(("language", "word"), [("zh", "摘要"), ("en", "export")])
def test_the_suggested_search_has_an_answer(user, sites, language, word):
    first, *_ = user.json("search", QUESTIONS[language], "--site", sites[language])["hits"]
    assert word in first["snippet"]


@pytest.mark.parametrize("language", ["zh", "en"])
def test_working_days_have_every_kind_of_action_and_reply(sites, language):
    diary = daymem.Diary(sites[language])
    days = [diary.read(day.date, level=3) for day in diary.days()]
    actions = [action for day in days for action in day["actions"]]
    messages = [message for day in days for message in day["messages"]]
    assert {action["kind"] for action in actions} == {"edit", "command", "commit", "merge", "link", "todo"}
    assert {action["kind"] for action in actions if not action.get("ok", True)} == {"edit", "command"}
    assert {message.get("kind") for message in messages} >= {"answer", "plan", "rejection"}


@pytest.mark.parametrize(("language", "period"), [("zh", "上周"), ("en", "last week")])
def test_last_weeks_report_tells_of_tasks_and_links_their_pull_requests(user, sites, language, period):
    report = user("report", period, "--site", sites[language]).stdout
    assert lines_of(LINK.sub(r"<\1>", report))[1:] == lines_of(REPORTS[language])


@pytest.mark.parametrize(("language", "undone"), [("zh", "memory/model.py"), ("en", "static/print.css")])
def test_git_has_said_what_became_of_every_edit_and_commit(sites, language, undone):
    actions = actions_of(sites[language])
    commits = {one["id"] for one in actions if one["source"] == "git" and one["kind"] == "commit"}
    logged = [one for one in actions if one["source"] != "git" and one["kind"] in ("edit", "commit") and one["ok"]]
    unheld = {one["target"]: one["git"]["state"] for one in logged if one["git"].get("commit") not in commits}
    assert unheld == {undone: "dropped", "runlog/shoes.py": "uncommitted", "runlog/cli.py": "uncommitted"}
    by_hand = commits - {one["git"].get("commit") for one in logged}
    assert len(by_hand) == 2


def test_the_demo_needs_no_git_repeats_itself_and_shows_no_path_of_this_machine(monkeypatch, sites, tmp_path):
    scratch, site = tmp_path / "scratch", tmp_path / "again"
    scratch.mkdir()
    monkeypatch.setenv("PATH", str(scratch))
    monkeypatch.setattr("tempfile.tempdir", str(scratch))
    build_demo(site, "en")
    assert actions_of(site) == actions_of(sites["en"])
    for path in filter(Path.is_file, site.rglob("*")):
        assert tmp_path.name.encode() not in path.read_bytes(), path
