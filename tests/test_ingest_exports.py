"""ChatGPT, DeepSeek web and Claude.ai, with each trap that their exports hold."""

import io
import json
import zipfile

import pytest
from hypothesis import given
from hypothesis import strategies as st
from support.user import holders, png

from daymem.ingest import zips
from daymem.ingest.exports import stream_values
from daymem.ingest.sources.chatgpt import without_markers, without_writing_fences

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


def marker(*fields):
    return "\ue200" + "\ue202".join(fields) + "\ue201"


def test_a_name_in_a_marker_is_kept_and_found(user):
    book, author = marker("entity", '["book", "Middlemarch", 0]'), marker("entity", '["people", "George Eliot", 0]')
    import_json(user, [chatgpt(a=node("root", "assistant", f"Try {book} by {author}.{marker('cite', 'turn0news1')}"))])
    assert user.texts() == ["Try Middlemarch by George Eliot."]
    user("run")
    assert "2026-10-27" in user("search", "Middlemarch").stdout


@pytest.mark.parametrize(
    ("text", "shown"),
    [
        (marker("entity", r'["city","\u676d州 \"西湖\"","a city"]'), '杭州 "西湖"'),
        (marker("entity", '["book", "Emma, a Novel'), "Emma, a Novel"),
        (marker("entity", "[book, Emma]"), "Emma"),
        (marker("entity", "[" * 5000), ""),
        (marker("product_entity", '["turn0product1","Kettle 2"]'), "Kettle 2"),
        (marker("product", '{"product_name":"Basket"}'), "Basket"),
        (marker("products", '{"selections":[["turn0product0","A"],["turn0product1","B"]],"tags":["x","y"]}'), "A, B"),
        (marker("url", "A [b]", "https://example.com/(c)"), r"[A \[b\]](https://example.com/%28c%29)"),
        (marker("url", "Docs", "javascript:x"), "Docs"),
        (marker("link_title", "Docs", "turn0search0"), "Docs"),
        (marker("video", "Knots", "turn0youtube1"), "Knots"),
        (marker("genui", r'{"math_block_widget_always_prefetch_v2":{"content":"\\frac12"}}'), r"$$\frac12$$"),
        (marker("genui", r'{"math_block_widget_always_prefetch_v2":{"content":"\frac12"}}'), r"$$\frac12$$"),
        (marker("navlist", "More news", "turn0news1"), ""),
        (marker("image_group", '{"query":["cats"]}'), ""),
        (marker("filecite", "turn0file0", "L1-L2"), ""),
        ('\ue200entity\ue202["book","Emma"] is good\ue200cite\ue202turn0search1 too', "Emma is good too"),
    ],
    ids=lambda value: ascii(value[:30]),
)
def test_a_marker_leaves_the_words_that_it_showed(text, shown):
    assert without_markers(f"<{text}>") == f"<{shown}>"


def test_a_writing_block_leaves_its_subject_and_text():
    draft = 'Here:\n\n:::writing{variant="email" id="1" subject="Rent"}\nDear Sam\n:::\nOK?'
    assert without_writing_fences(draft) == "Here:\n\n**Rent**\n\nDear Sam\n\nOK?"
    example = "```\n:::writing{id=1}\n:::\n```"
    assert without_writing_fences(example) == example


def canvas(parent, call, payload):
    text = payload if isinstance(payload, str) else json.dumps(payload)
    return node(
        parent, "assistant", recipient=f"canmore.{call}_textdoc", content={"content_type": "code", "text": text}
    )


def test_canvas_documents_are_prose_or_fenced_code(user):
    letter = json.dumps({"name": "Letter", "type": "document", "content": "The radiator leaks."})
    talk = chatgpt(
        a=node("root", "assistant", letter, recipient="canmore.create_textdoc"),
        b=canvas("a", "update", {"updates": [{"pattern": "(leaks)", "replacement": r"\1 since Monday"}]}),
        c=canvas("b", "comment", {"comments": [{"pattern": "x", "comment": "no"}]}),
        d=canvas("c", "create", {"name": "hi", "type": "code/python", "content": 'print("```\\n")\n'}),
        e=canvas("d", "update", {"updates": [{"pattern": ".*", "replacement": "pass"}]}),
        f=canvas("e", "create", '{"name": "Cut", "type": "document", "content": "# Cut\\nhalf a sent'),
    )
    import_json(user, [talk])
    assert user.texts() == [
        "**Letter**\n\nThe radiator leaks.",
        "… since Monday",
        '**hi**\n\n````python\nprint("```\\n")\n````',
        "```python\npass\n```",
        "# Cut\nhalf a sent",
    ]


