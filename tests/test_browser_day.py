"""A day's page, and finding one's place."""

import base64
import io
import re

import pytest
from axe_playwright_python.sync_playwright import Axe
from PIL import Image
from support.claude import Session
from support.user import said, shared

from daymem.agent.tools import content_blocks

DAY = "2026-10-27"


def visit(page, user, name=f"days/{DAY}.html", rest=""):
    page.goto((user.site / name).as_uri() + rest)


def is_on_screen(locator):
    return locator.evaluate(
        "(one) => { const box = one.getBoundingClientRect(); return box.top > 0 && box.bottom <= innerHeight }"
    )


@pytest.fixture
def working_day(user):
    session = Session(cwd="/home/demo/my shop").title("Fix the stock lock").user("the stock lock times out")
    session.agent("Let me look.").edit("lock.py").edit("stock.py").run("pytest", "TimeoutError: quux", failed=True)
    session.run("ruff check").commit("abc1234", "Shorten the lock").todos(pending=["Tell the warehouse"])
    session.agent("Fixed the stock lock: it is now released before the payment call.")
    session.at("2026-10-28").user("and the test?").agent("Added.").give(user)


def test_a_working_day_leads_with_its_conversations_and_folds_the_steps(user, working_day, page):
    visit(page, user)
    overview = page.inner_text(".overview")
    assert all(one in overview for one in ("my shop", "Fix the stock lock", "abc1234", "lock.py", "Tell the warehouse"))
    talk = page.inner_text(".session")
    assert "times out" in talk and "released before" in talk and "Let me look" not in talk
    assert re.search(r"edited 2 files, ran \d commands, 1 failed", talk)
    assert "cd '/home/demo/my shop' && claude --resume s1" in talk
    page.click(".steps summary")
    assert "TimeoutError" in page.inner_text(".step.failed")
    assert [fault["id"] for fault in Axe().run(page, options={"preload": False}).response["violations"]] == []
    page.get_by_role("link", name="28 Oct", exact=True).click()
    assert "and the test?" in page.inner_text(":target")


def test_a_hit_on_a_folded_action_is_opened_and_marked(user, working_day, page):
    visit(page, user, "search.html", "#q=quux")
    page.click("[data-done] .snippet")
    assert is_on_screen(page.locator(".step.sought mark"))


def test_a_hit_in_a_long_message_opens_at_its_words(user, page):
    user.add(
        said(
            DAY,
            "\n\n".join(["这是一段**很长**的说明。" * 9] * 90 + ["最后换了加热棒。"] + ["结束。"] * 40),
            "assistant",
        )
    )
    visit(page, user, "search.html", "#q=加热棒")
    page.click("[data-done] .snippet")
    page.wait_for_url(re.compile(r"#m-\w+$"))
    page.wait_for_load_state()
    assert is_on_screen(page.locator("mark").first) and "加热" in page.inner_text("mark")


def test_a_long_answer_is_rendered_before_its_fold_and_code_does_not_wrap(user, page):
    user.add(said(DAY, "## 标题\n\n**要点**\n\n```\n" + "─" * 200 + "\n```\n\n" + "正文。\n\n" * 200, "assistant"))
    visit(page, user)
    assert page.is_visible(".message strong") and not re.search(r"\*\*|##", page.inner_text(".message"))
    assert page.locator("pre").evaluate("(one) => one.scrollWidth > one.clientWidth && one.clientHeight < 70")


@pytest.mark.parametrize(
    ("fault", "day", "selector", "count"), [("11-cjk-bold", 11, "strong", 3), ("12-math", 12, "math", 2)]
)
def test_the_reported_answers(user, page, fault, day, selector, count):
    user("ingest", shared(f"faults/{fault}/chat.jsonl"))
    user("run")
    visit(page, user, f"days/2026-03-{day}.html")
    assert page.locator(f".message {selector}:visible").count() == count and page.locator(".heading").count() == 0


def test_a_long_screenshot_can_be_read_by_the_person_and_the_agent(user, page):
    user.add(said(DAY, "长截图", images=[user.picture("long.png", "red", (1080, 9000))]))
    blocks = content_blocks(user.tool("memory_read", date=DAY, level=3))[1:]
    sizes = [Image.open(io.BytesIO(base64.b64decode(one["data"]))).size for one in blocks]
    assert {width for width, _ in sizes} == {1080} and sum(height for _, height in sizes) == 9000
    page.set_viewport_size({"width": 700, "height": 700})
    visit(page, user)
    assert page.locator(".picture img").first.bounding_box()["width"] >= 300
    page.locator(".picture").first.click()
    page.wait_for_selector(".lightbox .long")
    assert 600 < page.locator(".lightbox img").bounding_box()["width"] < 700
    page.mouse.click(350, 200)
    assert page.locator(".lightbox img").bounding_box()["width"] == 1080


