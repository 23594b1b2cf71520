"""What the person keeps telling the agent becomes a pin proposal for that project.

A day's entry notes the instructions of each conversation. The model says which are the same, and code counts them.
"""

from collections import defaultdict
from collections.abc import Collection
from contextlib import suppress
from datetime import date, timedelta
from functools import partial
from typing import NamedTuple

from pydantic import BaseModel

from daymem.core.errors import DaymemError
from daymem.core.text import estimate_tokens, speaks_chinese
from daymem.distill import prompts
from daymem.distill.answer import Text, parse_as
from daymem.distill.caller import Caller
from daymem.distill.progress import may_see
from daymem.distill.stored_work import StoredWork
from daymem.store import pins

FEWEST_CONVERSATIONS = 3
DAYS_LOOKED_AT = 90  # before the day that was just written
MOST_TOKENS = 4000


class Instruction(NamedTuple):
    text: str
    session: str
    day: str

    @property
    def id(self) -> str:
        return pins.text_id(self.text, self.session)


class Habit(BaseModel):
    text: Text
    rows: list[int]


class HabitsAnswer(BaseModel):
    habits: list[Habit]


def propose_habits(stored: StoredWork, call: Caller, new_days: Collection[str]) -> None:
    """In the projects that got an instruction on one of these days."""
    for project, instructions in _instructions_by_project(stored, new_days).items():
        used = {identity for one in pins.proposals(stored.store).items for identity in one.get("instructionIds", ())}
        unused = [instruction for instruction in instructions if instruction.id not in used]
        if _conversations(unused) >= FEWEST_CONVERSATIONS and any(one.day in new_days for one in unused):
            call.in_chunks(partial(_propose, stored, call, project, instructions, used), lambda size: MOST_TOKENS)


def _instructions_by_project(stored: StoredWork, new_days: Collection[str]) -> dict[str, list[Instruction]]:
    """The latest first."""
    first = str(date.fromisoformat(min(new_days)) - timedelta(DAYS_LOOKED_AT))
    found: defaultdict[str, list[Instruction]] = defaultdict(list)
    for one in reversed(stored.conversations):
        if one["project"] and one["date"] >= first and may_see(one["source"], stored.store.settings):
            given = one.get("instructions", ())
            found[one["project"]] += [Instruction(text, one["session"], one["date"]) for text in given]
    return found


def _conversations(instructions: list[Instruction]) -> int:
    return len({instruction.session for instruction in instructions})


def _propose(
    stored: StoredWork, call: Caller, project: str, instructions: list[Instruction], used: set[str], size: int
) -> None:
    """`used` are those that a proposal has been made from. They are shown too, so that none is made again."""
    store, room, rows = stored.store, min(size, MOST_TOKENS), []
    sessions = list(dict.fromkeys(instruction.session for instruction in instructions))
    for number, instruction in enumerate(instructions, 1):
        row = prompts.quoted({"n": number, "c": sessions.index(instruction.session) + 1, "text": instruction.text})
        if (room := room - estimate_tokens(row)) >= 0:
            rows.append(row)
    chinese = speaks_chinese(instruction.text for instruction in instructions)
    stored.check_unchanged()
    answer = call.checked(prompts.habits_request(rows, chinese), lambda text: parse_as(HabitsAnswer, text, "habits"))
    with store.lock():
        stored.check_unchanged()
        for habit in answer.habits:
            given = [instructions[number - 1] for number in habit.rows if 0 < number <= len(rows)]
            count, ids = _conversations(given), sorted({instruction.id for instruction in given})
            if count >= FEWEST_CONVERSATIONS and used.isdisjoint(ids):
                reason = f"你在 {count} 次对话里这样要求过。" if chinese else f"You said so in {count} conversations."
                with suppress(DaymemError):  # it is too long, or too many wait
                    pins.propose_habit(store, habit.text, reason, project, sorted({one.day for one in given}), ids)
