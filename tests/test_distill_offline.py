import os
import re
from datetime import datetime

import pytest
from support.claude import Session
from support.user import said, shared, tree

from daymem.core.shapes import Message
from daymem.distill.offline.chat import describe_chats
from daymem.distill.offline.sentences import split_sentences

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
    assert entry["title"] == "Migrated the billing database to Postgres"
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
        assert 4 <= len(entry["title"]) <= 42 and 3 <= len(entry["events"]) <= 8 and 5 <= len(entry["keywords"]) <= 12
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
    assert diary.found("向日葵") == [DAY] and diary.json("read", DAY)["by"] == "user"
    assert ("你修改过的摘要" in diary.page(f"days/{DAY}.html")) == (level == 2)
    diary("distill", DAY, "--force")
    diary("build")
    assert diary.found("向日葵") == [] and diary.level1(DAY).get("mood") == ("kept" if level == 1 else None)


def test_saving_again_with_a_bom_and_crlf_is_no_edit(diary):
    before = tree(diary.site)
    for path in (diary.root / "l1" / f"{DAY}.json", diary.root / "l2" / f"{DAY}.md"):
        path.write_bytes(b"\xef\xbb\xbf" + path.read_bytes().replace(b"\n", b"\r\n"))
    diary("run")
    assert tree(diary.site) == before


def chats(*conversations):
    """Each conversation is one text, or a list in which the person and the assistant take turns."""
    messages = []
    for session, texts in enumerate(conversations):
        for at, text in enumerate([texts] if isinstance(texts, str) else texts):
            role = "assistant" if at % 2 else "user"
            messages.append(Message(f"{session}-{at}", datetime(2026, 10, 27), str(session), role, text, "chat"))
    return describe_chats(messages)


@pytest.mark.parametrize(
    ("text", "title"),
    [
        ("I’m planning a trip", "Planning a trip"),
        ("I'm planning a trip", "Planning a trip"),
        ("We’ve adopted a greyhound", "Adopted a greyhound"),
        ("I’ll repaint the kitchen", "I’ll repaint the kitchen"),
        ("We are moving to St. Louis in March", "Moving to St. Louis in March"),
        ("I/O errors on the backup disk", "I/O errors on the backup disk"),
        ("Just-in-time delivery ruined the bakery", "Just-in-time delivery ruined the bakery"),
        ("Today is my graduation ceremony", "Today is my graduation ceremony"),
        ("No heating in the flat, landlord unreachable", "No heating in the flat, landlord unreachable"),
        ("So I sold the motorbike, sadly", "Sold the motorbike"),
        ("今天的钢琴课取消了", "今天的钢琴课取消了"),
        ("收到了录取通知书，心里特别高兴", "收到了录取通知书"),
        ("我学了一个月的游泳", "学了一个月的游泳"),
        ("我刚读完《枪炮，病菌与钢铁》", "读完《枪炮，病菌与钢铁》"),
        ("今天心情特别好！我把阳台的旧书架刷成了绿色。", "把阳台的旧书架刷成了绿色"),
    ],
)
def test_a_title_loses_its_lead_in_and_nothing_else(text, title):
    assert chats(text).entry.title == title


@pytest.mark.parametrize(
    "text", ["Prof. Okafor climbed Mt. Kenya.", "The lease ends on Jan. 5 at noon.", "Bring cups, plates, etc. to it."]
)
def test_an_abbreviation_ends_no_sentence(text):
    assert split_sentences(f"{text} Mrs. Lind came too.", 500) == [text, "Mrs. Lind came too."]


def test_a_title_names_two_conversations():
    assert chats("我今天带猫去打了狂犬疫苗。", "刚签了新公寓的租赁合同。").entry.title.count("；") == 1
    title = chats("I passed my driving test today.", "Our boiler broke last night.").entry.title
    assert set(title.split("; ")) == {"Passed my driving test", "Our boiler broke"}


def test_a_long_sentence_gives_a_title_that_ends_with_a_phrase():
    text = (
        "I organised a neighbourhood cleanup along the northern riverbank with seventeen volunteers "
        "from the rowing club and their extremely enthusiastic children"
    )
    assert chats(text).entry.title.endswith("with seventeen volunteers")


def test_the_outcome_is_what_was_resolved():
    gist = chats(["厨房水龙头一直漏水。", "多半是阀芯老化了。", "我明天就去买个新阀芯换上。"]).gists["0"]
    assert gist == ("厨房水龙头一直漏水", "我明天就去买个新阀芯换上")


def test_every_conversation_of_a_crowded_day_has_a_gist():
    crowd = [f"I repaired tractor{n} and gearbox{n} in barn{n} today." for n in range(40)]
    gists = chats(*crowd, ["Is tofu vegan?", "Tofu is made from soybeans alone."]).gists
    assert all(gist.title and gist.outcome for gist in gists.values())
    assert gists["40"] == ("Is tofu vegan?", "Assistant: Tofu is made from soybeans alone")


