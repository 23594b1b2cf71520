import io
import json
import shutil
from pathlib import Path

import pytest
import yaml
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image
from support.corpus import ROWS
from support.user import User, holders, said, tree

from daymem.publish import markdown


def stamps(folder):
    return {
        path.relative_to(folder).as_posix(): path.stat().st_mtime_ns for path in folder.rglob("*") if path.is_file()
    }


def write_entries(user, keywords_by_day):
    for day, keywords in keywords_by_day.items():
        user.store.write(f"l1/{day}.json", json.dumps({"title": f"标题 {day}", "keywords": keywords}).encode())


def test_incremental_builds_give_the_bytes_of_a_full_one(user, tmp_path):
    for row in [*ROWS[5:], *ROWS[:5]]:
        user.add(row)
    user("pin", "对花生过敏")
    user("build", "--site", tmp_path / "fresh")
    assert tree(user.site) == tree(tmp_path / "fresh")
    assert "0 files changed" in user("build", "--full").stdout


def test_worker_processes_give_the_same_bytes_as_one_process(user, tmp_path, monkeypatch):
    rows = [
        said(f"2025-{month:02}-{day:02}", f"Fixed the **parser** bug {day}")
        for month in range(1, 9)
        for day in range(1, 21)
    ]
    user.add(*rows)
    monkeypatch.setattr("os.cpu_count", lambda: 1)
    alone = User(tmp_path / "alone")
    alone.add(*rows)
    assert tree(user.site, ".writer") == tree(alone.site, ".writer")


def test_a_new_day_leaves_other_months_and_days_untouched(user):
    user.add(*ROWS)
    before = stamps(user.site)
    user.add(said("2026-10-31", "新的一天"))
    changed = {name for name, stamp in stamps(user.site).items() if before.get(name) != stamp}
    assert {name for name in changed if name.startswith(("days/", "index/", "months/"))} == {
        "days/2026-10-30.html", "days/2026-10-31.html", "months/2026-10.html",
        "index/2026-10-30.json", "index/2026-10-30.js", "index/spare.json", "index/spare.js",
    }  # fmt: skip
    before = stamps(user.root)
    user("run")
    assert stamps(user.root) == before


def test_damage_to_the_site_is_mended_and_foreign_files_stay(user):
    user.add(*ROWS)
    foreign = {"notes.txt": b"mine", "days/2026-03-02.sync-conflict-1.html": b"copy", ".stfolder": b""}
    whole = tree(user.site)
    for name, data in (foreign | {"index/2026-03.json": b"{", "index.json": b""}).items():
        (user.site / name).write_bytes(data)
    (user.site / "days" / "2026-04-10.html").unlink()
    assert "`daymem build` repairs it" in user("status", "--check", fails=True).stdout
    user("run")
    assert tree(user.site) == whole | foreign and "are sound" in user("status", "--check").stdout


def test_index_files_are_json_and_their_twins_hold_the_same_bytes(user):
    user.add(*ROWS)
    files = tree(user.site)
    assert json.loads(files["index.json"])["files"][:4] == [
        "index/2026-10-22.json",
        "index/2026-10-21.json",
        "index/2026-10-20.json",
        "index/2026-09.json",
    ]
    for name in ("index.json", "index/2026-09.json", "index/tables.json", "data/2026-10-21.json"):
        assert json.loads(files[name]) and files[name[:-2]] == b"daymemLoaded(" + files[name] + b");\n"
    assert holders(user.site, user.store.identity.id) == [".writer"] and holders(user.site, user.folder.name) == []


def test_a_folder_that_is_not_a_site_is_refused(user, tmp_path):
    (tmp_path / "docs").mkdir()
    (tmp_path / "docs" / "desktop.ini").write_bytes(b"")
    (tmp_path / "docs" / "index.html").write_bytes(b"mine")
    assert "not a daymem site" in user("build", "--site", tmp_path / "docs", fails=True).stderr
    (tmp_path / "docs" / "index.html").unlink()
    user("build", "--site", tmp_path / "docs")


def test_days_that_the_store_never_held_are_not_dropped(user, tmp_path):
    user.add(*ROWS[:2])
    (user.site / ".writer").unlink()
    assert "never held" in User(tmp_path / "new")("build", "--site", user.site, fails=True).stderr
    assert len(user.json("days")) == 2


@pytest.mark.parametrize("content", [b'{"title": ', b"[]", b'{"events": 3}', '{"title": "标题"}'.encode("gbk")])
def test_a_broken_l1_names_itself_and_takes_nothing_down(user, content):
    user.add(*ROWS[:2])
    (user.root / "l1" / "2026-03-02.json").write_bytes(content)
    assert "2026-03-02.json" in user("run").stderr
    assert user.found("useEffect") == ["2026-03-02"] and user.found("膝盖") == ["2026-03-03"]
    assert (user.root / "l1" / "2026-03-02.json").read_bytes() == content


def test_a_folder_with_only_l1_and_l2_builds(user):
    write_entries(user, {"2026-10-01": ["向日葵"]})
    user.store.write("l2/2026-10-01.md", "**概括**里有薰衣草".encode())
    user("run")
    assert user.found("向日葵") == user.found("薰衣草") == ["2026-10-01"]
    assert "<strong>概括</strong>" in user.page("days/2026-10-01.html")


