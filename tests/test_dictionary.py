import shutil
import subprocess
import sys
from datetime import date

import pytest
from support.user import said, shared, tree

from daymem.dictionary.duplicates import jaccard, likeness, normalise, repeats
from daymem.dictionary.entry_files import FolderEntryFiles
from daymem.dictionary.journal import read_journal
from daymem.dictionary.recall import recall
from daymem.search.when import read_when


@pytest.fixture
def original(user):
    """A copy of a store that dsh-memory-dict wrote."""
    shutil.copytree(shared("memory-dict-store"), user.store.dictionary_dir, copy_function=shutil.copyfile)
    for path in [user.store.dictionary_dir, *user.store.dictionary_dir.rglob("*")]:
        path.chmod(0o700)
    return FolderEntryFiles(user.store.dictionary_dir, "日常")


def save(user, *facts, entry="咖啡", **more):
    answer = user.tool("memory_save", entry=entry, facts=list(facts), **{"summary": "口味"} | more)
    assert not answer.failed, answer.text
    return answer.text


def entry_file(user, name="咖啡"):
    return user.store.dictionary_dir / "spaces" / "日常" / "词条" / f"{name}.md"


def opened(user, name="咖啡"):
    return user.tool("memory_open", entry=name).text


@pytest.mark.parametrize(
    ("space", "query", "here", "elsewhere"),
    [
        ("日常", "咖啡", {"咖啡": 180.48, "睡眠": 16.98}, {}),
        ("日常", "失眠", {"睡眠": 153.5}, {}),
        ("日常", "膝盖疼", {"跑步": 2.04}, {}),
        ("日常", "半马 计划", {"跑步": 62.68}, {}),
        # The original gives 跑步 3.84 more, for the "in" of an @since that it leaves in the fact's text.
        ("日常", "RUNNING", {"跑步": 191.6, "CI_CD": 35.6}, {}),
        ("日常", "deploy", {"CI_CD": 284.6}, {}),
        ("日常", "weather", {}, {}),
        ("日常", "闻潮", {}, {"守塔人": 161.18}),
        ("日常", "芒果", {}, {}),
        ("日常", "薄荷", {}, {}),
        ("小说-灯塔", "咖啡", {"雾岛": 15.48}, {}),
        ("小说-灯塔", "主角", {"守塔人": 146.3}, {}),
    ],
)
def test_recall_gives_the_originals_scores(original, space, query, here, elsewhere):
    found = [[(match.name, round(match.score, 2)) for match in group] for group in recall(original, space, query, 3)]
    assert found == [list(here.items()), list(elsewhere.items())]


@pytest.mark.parametrize(
    ("start", "end", "headings"),
    [
        ("2026-10-18", "2026-10-18", "全年 秋 10月 10-18"),
        ("2026-01", "2026-01", "冬 全年 01-05"),
        ("2025-冬", "2025-冬", "冬 12-31 全年 01-05"),
        ("2025-12", "2026-01", "冬 12-31 全年 01-05"),
        ("2024", "2024", ""),
    ],
)
def test_the_originals_journal_reads_by_overlap(original, start, end, headings):
    first, last = read_when(start, date(2026, 12, 25))[0], read_when(end, date(2026, 12, 25))[1]
    assert [section.heading for section in read_journal(original, first, last)] == headings.split()


def test_the_originals_example_save_adds_one_and_skips_three(user, original):
    answer = save(user, "[称呼] 老板", "对芒果过敏！", "下午三点以后只喝低因咖啡。", "[水温] 九十度")
    assert "Added 1, skipped 3" in answer and "九十度" in opened(user) and "九十二度" not in opened(user)
    assert "【全局基本记忆】\n· 叫我阿岚" in user("prompt").stdout and "小说-灯塔" in user("prompt").stdout