@pytest.mark.parametrize("key", [{}, {"uuid": "4238d8f6-c497-527b-9e04-feb685f2144e"}])
def test_claude_ai_artifacts_join_a_message_that_was_read_without_them(user, key):
    def export(*calls):
        blocks = [{"type": "tool_use", "name": "artifacts", "input": call} for call in calls]
        message = {"sender": "assistant", "content": [{"type": "text", "text": "Done."}, *blocks]} | key
        return [{"uuid": "c", "created_at": NOON, "chat_messages": [message]}]

    import_json(user, export())
    (before,) = user.messages()
    code = {"command": "create", "id": "a", "type": "application/vnd.ant.code", "language": "sh", "content": "ls"}
    prose = {"command": "create", "id": "b", "type": "text/markdown", "title": "Plan", "content": "Go."}
    import_json(user, export(code, prose, {"command": "rewrite", "id": "a", "content": "pwd"}))
    assert user.messages()[0] == before
    assert user.texts() == ["Done.", "```sh\nls\n```\n\n**Plan**\n\nGo.\n\n```sh\npwd\n```"]


def inner(members):
    return zipped(io.BytesIO(), members).getvalue()


def chats(text, *parts):
    return [chatgpt(text, a=node("root", "user", text, *parts))]


def test_the_privacy_portals_zips_within_a_zip(user, tmp_path):
    members = {
        "User Profile/profile.json": chats("account"),
        "A/Conversations__x-0001.zip": inner({"conversations.json": chats("one"), "user.json": chats("account")}),
        "A/Conversations__x-0002.zip": inner({"conversations.json": chats("two", pointer("sediment://file_a"))}),
        "A/Files__x-0001.zip": inner({"file_a.dat": png(), "conversations.json": chats("upload")}),
        "__MACOSX/A/._Conversations__x-0001.zip": b"no zip",
    }
    assert "Warning" not in user("ingest", zipped(tmp_path / "portal.zip", members)).stderr
    assert [(m.text, len(m.images)) for m in user.messages()] == [("one", 0), ("two", 1)]


def test_an_inner_zip_of_any_name_is_read_unless_it_is_an_upload(user, tmp_path):
    user("ingest", zipped(tmp_path / "a.zip", {"data.ZIP": inner({"conversations.json": chats("one")})}))
    upload = inner({"conversations.json": chats("upload")})
    user("ingest", zipped(tmp_path / "b.zip", {"conversations.json": chats("two"), "files/mine.zip": upload}))
    assert sorted(user.texts()) == ["one", "two"]


@pytest.mark.parametrize("damaged", [b"", inner({"conversations.json": []})[:-9], inner({"conversations.json": b"[{"})])
def test_a_damaged_inner_zip_is_named_and_the_others_go_in(user, tmp_path, damaged):
    members = {"Conversations-1.zip": damaged, "Conversations-2.zip": inner({"conversations.json": chats("two")})}
    assert "Conversations-1.zip" in user("ingest", zipped(tmp_path / "a.zip", members), fails=True).stderr
    assert user.texts() == ["two"]


def test_a_damaged_zip_of_pictures_costs_only_the_pictures(user, tmp_path):
    talk = inner({"conversations.json": chats("one", pointer("sediment://file_a"))})
    path = zipped(tmp_path / "a.zip", {"Conversations.zip": talk, "Files.zip": b"PK"})
    assert "may be in Files.zip" in user("ingest", path).stderr
    assert user.texts() == ["one"]


def test_zips_are_opened_one_level_deep(user, tmp_path):
    path = zipped(tmp_path / "a.zip", {"b.zip": inner({"c.zip": inner({"conversations.json": chats("one")})})})
    assert "Unpack it" in user("ingest", path, fails=True).stderr


def test_two_levels_do_not_multiply_the_expansion_limit(user, tmp_path, monkeypatch):
    monkeypatch.setattr(zips, "FREE_EXPANSION", 0)
    content = inner({"conversations.json": chats("one") * 5000})
    (tmp_path / "b.zip").write_bytes(content)
    user("ingest", tmp_path / "b.zip")
    error = user("ingest", zipped(tmp_path / "a.zip", {"b.zip": content}), fails=True).stderr
    assert "b.zip/conversations.json expands over the limit" in error


def test_inner_zips_share_one_expansion_limit(user, tmp_path, monkeypatch):
    monkeypatch.setattr(zips, "FREE_EXPANSION", 2**20)
    path = zipped(tmp_path / "a.zip", {f"{number}.zip": bytes(2**20) for number in range(3)})
    assert "2.zip expands over the limit" in user("ingest", path, fails=True).stderr
