"""Turns the sample's work into what Claude Code would have logged and what git would have said.

So the demo needs no repository and no git. The head of `work-en.toml` describes the sample.
"""

from collections import defaultdict
from datetime import date, datetime, time, timedelta, tzinfo
from pathlib import Path

from msgspec.structs import replace

from daymem.core import files
from daymem.core.git_facts import GIT, GitFacts, git_session
from daymem.core.private import session_key
from daymem.core.shapes import Action, ActionKind, Json
from daymem.operations.run import ingest
from daymem.store.arrivals import Arrival, Arrivals, add_to_day
from daymem.store.folder import Store
from daymem.store.messages import DayLog, read_day

PROJECTS = "/home/demo/code/"
PULL_REQUEST = "https://git.example.com/demo/{}/pull/{}"
RESTORE = "git restore "
REFUSAL = "The user doesn't want to proceed with this tool use. To tell you how to proceed, the user said:\n"
PERSONS_PAUSE = timedelta(minutes=6)
AGENTS_PAUSE = timedelta(seconds=35)
TRUNK = "main"


def moment_of(when: Json, monday: date, zone: tzinfo) -> datetime:
    return datetime.combine(monday + timedelta(when["day"]), time.fromisoformat(when["at"]), zone)


class Transcript:
    def __init__(self, session: Json, name: str, monday: date, zone: tzinfo) -> None:
        self.rows: list[Json] = []
        self._name = name
        self._project, self._branch = session["project"], session["branch"]
        self._folder = PROJECTS + self._project
        for step in [session, *session["steps"]]:
            if "day" in step:
                self._now = moment_of(step, monday, zone)
            else:
                self._add_step(step)
        if "title" in session:
            self.rows.append({"type": "ai-title", "sessionId": name, "aiTitle": session["title"]})

    def _add_step(self, step: Json) -> None:
        match step:
            case {"user": text}:
                self._add_row("user", text)
            case {"agent": text}:
                self._add_row("assistant", [{"type": "text", "text": text}])
            case {"edit": path}:
                old = "\n".join(["old"] * step.get("removed", 0))  # daymem only counts the lines
                new = "\n".join(["new"] * step.get("added", 0))
                arguments = {"file_path": f"{self._folder}/{path}", "old_string": old, "new_string": new}
                if "rejected" in step:
                    self._call("Edit", arguments, REFUSAL + step["rejected"], failed=True)
                else:
                    self._call("Edit", arguments, "The file has been updated.")
            case {"run": command, "error": error}:
                self._call("Bash", {"command": command}, f"Exit code 1\n{error}", failed=True)
            case {"run": command}:
                self._call("Bash", {"command": command}, "")
            case {"restore": path}:
                self._call("Bash", {"command": RESTORE + path}, "")
            case {"commit": subject}:
                output = f"[{self._branch} {files.digest(subject)[:7]}] {subject}"
                self._call("Bash", {"command": f'git add -A && git commit -m "{subject}"'}, output)
            case {"pull_request": title, "number": number}:
                output = PULL_REQUEST.format(self._project, number)
                self._call("Bash", {"command": f'gh pr create --title "{title}" --fill'}, output)
            case {"todo": pending}:
                todos = [{"content": text, "status": "completed"} for text in step.get("done", [])]
                todos += [{"content": text, "status": "pending"} for text in pending]
                self._call("TodoWrite", {"todos": todos}, "Todos have been modified successfully.")
            case {"ask": question, "answer": answer}:
                output = f'User has answered your questions: "{question}"="{answer}". You can now continue.'
                self._call("AskUserQuestion", {"questions": [{"question": question}]}, output)
            case {"plan": plan}:
                self._call("ExitPlanMode", {"plan": plan}, "User has approved your plan.")
            case _:
                raise ValueError(f"The sample has a step of no known kind: {step}")

    def _call(self, tool: str, arguments: Json, result: str, failed: bool = False) -> None:
        key = f"toolu_{files.digest(self._name, len(self.rows), length=24)}"
        self._add_row("assistant", [{"type": "tool_use", "id": key, "name": tool, "input": arguments}])
        self._add_row("user", [{"type": "tool_result", "tool_use_id": key, "content": result, "is_error": failed}])

    def _add_row(self, role: str, content: str | list[Json]) -> None:
        self._now += PERSONS_PAUSE if isinstance(content, str) else AGENTS_PAUSE
        row = {"type": role, "uuid": f"{self._name}-{len(self.rows)}", "timestamp": self._now.isoformat()}
        where = {"sessionId": self._name, "cwd": self._folder, "gitBranch": self._branch}
        self.rows.append({**row, **where, "message": {"role": role, "content": content}})


