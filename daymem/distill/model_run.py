"""What came of a model's run."""

import msgspec


class ModelRun(msgspec.Struct):
    done: list[str] = []  # days
    failed: dict[str, str] = {}  # the reason, by day
    over_budget: list[str] = []  # days
    periods: int = 0  # weeks, months and years that got their paragraphs
    reports: int = 0  # of one project each
    tokens: int = 0
    unwritten: dict[str, str] = {}  # by project, why its report is left to the facts
    has_reports_left: bool = False  # for want of budget
    stopped: str = ""  # why work is left that counts against no day
    was_busy: bool = False  # another process was distilling
