"""Turns a working session of the sample into the rows that Claude Code would have logged.

A session has a `project`, a `branch`, a `day` and a time (`at`), perhaps a `title`, and `steps` of these kinds:

    { user = "…" }, { agent = "…" }               what was said
    { edit = "a.py", added = 3, removed = 1 }     `removed` may be left out
    { edit = "a.py", rejected = "why" }           an edit that the person refused
    { run = "pytest" }                            a command; with `error = "…"`, one that failed
    { restore = "a.py" }                          the edits to that file are undone
    { commit = "subject" }
    { pull_request = "title", number = 7 }
    { todo = ["…"], done = ["…"] }                the whole list; `done` may be left out
    { ask = "question", answer = "…" }
    { plan = "…" }                                a plan that the person approved
    { day = -6, at = "09:30" }                    the session goes on at that time
"""

from datetime import date, datetime, time, timedelta, tzinfo

from daymem.core import files
from daymem.core.shapes import Json

PROJECTS = "/home/demo/code"
FORGE = "https://git.example.com/demo"
RESTORE = "git restore "
REFUSAL = "The user doesn't want to proceed with this tool use. To tell you how to proceed, the user said:\n"
PERSONS_PAUSE = timedelta(minutes=6)
AGENTS_PAUSE = timedelta(seconds=35)


def transcript_rows(session: Json, name: str, monday: date, zone: tzinfo) -> list[Json]:
    transcript = Transcript(session, name, monday, zone)
    for step in session["steps"]:
        transcript.add_step(step)
    if "title" in session:
        transcript.rows.append({"type": "ai-title", "sessionId": name, "aiTitle": session["title"]})
    return transcript.rows


def moment_of(when: Json, monday: date, zone: tzinfo) -> datetime:
    return datetime.combine(monday + timedelta(when["day"]), time.fromisoformat(when["at"]), zone)


def project_folder(project: str) -> str:
    return f"{PROJECTS}/{project}"


def commit_hash(subject: str) -> str:
    return files.digest(subject, length=12)


def pull_request_url(project: str, number: int) -> str:
    return f"{FORGE}/{project}/pull/{number}"


class Transcript:
    def __init__(self, session: Json, name: str, monday: date, zone: tzinfo) -> None:
        self.rows: list[Json] = []
        self._name, self._monday, self._zone = name, monday, zone
        self._project, self._branch = session["project"], session["branch"]
        self._folder = project_folder(self._project)
        self._now = moment_of(session, monday, zone)

    def add_step(self, step: Json) -> None:
        match step:
            case {"user": text}:
                self._add_row("user", text)
            case {"agent": text}:
                self._add_row("assistant", [{"type": "text", "text": text}])
            case {"edit": _}:
                self._edit(step)
            case {"run": command, "error": error}:
                self._call("Bash", {"command": command}, f"Exit code 1\n{error}", failed=True)
            case {"run": command}:
                self._call("Bash", {"command": command}, "")
            case {"restore": path}:
                self._call("Bash", {"command": RESTORE + path}, "")
            case {"commit": subject}:
                output = f"[{self._branch} {commit_hash(subject)[:7]}] {subject}"
                self._call("Bash", {"command": f'git add -A && git commit -m "{subject}"'}, output)
            case {"pull_request": title, "number": number}:
                output = pull_request_url(self._project, number)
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
            case {"day": _}:
                self._now = moment_of(step, self._monday, self._zone)
            case _:
                raise ValueError(f"The sample has a step of no known kind: {step}")

    def _edit(self, step: Json) -> None:
        arguments = {
            "file_path": f"{self._folder}/{step['edit']}",
            "old_string": "\n".join(["old"] * step.get("removed", 0)),  # daymem only counts the lines
            "new_string": "\n".join(["new"] * step.get("added", 0)),
        }
        if "rejected" in step:
            self._call("Edit", arguments, REFUSAL + step["rejected"], failed=True)
        else:
            self._call("Edit", arguments, "The file has been updated.")

    def _call(self, tool: str, arguments: Json, result: str, failed: bool = False) -> None:
        key = f"toolu_{files.digest(self._name, len(self.rows), length=24)}"
        self._add_row("assistant", [{"type": "tool_use", "id": key, "name": tool, "input": arguments}])
        self._add_row("user", [{"type": "tool_result", "tool_use_id": key, "content": result, "is_error": failed}])

    def _add_row(self, role: str, content: str | list[Json]) -> None:
        is_typed = isinstance(content, str)
        self._now += PERSONS_PAUSE if is_typed else AGENTS_PAUSE
        self.rows.append(
            {
                "type": role,
                "uuid": f"{self._name}-{len(self.rows)}",
                "sessionId": self._name,
                "cwd": self._folder,
                "gitBranch": self._branch,
                "timestamp": self._now.isoformat(),
                "message": {"role": role, "content": content},
            }
        )