def test_recall_marks_other_spaces_and_counts_use_only_at_home(user, original):
    user.tool("memory_open", entry="CI/CD")
    assert "其他分区" in user.tool("memory_recall", topic="闻潮").text
    assert "其他分区" in user.tool("memory_recall", topic="左手").text  # 左 alone, in 跑步, does not end the search
    assert "【基本记忆 · 日常】" in user.tool("memory_recall", topic="失眠").text
    assert [original.usage()[key] for key in ("日常/CI_CD", "日常/睡眠", "小说-灯塔/守塔人")] == [1, 2, 1]


@pytest.mark.parametrize(
    ("old", "new", "index", "near", "same"),
    [
        ("对芒果过敏", "他对芒果过敏", 0.8, None, False),
        ("下坡要放慢速度", "跑步时下坡要放慢速度", 0.667, "contained", True),
        ("喜欢喝浅烘咖啡", "不喜欢喝浅烘咖啡", 0.857, "contained", False),
        ("补给船每月初七靠岸，停留两个小时后离开", "补给船每月初七靠岸，停留三个小时后离开", 0.789, "similar", False),
        ("Deploys go out on Tuesday mornings", "Deploys go out on Thursday mornings", 0.781, "similar", False),
        ("剂量是 1.5 毫克", "剂量是 15 毫克", 1, "equal", False),
    ],
)
def test_a_correction_is_never_dropped_as_a_duplicate(user, old, new, index, near, same):
    assert (round(jaccard(normalise(old), normalise(new)), 3), likeness(old, new), repeats(old, new)) == (
        index,
        near,
        same,
    )
    save(user, old)
    save(user, new)
    assert (f"- {new}" in opened(user)) != same


def test_a_contradiction_ends_the_old_fact_and_can_be_taken_back(user):
    for text, expired in (
        ("喜欢喝浅烘咖啡", []),
        ("不喜欢喝浅烘咖啡", ["喜欢喝浅烘咖啡"]),
        ("喜欢喝浅烘咖啡", ["不喜欢喝浅烘咖啡"]),
    ):
        save(user, text)
        assert [line[2:].partition("（")[0] for line in opened(user).splitlines() if "已过期" in line] == expired


def test_dates_sections_and_colons(user):
    save(
        user,
        "手冲：[水温] 九十二度 @until 2020-11 @since 2020-01",
        "每天 7:30 起床",
        "https://example.com/a 是菜单",
        "在 C:\\豆子",
    )
    save(user, "两行\n写的 @until 2199", aliases=["拿铁, 热的"], summary="[草稿] 注意: 冒号\n第二行")
    assert entry_file(user).read_text(encoding="utf-8") == (
        f'---\nname: 咖啡\naliases: [拿铁， 热的]\nsummary: "[草稿] 注意: 冒号 第二行"\n'
        f"updated: {user.day(0)}\n---\n\n# 咖啡\n\n## 事实\n\n"
        "- 每天 7:30 起床\n- https://example.com/a 是菜单\n- 在 C:\\豆子\n- 两行 写的 @until 2199\n\n"
        "### 手冲\n\n- [水温] 九十二度 @since 2020-01 @until 2020-11\n"
    )
    assert opened(user).count("已过期") == 1 and "九十二度（自 2020-01）（至 2020-11）（已过期" in opened(user)


def test_a_save_keeps_all_that_a_person_added_and_a_hand_edit_is_recalled_at_once(user):
    save(user, "偏爱浅烘")
    lines = [
        "---",
        "Aliases:",
        "  - 手冲",
        "summary: 我的摘要",
        "color: brown",
        "---",
        "# 咖啡",
        "随手记的一句",
        "* [ ] 买滤纸",
    ]
    lines += ["  续行", "## 备注", "# 大标题", "- 不是事实"]
    entry_file(user).write_bytes(("\ufeff" + "\r\n".join(lines)).encode())
    assert "我的摘要" in user.tool("memory_recall", topic="手冲").text
    save(user, "自己带杯子", summary=None, details="## 事实\n新的细节")
    after = entry_file(user).read_bytes().decode().split("\n")
    assert [line for line in after if line in lines] == lines and after[after.index("  续行") + 1] == "- 自己带杯子"
    assert all(text in opened(user) for text in ("随手记的一句", "## 备注", "新的细节"))


