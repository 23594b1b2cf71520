"""Reads a project's history from some time on, and stores the person's commits and which edits each holds."""

from collections.abc import Callable
from datetime import date, timedelta

from daymem.core.git_facts import GitFacts
from daymem.core.project_names import ProjectRef
from daymem.core.repositories import Repository
from daymem.core.shapes import Action
from daymem.ingest.git.clone import Clone
from daymem.ingest.git.facts import Facts
from daymem.ingest.git.history import History, address_key
from daymem.ingest.git.own_commits import OwnWork
from daymem.ingest.git.recorder import Recorder
from daymem.ingest.git.reverts import reverts_what_is_older
from daymem.ingest.git.trace import DAY, DAYS_BACK, Trace, is_waiting
from daymem.ingest.git.watch import GitCache


def read_history(
    clones: list[Clone],
    refs: list[ProjectRef],
    trace_since: Callable[[str], Trace],
    earliest: float,
    recorder: Recorder,
    cache: GitCache,
) -> list[Action]:
    """Return the edits that no commit holds. `earliest` is the time of the oldest commit or edit that is new."""
    earliest_day = date.fromtimestamp(min(max(earliest, DAY), recorder.now))
    # After a revert of something older than the usual reach, the whole history is read.
    for start in (max(recorder.first_day, str(earliest_day - timedelta(DAYS_BACK))), recorder.first_day):
        since = int(recorder.clock.start_of(date.fromisoformat(start)).timestamp())
        trace = trace_since(start)
        history = History(clones, since - 1, [action.target for action in (*trace.commits, *trace.facts.values())])
        if start == recorder.first_day or not reverts_what_is_older(history, since):
            break
    cache.addresses = sorted(_agents_addresses(trace, history).union(cache.addresses))
    history.own_addresses.update(cache.addresses)
    observers = [recorder.observer(clone.folder) for clone in clones]
    facts = Facts(OwnWork(history, trace, _repository_key(refs, clones)), trace, observers, recorder.clock)
    recorder.record(facts.actions(), facts.changed_paths, trace.facts, observers, start)

    uncommitted = []
    for action in trace.commits + trace.edits:
        if holder := facts.origins.holder_ids.get(action.id):
            recorder.annotate(action, GitFacts(state="committed", commit=holder))
        elif action.kind == "edit" and (action.day >= start or is_waiting(action)):
            uncommitted.append(action)
        elif action.kind == "commit" and action.day >= start:
            recorder.annotate(action, GitFacts(state="dropped" if action.target in history.whole_hashes else "absent"))
    return uncommitted


def _agents_addresses(trace: Trace, history: History) -> set[str]:
    """Return the keys of the addresses that the person's agents have committed as."""
    keys = set()
    for action in trace.commits:
        commit = history.find(action.target)
        # An agent may also amend or pick a colleague's commit. That one has another committer than author.
        if commit and commit.address == commit.committer:
            keys.add(address_key(commit.address))
    return keys


def _repository_key(refs: list[ProjectRef], clones: list[Clone]) -> str:
    """Return the project's first commit, or else its remote."""
    remote = ""
    for text in [ref.repository for ref in refs] + [clone.repository for clone in clones]:
        repository = Repository.parse(text)
        if repository.first_commit:
            return repository.first_commit
        remote = remote or repository.remote
    return remote
