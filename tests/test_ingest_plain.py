import json

import pytest
from support.user import User, holders, said, tree


def test_a_message_falls_on_its_day_in_the_zone(user):
    user.add(said("2026-10-27T15:59:00Z", "零点之前"), said("2026-10-27T16:01:00Z", "零点之后"))
    assert [m["time"] for m in user.json("read", "2026-10-28", "--level", 3)["messages"]] == [
        "2026-10-28T00:01:00+08:00"
    ]
    assert sorted(path.name for path in (user.root / "l3").iterdir()) == ["2026-10-27.jsonl", "2026-10-28.jsonl"]


@pytest.mark.parametrize(
    "spelling",
    ["2026-10-27 15:04", "2026/10/27 15:04:00", "2026年10月27日 下午3:04", "27 Oct 2026 3:04 PM", "10/27/2026 15:04",
     "2026-10-27T07:04:00Z", "Tue Oct 27 2026 15:04:00 GMT+0800", 1793084640, 1793084640000],
)  # fmt: skip
def test_any_unambiguous_spelling_of_a_time_is_the_same_moment(user, spelling):
    user("ingest", user.chat_file({"time": spelling, "role": "user", "text": "几点"}))
    assert user.messages()[0].time.isoformat() == "2026-10-27T15:04:00+08:00"


@pytest.mark.parametrize("time", ["01/02/2026 10:00", "Oct 27", "15:04"])
def test_an_ambiguous_time_is_refused_by_line(user, time):
    path = user.chat_file(said("2026-10-27", "好的一行"), {"time": time, "role": "user", "text": "哪天"})
    assert f"{path}:2: skipped: the time {time!r} is ambiguous" in user("ingest", path).stderr
    assert user.texts() == ["好的一行"]


def test_bom_crlf_blank_lines_and_letter_case_change_nothing(user, tmp_path):
    clean = User(tmp_path / "clean")
    clean("ingest", clean.chat_file(said("2026-10-27", "你好"), said("2026-10-27", "在", "assistant")))
    rows = [
        {"Time": "2026-10-27T12:00:00", "ROLE": role, "Text": text} for role, text in (("User", "你好"), ("AI", "在"))
    ]
    path = tmp_path / "saved.txt"
    path.write_bytes(("\ufeff\r\n" + "\r\n\r\n".join(json.dumps(row, ensure_ascii=False) for row in rows)).encode())
    assert "Warning" not in user("ingest", path).stderr
    assert tree(user.root / "l3") == tree(clean.root / "l3")


def test_bad_lines_are_named_and_the_rest_goes_in(user, tmp_path):
    path = user.chat_file(
        said("2026-10-27", "半个\ud83d表情"), {"role": "user", "text": "没时间"}, said("2026-10-27", "x", "cat")
    )
    path.write_bytes(
        path.read_bytes() + b"{broken\n\xff\xfe\n[1]\n" + user.chat_file(said("2026-10-28", "最后")).read_bytes()
    )
    warnings = user("ingest", path).stderr
    for expected in (
        ':2: skipped: it has no "time"',
        ":3: skipped: the role 'cat'",
        ":4: skipped: not valid",
        ":5: skipped: not UTF-8",
    ):
        assert f"{path}{expected}" in warnings
    assert user.texts() == ["半个\ufffd表情", "最后"]


def test_a_file_in_another_encoding_is_told_so(user, tmp_path):
    (tmp_path / "gbk.jsonl").write_bytes(json.dumps(said("2026-10-27", "你好"), ensure_ascii=False).encode("gbk"))
    assert "Save it as UTF-8" in user("ingest", tmp_path / "gbk.jsonl", fails=True).stderr


def test_identity_comes_from_the_message_and_never_from_its_file(user):
    rows = [said("2026-10-27", "继续"), said("2026-10-27T12:01", "继续"), said("2026-10-27", "甲", session="a", id=1)]
    rows.append(said("2026-10-27", "乙", session="b", id=1))
    user("ingest", user.chat_file(*rows))
    assert user("ingest", user.chat_file(*rows)).stdout.startswith("0 new")
    assert sorted(user.texts()) == sorted(["继续", "继续", "甲", "乙"])


