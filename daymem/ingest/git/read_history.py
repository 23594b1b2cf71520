"""Reads a project's history from some time on, and stores the person's commits and which edits each holds."""

import posixpath
from collections import defaultdict
from datetime import date, datetime, timedelta
from functools import cache

from msgspec.structs import replace

from daymem.core import files
from daymem.core.git_facts import GIT, GitFacts, comparable_facts, git_session
from daymem.core.private import keys_of_folder, session_key
from daymem.core.project_names import ProjectRef
from daymem.core.repositories import Repository
from daymem.core.shapes import Action, ActionKind
from daymem.ingest.git.clone import Clone, Commit
from daymem.ingest.git.history import History, address_key
from daymem.ingest.git.landings import Landing, listed_subjects, pull_request_url
from daymem.ingest.git.origins import Origins
from daymem.ingest.git.own_commits import OwnCommit, OwnWork, find_redone, reverts_what_is_older
from daymem.ingest.git.stored import DAY, DAYS_BACK, Recorder, Trace, is_waiting

HASH_DIGITS = 12
LONGEST_BODY, MOST_PATHS = 4000, 12
SAME_SITTING = 3 * 3600  # seconds between two commits of a run


def read_history(recorder: Recorder, clones: list[Clone], refs: list[ProjectRef], earliest: float) -> list[Action]:
    """Return the edits that no commit holds. `earliest` is the time of the oldest commit or edit that is new."""
    earliest_day = date.fromtimestamp(min(max(earliest, DAY), recorder.now))
    # After a revert of something older than the usual reach, the whole history is read.
    for start in (max(recorder.first_day, str(earliest_day - timedelta(DAYS_BACK))), recorder.first_day):
        since = int(recorder.clock.start_of(date.fromisoformat(start)).timestamp())
        trace = recorder.trace(refs, start)
        history = History(clones, since - 1, [action.target for action in (*trace.commits, *trace.facts.values())])
        if start == recorder.first_day or not reverts_what_is_older(history, since):
            break
    addresses = set(recorder.cache.addresses)  # that the person's agents have committed as
    for action in trace.commits:
        # An agent may also amend or pick a colleague's commit. That one has another committer than author.
        if (commit := history.find(action.target)) and commit.address == commit.committer:
            addresses.add(address_key(commit.address))
    recorder.cache.addresses = sorted(addresses)
    history.own_addresses |= addresses
    repositories = [Repository.parse(ref.repository) for ref in refs]
    repositories += [Repository.parse(clone.repository) for clone in clones]
    remotes, first_commits = zip(*repositories, strict=True)
    facts = Facts(OwnWork(history, trace, next(filter(None, first_commits + remotes), "")), trace, recorder)
    facts.record(start)

    uncommitted = []
    for action in trace.commits + trace.edits:
        if holder := facts.origins.holder_ids.get(action.id):
            recorder.annotate(action, GitFacts(state="committed", commit=holder))
        elif action.kind == "edit" and (action.day >= start or is_waiting(action)):
            uncommitted.append(action)
        elif action.kind == "commit" and action.day >= start:
            recorder.annotate(action, GitFacts(state="dropped" if action.target in history.whole_hashes else "absent"))
    return uncommitted