def test_thumbnails_are_upright_keep_transparency_lose_location_and_are_made_once(user):
    exif = Image.Exif()
    exif[0x0112] = 6
    exif.get_ifd(0x8825)[1] = "N"
    Image.new("RGB", (2000, 1000), "red").save(user.folder / "photo.jpg", exif=exif)
    user.add(
        said("2026-10-27", "照片", images=["photo.jpg", user.picture("clear.png", (0, 0, 0, 0), (20, 10), "RGBA")])
    )
    photo, clear = user.json("read", "2026-10-27", "--level", 3)["messages"][0]["images"]
    with Image.open(user.site / photo["thumb"]) as small, Image.open(user.site / clear["thumb"]) as see_through:
        assert small.size == (360, 720) and not small.getexif() and see_through.getpixel((0, 0))[3] == 0
    with Image.open(user.site / photo["path"]) as whole:
        assert whole.size == (2000, 1000) and dict(whole.getexif()) == {0x0112: 6}
    assert 'width="360" height="720" loading="lazy"' in user.page("days/2026-10-27.html")
    before = stamps(user.site / "thumbs")
    user("build", "--full")
    assert stamps(user.site / "thumbs") == before


@pytest.mark.parametrize(
    ("mode", "kind"), [("P", "GIF"), ("CMYK", "JPEG"), ("I;16", "PNG"), ("LA", "PNG"), ("1", "BMP")]
)
def test_pictures_of_any_mode_get_a_thumbnail(user, mode, kind):
    Image.new(mode, (1500, 30)).save(buffer := io.BytesIO(), kind)
    (user.folder / "picture").write_bytes(buffer.getvalue())
    user.add(said("2026-10-27", "图", images=["picture"]))
    assert user.json("read", "2026-10-27", "--level", 3)["messages"][0]["images"][0]["width"] == 720


def test_a_running_topic_is_a_thread_and_a_word_that_is_everywhere_is_not(user):
    write_entries(
        user, {f"2026-10-{day:02}": ["装修", "天气"] if day in (3, 5, 9) else ["天气"] for day in range(1, 21)}
    )
    user("build")
    assert user.json("read", "2026-10-05")["threads"] == [
        {"name": "装修", "previous": "2026-10-03", "next": "2026-10-09"}
    ]
    assert "Thread 装修: previous 2026-10-03, next 2026-10-09" in user.tool("memory_read", date="2026-10-05").text
    write_entries(user, {"2026-10-09": ["天气"]})
    user("build")
    assert not (user.site / "threads").exists()


def test_a_template_and_a_stylesheet_from_the_data_folder(user):
    user.add(ROWS[0])
    user.store.write(
        "templates/home.html", b'\xef\xbb\xbf{% extends "daymem/home.html" %}{% block title %}Mine{% endblock %}'
    )
    user.store.write("static/mine.css", b"body { color: teal }")
    user("run")
    assert "<title>Mine" in user.page("index.html") and "../static/user/mine.css" in user.page("days/2026-03-02.html")
    user.store.write("templates/home.html", b"{% broken %}")
    assert "home.html:1" in user("build", fails=True).stderr
    for name in ("templates", "static"):
        shutil.rmtree(user.root / name)
    user("build")
    assert holders(user.site, "mine.css") == []


def test_the_interface_speaks_the_language_setting(user):
    user.add(ROWS[1])
    assert "星期二" in user.page("days/2026-03-03.html")
    user("config", "set", "language", "en-GB")
    user("run")
    assert "Tuesday" in user.page("days/2026-03-03.html")


@given(st.text(alphabet="ab中 \n\t\r\"'<>&*_`#-+=1.)[]|~!:\\\u3000\xa0", max_size=12))
def test_the_shortcut_for_plain_text_is_what_the_parser_would_give(text):
    assert markdown.to_html(text) == markdown.parser().render(text)


def test_export_writes_daily_notes_and_spares_the_users_own(user, tmp_path):
    hostile = "```js\nif (a < b) {}\n```\n<img src=x> ![x](https://example.com/a.png) `a<b`"
    user.add(
        said("2026-10-01", '他说: "改标题"', images=[user.picture("a.png")]),
        said("2026-10-02", hostile),
        said("2026-10-03", "第三天"),
    )
    user("export", tmp_path / "vault", "--to", "2026-10-02")
    first, second = ((tmp_path / "vault" / f"2026-10-0{n}.md").read_text(encoding="utf-8") for n in (1, 2))
    assert yaml.safe_load(first.split("---\n")[1])["title"] == user.level1("2026-10-01")["title"]
    assert (tmp_path / "vault" / first.split("![](")[1].split(")")[0]).is_file()
    assert "> if (a < b) {}" in second and "> \\<img src=x> \\![x](https://example.com/a.png) `a<b`" in second
    (tmp_path / "vault" / "2026-10-01.md").write_text(first + "my own line", encoding="utf-8")
    assert "left alone" in user("export", tmp_path / "vault", "--no-conversations").stderr
    notes = tree(tmp_path / "vault")
    assert (
        notes["2026-10-01.md"].endswith(b"my own line")
        and b"if (a" not in notes["2026-10-02.md"]
        and "2026-10-03.md" in notes
    )


def test_no_word_of_the_pages_is_defined_twice():
    def once_each(pairs):
        assert len(dict(pairs)) == len(pairs)

    json.loads((Path(__file__).parents[1] / "templates/strings.json").read_bytes(), object_pairs_hook=once_each)