def test_an_event_is_what_was_told_and_not_what_was_asked():
    talk = ["我的护照下个月过期，应该怎么续签？", "要先预约。", "帮我列一下护照续签的材料清单。"]
    events = [event.text for event in chats(talk, "Please translate this menu. I landed in Lisbon today.").entry.events]
    assert {"我的护照下个月过期", "I landed in Lisbon today"} <= set(events)
    assert not any(asked in str(events) for asked in ("怎么", "帮我", "Please"))


@pytest.mark.parametrize(
    ("text", "names"),
    [
        ("同事郑文博刚从外地回来", ["郑文博"]),
        ("中午和徐佳宁聊摄影", ["徐佳宁"]),
        ("我去给钱总汇报了预算", ["钱总"]),
        ("林总开完会就走了", ["林总"]),
        ("客户林志豪发来邮件", ["林志豪"]),
        ("每周总里程写进了小程序", []),
        ("熬了半小时让汤底更浓", []),
        ("FYI the Tests are red on Jenkins, BTW", ["Jenkins"]),
        ("Next up: Gardening with Priya", ["Priya"]),
        ("See the Budget tab. The budget is tight, and my budget is gone.", []),
    ],
)
def test_a_name_is_found_whole_and_nothing_else_is_one(text, names):
    assert chats(text).entry.entities == names


def test_a_noun_keeps_its_suffix():
    assert "比特币" in chats("比特币又跌了").entry.keywords


def test_the_words_of_any_working_day_are_no_keywords():
    entry = chats("1", "3", "Fix the Code, then fix the failing tests in the tokenizer", "修复代码").entry
    assert "tokenizer" in entry.keywords and entry.entities == []
    assert not {"1", "3", "fix", "code", "tests", "修复", "代码"} & {word.lower() for word in entry.keywords}


def talk(*texts):
    """Two friends take turns."""
    messages = []
    for at, text in enumerate(texts):
        role, speaker = ("assistant", "Ines") if at % 2 else ("user", "Tomas")
        messages.append(Message(str(at), datetime(2026, 10, 27), "talk", role, text, "chat", speaker=speaker))
    return describe_chats(messages).entry.title


def test_the_title_of_a_talk_leads_with_what_both_stayed_on():
    title = talk(
        "Hi Ines! I bought some stamps yesterday.",
        "Nice. Big news -- I built a kiln for my ceramics last week.",
        "A kiln! How hot does it get?",
        "The kiln gets hot enough for the glaze.",
        "Do your ceramics crack in the kiln?",
        "Only when the glaze is too thick.",
    )
    assert title.startswith("Built a kiln for my ceramics") and title.endswith("Talk of glaze")


def test_a_loss_is_in_the_title_however_briefly_it_was_told():
    title = talk(
        "I repainted the garden fence yesterday.",
        "The fence needed it. My uncle died on Sunday.",
        "I'm sorry to hear about your uncle.",
    )
    assert "My uncle died" in title and "sorry" not in title


def test_a_feeling_or_a_pronoun_is_no_subject_of_a_talk():
    title = talk(
        "I took them to the harbour. The peace, the beauty of it!",
        "Such peace. Who came along?",
        "I showed my nephews the harbour.",
    )
    assert title == "Showed my nephews the harbour"


def test_the_title_of_a_long_talk_keeps_its_bounds():
    things = ["harpsichord", "greenhouse", "motorcycle", "chandelier", "typewriter", "wheelbarrow", "telescope"]
    title = talk(*(f"I repaired the {thing} for my neighbour yesterday." for thing in things for _ in range(2)))
    assert 100 < len(title) <= 160


def test_a_talk_of_greetings_alone_has_a_plain_title():
    assert talk("Really?", "Maybe later.") == "Really?"


@pytest.mark.parametrize(
    ("text", "title"),
    [
        ("The twins and I are painting the shed", "The twins and I are painting the shed"),
        ("Last week my brother and I sold the boat", "My brother and I sold the boat"),
        ("I planted a quince (a dwarf one). Rate my digging", "Planted a quince"),
    ],
)
def test_a_title_is_cut_where_the_grammar_allows(text, title):
    assert chats(text).entry.title == title


@pytest.mark.parametrize("text", ["花钱买了个教训", "省下一笔小钱", "换了一支广角镜头", "从多维度比较两份合同"])
def test_a_phrase_that_jieba_calls_a_name_is_none(text):
    assert chats(text).entry.entities == []


def test_a_day_of_english_work_loads_nothing_for_chats_or_for_chinese(user):
    session = Session("work", user.day(1)).user("Round the VAT in Stripe → checkout").edit("vat.py")
    user.configure(sources=[str(session.write(user.folder / "logs"))])
    traced = user.process("run", env=os.environ | {"PYTHONPROFILEIMPORTTIME": "1"}).stderr.decode()
    assert "offline.topics" in traced
    assert not re.findall(r"jieba|offline\.(?:chat_\w+|chinese_words|dialogue|headlines|phrases|segmenter)", traced)
