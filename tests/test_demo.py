import re

import pytest

import daymem
from daymem.core.language import VARIABLES, system_language
from daymem.demo import QUESTIONS, build_demo

CHINESE = re.compile("[\u4e00-\u9fff]+")


@pytest.fixture(autouse=True)
def no_locale(monkeypatch):
    for name in VARIABLES:
        monkeypatch.delenv(name, raising=False)
    monkeypatch.setattr("daymem.core.language._locale_of_windows", lambda: "")


@pytest.fixture(scope="module")
def sites(demo_site, tmp_path_factory):
    english = tmp_path_factory.mktemp("demo") / "site"
    build_demo(english, "en")
    return {"zh": demo_site, "en": english}


def chinese_on_pages(site):
    pages = [re.sub("<[^>]*>", "", path.read_text(encoding="utf-8")) for path in site.rglob("*.html")]
    return set(CHINESE.findall("\n".join(pages)))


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
    monkeypatch.setattr("daymem.core.language._locale_of_windows", lambda: display)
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
    assert {action["kind"] for action in actions} == {"edit", "command", "commit", "link", "todo"}
    assert {action["kind"] for action in actions if not action.get("ok", True)} == {"edit", "command"}
    assert {message.get("kind") for message in messages} >= {"answer", "plan", "rejection"}