class Facts:
    """The person's commits, and the merges that landed them, as actions."""

    def __init__(self, work: OwnWork, trace: Trace, recorder: Recorder) -> None:
        self._recorder = recorder
        self._work = work
        self._history = work.history
        self._stored = trace.facts
        self._observers = [recorder.observer(clone.folder) for clone in work.history.clones]
        self._clock = recorder.clock
        self._landed: defaultdict[Landing, list[OwnCommit]] = defaultdict(list)
        holders = [own for own in work.commits if own.state != "dropped"]
        for own in work.commits:
            if own.landing:
                self._landed[own.landing].append(own)
        for landing in work.landings.values():
            # In a colleague's squash, some or all of the person's commits may have gone with the branch.
            is_squash = landing.pr and not landing.commit.is_merge
            if is_squash and landing not in self._landed and self._history.credits_person(landing.commit):
                self._landed[landing] = []
            landed = self._landed.get(landing)
            if is_squash and landed is not None and all(own.commit is not landing.commit for own in landed):
                holders.append(OwnCommit([landing.commit], files.digest(landing.commit.hash), branch=landing.branch))
        self._keys_of = cache(keys_of_folder)
        self._redone = find_redone(work.history, work.commits)
        self.origins = Origins(work.history, trace, holders)
        self._folders: dict[str, set[str]] = {}  # by an action's id, those of its files

    def record(self, start: str) -> None:
        """Store the commits and merges that were made, or have landed, from `start` on."""
        actions = self._actions()
        intake = self._recorder.intake
        for action in actions.values():
            if not action.git or max(action.day, action.git.get("landed", "")) < start:
                continue
            folders = self._folders.get(action.id, ())
            if any(intake.exclusion.covers_place("", action.project_ref, folder) for folder in folders):
                continue
            commits = list(filter(None, map(actions.get, action.git.get("holds", ()))))
            forgotten = list(filter(intake.tombstones.covers, commits))
            if any(len(forgotten) == len(commits) or action.detail.startswith(commit.detail) for commit in forgotten):
                continue  # the merge lands only forgotten commits, or has the subject of one for its title
            placed = self._recorder.on_a_kept_day(action, action.git)
            known = self._stored.get(action.id)
            if not placed or (known and _says_the_same(known, placed)):
                continue
            observer = self._recorder.observer(action.project)
            if known and known.git and known.git.get("by") in self._observers:
                observer = known.git["by"]  # a fact may be taken back only under the name of the clone that said it
            self._recorder.admit(placed, action.git, observer)

    def _actions(self) -> dict[str, Action]:
        """Return the commits and merges by id, with the stored ones whose state has changed."""
        actions = {}
        by_commit: dict[Commit, Action] = {}
        for earlier, own in zip([None, *self._work.commits], self._work.commits, strict=False):
            actions[own.id] = self._commit_action(own, earlier)
            by_commit |= dict.fromkeys(own.versions, actions[own.id])
        for revert, action in by_commit.items():  # it quotes what it takes back, so it is as private as that
            for target in filter(None, map(by_commit.get, self._work.revert_targets.get(revert, ()))):
                action.continues = sorted({*action.continues, session_key(target.session), *target.continues})
        for landing, landed in self._landed.items():
            if not landing.is_direct:
                own_squash = next((actions[own.id] for own in landed if own.commit is landing.commit), None)
                merge = own_squash or self._merge_action(landing, landed)
                self._describe_landing(merge, landing, [actions[own.id] for own in landed if own.id != merge.id])
                actions[merge.id] = merge
        self._update_stored(actions)
        # A commit that was dropped before anyone saw it on a branch is no part of the day.
        return {key: action for key, action in actions.items() if key in self._stored or _state(action) != "dropped"}

    def _commit_action(self, own: OwnCommit, earlier: OwnCommit | None) -> Action:
        commit = own.commit
        paths = list(self._history.files_of(commit))
        facts = GitFacts(state=own.state, files=len(paths))
        if own.role == "helper":
            facts["role"] = own.role
        if own.landing:
            self._add_landing(facts, own.landing, commit.authored)
            for squash, originals in own.landing.originals.items():
                if commit in originals and self._history.is_own(squash):
                    facts["squashed"] = True
        if own.state == "unmerged" and own.branch in self._redone:
            facts["redone"] = self._day(self._redone[own.branch])
        branch = own.branch or self.origins.branch_of(own.id)
        if not branch and earlier and self._is_related(earlier.commit, own):
            facts["follows"] = earlier.id
        action = self._action(own.id, "commit", commit, commit.authored, facts)
        action.continues = sorted(self.origins.sessions_of(own.id, commit.authored, branch))
        return replace(action, body=commit.body[:LONGEST_BODY], paths=paths[:MOST_PATHS], branch=branch)

    def _is_related(self, earlier: Commit, own: OwnCommit) -> bool:
        if own.state == "unmerged":  # on a detached HEAD
            return earlier.hash in own.commit.parents
        before, now = self._history.files_of(earlier).keys(), self._history.files_of(own.commit).keys()
        shares_files = bool(before & now) and 2 * len(before & now) >= min(len(before), len(now))
        return shares_files and own.commit.authored - earlier.authored < SAME_SITTING

    def _merge_action(self, landing: Landing, landed: list[OwnCommit]) -> Action:
        facts = GitFacts(state="merged")
        if landing.commit in self._work.undone or (landed and all(own.state != "merged" for own in landed)):
            facts["state"] = "reverted"
        self._add_landing(facts, landing, landing.time)
        if self._work.role_in(landing) == "helper":
            facts["role"] = "helper"
        return self._action(files.digest(landing.commit.hash), "merge", landing.commit, landing.time, facts)

    def _describe_landing(self, merge: Action, landing: Landing, commits: list[Action]) -> None:
        """Give a merge or a squash its branch and title, and the person's commits that it landed."""
        branches = [landing.branch, *(commit.branch for commit in commits), merge.branch]
        merge.branch = next(filter(None, branches), self.origins.branch_of(merge.id))
        merge.git = (merge.git or GitFacts(state="merged")) | {"holds": [commit.id for commit in commits]}
        number = f" ({landing.pr})" if landing.pr else ""
        title = "; ".join(filter(None, [landing.title, self._inner_title(landing)]))
        merge.detail = (title or merge.branch or landing.commit.subject.removesuffix(number)) + number
        for brought in landing.commits:
            for original in landing.originals.get(brought, [brought]):
                if not self._history.is_own(original):
                    merge.git["others"] = merge.git.get("others", 0) + 1
        # A title tells of all the work on its branch, so it is as private as any of that.
        sessions = self.origins.sessions_on(merge.branch, merge.moment)
        for commit in commits:
            self._folders[merge.id] |= self._folders[commit.id]
            sessions |= {session_key(commit.session), *commit.continues}
        if commits:  # a squash repeats their messages, and one of them may be forgotten
            merge.body = ""
            merge.paths = []
        sessions |= self.origins.sessions_of(merge.id, 0, "")
        merge.continues = sorted(sessions.union(merge.continues))

    def _inner_title(self, landing: Landing) -> str:
        """Of the person's pull requests into their own branch, return the title that adds most to the landing's."""
        if self._work.role_in(landing) != "author":
            return ""
        known_words = set(landing.title.casefold().split())
        new_words = {"": 0}  # by title, how many it has
        for pull in landing.inner:
            if any(map(self._history.is_own, pull.commits)):
                new_words[pull.title] = len(set(pull.title.casefold().split()) - known_words)
        return max(new_words, key=new_words.__getitem__)

    def _add_landing(self, facts: GitFacts, landing: Landing, own_time: int) -> None:
        if (day := self._day(landing.time)) != self._day(own_time):
            facts["landed"] = day
        if landing.pr:
            facts["pr"] = landing.pr
            if url := pull_request_url(self._history.forge_of(landing.commit), landing.pr):
                facts["url"] = url

    def _day(self, moment: int) -> str:
        return self._clock.day_of(datetime.fromtimestamp(moment, self._clock.zone)).isoformat()

    def _action(self, action_id: str, kind: ActionKind, commit: Commit, moment: int, facts: GitFacts) -> Action:
        top = commit.clone.folder
        folders = self._folders[action_id] = set()
        if not commit.is_merge:
            folders.update(posixpath.dirname(f"{top}/{path}") for path in self._history.files_of(commit))
        if places := set().union(*map(self._keys_of, folders)) - self._keys_of(top):
            facts["places"] = sorted(places)
        common_folder = posixpath.commonprefix([f"{folder}/" for folder in folders]).rpartition("/")[0]
        action = Action(
            id=action_id,
            time=datetime.fromtimestamp(moment, self._clock.zone),
            session=git_session(action_id),
            kind=kind,
            target=commit.hash[:HASH_DIGITS],
            ok=True,
            detail=commit.subject or commit.hash[:7],
            source=GIT,
            project=top,
            repository=commit.clone.repository,
            folder=common_folder or top,  # by which another device's `exclude` knows it
            git=facts,
        )
        action.place(self._clock)
        return action

    def _update_stored(self, actions: dict[str, Action]) -> None:
        """Add to `actions` what became of the stored ones that are not among the person's commits and merges now."""
        merges = {action.target: action for action in actions.values() if action.git and "holds" in action.git}
        squashes: dict[str, Action] = {}  # by each subject that they name
        for landing in self._landed:
            if merge := merges.get(landing.commit.hash[:HASH_DIGITS]):
                squashes |= dict.fromkeys((landing.title, *listed_subjects(landing.commit)), merge)
        for stored in self._stored.values():
            if stored.id in actions:
                continue
            squash = squashes.get(stored.detail)
            if commit := self._history.find(stored.target):
                if commit in self._work.undone and stored.git:
                    actions[stored.id] = replace(stored, git=stored.git | {"state": "reverted"})
                elif commit.hash not in self._work.landings:
                    actions[stored.id] = replace(stored, git=GitFacts(state="dropped"))
            elif squash and squash.git and _state(stored) == "unmerged" and stored.time <= squash.time:
                # It was made on another device, whose branch this clone has never had.
                squash.git["holds"].append(stored.id)
                squash.continues = sorted({*squash.continues, session_key(stored.session)})
                squash.branch = squash.branch or stored.branch
            elif _state(stored) == "unmerged" and stored.git and stored.git.get("by") in self._observers:
                actions[stored.id] = replace(stored, git=GitFacts(state="dropped"))  # git has pruned it from this clone


def _state(action: Action) -> str:
    return action.git["state"] if action.git else ""


def _says_the_same(stored: Action, new: Action) -> bool:
    if not (stored.git and new.git) or comparable_facts(stored.git) != comparable_facts(new.git):
        return False
    return stored.text == new.text and new.branch in ("", stored.branch) and set(new.continues) <= set(stored.continues)
