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
from daymem.core.text import speaks_chinese
from daymem.core.translation import Translator
from daymem.distill.answer import Text, parse_as
from daymem.distill.caller import Caller
from daymem.distill.progress import may_see
from daymem.distill.prompts import first_that_fit, habits_request, json_row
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


def propose_habits(stored: StoredWork, caller: Caller, new_days: Collection[str]) -> None:
    """Propose habits in the projects that got an instruction on one of these days."""
    for project, instructions in _instructions_by_project(stored, new_days).items():
        used_ids: set[str] = set()  # of the instructions that a proposal has been made from
        for proposal in pins.proposals(stored.store).items:
            used_ids.update(proposal.get("instructionIds", ()))
        unused = [instruction for instruction in instructions if instruction.id not in used_ids]
        if len(_sessions(unused)) >= FEWEST_CONVERSATIONS and not _days(unused).isdisjoint(new_days):
            propose = partial(_propose, stored, caller, project, instructions, used_ids)
            caller.with_chunks_that_fit(propose, lambda size: MOST_TOKENS)


def _instructions_by_project(stored: StoredWork, new_days: Collection[str]) -> dict[str, list[Instruction]]:
    """Return each project's instructions, the latest first."""
    first = str(date.fromisoformat(min(new_days)) - timedelta(DAYS_LOOKED_AT))
    by_project: dict[str, list[Instruction]] = defaultdict(list)
    for conversation in reversed(stored.conversations):
        project, session, day = conversation["project"], conversation["session"], conversation["date"]
        if project and day >= first and may_see(conversation["source"], stored.store.settings):
            by_project[project] += [Instruction(text, session, day) for text in conversation.get("instructions", ())]
    return by_project


def _sessions(instructions: list[Instruction]) -> list[str]:
    return list(dict.fromkeys(instruction.session for instruction in instructions))


def _days(instructions: list[Instruction]) -> set[str]:
    return {instruction.day for instruction in instructions}


def _propose(
    stored: StoredWork, caller: Caller, project: str, instructions: list[Instruction], used_ids: set[str], size: int
) -> None:
    """The used instructions are shown too, so that no proposal is made again."""
    store = stored.store
    sessions = _sessions(instructions)
    rows = []
    for number, instruction in enumerate(instructions, 1):
        rows.append(json_row({"n": number, "c": sessions.index(instruction.session) + 1, "text": instruction.text}))
    rows = first_that_fit(rows, min(size, MOST_TOKENS))
    chinese = speaks_chinese(instruction.text for instruction in instructions)
    stored.check_unchanged()
    answer = caller.ask_and_parse(habits_request(rows, chinese), lambda text: parse_as(HabitsAnswer, text, "habits"))
    translate = Translator("zh" if chinese else "en")
    with store.lock():
        stored.check_unchanged()
        for habit in answer.habits:
            cited = [instructions[number - 1] for number in habit.rows if 0 < number <= len(rows)]
            count = len(_sessions(cited))
            ids = sorted({instruction.id for instruction in cited})
            if count >= FEWEST_CONVERSATIONS and used_ids.isdisjoint(ids):
                reason = translate("You said so in {} conversations.", count)
                with suppress(DaymemError):  # it is too long, or too many wait
                    pins.propose_habit(store, habit.text, reason, project, sorted(_days(cited)), ids)