@pytest.mark.parametrize("more", [{"id": 1}, {"id": 1, "session": "a"}, {"id": "123e4567-e89b-12d3-a456-426614174000"}])
def test_a_corrected_line_replaces_the_message_with_its_id_everywhere(user, more):
    user.add(said("2026-10-27", "Booked the train to Hangzhou for Friday.", **more))
    user.add(said("2026-10-27", "Booked the train to Suzhou for Friday.", **more))
    assert user.texts() == ["Booked the train to Suzhou for Friday."] and user.found("Suzhou") == ["2026-10-27"]
    assert holders(user.root, "Hangzhou") == []


@pytest.mark.parametrize("change", [{"role": "assistant"}, {"speaker": "Lin"}, {"time": "2026-10-27T15:00:00"}])
def test_who_spoke_and_when_can_be_corrected_too(user, tmp_path, change):
    row, fresh = said("2026-10-27", "好的", id=1, session="a"), User(tmp_path / "fresh")
    user.add(row)
    for one in (user, fresh):
        one.add(row | change)
    assert user.messages() == fresh.messages()


def test_the_model_reads_a_corrected_day_again(user, endpoint):
    user.use_model(endpoint)
    for city in ("Hangzhou", "Suzhou"):
        user.add(said(user.day(1), f"Booked the train to {city} for Friday.", id=1))
    assert "Suzhou" in endpoint.sent()


def test_a_correction_does_not_bring_back_a_forgotten_message(user):
    user.add(said("2026-10-27", "the violet safe", id=1), said("2026-10-27", "tea", id=2))
    user("forget", "--message", next(one.id for one in user.messages() if "safe" in one.text), "--yes")
    user.add(said("2026-10-27", "the purple safe", id=1))
    assert user.texts() == ["tea"]


def test_messages_with_one_time_keep_their_order(user):
    user("ingest", user.chat_file(*(said("2026-10-27", f"第{n}句") for n in range(12))))
    assert user.texts() == [f"第{n}句" for n in range(12)]


def test_pictures_are_found_by_windows_paths_and_broken_ones_are_named(user, tmp_path):
    (tmp_path / "图 片").mkdir()
    (tmp_path / "broken.png").write_bytes(b"not a picture")
    user.picture("图 片/a.png")
    warnings = user(
        "ingest", user.chat_file(said("2026-10-27", "看", images=["图 片\\a.png", "broken.png", "gone.png"]))
    ).stderr
    assert ":1: the image broken.png was left out: it is broken" in warnings and "gone.png was left out" in warnings
    assert len(user.messages()[0].images) == 1


def test_the_order_of_imports_changes_nothing(user, tmp_path):
    first = [said("2026-10-26", "今天修好了登录页面的超时问题", session="a")]
    second = [said("2026-10-26T09:00", "早上去医院复查了膝盖", session="b"), said("2026-10-27", "订了去杭州的车票")]
    other = User(tmp_path / "other")
    for one, batches in ((user, (first, second)), (other, (second, first))):
        for batch in batches:
            one.add(*batch)
    assert tree(user.site, ".writer") == tree(other.site, ".writer")
    assert tree(user.root / "l1") == tree(other.root / "l1")


@pytest.mark.parametrize("pattern", ["secret", "c:\\work\\Secret", "C:/work/sec*", "s-1"])
def test_exclude_keeps_a_project_or_a_session_out(user, pattern):
    user("config", "set", "exclude", pattern)
    rows = [
        said("2026-10-27", "不要", project="C:\\work\\secret\\api", session="s-1"),
        said("2026-10-27", "要", project="/open"),
    ]
    user("ingest", user.chat_file(*rows))
    assert user.texts() == ["要"]


def test_lines_that_are_not_daymems_are_kept(user):
    user.store.write("l3/2026-10-27.jsonl", b'{"sessionId":"x","seq":1}\n')
    user.add(said("2026-10-27", "我们的消息"))
    assert (user.root / "l3/2026-10-27.jsonl").read_bytes().startswith(b'{"sessionId":"x","seq":1}\n{"id"')


@pytest.mark.parametrize(
    ("content", "cause"), [("", "is empty"), (json.dumps([said("2026-10-27", "x")]), "on each line")]
)
def test_an_empty_file_or_a_json_list_is_told_its_fault(user, tmp_path, content, cause):
    (tmp_path / "chat.jsonl").write_text(content, encoding="utf-8")
    assert cause in user("ingest", tmp_path / "chat.jsonl", fails=True).stderr