@pytest.mark.parametrize(
    ("name", "filed"),
    [("../../x", "_.._x"), ("CON", "CON_"), ("nul.txt", "nul_.txt"), ("a:b*. ", "a_b_"), ("C:\\x", "C__x")],
)
def test_no_name_leaves_the_folder_or_breaks_on_windows(user, name, filed):
    save(user, "一条", entry=name)
    save(user, "两条", entry=name.swapcase())
    assert [path.stem for path in entry_file(user).parent.iterdir()] == [filed] and "两条" in opened(user, name)


@pytest.mark.parametrize(
    "arguments",
    [{"entry": ".."}, {"entry": "长" * 100}, {"entry": "基本记忆"}, {"space": "../x"}, {"summary": ""}, {"facts": []}],
)
def test_a_save_that_cannot_be_filed_is_refused(user, arguments):
    assert user.tool("memory_save", **{"entry": "咖啡", "summary": "s", "facts": ["f"]} | arguments).failed
    assert not (user.store.dictionary_dir / "spaces").exists()


def test_core_memory_and_new_spaces_wait_for_the_user(user):
    assert "daymem proposals" in user.tool("memory_save", facts=["[称呼] 叫我阿岚"], core=True, **{"global": True}).text
    assert "daymem proposals" in user.tool("memory_space_create", space="小说", description="长篇设定").text
    assert "阿岚" not in user("prompt").stdout and "小说" not in user("prompt").stdout + user.tool("memory_spaces").text
    for proposal in user.json("proposals"):
        user("proposals", "accept", proposal["id"])
    assert (
        "· 叫我阿岚" in user("prompt").stdout and "小说: 长篇设定" in user("prompt").stdout and user.json("pins") == []
    )


def test_direct_core_writes_keep_to_the_budget_and_each_space_has_its_own_slots(user):
    user.configure(confirm_core=False, core_limit=12)
    user.tool("memory_space_create", space="小说", description="设定")
    assert user.tool("memory_space_create", space="日记", description="x").failed
    assert (
        "over the budget"
        in user.tool("memory_save", facts=["[语气] 随意一点", "这一条太长了放不进预算", "短😀"], core=True).text
    )
    assert "Added 1" in user.tool("memory_save", facts=["[语气] 文绉绉"], core=True, space="小说").text
    assert "【基本记忆 · 日常】\n· 随意一点\n· 短😀\n（另有 1 条" in user("prompt").stdout


def test_the_journal_takes_date_phrases_and_hides_nothing(user):
    year = user.store.today().year - 1
    user.add(said(f"{year}-10-18", "第一次跑完十五公里"))
    user.tool("journal_write", when="去年秋天", text="家里装修\n### 小标题\n## 10-01\n后面的话")
    user.tool("journal_write", when=f"{year}年10月18号", text="膝盖有点酸")
    user.tool("journal_write", when="去年9月下旬", text="出差")
    answer = user.tool("journal_read", **{"from": "去年秋天"}).text
    assert "3 journal section(s)" in answer and "家里装修\n### 小标题\n## 10-01\n后面的话" in answer
    assert f"{year}-10-18 第一次跑完十五公里" in answer and f"（{year}-09-21 – {year}-09-30）出差" in answer
    assert all(
        user.tool("journal_write", when=when, text="x").failed
        for when in ("2026-02-30", "2026-13-01", "2月30日", "改天")
    )
    user("run")
    assert "膝盖有点酸" in user.page(f"days/{year}-10-18.html") and "出差" in user.page(f"months/{year}-09.html")
    assert "家里装修" in user.page(f"years/{year}.html")


