import pytest
from support.user import said, shared, tree

DAY = "2026-10-27"
TALK = [
    "你好，在吗？",
    "今天发现记忆插件的摘要把文件名全丢了，排查了一下午。\n```python\nimport os\nprint(os.getcwd())\n```",
    "2026-10-27 12:00:01 ERROR worker crashed while flushing buffer\nTraceback (most recent call last):",
    "决定把摘要改成先分块再合并，配置写进 config.toml。",
    "晚上约了周秀芹去杭州，商量婚礼场地。",
    "好的，谢谢你！",
]


@pytest.fixture
def diary(user):
    user.add(*(said(f"{DAY}T10:0{at}", text) for at, text in enumerate(TALK)))
    return user


def test_the_entry_is_made_from_what_was_said(diary):
    entry, texts = diary.json("read", DAY), {message.id: message.text for message in diary.messages()}
    assert "记忆插件" in entry["title"] and len(entry["events"]) == 3
    assert all(event in texts[cited] for event, cited in zip(entry["events"], entry["eventMessages"], strict=True))
    assert 5 <= len(entry["keywords"]) <= 12 and "摘要" in entry["keywords"]
    assert {"周秀芹", "杭州", "config.toml"} <= set(entry["entities"])
    assert not any(noise in str(entry) for noise in ("你好", "谢谢", "getcwd", "Traceback", "flushing"))


def test_an_english_day_is_written_in_english(user):
    texts = ["Hey! How are you?", "I finally migrated the billing database to Postgres today.", "Thanks, that's great!"]
    user.add(*(said(DAY, text) for text in texts))
    entry = user.json("read", DAY)
    assert entry["title"] == "Finally migrated the billing database to Postgres today"
    assert entry["entities"] == ["Postgres"] and 'lang="en"' in user.page("index.html")


@pytest.mark.parametrize(
    ("text", "title"), [("```\nx = 1\n```", "A short exchange"), ("你好", "简短的对话"), ("？！", "A short exchange")]
)
def test_a_day_with_nothing_to_say_still_has_a_plain_title(user, text, title):
    user.add(said(DAY, text))
    assert user.json("days") == [{"date": DAY, "title": title}]


def test_every_entry_of_a_long_real_chat_keeps_its_bounds(user):
    user("ingest", shared("recall/lifebench/leimingxuan/chat.jsonl"))
    user("distill")
    for day in user.store.day_stamps():
        entry, summary = user.level1(day), (user.root / "l2" / f"{day}.md").read_text(encoding="utf-8")
        assert 4 <= len(entry["title"]) <= 26 and 3 <= len(entry["events"]) <= 8 and 5 <= len(entry["keywords"]) <= 12
        assert len(summary) <= 500


def test_a_late_message_makes_the_day_be_distilled_again(diary):
    diary.add(said(f"{DAY}T23:00", "半夜把热水器修好了，换了一根加热棒。", session="late"))
    assert "热水器" in str(diary.level1(DAY)["events"])


@pytest.mark.parametrize("level", [1, 2])
def test_a_hand_edit_is_shown_and_stands_until_forced(diary, level):
    if level == 1:
        diary.edit_level1(DAY, title="手改的向日葵", mood="kept")
    else:
        (diary.root / "l2" / f"{DAY}.md").write_text("手改的向日葵", encoding="utf-8")
    diary.add(said(f"{DAY}T23:00", "后来又说了一句别的事情"))
    assert diary.found("向日葵") == [DAY] and "你修改过的摘要" in diary.page(f"days/{DAY}.html")
    diary("distill", DAY, "--force")
    diary("build")
    assert diary.found("向日葵") == [] and diary.level1(DAY).get("mood") == ("kept" if level == 1 else None)


def test_saving_again_with_a_bom_and_crlf_is_no_edit(diary):
    before = tree(diary.site)
    for path in (diary.root / "l1" / f"{DAY}.json", diary.root / "l2" / f"{DAY}.md"):
        path.write_bytes(b"\xef\xbb\xbf" + path.read_bytes().replace(b"\n", b"\r\n"))
    diary("run")
    assert tree(diary.site) == before
