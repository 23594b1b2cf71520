"""The prompt file: every text that DSH may need, written in advance so that no turn waits for Python.

`hosts/plugin/index.js` reads it.
"""

import math
from collections.abc import Callable
from datetime import timedelta
from functools import partial
from operator import eq

import msgspec

from daymem.core import files
from daymem.core.projects import NO_PROJECT, TEMPORARY
from daymem.diary.endings import Ending
from daymem.diary.project_status import HAS_MOVED, STATUS_TOKENS, OwnLines, ProjectStatus, Status
from daymem.diary.project_work import Workplace
from daymem.diary.prompt import prompt_facts, prompt_heading, prompt_history
from daymem.operations.memory import open_memory
from daymem.operations.prompts import KEPT_STATUSES, LONGEST_PROMPT, Prompts
from daymem.site.conversations import named_folders
from daymem.site.tasks import is_feature_branch
from daymem.store.cache import Step
from daymem.store.folder import PROMPT_FILE, Store

DAYS_AHEAD = 400
DIFFERENT_BODIES = 3  # from the third day on there is no "yesterday", and only the heading changes
ROOM_FOR_FACTS = LONGEST_PROMPT - 4 * STATUS_TOKENS  # a token is up to three characters, and the heading needs some
PLACEHOLDER = "\0"  # for the name of a branch or a folder, which the plugin fills in
DSH = "dsh"  # the group of its conversations' kept statuses

# Without these, every turn would read a day's file and word a text for each branch of each project.
ENDINGS = Step("endings", list[Ending])  # by day
OWN_LINES = Step("branches", OwnLines)  # by a hash of what they tell of


class BranchTexts(msgspec.Struct, omit_defaults=True, rename="camel"):
    status: Status
    by_folder: list[tuple[str, Status]] = []  # on a trunk or a detached HEAD: by where a conversation was held
    merged_until: float = 0  # a branch of this name that was begun later gets the next text
    if_reused: Status | None = None


class ProjectTexts(msgspec.Struct, rename="camel"):
    stamp: str  # see `Prompts.privacy_stamp`
    in_no_checkout: Status
    on_new_branch: Status
    branches: dict[str, BranchTexts]  # "" is a detached HEAD


class GivenStatus(msgspec.Struct):
    """What the plugin reports that it has given a new conversation."""

    session: str
    folder: str
    project: str
    stamp: str
    text: str | None  # None if the file had none without that conversation's own words


def refresh_prompt(store: Store, given: GivenStatus | None = None) -> None:
    with store.lock():  # or a slower process could write an older text over a newer one
        prompts = Prompts(open_memory(store))
        with KEPT_STATUSES.open(store.root) as of_hooks:
            prompts.drop_outdated(of_hooks)  # a hook takes no lock, so it may have kept a text while that was forgotten
        with KEPT_STATUSES.open(store.root, DSH) as kept:
            prompts.drop_outdated(kept)
            if given and given.session not in kept:
                text = given.text
                if text is None or given.stamp != prompts.privacy_stamp(given.project):
                    text = prompts.status(given.project, given.folder, given.session)
                prompts.keep(kept, given.session, given.project, text)
        texts = _daily_texts(prompts) | _project_texts(prompts)
        texts["conversations"] = {session: status.text for session, status in kept.all().items()}
        store.write(PROMPT_FILE, files.utf8(files.compact_json(msgspec.to_builtins(texts))), durable=False)


def _daily_texts(prompts: Prompts) -> dict[str, object]:
    """Return the heading of each coming day, and the facts and the history outside a project on the first few."""
    sources = prompts.sources
    clock = prompts.index.clock if prompts.index else prompts.memory.store.settings.clock
    days = [prompts.today + timedelta(ahead) for ahead in range(DAYS_AHEAD)]
    rows = []
    for ahead, day in enumerate(days):
        start_in_ms = clock.start_of(day).timestamp() * 1000
        rows.append([start_in_ms, prompt_heading(sources, day), min(ahead, DIFFERENT_BODIES - 1)])

    def bodies(project: str) -> list[str]:
        return [prompt_facts(sources, day, project, ROOM_FOR_FACTS) for day in days[:DIFFERENT_BODIES]]

    return {
        "days": rows,
        "bodies": bodies(""),
        "bodiesWithPins": {project: bodies(project) for project in sources.project_pins},
        "histories": [prompt_history(sources, day) for day in days[:DIFFERENT_BODIES]],
    }


def _project_texts(prompts: Prompts) -> dict[str, object]:
    translate = prompts.sources.translate
    table = named_folders(prompts.work)
    projects = {}
    root = prompts.memory.store.root
    installation = files.installation_stamp()
    with ENDINGS.open(root) as endings, OWN_LINES.open(root) as own_lines:

        def read_endings(day: str) -> list[Ending]:
            index = prompts.index
            inputs = files.fingerprint(installation, index and [index.cards.get(day), index.settings.get("private")])
            return endings.make(day, inputs, partial(prompts.read_endings, day))

        def remember(inputs: str, make: Callable[[], OwnLines]) -> OwnLines:
            return own_lines.make(inputs, installation, make)

        for name in sorted({row.name.casefold() for row in table}):
            if work := prompts.project_work(name, read_endings):
                status = ProjectStatus(work, prompts.work.get("closed", {}), prompts.today, translate, remember)
                projects[name] = _texts_of(status, prompts.privacy_stamp(name))
        if prompts.lacks_files():  # the inputs will be the same once they have arrived
            endings.keep_only(())
            own_lines.keep_only(())
        endings.drop_unused()
        own_lines.drop_unused()
    return {
        "projects": {row.folder.lower(): row.name.casefold() for row in table},
        "statuses": projects,
        "newProjectStamp": prompts.privacy_stamp(""),
        "hasMoved": translate(HAS_MOVED),
        "noProject": NO_PROJECT.pattern,
        "temporary": TEMPORARY.pattern,
        # For the plugin of an earlier release, which goes on until DSH is restarted.
        "standings": {name: [texts.in_no_checkout.text] for name, texts in projects.items()},
    }


def _texts_of(project: ProjectStatus, stamp: str) -> ProjectTexts:
    branches = {}
    for branch in project.work.branches:
        place = Workplace(branch, PLACEHOLDER)
        texts = branches[branch] = BranchTexts(project.status(place))
        if not is_feature_branch(branch):
            for folder in project.work.folders_on(branch):
                texts.by_folder.append((folder, project.status(place._replace(holds=partial(eq, folder)))))
        elif merged_until := project.work.merged_until(branch):
            texts.merged_until = merged_until
            texts.if_reused = project.status(place._replace(created_at=math.inf))
    on_new_branch = project.status(Workplace(PLACEHOLDER))
    return ProjectTexts(stamp, project.status(None), on_new_branch, branches)
