"""The panel does what it says, and says what it did."""

import re

import pytest
from filelock import FileLock
from support.user import holders, said
from test_panel import serving

DAY = "2026-10-27"


@pytest.fixture
def panel(user, page):
    user.add(
        said(DAY, "修好了热水器", images=[user.picture("a.png")], session="a"),
        said("2026-10-28", "银行卡藏在花盆底下", session="b"),
    )
    with serving(user) as link:
        page.goto(link)
        yield page


def press(page, name, at=0):
    with page.expect_navigation():
        page.get_by_role("button", name=name, exact=True).nth(at).click()
    return " ".join(page.locator("[role=status], [role=alert]").all_inner_texts())


def test_a_fact_is_corrected_in_its_own_section_and_a_deletion_is_undone(user, panel):
    user.tool("memory_save", entry="家人", summary="家人", facts=["妈妈：不吃辣"], details="旧的细节")
    (path,) = user.store.dictionary_dir.rglob("家人.md")
    path.write_text(path.read_text("utf-8").replace("## 细节", "### 爸爸\n\n- 不吃辣\n\n## 细节"), "utf-8")
    panel.reload()
    panel.get_by_role("link", name="家人").click()
    panel.get_by_label("细节").fill("新的细节\n第二行")
    panel.get_by_label("事实").nth(1).fill("能吃一点辣")
    with panel.expect_navigation():
        panel.keyboard.press("Enter")
    with panel.expect_navigation():
        panel.click("[value=details]")
    saved = path.read_text("utf-8")
    assert re.search(r"妈妈\s+- 不吃辣\s+### 爸爸\s+- 能吃一点辣\s+## 细节\s+新的细节\n第二行\n$", saved)
    press(panel, "删除", 1)
    assert "能吃" not in path.read_text("utf-8")
    press(panel, "撤销")
    assert re.search(r"爸爸\s+- 能吃一点辣", path.read_text("utf-8")) and path.read_text("utf-8").count("爸爸") == 1


def test_a_core_fact_that_clashes_or_does_not_fit_is_not_called_done(user, panel):
    user.configure(core_limit=20)
    user.tool("memory_save", facts=["[城市] 北京"], core=True, **{"global": True})
    user.tool("memory_save", facts=["[城市] 上海"], core=True)
    user.tool("memory_save", facts=["每天早上六点起床，然后去公园里慢跑五公里"], core=True)
    panel.reload()
    assert press(panel, "确认") == "已完成。"
    assert (
        press(panel, "确认").startswith("没有保存：基本记忆里已有「北京」") and panel.locator(".proposal").count() == 2
    )
    assert press(panel, "确认", 1).startswith("已保存，但不会进入提示词") and "慢跑" not in user("prompt").stdout


def test_an_emptied_proposal_pins_nothing_and_an_unpinned_fact_is_not_confirmed(user, panel):
    user.tool("memory_propose", text="对花生过敏")
    panel.reload()
    panel.fill(".proposal textarea", " ")
    assert "1 到 500" in press(panel, "确认") and user.json("pins") == []
    panel.fill(".proposal textarea", "对花生过敏")
    press(panel, "确认")
    assert "confirmed this already" in user.tool("memory_propose", text="对花生过敏").text
    press(panel, "取消")
    assert "Proposed as" in user.tool("memory_propose", text="对花生过敏").text
    press(panel, "撤销")
    assert len(user.json("pins")) == 1


def test_a_retry_during_another_distillation_says_so_and_failures_are_in_chinese(user, panel, endpoint):
    user.use_model(endpoint)
    endpoint.replies("not an entry")
    user("distill", DAY, fails=None)
    endpoint.requests.clear()
    panel.reload()
    assert "回复里没有合法的 JSON" in panel.inner_text("main")
    with FileLock(user.root / ".distill.lock"):
        assert press(panel, "重试").startswith("另一个 daymem 正在写摘要") and endpoint.requests == []


def test_a_confirmation_holds_for_what_was_shown_and_a_reload_posts_nothing(user, panel):
    panel.get_by_label("文字、日期或编号").fill("花盆")
    press(panel, "看看会删掉什么")
    assert not re.search("[A-Za-z]{3}", panel.inner_text(".preview"))
    user.add(said("2026-10-29", "花盆换了位置"))
    assert press(panel, "永久忘记").startswith("没有删除任何东西") and len(user.texts()) == 3
    assert "花盆换了位置" in panel.inner_text(".preview") and press(panel, "永久忘记") == "已完成。"
    assert holders(user.root, "花盆") == [] and "花盆" not in panel.content() + panel.url
    user.add(said(user.day(-1), "又买了一个花盆"))
    panel.reload()
    assert "又买了一个花盆" in user.texts() and panel.locator("[role=status]").count() == 0


def test_saving_one_row_keeps_what_was_typed_in_the_others(user, panel):
    panel.get_by_label(f"标题 {DAY}").fill("还没保存的标题")
    panel.get_by_label("想为这一天记下的话").fill("写了一半")
    panel.get_by_label("说明").fill("红色方块")
    with panel.expect_navigation():
        panel.click("[value=caption]")
    assert panel.get_by_label(f"标题 {DAY}").input_value() == "还没保存的标题" != user.level1(DAY)["title"]
    assert panel.get_by_label("想为这一天记下的话").input_value() == "写了一半" and user.found("方块") == [DAY]
    assert panel.get_by_text("未保存").count() == 2
    panel.fill("[type=date]", "2062-01-01")
    panel.set_input_files("[type=file]", user.folder / "a.png")
    assert "图片没有添加" in press(panel, "保存", 2)


def test_every_picture_of_a_month_can_be_captioned(user, panel):
    user.add(said(DAY, "很多图", images=[user.picture(f"{n}.png", (n, 9, 9)) for n in range(64)]))
    panel.reload()
    assert panel.get_by_label("说明").count() == 60
    panel.get_by_role("link", name="2", exact=True).click()
    panel.get_by_label("说明").nth(4).fill("最后一张")
    with panel.expect_navigation():
        panel.keyboard.press("Enter")
    assert panel.get_by_label("说明").count() == 5 and user.found("最后一张") == [DAY]


def test_a_search_in_the_panel_picks_what_to_hide_or_forget(user, panel):
    for button in ("设为私密", "忘记这一条"):
        panel.get_by_label("找到要忘记").fill("银行卡")
        press(panel, "搜索")
        press(panel, button)
    assert user.json("private", "list") == [{"kind": "session", "value": "b"}]
    press(panel, "永久忘记")
    assert user.texts() == ["修好了热水器"]


def test_a_served_day_offers_each_change_where_the_thing_is_seen(user, panel):
    day_page = f"{panel.url}diary/days/{DAY}.html"
    for link, field, text in (("改标题", "标题", "我的标题"), ("写说明", "说明", "红色方块")):
        panel.goto(day_page)
        panel.get_by_role("link", name=link).first.click()
        panel.get_by_role("textbox", name=field).fill(text)
        with panel.expect_navigation():
            panel.keyboard.press("Enter")
    panel.goto(day_page)
    assert panel.inner_text("h1") == "我的标题" and panel.inner_text("figcaption") == "红色方块"
    panel.get_by_role("link", name="设为私密").click()
    assert press(panel, "设为私密") == "已完成。" and "热水器" not in user.tool("memory_read", date=DAY, level=3).text
    panel.goto(day_page)
    panel.locator(".message").get_by_role("link", name="忘记").click()
    assert len(user.texts()) == 2
    press(panel, "永久忘记")
    assert user.texts() == ["银行卡藏在花盆底下"]
