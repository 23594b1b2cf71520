import base64
import io
import re

import pytest
from PIL import Image
from support.claude import Session
from support.user import said, tree

from daymem.operations.share import without_homes

DAY = "2026-10-27"


@pytest.fixture
def diary(user):
    shop = Session("shop").title("Fix the stock lock").user("see /home/demo/shop/lock.py <script>x()</script>")
    shop.edit("/home/demo/.config/shop.toml").commit("abc1234", "Shorten the lock").agent(r"Fixed the lock: \(t^2\).")
    shop.at("2026-10-28").user("and the second day").agent("Done.").give(user)
    Session("blog", cwd="/home/demo/blog").user("write about tulips").edit("tulips.md").commit(
        "def5678", "Add tulips"
    ).give(user)
    photo, where = Image.new("RGB", (40, 30), "red"), Image.Exif()
    where[0x8825] = {1: "N", 2: (30.0, 15.0, 0.0)}
    photo.save(user.folder / "a.jpg", exif=where)
    user.add(
        said(DAY, "the whiteboard", session="shop", images=["a.jpg"]), said(DAY, "my biopsy result", session="own")
    )
    user("private", "add", "--session", "own")


@pytest.mark.parametrize(
    ("options", "has", "lacks"),
    [
        (("--session", "shop"), ("second day", "abc1234", "~/shop/lock.py", "<math"), ("tulips",)),
        (("--day", DAY), ("tulips", "stock lock"), ("second day",)),
        (("--day", DAY, "--project", "BLOG"), ("tulips",), ("stock lock", "whiteboard")),
        (("--report", "2026-10"), ("def5678", "abc1234"), ()),
        (("--report", "2026-10", "--project", "shop"), ("abc1234",), ("tulips",)),
    ],
)
def test_a_shared_file_has_only_what_was_asked_for(user, diary, tmp_path, options, has, lacks):
    user("share", *options, tmp_path / "分享 1.html")
    html = (tmp_path / "分享 1.html").read_text("utf-8")
    assert [one for one in has if one not in html] == []
    assert [one for one in (*lacks, "biopsy", "/home/", "<script", "--resume") if one in html] == []
    assert re.findall(r'(?:src|href)="(?!#|data:)', html) == []


def test_it_reads_on_a_phone_without_scripts_and_its_picture_has_no_location(user, diary, tmp_path, browser):
    user("share", "--session", "shop", tmp_path / "s.html")
    page = browser.new_page(java_script_enabled=False, viewport={"width": 360, "height": 740})
    page.goto((tmp_path / "s.html").as_uri())
    page.click(".steps summary")
    assert "~/.config/shop.toml" in page.inner_text("main") and page.locator("img").bounding_box()["width"] == 40
    assert Image.open(io.BytesIO(page.screenshot(full_page=True))).width == 360
    data = base64.b64decode(page.get_attribute("img", "src").partition(",")[2])
    assert not Image.open(io.BytesIO(data)).getexif()


def test_what_is_private_unknown_or_in_the_way_is_refused(user, diary, tmp_path):
    (mine := tmp_path / "mine.html").write_text("mine", "utf-8")
    assert "private" in user("share", "--session", "own", "x.html", fails=True).stderr
    assert "no project" in user("share", "--day", DAY, "--project", "nope", "x.html", fails=True).stderr
    assert "exactly one" in user("share", "x.html", fails=True).stderr and not (tmp_path / "x.html").exists()
    user("share", "--day", DAY, mine, fails=True)
    assert mine.read_text("utf-8") == "mine"
    for _ in range(2):
        user("share", "--day", DAY, "x.html")


@pytest.mark.parametrize(
    ("text", "shown"),
    [
        ("打开/Users/li.lei/a.py 和 /root/b", "打开~/a.py 和 ~/b"),
        (r"C:\Users\李 雷\shop and C:\\Users\\lei", r"~\shop and ~"),
        ("/mnt/c/Users/lei/a file:///home/lei/b", "~/a file://~/b"),
        ("projects/-Users-lei-shop/x C--Users-lei-shop", "projects/~-shop/x ~-shop"),
        ("GET /users/42, src/home/page.tsx, my-home-page-x, /rooted", None),
    ],
)
def test_home_folders_become_a_tilde(text, shown):
    assert without_homes(text) == (shown or text)


def test_export_takes_a_project_and_makes_templater_inert(user, diary, tmp_path):
    user.add(said(DAY, "<% tp.a %> `<%* b %>`\n```\n<% c %>\n```", session="blog", project="/home/demo/blog"))
    user("title", DAY, "<% d %>")
    user("export", tmp_path / "all")
    user("export", tmp_path / "blog", "--project", "blog")
    assert b"<%" not in tree(tmp_path / "all")[f"{DAY}.md"]
    (note,) = tree(tmp_path / "blog", ".daymem").values()
    assert b"tulips" in note and b"tp.a" in note and b"lock" not in note
