"""A person with a real repository, whose commits have chosen dates."""

import os
import shutil
import subprocess
from datetime import datetime, timedelta

from support.claude import Session
from support.user import need

ME, COLLEAGUE = "Lin <lin@example.com>", "Sam <sam@example.com>"
WEEK, NEXT_WEEK = "2026-W37", "2026-W38"  # from Monday 7 and Monday 14 September


class Shop:
    """Times are in UTC, as for a `Session`. Each step is five minutes after the last."""

    def __init__(self, user, home, default="main", remote="git@github.com:acme/shop.git", name="shop"):
        need(shutil.which("git"), "git is not installed")
        self.user, self.folder, self.default, self._count = user, home / name, default, 0
        (home / ".gitconfig").write_text("[user]\nname = Lin\nemail = lin@example.com\n", encoding="utf-8")
        self.folder.mkdir(parents=True)
        user.configure(sources=[])
        self.at("2026-08-01").git("init", "-b", default)
        self.commit(f"Start {name}", {"README.md": name}, by=COLLEAGUE)
        if remote:
            self.git("remote", "add", "origin", remote)
        self.at("2026-09-07").session("hello").user("Hello").run("ls").give(user)

    def at(self, moment):
        self.time = datetime.fromisoformat(moment if "T" in moment else f"{moment}T04:00")
        return self

    def git(self, *arguments, by=ME, folder=None):
        self.time += timedelta(minutes=5)
        name, address = by.removesuffix(">").split(" <")
        person = {"NAME": name, "EMAIL": address, "DATE": f"{self.time.isoformat()}Z"}
        variables = {f"GIT_{role}_{key}": value for role in ("AUTHOR", "COMMITTER") for key, value in person.items()}
        command = ["git", *map(str, arguments)]
        done = subprocess.run(command, cwd=folder or self.folder, env=os.environ | variables, capture_output=True)
        assert not done.returncode, done.stderr.decode()
        return done.stdout.decode().strip()

    def write(self, path, text=None, lines=3):
        self._count += 1
        text = text or "".join(f"value_{self._count}_{line} = {line}\n" for line in range(lines))
        (self.folder / path).parent.mkdir(parents=True, exist_ok=True)
        with (self.folder / path).open("a", encoding="utf-8", newline="") as file:
            file.write(text)

    def commit(self, message, files=None, by=ME, lines=3):
        """`files` are names, or names with the text to add. By default it is one new file."""
        files = files or [f"file{self._count}.py"]
        for path in files:
            self.write(path, files[path] if isinstance(files, dict) else None, lines)
        self.git("add", "-A")
        self.git("commit", "-m", message, by=by)
        return self.git("rev-parse", "--short=7", "HEAD")

    def branch(self, name, *subjects, by=ME):
        """From the default branch. It stays checked out."""
        self.git("checkout", "-b", name, self.default)
        return [self.commit(subject, by=by) for subject in subjects]

    def merge(self, branch, message=None, by=COLLEAGUE, into=None):
        self.git("checkout", into or self.default)
        self.git("merge", "--no-ff", *(("-m", message) if message else ("--no-edit",)), branch, by=by)
        return self.git("rev-parse", "--short=7", "HEAD")

    def pull_request(self, number, branch, title, *subjects):
        self.branch(branch, *subjects or [f"Work on {branch}"])
        return self.merge(branch, f"Merge pull request #{number} from acme/{branch}\n\n{title}")

    def squash(self, branch, message, by=ME):
        self.git("checkout", self.default)
        self.git("merge", "--squash", branch)
        self.git("commit", "-m", message, by=by)
        return self.git("rev-parse", "--short=7", "HEAD")

    def session(self, name, branch=None):
        branch = branch or self.git("branch", "--show-current")
        return Session(name, self.time.isoformat(), self.folder.as_posix(), branch)

    def work(self, name, request, *paths):
        """An agent edits these files, and commits nothing."""
        session = self.session(name).user(request)
        for path in paths:
            self.write(path)
            session.edit(path)
        session.agent("Done.").give(self.user)
        self.time = session.time
        return session

    def commit_all(self, message):
        self.git("add", "-A")
        self.git("commit", "-m", message)
        return self.git("rev-parse", "--short=7", "HEAD")

    def report(self, when=WEEK, today="2026-09-20"):
        """Of this project, after a run."""
        self.user("run")
        projects = self.user.json("report", when, "--today", today)["projects"]
        return projects[0] if projects else {"done": [], "open": [], "explored": [], "decided": []}

    def lines(self, when=WEEK, today="2026-09-20"):
        report = self.report(when, today)
        return {key: [item["text"] for item in report[key]] for key in ("done", "open", "explored") if report[key]}


def subjects(item):
    return [commit["subject"] for commit in item["commits"]]
