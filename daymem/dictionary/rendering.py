"""Entries and core memory as a model reads them. The Chinese labels are the original's."""

from datetime import date

from daymem.dictionary.document import Document, Fact
from daymem.dictionary.journal import has_expired


def cost(fact: Fact) -> int:
    """In UTF-16 units, as the original counts."""
    return len(fact.text.encode("utf-16-le", "replace")) // 2 + 2


def show_fact(fact: Fact, today: date) -> str:
    dates = (f"（自 {fact.since}）" if fact.since else "") + (f"（至 {fact.until}）" if fact.until else "")
    slot = f"[{fact.slot}] " if fact.slot else ""
    return f"- {slot}{fact.text}{dates}" + ("（已过期 expired）" if has_expired(fact, today) else "")


def show_entry(space: str, name: str, document: Document, today: date, whole: bool = False) -> str:
    lines, section = [f"【{space} › {name}】"], ""
    for label, value in (("摘要", document.get("summary")), ("别名", "、".join(document.get_list("aliases")))):
        lines += [f"{label}：{value}"] if value else []
    lines.append("")
    for fact in sorted(document.facts, key=lambda fact: bool(fact.section)):
        lines += [f"### {fact.section}"] if fact.section != section else []
        lines.append(show_fact(fact, today))
        section = fact.section
    if whole and document.details:
        lines += ["", "细节：", document.details]
    if whole and document.get_list("related"):
        lines += ["", "相关：" + "、".join(document.get_list("related"))]
    return "\n".join(lines).strip()


def show_core(space: str | None, facts: list[Fact], limit: int, today: date, with_expired: bool = False) -> str:
    """Within the budget: a fact that does not fit is passed over, and later, shorter ones may still fit."""
    lines, left_out = [], 0
    for fact in facts:
        if has_expired(fact, today):
            lines += [f"· {fact.text}（已过期 expired）"] if with_expired else []
        elif cost(fact) <= limit:
            lines.append(f"· {fact.text}")
            limit -= cost(fact)
        else:
            left_out += 1
    lines += [f"（{left_out} more over the budget, coreLimit）"] if left_out else []
    return "\n".join([f"【基本记忆 · {space}】" if space else "【全局基本记忆】", *lines]) if lines else ""
