"""Proposes pins from what the person keeps telling the agent: the model groups the instructions, and code counts."""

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
from daymem.distill.prompts import first_that_fit, json_row, make_request
from daymem.distill.stored_work import StoredWork
from daymem.store import pins

FEWEST_CONVERSATIONS = 3
DAYS_LOOKED_AT = 90  # before the day that was just written
MOST_TOKENS = 4000


class Instruction(NamedTuple):
    text: str
    session: str
    day: str
    id: str


class Habit(BaseModel):
    text: Text
    rows: list[int]


class HabitsAnswer(BaseModel):
    habits: list[Habit]


def propose_habits(stored: StoredWork, caller: Caller, new_days: Collection[str]) -> None:
    """Propose habits in the projects that got an instruction on one of these days."""
    first = str(date.fromisoformat(min(new_days)) - timedelta(DAYS_LOOKED_AT))
    by_project: dict[str, list[Instruction]] = {}  # the latest first
    for conversation in reversed(stored.conversations):
        project, session, day = conversation["project"], conversation["session"], conversation["date"]
        if project and day >= first and may_see(conversation["source"], stored.store.settings):
            instructions = by_project.setdefault(project, [])
            for text in conversation.get("instructions", ()):
                instructions.append(Instruction(text, session, day, pins.text_id(text, session)))
    for project, instructions in by_project.items():
        used_ids: set[str] = set()  # of the instructions that a proposal has been made from
        for proposal in pins.proposals(stored.store).items:
            used_ids.update(proposal.get("instructionIds", ()))
        unused = [instruction for instruction in instructions if instruction.id not in used_ids]
        if len(_sessions(unused)) >= FEWEST_CONVERSATIONS and any(
            instruction.day in new_days for instruction in unused
        ):
            propose = partial(_propose, stored, caller, project, instructions, used_ids)
            caller.with_chunks_that_fit(propose, lambda size: MOST_TOKENS)


def _sessions(instructions: list[Instruction]) -> list[str]:
    return list(dict.fromkeys(instruction.session for instruction in instructions))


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
    request = make_request("habits", rows, chinese)
    answer = caller.ask_and_parse(request, lambda text: parse_as(HabitsAnswer, text, "habits"))
    translate = Translator("zh" if chinese else "en")
    with store.lock():
        stored.check_unchanged()
        for habit in answer.habits:
            cited = [instructions[number - 1] for number in habit.rows if 0 < number <= len(rows)]
            count = len(_sessions(cited))
            ids = sorted({instruction.id for instruction in cited})
            if count >= FEWEST_CONVERSATIONS and used_ids.isdisjoint(ids):
                days = sorted({instruction.day for instruction in cited})
                reason = translate("You said so in {} conversations.", count)
                with suppress(DaymemError):  # it is too long, or too many wait
                    pins.propose_habit(store, habit.text, reason, project, days, ids)
