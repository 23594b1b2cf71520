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
    unwritten: list[str] = field(default_factory=list)  # why a project's report is left to the facts
    stopped: str = ""  # why work is left that counts against no day
    was_busy: bool = False  # another process was distilling
