import http.client
import re
import socket
import subprocess
from contextlib import contextmanager
from types import SimpleNamespace
from urllib.parse import urlsplit

import pytest
from axe_playwright_python.sync_playwright import Axe
from support.model import Reply, entry_json
from support.user import holders, said

from daymem.panel.page import respond
from daymem.panel.server import lan_addresses

DAY = "2026-10-27"


@contextmanager
def serving(user, *options):
    with subprocess.Popen(user.command("serve", "--no-open", *options), stdout=subprocess.PIPE, text=True) as process:
        try:
            yield process.stdout.readline().strip()
        finally:
            process.kill()


@pytest.fixture
def link(user):
    user.add(said(DAY, "修好了热水器", images=[user.picture("a.png")]), said(DAY, "银行卡藏在花盆底下"))
    with serving(user) as link:
        yield link


def status_of(url, body=None, **headers):
    parts = urlsplit(url)
    connection = http.client.HTTPConnection(parts.netloc, timeout=30)
    connection.request("POST" if body else "GET", parts.path, body, headers)
    return connection.getresponse().status


def test_chromium_edits_and_accepts_a_proposal(user, link, page):
    user.tool(
        "memory_propose",
        text="住在杭州</textarea><script>window.owned=1</script>",
        reason="<img src=x onerror=alert(1)>",
    )
    page.goto(link)
    assert page.locator("body script, [onerror]").count() == 0 and user.day(0) in page.inner_text(".proposal")
    page.set_viewport_size({"width": 360, "height": 740})
    assert page.evaluate("document.documentElement.scrollWidth") <= 360
    assert [f["id"] for f in Axe().run(page, options={"preload": False}).response["violations"]] == []
    page.fill(".proposal textarea", "住在杭州")
    page.click("[value=accept]")
    page.wait_for_selector("[value=unpin]")
    assert "- 住在杭州\n" in user("prompt").stdout
    page.get_by_text("打开日记").click()
    assert "住在杭州" in page.inner_text("main")


def test_captions_facts_and_forgetting(user, link, page):
    user.tool("memory_save", entry="咖啡", summary="口味", facts=["偏爱浅烘", "自己带杯子"])
    page.goto(link)
    page.get_by_label("说明").fill("红色方块")
    page.click("[value=caption]")
    page.get_by_role("link", name="咖啡").click()
    page.get_by_label("事实").first.fill("偏爱深烘")
    page.locator("[value=correct]").first.click()
    page.locator("[value=delete]").last.click()
    page.get_by_text("返回").click()
    page.get_by_label("文字、日期或编号").fill("花盆")
    page.click("[value=preview]")
    page.wait_for_selector("[value=forget]")
    assert "银行卡藏在花盆底下" in page.inner_text("main") and user.found("花盆") == user.found("方块") == [DAY]
    page.click("[value=forget]")
    page.get_by_text("原始日志").wait_for()
    recalled = user.tool("memory_recall", topic="咖啡").text
    assert (
        holders(user.root, "花盆") == []
        and "偏爱深烘" in recalled
        and "浅烘" not in recalled
        and "杯子" not in recalled
    )


def test_a_failed_day_is_retried(user, link, page, endpoint):
    user.configure(distiller="openai", base_url=endpoint.url, model="m", caption_pictures=False)
    endpoint.replies(*[Reply("nonsense")] * 3, entry_json())
    user("distill", "--all")
    page.goto(link)
    assert "失败" in page.inner_text(".day")
    page.click("[value=retry]")
    page.locator("[value='模型写的标题']:visible").wait_for()


def test_a_title_and_a_note_with_a_photo_are_saved(user, link, page):
    page.goto(link)
    page.fill(".day input:visible", "我起的标题")
    page.click("[value=title]")
    page.get_by_role("status").wait_for()
    page.fill("[enctype] textarea", "晚饭后散步\n看到了月亮")
    page.fill("[type=date]", DAY)
    page.set_input_files("[type=file]", user.folder / user.picture("月亮.png", "blue"))
    with page.expect_navigation():
        page.click("[value=note]")
    [note] = [one for one in user.messages() if one.is_note]
    assert (note.day, note.text, len(note.images)) == (DAY, "晚饭后散步\n看到了月亮", 1)
    assert user.json("read", DAY)["title"] == "我起的标题"


def test_only_the_links_holder_on_its_own_page_gets_in(user, link):
    origin, pin = link.rsplit("/", 2)[0], "action=pin&text=planted"
    assert urlsplit(link).hostname == "127.0.0.1" and status_of(link) == status_of(link + "diary/index.json") == 200
    assert status_of(origin + "/") == status_of(origin + "/diary/index.json") == status_of(link[:-2] + "/") == 403
    assert status_of(link, Host="rebound.example") == status_of(link, Origin="http://other.example") == 403
    assert (
        status_of(link, pin)
        == status_of(link, pin, Origin="null")
        == status_of(link, pin, Origin="http://127.0.0.1:1")
        == 403
    )
    assert (
        status_of(link + "diary/../../config.toml")
        == status_of(link + "diary/%2e%2e/config.toml")
        == status_of(link + "diary/.writer")
        == 403
    )
    assert user.json("pins") == [] and status_of(link, pin, Origin=origin) == 303 and len(user.json("pins")) == 1


def test_a_forgotten_days_address_leads_back_to_the_diary(user, link, page):
    user("forget", "--day", DAY, "--yes")
    assert page.goto(f"{link}diary/days/{DAY}.html").status == 404
    page.get_by_text("回到日记").click()
    assert page.url == f"{link}diary/index.html"


def test_lan_links_come_from_the_adapters(monkeypatch):
    def adapter(address, family=socket.AF_INET):
        return [SimpleNamespace(address=address, family=family)]

    adapters = {"lo": adapter("127.0.0.1"), "wifi": adapter("192.0.2.7") + adapter("fe80::1", socket.AF_INET6)}
    monkeypatch.setattr("psutil.net_if_addrs", lambda: adapters | {"unplugged": adapter("169.254.3.4")})
    assert lan_addresses() == ["192.0.2.7"]


def test_lan_offers_the_diary_alone_and_read_only(user):
    user.add(said(DAY, "a day"))
    with serving(user, "--lan", "--host", "127.0.0.1") as link:
        origin = link.rsplit("/", 2)[0]
        assert (status_of(link), status_of(link + "diary/index.html"), status_of(origin + "/diary/index.html")) == (
            307,
            200,
            403,
        )
        assert status_of(link, "action=pin&text=x", Origin=origin) == 405


def test_a_source_is_made_private_and_public_again(user, link, page):
    page.goto(link)
    page.get_by_label("私密", exact=True).select_option("source")
    page.get_by_placeholder("会话 ID、项目名").fill("chat")
    page.click("[value=private]")
    page.wait_for_selector("[value=public]")
    assert "银行卡" not in user.tool("memory_read", date=DAY, level=3).text
    page.click("[value=public]")
    page.wait_for_selector("[value=public]", state="detached")
    assert "银行卡" in user.tool("memory_read", date=DAY, level=3).text


def test_forgetting_names_a_file_that_it_could_not_clear(user):
    user.add(said("2026-10-27", "the violet safe"))
    (user.site / "mine.txt").write_text("the violet safe", encoding="utf-8")
    target = {"kind": "match", "value": "violet safe"}
    token = re.search(r'confirm.token" value="(\w+)', respond(user.root, {}, {"action": "preview", **target}).html)[1]
    assert "mine.txt" in respond(user.root, {}, {"action": "forget", "token": token, **target}).html
