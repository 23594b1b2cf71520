"""The prompt text for one conversation. It keeps the status that it began with, since hosts cache their prompts."""

import time
from collections import defaultdict
from collections.abc import Callable
from contextlib import suppress
from datetime import date
from functools import cache, cached_property, partial
from typing import NamedTuple

import msgspec

from daymem.core import files, folders
from daymem.core.checkouts import Checkout, find_checkout
from daymem.core.private import session_key
from daymem.core.project_names import name_in_table
from daymem.core.projects import possible_projects
from daymem.core.repositories import GitFailed
from daymem.diary.endings import Ending, endings_of
from daymem.diary.project_status import HAS_MOVED, STATUS_TOKENS, ProjectStatus
from daymem.diary.project_work import ProjectWork, Workplace, read_project
from daymem.diary.prompt import host_length, prompt_facts, prompt_heading, prompt_history
from daymem.operations.memory import Memory
from daymem.site import paths
from daymem.site.conversations import named_folders
from daymem.site.privacy_filter import PrivacyFilteredIndex
from daymem.site.shapes import Work
from daymem.site.tasks import is_feature_branch
from daymem.store.cache import Results, Step
from daymem.store.folder import PROMPT_FILE

LONGEST_PROMPT = 9500  # characters. Claude Code takes 10,000 from a hook, and no other host takes less
MOST_KEPT = 100  # conversations
MOST_PATHSPECS = 100  # for one command line


class KeptStatus(msgspec.Struct):
    project: str  # its folded name; empty if the diary had none for the folder
    text: str
    given_at: float  # in Unix seconds


class UnmergedTalk(NamedTuple):
    """What a joined device has sent, by a project's folded name."""

    endings: defaultdict[str, list[Ending]]
    hidden: defaultdict[str, set[str]]  # the keys of private sessions


KEPT_STATUSES = Step("statuses", KeptStatus)  # by conversation, with `Prompts.privacy_stamp` as the inputs