def test_entries_are_searched_apart_from_days_and_linked_with_them(user):
    user.add(
        said("2026-10-01", "今天的拿铁有点苦"), said("2026-10-02", "咖啡机坏了，拿去修"), said("2026-10-03", "别的事")
    )
    before = user.json("search", "拿铁")["hits"]
    save(user, "偏爱浅烘", aliases=["拿铁"])
    user("run")
    result = user.json("search", "拿铁")
    (note,) = result["notes"]
    assert result["hits"] == before and note["title"] == "日常 › 咖啡"
    linked = [
        (f"days/2026-10-0{n}.html" in user.page(note["url"]), note["url"] in user.page(f"days/2026-10-0{n}.html"))
        for n in (1, 2, 3)
    ]
    assert linked == [(True, True), (True, True), (False, False)]


def test_two_processes_saving_at_once_lose_nothing(user):
    program = (
        "import sys, pathlib; from daymem.agent.tools import call_tool\n"
        "for n in range(25):\n"
        "    fact = {'entry': 'shared', 'summary': 's', 'facts': [f'{sys.argv[2]} {n}']}\n"
        "    assert not call_tool(pathlib.Path(sys.argv[1]), None, 'memory_save', fact).failed\n"
        "    call_tool(pathlib.Path(sys.argv[1]), None, 'memory_open', {'entry': 'shared'})"
    )
    savers = [subprocess.Popen([sys.executable, "-c", program, user.root, name]) for name in ("left", "right")]
    assert [saver.wait(120) for saver in savers] == [0, 0]
    entry_files = FolderEntryFiles(user.store.dictionary_dir, "日常")
    assert len(entry_files.document("日常/词条/shared.md").facts) == entry_files.usage()["日常/shared"] == 50


def test_audit_names_each_kind_of_finding_and_changes_nothing(user):
    user.configure(core_limit=10)
    entry_files = FolderEntryFiles(user.store.dictionary_dir, "日常")
    entry_files.write("基本记忆.md", "- 对芒果严重过敏\n- 回答用中文")
    entry_files.write("日常/基本记忆.md", "- 回答用中文。")
    entry_files.write(
        "日常/词条/甲.md",
        "- 下坡要放慢速度\n- 跑步时下坡要放慢速度\n- 对芒果严重过敏\n- 补给船每月初七靠岸，停留两个小时后离开",
    )
    entry_files.write("日常/词条/乙.md", "---\nsummary: s\naliases: [a]\n---\n- 补给船每月初七靠岸，停留三个小时后离开")
    before = tree(entry_files.root)
    kinds = ["词条内重复", "缺摘要", "缺别名", "词条与基本记忆重复", "基本记忆重复", "跨词条重复", "基本记忆超额"]
    assert [finding["kind"] for finding in user.json("audit", "--cross")] == kinds
    assert "跨词条重复" not in user("audit").stdout and tree(entry_files.root) == before


def test_migrate_previews_backs_up_and_deletes_only_its_own(user):
    root = user.store.dictionary_dir
    own = {"饮食.md": "微辣", "饮食/午餐.md": "配饮料", "兴趣/动漫.md": "看老番", "基本记忆.md": "叫我阿岚"}
    files = {
        name: f"---\npath: {name}\naliases: [别名{at}]\n---\n## 事实\n- {fact}\n## 概述\n散文{at}\n"
        for at, (name, fact) in enumerate(own.items())
    }
    foreign = {
        "MEMORY.md": "- theirs",
        "workspaces/a.md": "## 事实\n- theirs",
        "饮食/菜单.txt": "theirs",
        "README.md": "hello",
    }
    for name, text in (files | foreign).items():
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_bytes(text.encode())
    save(user, "已有的", entry="饮食")
    before = tree(root, ".")
    assert "兴趣/动漫.md → 日常 › 动漫" in user("migrate").stdout and tree(root, ".") == before
    user("migrate", "--apply")
    assert tree(next(root.parent.glob("*-backup-*"))) == before and set(tree(root, ".", "spaces")) == set(foreign)
    assert all(
        text in opened(user, "饮食") for text in ("- 已有的\n- 微辣\n### 午餐\n- 配饮料", "别名1", "散文0", "散文1")
    )
    assert (
        "兴趣" in opened(user, "动漫")
        and "叫我阿岚" in user("prompt").stdout
        and "Nothing to migrate" in user("migrate").stdout
    )
