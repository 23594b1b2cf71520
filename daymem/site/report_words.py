"""The fixed words of a report, in each of the site's languages."""

from typing import NamedTuple


class ReportWords(NamedTuple):
    report: str
    standup: str
    to: str
    other: str
    nothing: str
    headings: dict[str, str]
    comma: str
    in_a_list: str
    colon: str
    semicolon: str
    brackets: str
    smaller: str
    small_help: str
    also: str
    more: str
    commits: tuple[str, str]
    first_and_more: str
    merged: str
    helped_to_merge: str
    not_merged: str
    not_committed: str
    dropped: str
    helping: str
    edited: str
    committed: str
    more_files: str


ENGLISH = ReportWords(
    report="Report {range}",
    standup="Since {range}",
    to=" to ",
    other="Other",
    nothing="There is nothing to report for this time.",
    headings={
        "done": "Done",
        "helped": "Helped with",
        "unknown": "Worked on",
        "chats": "Talked about",
        "open": "In progress",
        "explored": "Looked into",
        "decided": "Decided",
        "followUps": "Left for later",
    },
    comma=", ",
    in_a_list=", ",
    colon=": ",
    semicolon="; ",
    brackets=" ({})",
    smaller="Smaller",
    small_help="A few commits in ",
    also="Also",
    more="{count} more",
    commits=("1 commit", "{count} commits"),
    first_and_more="“{subject}” and {count} more commits",
    merged="merged",
    helped_to_merge="helped with, merged",
    not_merged="not merged",
    not_committed="not committed",
    dropped="Commits that were not kept",
    helping="mostly by others",
    edited="edited {files}",
    committed="committed {hashes}",
    more_files="{files} and {count} more",
)
CHINESE = ReportWords(
    report="工作汇报 {range}",
    standup="{range} 以来",
    to=" 至 ",
    other="其他",
    nothing="这段时间没有可汇报的内容。",
    headings={
        "done": "完成",
        "helped": "协助",
        "unknown": "做过的改动",
        "chats": "聊过的事",
        "open": "进行中",
        "explored": "调研",
        "decided": "决定",
        "followUps": "后续",
    },
    comma="，",
    in_a_list="、",
    colon="：",
    semicolon="；",
    brackets="（{}）",
    smaller="较小的",
    small_help="少量提交：",
    also="另有",
    more="其余 {count} 项",
    commits=("1 次提交", "{count} 次提交"),
    first_and_more="“{subject}”及之后的 {count} 次提交",
    merged="已合并",
    helped_to_merge="协助，已合并",
    not_merged="未合并",
    not_committed="未提交",
    dropped="没有保留的提交",
    helping="以他人为主",
    edited="改了 {files}",
    committed="提交了 {hashes}",
    more_files="{files} 及另外 {count} 个文件",
)


def report_words(language: str) -> ReportWords:
    return CHINESE if language == "zh" else ENGLISH


def count_commits(count: int, words: ReportWords) -> str:
    return words.commits[count > 1].format(count=count) if count else ""


def edited_files(paths: list[str], words: ReportWords, most: int = 3) -> str:
    """By their names alone."""
    names = list(dict.fromkeys(path.rpartition("/")[2] for path in paths))
    if len(names) > most + 1:
        names = [words.more_files.format(files=words.in_a_list.join(names[:most]), count=len(names) - most)]
    return words.edited.format(files=words.in_a_list.join(names)) if names else ""