def write_log(path: Path, rows: list[Json]) -> Path:
    path.write_bytes(files.utf8("".join(files.compact_json(row) + "\n" for row in rows)))
    return path


def add_work(store: Store, folder: Path, sample: Json, monday: date) -> None:
    """Stores the sample's sessions, then its commits and merges."""
    zone = store.settings.zone
    paths = []
    for number, session in enumerate(sample["session"]):
        name = f"demo-work-{number}"
        paths.append(write_log(folder / f"{name}.jsonl", Transcript(session, name, monday, zone).rows))
    ingest(store, paths)
    logs = [read_day(store, day) for day in sorted(store.day_stamps("actions"))]
    projects = {session["project"]: _Project(session["project"], logs) for session in sample["session"]}
    for commit in sample["commit"]:
        time = moment_of(commit, monday, zone)
        projects[commit["project"]].add_commit(commit["subject"], commit["branch"], time, commit["files"])
    for merge in sample["merge"]:
        projects[merge["project"]].merge(merge, moment_of(merge, monday, zone))
    by_day: defaultdict[str, Arrivals] = defaultdict(Arrivals)
    for project in projects.values():
        for action in project.changes + project.annotated:
            by_day[action.day].items.append(Arrival(action))
    for day, arrivals in by_day.items():
        add_to_day(store, day, arrivals)


class _Project:
    def __init__(self, name: str, logs: list[DayLog]) -> None:
        """Makes a commit of each that the logs show, and notes what became of every edit."""
        self._name = name
        self._folder = PROJECTS + name
        self.changes: list[Action] = []  # git's commits and merges
        self.annotated: list[Action] = []  # the agent's edits and commits, with what became of each
        branches: dict[str, str] = {}
        actions = []
        for log in logs:
            branches |= {message.session: message.branch for message in log.messages}
            actions += [action for action in log.actions if action.project == self._folder]
        waiting: defaultdict[str, list[Action]] = defaultdict(list)  # edits, by branch
        for action in actions:
            branch = branches[action.session]
            if action.kind == "commit":
                edits = waiting.pop(branch, [])
                commit = self.add_commit(action.detail, branch, action.time, len({edit.target for edit in edits}))
                commit.continues = sorted({session_key(logged.session) for logged in (action, *edits)})
                self._annotate([action, *edits], GitFacts(state="committed", commit=commit.id))
            elif action.kind == "edit" and action.ok:
                waiting[branch].append(action)
            elif action.target.startswith(RESTORE):
                undone = [edit for edit in waiting[branch] if edit.target == action.target.removeprefix(RESTORE)]
                self._annotate(undone, GitFacts(state="dropped"))
                waiting[branch] = [edit for edit in waiting[branch] if edit not in undone]
        for edits in waiting.values():
            self._annotate(edits, GitFacts(state="uncommitted"))

    def merge(self, merge: Json, time: datetime) -> None:
        label = f"#{merge['number']}"
        facts = GitFacts(state="merged", pr=label, url=PULL_REQUEST.format(self._name, merge["number"]))
        if merge.get("helped"):
            facts["role"] = "helper"
        commits = [commit for commit in self.changes if commit.branch == merge["branch"]]
        action = self._add_change("merge", f"{merge['title']} ({label})", merge["branch"], time)
        action.git = facts | {"holds": [commit.id for commit in commits]}
        for commit in commits:
            action.continues = sorted({*action.continues, session_key(commit.session), *commit.continues})
            commit.git = (commit.git or facts) | facts
            if commit.day != action.day:
                commit.git["landed"] = action.day

    def add_commit(self, subject: str, branch: str, time: datetime, file_count: int) -> Action:
        commit = self._add_change("commit", subject, branch, time)
        commit.git = GitFacts(state="merged" if branch == TRUNK else "unmerged", files=file_count)
        return commit

    def _add_change(self, kind: ActionKind, subject: str, branch: str, time: datetime) -> Action:
        identity = files.digest(self._name, subject)
        action = Action(
            id=identity,
            time=time,
            session=git_session(identity),
            kind=kind,
            target=files.digest(subject, length=12),
            ok=True,
            detail=subject,
            source=GIT,
            project=self._folder,
            folder=self._folder,
            branch="" if branch == TRUNK else branch,
        )
        self.changes.append(action)
        return action

    def _annotate(self, actions: list[Action], facts: GitFacts) -> None:
        self.annotated += [replace(action, git=facts) for action in actions]
