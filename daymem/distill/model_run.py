"""What came of a model's run."""

from dataclasses import dataclass, field


@dataclass
class ModelRun:
    done: list[str] = field(default_factory=list)
    failed: dict[str, str] = field(default_factory=dict)
    over_budget: list[str] = field(default_factory=list)
    periods: int = 0  # weeks, months and years that got their paragraphs
    reports: int = 0  # of one project each
    tokens: int = 0
    unwritten: dict[str, str] = field(default_factory=dict)  # by project, why its report is left to the facts
    has_reports_left: bool = False  # for want of budget
    stopped: str = ""  # why work is left that counts against no day
    was_busy: bool = False  # another process was distilling
