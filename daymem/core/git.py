"""Asks the `git` program about a repository on this disk. Every question only reads, and runs nothing else."""

import os
import time
from functools import cache
from pathlib import Path

from daymem.core.programs import find_program

PATIENCE = 10  # seconds
# A repository's own settings may name programs. These are the ones that reading would start; `status` adds its filters.
NOTHING_TO_RUN = ("-c", "core.fsmonitor=", "-c", f"core.hooksPath={os.devnull}", "-c", "log.showSignature=false")
# No lock and no fetch, not even the one by which a partial clone gets a file that it lacks.
ONLY_READING = {"GIT_OPTIONAL_LOCKS": "0", "GIT_NO_LAZY_FETCH": "1", "GIT_ALLOW_PROTOCOL": "none"}
PERSONS_OWN = ("GIT_CONFIG_GLOBAL", "GIT_CONFIG_SYSTEM", "GIT_CONFIG_NOSYSTEM")
REST_AFTER_HANGING = 60  # seconds

_hung_at: dict[str, float] = {}  # by checkout


class GitFailed(Exception):
    pass


@cache
def _program() -> Path | None:
    """Finds git, but never a `git.cmd`, whose arguments a shell would read."""
    return find_program("git.exe" if os.name == "nt" else "git", os.get_exec_path())


def run_git(checkout: str, *arguments: str, lines: str = "", patience: int = PATIENCE, any_owner: bool = False) -> str:
    """Returns what git prints for the input `lines`. It refuses another user's repository, unless `any_owner`."""
    import subprocess  # which a search need not wait for

    if not (program := _program()):
        raise GitFailed("git is not installed")
    if checkout in _hung_at and time.monotonic() - _hung_at[checkout] < REST_AFTER_HANGING:
        raise GitFailed("git does not answer")
    # A hook of git's may have started us, with variables that name its own repository.
    environment = {name: value for name, value in os.environ.items() if name[:4] != "GIT_" or name in PERSONS_OWN}
    environment["GIT_CEILING_DIRECTORIES"] = os.path.dirname(checkout)
    place = [f"--git-dir={checkout}/.git"] if any_owner else ["-C", checkout]
    try:
        answer = subprocess.run(
            [str(program), *place, *NOTHING_TO_RUN, *arguments],
            input=lines.encode("utf-8", "replace"),
            capture_output=True,
            env=environment | ONLY_READING,
            timeout=patience,
            creationflags=getattr(subprocess, "CREATE_NO_WINDOW", 0),
        )
    except subprocess.TimeoutExpired:
        _hung_at[checkout] = time.monotonic()
        raise GitFailed("git does not answer") from None
    except (OSError, ValueError) as error:
        raise GitFailed(str(error)) from None
    if answer.returncode:
        complaint = answer.stderr.decode("utf-8", "replace").strip().partition("\n")[0]
        raise GitFailed(complaint or f"git ended with {answer.returncode}")
    return answer.stdout.decode("utf-8", "replace")


def ask_git(checkout: str, *arguments: str, lines: str = "", any_owner: bool = True) -> list[str]:
    """Returns the lines that git prints. There are none without git, or if the repository cannot be read."""
    try:
        return rows_of(run_git(checkout, *arguments, lines=lines, any_owner=any_owner))
    except GitFailed:
        return []


def rows_of(answer: str) -> list[str]:
    """Splits at line feeds. `splitlines` would also cut at characters that a branch's name may hold."""
    return answer.split("\n")[:-1]


def remote_url(checkout: str) -> str:
    """Returns the URL of `origin`, or else of the first remote."""
    urls = {}
    for line in ask_git(checkout, "config", "--local", "--get-regexp", r"^remote\..*\.url$"):
        key, _, url = line.partition(" ")
        urls[key] = url
    return urls.get("remote.origin.url") or next(iter(urls.values()), "")


def first_commit(checkout: str) -> str:
    """Returns the first commit's hash. It is empty for a shallow clone, whose oldest commit is not the first."""
    if os.path.exists(f"{checkout}/.git/shallow"):
        return ""
    return next(iter(ask_git(checkout, "rev-list", "--max-parents=0", "--first-parent", "HEAD", "--")), "")


def has_commit(checkout: str, hashes: tuple[str, ...]) -> bool:
    """Tells whether the repository has any of these commits."""
    asked = "".join(f"{commit}\n" for commit in hashes if commit.isalnum())
    return bool(asked) and "commit" in ask_git(checkout, "cat-file", "--batch-check=%(objecttype)", lines=asked)


def worktree_folders(checkout: str) -> list[str]:
    """Lists the worktrees, also those that were deleted without telling git."""
    lines = ask_git(checkout, "worktree", "list", "--porcelain")
    return [line.removeprefix("worktree ") for line in lines if line.startswith("worktree ")]


def branch_names(checkout: str) -> set[str]:
    """Lists the repository's own branches, and those of its remotes."""
    own = ask_git(checkout, "for-each-ref", "--format=%(refname:lstrip=2)", "refs/heads")
    return {*own, *ask_git(checkout, "for-each-ref", "--format=%(refname:lstrip=3)", "refs/remotes")}