def test_a_transparent_diagram_has_a_ground_in_the_dark_and_for_the_agent(user, page):
    user.add(said(DAY, "示意图", images=[user.picture("a.png", (0, 0, 0, 0), (400, 300), "RGBA")]))
    (block,) = content_blocks(user.tool("memory_read", date=DAY, level=3))[1:]
    assert Image.open(io.BytesIO(base64.b64decode(block["data"]))).getpixel((9, 9)) == (255, 255, 255)
    page.emulate_media(color_scheme="dark")
    visit(page, user)
    for selector in (".picture img", ".lightbox img"):
        assert min(Image.open(io.BytesIO(page.locator(selector).first.screenshot())).getpixel((50, 50))) > 180
        page.locator(selector).first.click()


def test_back_closes_the_lightbox_and_closing_it_leaves_no_step_behind(user, page):
    user.add(said(DAY, "图片", images=[user.picture("a.png")]))
    visit(page, user, "index.html")
    visit(page, user)
    page.locator(".picture").first.click()
    page.go_back()
    assert DAY in page.url and not page.is_visible(".lightbox")
    page.locator(".picture").first.click()
    page.keyboard.press("Escape")
    page.wait_for_function("() => !history.state")
    page.go_back()
    assert page.url.endswith("index.html")


def test_the_arrows_go_through_a_long_day_and_print_says_what_it_has(user, page):
    table = "|" + "column_of_a_wide_table|" * 14 + "\n|" + "-|" * 14
    user.add(
        said(DAY, table, "assistant"),
        *(said(f"{DAY}T13:00", f"line {n}") for n in range(599)),
        said("2026-10-28", "next"),
    )
    visit(page, user)
    assert not page.is_visible(".in-print")
    page.emulate_media(media="print")
    assert "page 1 of several, with 120 messages" in page.inner_text(".in-print")
    assert page.locator("table").bounding_box()["width"] <= page.viewport_size["width"]
    page.emulate_media(media="screen")
    for key, name in (
        ("Right", f"{DAY}-2"),
        ("Right", f"{DAY}-3"),
        ("Left", f"{DAY}-2"),
        ("Right", f"{DAY}-3"),
        ("Right", f"{DAY}-4"),
        ("Right", f"{DAY}-5"),
        ("Right", "10-28"),
    ):
        page.keyboard.press(f"Arrow{key}")
        page.wait_for_url(re.compile(f"{name}.html"))


def test_the_search_page_keeps_its_list_on_back_and_its_question_on_skip(user, page):
    user.add(*(said(f"2026-09-{day:02}", f"watered the tulips {day}") for day in range(1, 26)))
    visit(page, user, "search.html", "#q=tulips")
    page.click("#more")
    page.locator(".snippet").nth(22).click()
    page.wait_for_url("**/days/**")
    page.go_back()
    page.wait_for_selector("[data-done]")
    assert page.locator("[data-day]").count() == 25 and is_on_screen(page.locator(".snippet").nth(22))
    page.focus("a.skip")
    page.keyboard.press("Enter")
    assert page.input_value("[name=q]") == "tulips" and page.evaluate("document.activeElement.id") == "main"


def test_on_a_phone_a_finger_can_hit_the_top_links_and_the_heat_map(user, page):
    user.add(*(said(f"2026-09-{day:02}", f"watered the tulips {day}") for day in range(1, 26)))
    page.set_viewport_size({"width": 360, "height": 740})
    visit(page, user, "index.html")
    boxes = [one.bounding_box() for one in page.locator(".masthead a, .heat a").all()]
    assert len(boxes) > 25 and min(min(box["width"], box["height"]) for box in boxes) >= 36
    assert page.evaluate("document.documentElement.scrollWidth") <= 360


def test_an_english_diary_names_seasons_months_and_the_default_space_in_english(user, page):
    user.tool("memory_save", entry="Coffee", summary="Taste", facts=["Likes a light roast"])
    for when, text in (("2019-07", "Moved house"), ("summer 2019", "Very hot"), ("2019-03-02", "Met Ann")):
        user.tool("journal_write", when=when, text=text)
    user.add(said(DAY, "Fixed the boiler"))
    visit(page, user, "dictionary.html")
    seen = page.inner_text("body")
    page.get_by_role("link", name="2019").click()
    year = page.inner_text("body")
    assert all(one in year for one in ("Moved house", "Very hot", "Met Ann", "Summer 2019", "July 2019"))
    assert not re.search("[\u4e00-\u9fff]", seen + year + user("search", "roast").stdout)


@pytest.mark.parametrize(("language", "words"), [("en_GB.UTF-8", "No days yet"), ("zh_CN.UTF-8", "还没有日子")])
def test_an_empty_diary_speaks_the_systems_language(user, monkeypatch, language, words):
    monkeypatch.setenv("LANGUAGE", language)
    user("run")
    assert words in user.page("index.html")
