"""A sync tool brings a site's files in any order, and in pieces. A build replaces them while they are read."""

import functools
import json
import os
import re
import shutil
import threading
from contextlib import contextmanager
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from typing import NamedTuple

import pytest
from support.claude import Session
from support.user import User, holders, said, tree

from daymem.publish import site as building
from daymem.site.index_files import IndexFiles

ADVICE = "daymem build"
EARLY, LATE = "2026-03-02", "2026-04-07"


class Builds(NamedTuple):
    user: User
    old: dict[str, bytes]
    new: dict[str, bytes]


def first_talk(user):
    user.configure(time_zone="UTC", language="en")
    user.tool("memory_save", entry="Kettle", summary="Ours", facts=["the kettle is red"])
    user.tool("journal_write", when=EARLY, text="Bought a kettle")
    steps = [said(f"{user.day(0)}T00:10:00", f"kettle step {number}", session="long") for number in range(160)]
    user.add(*(said(day, f"the kettle leaks on {day}", session=day) for day in (EARLY, LATE)), *steps)


def more_talk(user):
    """Changes every data file, and puts other talk in the place of each conversation that matches."""
    user.configure(time_decay=0.5)
    (user.folder / "词典/spaces/日记/2026.md").write_text("## 03-02\n\nSold the kettle\n", encoding="utf-8")
    days = (EARLY, LATE, user.day(0))
    user("ingest", user.chat_file(*(said(f"{day}T00:01:00", "Gardening tulips", session=f"x{day}") for day in days)))
    user("ingest", user.chat_file(said("2026-04-08", "a new kettle")))
    Session(start=LATE, cwd="/home/demo/shop").user("fix the tulips page").edit("tulips.py").give(user)


@pytest.fixture(scope="module")
def builds(tmp_path_factory):
    user = User(tmp_path_factory.mktemp("builds"))
    first_talk(user)
    old = tree(user.site)
    more_talk(user)
    return Builds(user, old, tree(user.site))


def lay_out(site, contents):
    for name, data in contents.items():
        (site / name).parent.mkdir(parents=True, exist_ok=True)
        (site / name).unlink(missing_ok=True)
        if data is not None:
            (site / name).write_bytes(data)
    return site


