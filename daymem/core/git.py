"""Asks the `git` program about a repository on this disk. Every question only reads, and runs nothing else."""

import os
from functools import cache
from pathlib import Path

from daymem.core.programs import find_program

PATIENCE = 10  # seconds


@cache
def _program() -> Path | None:
    """Never a `git.cmd`, whose arguments a shell would read."""
    return find_program("git.exe" if os.name == "nt" else "git", os.get_exec_path())


def ask_git(checkout: str, *arguments: str, lines: str = "") -> list[str]:
    """The lines of its answer. There are none without git, or if the repository cannot be read."""
    import subprocess  # which a search need not wait for

    if not (program := _program()):
        return []
    # A hook of git's may have started us, with variables that name its own repository.
    environment = {name: value for name, value in os.environ.items() if not name.startswith("GIT_")}
    try:
        answer = subprocess.run(
            [str(program), f"--git-dir={checkout}/.git", "-c", "protocol.allow=never", *arguments],
            input=lines,
            capture_output=True,
            encoding="utf-8",
            errors="replace",
            env=environment | {"GIT_NO_LAZY_FETCH": "1"},
            timeout=PATIENCE,
            creationflags=getattr(subprocess, "CREATE_NO_WINDOW", 0),
            check=True,
        )
    except (OSError, ValueError, subprocess.SubprocessError):
        return []
    return answer.stdout.splitlines()


def remote_url(checkout: str) -> str:
    """That of `origin`, or else of the first remote."""
    urls = {}
    for line in ask_git(checkout, "config", "--local", "--get-regexp", r"^remote\..*\.url$"):
        key, _, url = line.partition(" ")
        urls[key] = url
    return urls.get("remote.origin.url") or next(iter(urls.values()), "")


def first_commit(checkout: str) -> str:
    """Empty for a shallow clone, whose oldest commit is not the first."""
    if os.path.exists(f"{checkout}/.git/shallow"):
        return ""
    return next(iter(ask_git(checkout, "rev-list", "--max-parents=0", "--first-parent", "HEAD", "--")), "")


def has_commit(checkout: str, hashes: tuple[str, ...]) -> bool:
    """Whether it has any of these."""
    asked = "".join(f"{one}\n" for one in hashes if one.isalnum())
    return bool(asked) and "commit" in ask_git(checkout, "cat-file", "--batch-check=%(objecttype)", lines=asked)


def worktree_folders(checkout: str) -> list[str]:
    """Also those that were deleted without telling git."""
    lines = ask_git(checkout, "worktree", "list", "--porcelain")
    return [line.removeprefix("worktree ") for line in lines if line.startswith("worktree ")]


def branch_names(checkout: str) -> set[str]:
    """Its own, and those of its remotes."""
    own = ask_git(checkout, "for-each-ref", "--format=%(refname:lstrip=2)", "refs/heads")
    return {*own, *ask_git(checkout, "for-each-ref", "--format=%(refname:lstrip=3)", "refs/remotes")}