class Prompts:
    def __init__(self, memory: Memory, today: date | None = None) -> None:
        self.memory = memory
        self.today = today or memory.today
        self.sources = memory.prompt_sources()
        self.index = self.sources.index
        # Before any day is read, or a text from before something was forgotten could get the stamp from after it.
        self._removals = self._removals_stamp()

    def text(self, folder: str | None, session: str = "", limit: float = LONGEST_PROMPT) -> str:
        """`folder` is where the agent works. In a project, the history is that project's alone."""
        project = self.project_of(folder) if folder else None
        if folder is None or project is None:
            history = prompt_history(self.sources, self.today)
        elif session:
            history = self._kept_status(project, folder, session)
        else:
            history = self.status(project, folder, "", int(min(STATUS_TOKENS, limit / 5)))
        heading = prompt_heading(self.sources, self.today)
        room = limit - host_length(heading + history)
        return heading + prompt_facts(self.sources, self.today, project or "", room) + history

    @cached_property
    def work(self) -> Work:
        return (self.index.read_work() if self.index else None) or Work(projects=[], hasWork=False, periods={})

    def project_of(self, folder: str) -> str | None:
        """Return the folded name of a folder's project. It is empty for a new one, and None outside any project."""
        if not (possible := possible_projects(folder)):
            return None
        names = (name_in_table(named_folders(self.work), ref) for ref in possible)
        return next(filter(None, names), "").casefold()

    def project_work(
        self, project: str, read_endings: Callable[[str], list[Ending]], branch: str = "", without_session: str = ""
    ) -> ProjectWork | None:
        conversations = read_project(self.index, project, self.today, branch) if self.index and project else []
        if without_session:
            conversations = [row for row in conversations if row["session"] != without_session]
        has_work = any(known["name"].casefold() == project for known in self.work["projects"])
        if not conversations:
            return None
        unmerged = [ending for ending in self._unmerged.endings[project] if ending.session != without_session]
        return ProjectWork(conversations, has_work, cache(read_endings), unmerged, self.lacks_files)

    def lacks_files(self) -> bool:
        """Whether a file of the site that was needed so far could not be used."""
        return bool(self.index and self.index.faults)

    def status(self, project: str, folder: str, session: str, tokens: int = STATUS_TOKENS) -> str:
        """Tell where the work in a folder stands now, without the asking conversation."""
        checkout = find_checkout(folders.typed_folder(folder))
        work = self.project_work(project, self.read_endings, checkout.branch if checkout else "", session)
        if not work:
            return ""
        translate = self.sources.translate
        place = _workplace(checkout) if checkout else None
        status = ProjectStatus(work, self.work.get("closed", {}), self.today, translate).status(place, tokens)
        if status.is_unfinished and checkout and checkout.has_moved_since(self.memory.store.root / PROMPT_FILE):
            return f"{status.text}{translate(HAS_MOVED)}\n"
        return status.text

    def _kept_status(self, project: str, folder: str, session: str) -> str:
        checkout = find_checkout(folders.typed_folder(folder))
        subject = files.digest(session, checkout.folder if checkout else "")  # a session may move to another worktree
        with KEPT_STATUSES.open(self.memory.store.root) as results:
            kept = results.last(subject)
            if not kept or results.inputs(subject) != self.privacy_stamp(kept.project):
                kept = self.keep(results, subject, project, self.status(project, folder, session))
        return kept.text

    def keep(self, results: Results[KeptStatus], subject: str, project: str, text: str) -> KeptStatus:
        kept = KeptStatus(project, text, time.time())
        results.put(subject, self.privacy_stamp(project), kept)
        times = {subject: other.given_at for subject, other in results.all().items()}
        results.keep_only(sorted(times, key=times.__getitem__)[-MOST_KEPT:])
        return kept

    def drop_outdated(self, results: Results[KeptStatus]) -> None:
        stamp_of = cache(self.privacy_stamp)
        for subject, kept in results.all().items():
            if results.inputs(subject) != stamp_of(kept.project):
                results.drop(subject)

    def privacy_stamp(self, project: str) -> str:
        """Return a hash that changes when anything is forgotten, or a conversation of this project becomes private.

        It also changes when the name goes, as the project is renamed or private as a whole. All unknown names have one.
        """
        if not any(row.name.casefold() == project for row in named_folders(self.work)):
            return self._removals
        hidden = set(self._unmerged.hidden[project])
        if isinstance(self.index, PrivacyFilteredIndex):
            hidden.update(self.index.hidden_sessions.get(project, ()))
        return files.digest(self._removals, sorted(hidden))

    @cached_property
    def _unmerged(self) -> UnmergedTalk:
        """A joined device may wait days for the writer, and its agents must take over from each other meanwhile."""
        talk = UnmergedTalk(defaultdict(list), defaultdict(set))
        for day, sent in sorted(self.memory.unmerged.items()):
            shown = self.memory.index.load_day(day) if self.memory.index else None
            sessions = {message["session"] for message in shown["messages"]} if shown else set()
            for message in sent.messages:
                if message["session"] not in sessions:
                    talk.hidden[message.get("project", "").casefold()].add(session_key(message["session"]))
            unmerged = {message["session"] for message in sent.messages}
            at_work = {action["session"] for action in shown.get("actions", ())} if shown else set()
            for ending in endings_of(shown) if shown else ():
                # A personal question may be asked in a project's folder.
                is_about_work = ending.session in at_work or is_feature_branch(ending.branch) or not ending.answer
                if ending.session in unmerged and is_about_work:
                    talk.endings[ending.project.casefold()].append(ending)
        return talk

    def _removals_stamp(self) -> str:
        """Hash what this store has forgotten, and what was forgotten or excluded at the site's last build."""
        news = self.index.read_sync_news() if self.index and self.index.has(paths.SYNC) else None
        of_site = [news.get("forgotten"), news.get("settings")] if news else []
        return files.digest(of_site, files.stamp(self.memory.store.root / "forgotten.json"))

    def read_endings(self, day: str) -> list[Ending]:
        published = self.index.read_day(day) if self.index and day in self.index.cards else None
        return endings_of(published) if published else []


def _workplace(checkout: Checkout) -> Workplace:
    name = folders.last_name(checkout.folder)
    created_at = checkout.branch_created_at() if checkout.branch else 0
    return Workplace(checkout.branch, name, created_at, cache(checkout.holds), partial(_still_uncommitted, checkout))


def _still_uncommitted(checkout: Checkout, edited: list[str]) -> list[str]:
    """Ask git, because people commit by hand between two conversations, when nothing tells the diary."""
    from daymem.ingest.git.clone import dirty_files

    with suppress(GitFailed):
        dirty = dirty_files(checkout.folder, edited if len(edited) <= MOST_PATHSPECS else [])
        return [path for path in edited if path.casefold() in dirty]
    return edited
