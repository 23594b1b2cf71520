"""Under `daymem serve`, a browser shows nothing that has been forgotten."""

import http.client
import os
import shutil
import time
from contextlib import suppress
from urllib.parse import urlsplit

import pytest
from conftest import BROWSERS
from playwright.sync_api import Error
from support.user import eventually, said
from test_panel import serving

DAY = "2026-10-27"
KEEPS_NO_STORE_PAGES = "CacheControlNoStoreEnterBackForwardCache:level/restore-unless-cookie-change"
A_YEAR = 365 * 86_400


@pytest.fixture
def link(user):
    """A browser keeps a file for a tenth of its age, unless it is told otherwise."""
    user.add(said(DAY, "修好了热水器"), said(f"{DAY}T13:00", "银行卡藏在花盆底下", images=[user.picture("a.png")]))
    user("title", DAY, "花盆")
    for path in user.site.rglob("*"):
        os.utime(path, (time.time() - A_YEAR,) * 2)
    with serving(user) as link:
        yield link


@pytest.fixture
def everyday_page(browser):
    """With the back/forward cache as Chrome has it. Playwright turns it off."""
    everyday = browser.browser_type.launch(
        executable_path=os.environ.get("DAYMEM_BROWSER") or next(filter(None, map(shutil.which, BROWSERS))),
        args=["--disable-background-networking", f"--enable-features={KEEPS_NO_STORE_PAGES}"],
        ignore_default_args=["--disable-back-forward-cache"],
    )
    yield everyday.new_page()
    everyday.close()


def get(url, **headers):
    parts = urlsplit(url)
    connection = http.client.HTTPConnection(parts.netloc, timeout=30)
    connection.request("GET", parts.path, headers=headers)
    return connection.getresponse()


def is_loaded_anew(page):
    """A page that comes back from the cache is still the one that was first navigated to."""
    with suppress(Error):  # it is on its way
        return page.evaluate("performance.getEntriesByType('navigation')[0].type") != "navigate"
    return False


def check_loads_anew(page, script):
    assert not is_loaded_anew(page)
    with suppress(Error):  # the page may be gone before it has answered
        page.evaluate(script)
    eventually(lambda: is_loaded_anew(page))


def test_a_page_and_a_picture_that_were_seen_are_not_shown_again(user, link, page):
    (picture,) = (path.relative_to(user.site).as_posix() for path in user.site.glob("media/*/*"))
    names = [f"days/{DAY}.html", "index.html", f"data/{DAY}.js"]
    assert page.goto(f"{link}diary/{picture}").ok
    assert all("花盆".encode() in page.goto(f"{link}diary/{name}").body() for name in names)
    user("forget", "--match", "花盆", "--yes")
    assert not any("花盆".encode() in page.goto(f"{link}diary/{name}").body() for name in names)
    assert page.goto(f"{link}diary/{picture}").status == 404


@pytest.mark.parametrize(
    "name",
    ["", f"diary/days/{DAY}.html", "diary/index.html", "diary/months/2026-10.html", "diary/search.html#q=银行卡"],
)
def test_going_back_does_not_show_it_again(user, link, everyday_page, name):
    page = everyday_page
    page.goto(link + name)
    eventually(lambda: "花盆" in page.content())
    page.goto(f"{link}diary/calendar.html")
    user("forget", "--match", "花盆", "--yes")
    check_loads_anew(page, "history.back()")
    page.wait_for_timeout(500)  # a search shows its hits later
    assert "花盆" not in page.evaluate("document.documentElement.outerHTML")


def test_a_page_that_another_browser_brings_back_from_its_cache_loads_anew(user, page):
    user.add(said(DAY, "修好了热水器"))
    page.goto((user.site / "index.html").as_uri())
    check_loads_anew(page, "dispatchEvent(new PageTransitionEvent('pageshow', { persisted: true }))")


def test_no_answer_may_be_stored_and_none_is_not_modified(link):
    for name in ("", "diary/index.html", "diary/index.json", "diary/static/site.js", "diary/panel.json", "diary/none"):
        assert get(link + name).getheader("cache-control") == "no-store"
    date = get(f"{link}diary/index.html").getheader("last-modified")
    assert get(f"{link}diary/index.html", **{"If-Modified-Since": date}).status == 200