def each_damage(site, build, other, is_tried, in_every_way):
    """Damage each file in turn: by giving it the other build's bytes, or in every way."""
    for name in filter(is_tried, sorted(build.keys() | other.keys())):
        data = build.get(name)
        ways = {"of the other build": other.get(name)}
        if data and in_every_way:
            ways |= {"missing": None, "cut short": data[: len(data) // 2], "empty": b""}
        for damaged, way in {damaged: way for way, damaged in ways.items() if damaged != data}.items():
            lay_out(site, {name: damaged})
            yield name, way
        lay_out(site, {name: data})


def questions(reader, site, today):
    def command(*arguments):
        result = reader(*arguments, "--site", site, fails=None)
        return result.stdout, result.stderr

    def tool(name, **arguments):
        text = reader.tool(name, site, **arguments).text
        return text, text

    yield "search", command("search", "kettle")
    yield "search --json", (output := command("search", "kettle", "--json")[0], output)
    yield "memory_search", tool("memory_search", query="kettle")
    yield "days", command("days")
    yield "memory_days", tool("memory_days")
    yield "report", command("report", "2026-04")
    yield "projects", command("projects")
    yield "memory_recall", tool("memory_recall", topic="kettle")
    yield "journal_read", tool("journal_read", **{"from": EARLY})
    for day in (EARLY, today):
        yield f"read {day}", command("read", day)
        yield f"read {day} --json", command("read", day, "--level", 3, "--json")
        yield f"memory_read {day}", tool("memory_read", date=day)


@pytest.mark.parametrize("index_is", ["new", "old"])
def test_whatever_befalls_a_file_the_answer_is_the_same_or_comes_with_a_warning(builds, user, tmp_path, index_is):
    build, other = (builds.new, builds.old) if index_is == "new" else (builds.old, builds.new)
    site, today = lay_out(tmp_path / "copy", build), builds.user.day(0)
    whole = dict(questions(user, site, today))
    assert not any(ADVICE in warning for _, warning in whole.values())
    warned_of = set()
    for name, way in each_damage(site, build, other, lambda name: name.endswith(".json"), index_is == "new"):
        for question, (answer, warning) in questions(user, site, today):
            if ADVICE in warning:
                warned_of.add(name.partition("/")[0])
            else:
                assert answer == whole[question][0], (name, way, question)
            if question == "search --json":
                hits = json.loads(answer)["hits"]
                passages = [passage["snippet"] for hit in hits for passage in hit["passages"]]
                assert all("kettle" in snippet for snippet in passages), (name, way)
    assert {"index.json", "index", "data", "notes.json", "dictionary.json", "conversations"} <= warned_of


def test_a_day_of_another_build_is_named_and_not_shown(builds, user, tmp_path):
    name = f"data/{EARLY}.json"
    site = lay_out(tmp_path / "copy", builds.old | {name: builds.new[name]})
    found = user.json("search", "kettle", "--site", site)
    assert found["warnings"][0].startswith(f"{name} is older or newer than index.json")
    assert [hit["passages"] for hit in found["hits"] if hit["date"] == EARLY] == [[]]
    assert "have not all arrived" in user("read", EARLY, "--site", site, fails=True).stderr
    assert "have not all arrived" in user("share", "--day", EARLY, "--site", site, "a.html", fails=True).stderr
    assert user.tool("memory_search", site, query="kettle").text.count(name) == 1
    lay_out(site, {"threads.json": None})
    assert "threads.json is missing" in user.json("read", LATE, "--site", site)["warnings"][0]


def test_a_site_without_any_index_is_not_called_empty(builds, user, tmp_path):
    site = lay_out(tmp_path / "copy", builds.new | {"index.json": None, "index/spare.json": None})
    answer = user.tool("memory_search", site, query="kettle")
    assert answer.failed and "index.json is missing" in answer.text and "empty" not in answer.text


def test_a_day_whose_index_file_is_of_another_build_keeps_its_private_talk(user, tmp_path):
    user.add(said(EARLY, "my secret", session="own"), said(EARLY, "a kettle"), said(LATE, "later"))
    old = (user.site / "index.json").read_bytes()
    user("private", "add", "--session", "own")
    reader = User(tmp_path / "reader")
    for also in ({}, {"index/2026-03.json": None}):
        site = lay_out(tmp_path / "copy", tree(user.site) | {"index.json": old} | also)
        assert "secret" not in reader("read", EARLY, "--level", 3, "--site", site, fails=None).output


def test_a_forgotten_day_whose_file_is_still_there_is_not_read(user, tmp_path):
    user.add(said(EARLY, "my secret"), said(LATE, "later"))
    old = tree(user.site)
    user("forget", "--day", EARLY, "--yes")
    site = lay_out(tmp_path / "copy", old | tree(user.site))
    assert "secret" not in user("read", EARLY, "--site", site, fails=True).output


@contextmanager
def before_the_index(monkeypatch, action):
    """Do something when a build has written all but its index."""
    write_index = building.publish_index
    with monkeypatch.context() as patch:
        patch.setattr(building, "publish_index", lambda *arguments: (action(), write_index(*arguments)))
        yield


@pytest.mark.parametrize("has_links", [True, False])
def test_during_a_build_the_last_one_answers(user, tmp_path, monkeypatch, has_links):
    def refuse(*_):
        raise PermissionError

    first_talk(user)
    reader, during = User(tmp_path / "reader"), []
    before = dict(questions(reader, user.site, user.day(0)))
    if not has_links:
        monkeypatch.setattr(os, "link", refuse)

    def ask():
        during.append(dict(questions(reader, user.site, user.day(0))))
        assert "Warning" not in reader("read", "2026-04-08", "--site", user.site, fails=True).stderr

    with before_the_index(monkeypatch, ask):
        more_talk(user)
    assert during == [before] and not (user.site / "previous").exists()


def test_a_build_that_is_cut_short_leaves_the_last_one_and_the_next_clears_it(user, monkeypatch):
    def fail():
        raise OSError("The disk is full")

    user.add(said(EARLY, "my secret"), said(EARLY, "a kettle", session="other"))
    with before_the_index(monkeypatch, fail):
        user("forget", "--match", "secret", "--yes", fails=True)
    found = user.json("search", "kettle")
    assert found["hits"][0]["snippet"] == "a kettle" and not found["warnings"]
    user("run")
    assert holders(user.site, "secret") == []


@pytest.mark.parametrize("question", ["search", "read", "report", "memory_search", "memory_read"])
def test_a_question_that_a_build_overtakes_is_asked_again(user, tmp_path, monkeypatch, builds, question):
    site = lay_out(tmp_path / "copy", builds.old)
    opened = IndexFiles.__init__

    def open_and_rebuild(*arguments):
        opened(*arguments)
        monkeypatch.setattr(IndexFiles, "__init__", opened)
        lay_out(site, dict.fromkeys(builds.old) | builds.new)

    def ask():
        arguments = {"search": "kettle", "read": EARLY, "report": "2026-04"}
        if question in arguments:
            return user(question, arguments[question], "--site", site).output
        return user.tool(question, site, **{"query": "kettle"} if "search" in question else {"date": EARLY}).text

    monkeypatch.setattr(IndexFiles, "__init__", open_and_rebuild)
    overtaken = ask()
    assert overtaken == ask() and ADVICE not in overtaken


class QuietHandler(SimpleHTTPRequestHandler):
    def log_message(self, *_):
        pass

    def end_headers(self):
        if self.path.endswith((".js", ".html")):  # these tests change them faster than any sync tool
            self.send_header("Cache-Control", "no-store")
        super().end_headers()


@pytest.fixture(params=["file", "http"])
def address_of(request, tmp_path):
    if request.param == "file":
        yield lambda site: site.as_uri()
        return
    with ThreadingHTTPServer(("127.0.0.1", 0), functools.partial(QuietHandler, directory=tmp_path)) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield lambda site: f"http://127.0.0.1:{server.server_port}/{site.relative_to(tmp_path).as_posix()}"
        server.shutdown()


SHOWN = """() => ({
  warning: [...document.querySelectorAll(".warning:not([hidden])")].map((one) => one.textContent).join(),
  snippets: [...document.querySelectorAll(".snippet")].map((one) => one.textContent),
  answer: ["status", "notes", "results"].map((id) => document.getElementById(id).textContent),
})"""


def shown(page):
    page.wait_for_selector("[data-done]", state="attached")
    return page.evaluate(SHOWN)


def searched(page, address):
    page.goto("about:blank")
    page.goto(f"{address}/search.html#q=kettle")
    return shown(page)


@pytest.mark.parametrize("index_is", ["new", "old"])
def test_whatever_befalls_a_file_the_page_answers_the_same_or_warns(builds, browser, tmp_path, address_of, index_is):
    build, other = (builds.new, builds.old) if index_is == "new" else (builds.old, builds.new)
    site, page = lay_out(tmp_path / "copy", build), browser.new_page()
    page.route("**/nothing", lambda route: route.abort())  # which turns the cache off: damage may keep a file's date
    address = address_of(site)
    whole = searched(page, address)
    assert not whole["warning"] and len(whole["snippets"]) >= 3
    suffix = ".js" if address.startswith("file:") else ".json"

    def is_data(name):
        return name.endswith(suffix) and name.startswith(("index", "data/", "notes"))

    for name, way in each_damage(site, build, other, is_data, index_is == "new"):
        result = searched(page, address)
        assert all("kettle" in snippet for snippet in result["snippets"]), (name, way)
        if name in build and "spare" not in name:
            assert ADVICE in result["warning"] and (name in result["warning"] or name == f"index{suffix}"), (name, way)
        else:
            assert result == whole, (name, way)


def test_a_script_that_is_missing_or_cut_short_is_named(builds, browser, tmp_path, address_of):
    site, page = lay_out(tmp_path / "copy", builds.new), browser.new_page()
    address = address_of(site)
    for number, name in enumerate(sorted(filter(re.compile(r"static/.*\.js").fullmatch, builds.new))):
        data = builds.new[name]
        still_valid = data[: data.rindex(b"\ndocument.currentScript.dataset")]
        ways = [None, data[: len(data) // 2], still_valid, data.replace(b'.release = "', b'.release = "other')]
        if "search/" in name and name != "static/search/page.js":  # these are all alike, so they share the ways
            ways = [ways[number % len(ways)]]
        for damaged in ways:
            lay_out(site, {name: damaged})
            result = searched(page, address)
            assert name in result["warning"] and ADVICE in result["warning"], name
            assert bool(result["snippets"]) == (name == "static/diary.js"), name
            if "search/" not in name:
                page.goto(f"{address}/days/{EARLY}.html")
                assert name in page.inner_text("#notice") and "kettle leaks" in page.inner_text("main")
        lay_out(site, {name: data})


def test_the_notices_are_in_the_language_of_the_site(user, page):
    user.add(said(EARLY, "热水器坏了"))
    page.goto(f"{(user.site / f'days/{EARLY}.html').as_uri()}#m-gone&word=x")
    assert "不在这一页" in page.inner_text("#notice")
    shutil.rmtree(user.site / "anniversaries")
    page.goto((user.site / "index.html").as_uri())
    assert "anniversaries/" in page.inner_text("#notice")
    (user.site / "static/search/page.js").unlink()
    assert "无法搜索" in searched(page, user.site.as_uri())["warning"]


def test_an_open_page_follows_a_build_without_a_warning(user, page, monkeypatch, address_of):
    first_talk(user)
    address, during = address_of(user.site), []
    before = searched(page, address)
    with before_the_index(monkeypatch, lambda: during.append(searched(page, address))):
        more_talk(user)
    assert during == [before]
    page.fill("[name=q]", "tulips")
    after = shown(page)
    assert not after["warning"] and len(after["snippets"]) >= 3
