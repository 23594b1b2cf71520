"""Real repositories."""

import shutil
import subprocess

from support.user import need


def git(folder, *arguments):
    need(shutil.which("git"), "git is not installed")
    identity = ("-c", "user.name=Demo", "-c", "user.email=demo@example.com", "-c", "init.defaultBranch=main")
    done = subprocess.run(["git", *identity, *map(str, arguments)], cwd=folder, capture_output=True, check=True)
    return done.stdout.decode().strip()


def commit(folder, subject):
    git(folder, "commit", "--allow-empty", "-m", subject)
    return git(folder, "rev-parse", "--short", "HEAD")


def repository(folder, remote=""):
    """With a first commit of its own."""
    folder.mkdir(parents=True, exist_ok=True)
    git(folder, "init")
    commit(folder, f"Start {folder}")
    if remote:
        git(folder, "remote", "add", "origin", remote)
    return folder


def worktree(main, folder, branch):
    git(main, "worktree", "add", "-b", branch, folder)
    return folder
