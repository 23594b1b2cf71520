"""ChatGPT, DeepSeek web and Claude.ai, with each trap that their exports hold."""

import io
import json
import zipfile

import pytest
from hypothesis import given
from hypothesis import strategies as st
from support.user import holders, png

from daymem.ingest.exports import stream_values

NOON = 1_793_073_600


def node(parent, role, *parts, content_type="text", **more):
    message = {"author": {"role": role}, "create_time": NOON, "content": {"content_type": content_type, "parts": parts}}
    return {"parent": parent, "message": message | more}


def chatgpt(identity="c1", **nodes):
    return {"id": identity, "title": None, "create_time": NOON, "mapping": {"root": {"message": None}} | nodes}


def pointer(name):
    return {"content_type": "image_asset_pointer", "asset_pointer": name}


def zipped(path, members):
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in members.items():
            archive.writestr(name, content if isinstance(content, bytes) else json.dumps(content))
    return path


def import_json(user, value, start=""):
    (user.folder / "conversations.json").write_text(start + json.dumps(value), encoding="utf-8")
    return user("ingest", user.folder / "conversations.json")


@pytest.mark.parametrize("unpacked", [False, True])
def test_a_split_chatgpt_export_with_its_pictures_and_without_its_account(user, tmp_path, unpacked):
    drawn = chatgpt(
        "c2",
        a=node("root", "tool", pointer("sediment://file_b"), "prompt"),
        b=node("a", "user", pointer("sediment://file_c")),
    )
    members = {
        "conversations-000.json": [chatgpt(a=node("root", "user", "看图", pointer("file-service://file-A")))],
        "conversations-001.json": [drawn],
        "export_manifest.json": {},
        "user.json": [chatgpt("account", a=node("root", "user", "me@example.com"))],
        "file-A-photo.dat": png("red"),
        "file-AB-other.png": png("green"),
        "dalle-generations/file_b-x.webp": png("blue"),
    }
    path = zipped(tmp_path / "export.zip", members)
    if unpacked:
        zipfile.ZipFile(path).extractall(path := tmp_path / "export")
    assert "file_c was left out" in user("ingest", path).stderr
    assert [(m.role, m.text, len(m.images)) for m in user.messages()] == [
        ("user", "看图", 1),
        ("assistant", "", 1),
        ("user", "", 0),
    ]
    assert (user.root / "media" / "2026-10-27" / user.messages()[0].images[0]).read_bytes() == png("red")
    assert holders(user.root, "me@example.com") == []


def test_chatgpt_keeps_only_the_conversation(user):
    talk = chatgpt(
        s=node("root", "system", "no"),
        c=node("s", "user", "no", content_type="user_editable_context"),
        h=node("c", "user", "no", metadata={"is_visually_hidden_from_conversation": True}),
        edited=node("h", "user", "first wording"),
        q=node("h", "user", "second wording", create_time=None),
        rejected=node("q", "assistant", "no"),
        t=node("q", "assistant", "no", content_type="thoughts"),
        call=node("t", "assistant", "no", recipient="python"),
        code=node("call", "assistant", content={"content_type": "code", "text": "print(1)"}),
        a=node("code", "assistant", "answer\ue200cite\ue202turn0\ue201【3†source】 半\udc00"),
    )
    private = chatgpt("c2", a=node("root", "user", "no")) | {"is_do_not_remember": True}
    import_json(user, {"conversations": [{"id": "no mapping"}, talk | {"current_node": "a"}, private]}, start="\ufeff")
    assert user.texts() == ["first wording", "second wording", "print(1)", "answer 半\ufffd"]


def test_a_later_export_adds_only_what_is_new(user):
    import_json(user, [chatgpt(a=node("root", "user", "old"))])
    assert import_json(user, [chatgpt(a=node("root", "user", "old"), b=node("a", "user", "new"))]).stdout.startswith(
        "1 new"
    )


def test_deepseek_orders_by_the_tree_and_scopes_its_ids(user):
    def turn(parent, second, *fragments):
        return {
            "parent": parent,
            "message": {"inserted_at": f"2026-10-27T23:30:0{second}-01:00", "fragments": fragments},
        }

    def conversation(name):
        answer = turn(
            "1", 1, {"type": "THINK", "content": "no"}, {"type": "SEARCH"}, {"type": "RESPONSE", "content": f"答{name}"}
        )
        mapping = {
            "2": answer,
            "root": {"message": None},
            "1": turn("root", 5, {"type": "REQUEST", "content": f"问{name}"}),
        }
        return {"id": name, "title": name, "mapping": mapping | {"3": turn("root", 6)}}

    import_json(user, [conversation("a"), conversation("b")])
    assert [(m.day, m.text) for m in user.messages()] == [("2026-10-28", text) for text in ("问a", "答a", "问b", "答b")]


def test_deepseeks_api_response_as_extensions_save_it(user):
    messages = [{"message_id": 1, "role": "USER", "content": "问", "inserted_at": NOON + 0.5}]
    import_json(user, {"data": {"biz_data": {"chat_session": {"id": "s", "title": "标题"}, "chat_messages": messages}}})
    assert [(m.source, m.role, m.title) for m in user.messages()] == [("deepseek", "user", "标题")]


def test_claude_ai_in_a_zip_named_dat(user, tmp_path):
    blocks = [
        {"type": "thinking", "thinking": "no"},
        {"type": "text", "text": "blocks"},
        {"type": "tool_use", "input": {}},
    ]
    messages = [
        {"sender": "human", "text": "", "attachments": [{"file_name": "paste.txt", "extracted_content": "long paste"}]},
        {"sender": "assistant", "text": "no blocks", "content": blocks},
        {"sender": "human", "text": "field", "files": [{"file_name": "a.png"}]},
    ]
    messages = [one | {"uuid": f"m{at}", "created_at": "2026-10-27T04:00:00Z"} for at, one in enumerate(messages)]
    user(
        "ingest",
        zipped(
            tmp_path / "data.dat", {"conversations.json": [{"uuid": "c", "chat_messages": messages}], "users.json": []}
        ),
    )
    assert user.texts() == ["[paste.txt]\n\nlong paste", "blocks", "field\n\n[a.png]"]


@pytest.mark.parametrize(
    ("name", "content"), [("a.json", b'[{"x": 1}]'), ("a.csv", b"a,b\n"), ("user.json", b"{}"), ("a.png", png())]
)
def test_a_file_of_no_known_shape_is_told_what_is_accepted(user, tmp_path, name, content):
    (tmp_path / name).write_bytes(content)
    (error,) = user("ingest", tmp_path / name, fails=True).stderr.splitlines()
    assert name in error and "ChatGPT" in error and "plain chat format" in error


def test_a_cut_off_export_keeps_what_came_before_and_says_so(user, tmp_path):
    whole = json.dumps([chatgpt(name, a=node("root", "user", name)) for name in ("one", "two")])
    (tmp_path / "cut.json").write_text(whole[:-30], encoding="utf-8")
    assert "cannot be read to its end" in user("ingest", tmp_path / "cut.json", fails=True).stderr
    assert user.texts() == ["one"]


@given(
    st.lists(st.dictionaries(st.text(), st.text() | st.lists(st.integers()))),
    st.integers(1, 9),
    st.sampled_from([None, 2]),
)
def test_streaming_gives_what_parsing_whole_gives(value, step, indent):
    text = io.StringIO(json.dumps(value, indent=indent))
    assert list(stream_values(lambda _: text.read(step))) == value
