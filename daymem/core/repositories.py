"""Asks `git` about a repository, which is known in every clone by its remote and first commit. It only reads."""

import os
import re
import time
from functools import cache
from pathlib import Path
from typing import NamedTuple

from daymem.core.folders import folder_text, is_on_disk, seen_from
from daymem.core.patterns import regex
from daymem.core.programs import find_program

COMMIT_DIGITS = 12
# `https://user:token@host:8443/acme/api.git`, or `git@host:acme/api.git`. A single letter is a drive.
URL = regex(r"[a-z+]+://(?:.*@)?([^/:]+)(?::\d*)?/(.+)|(?:[^/]*@)?([^/:]{2,}):(?!//)(.+)", re.IGNORECASE)
MOST_CLONES_OF_CLONES = 3
PATIENCE = 10  # seconds
# A repository's own settings may name programs. These are the ones that reading would start; `status` adds its filters.
NOTHING_TO_RUN = ("-c", "core.fsmonitor=", "-c", f"core.hooksPath={os.devnull}", "-c", "log.showSignature=false")
# No lock and no fetch, not even the one by which a partial clone gets a file that it lacks.
ONLY_READING = {"GIT_OPTIONAL_LOCKS": "0", "GIT_NO_LAZY_FETCH": "1", "GIT_ALLOW_PROTOCOL": "none"}
PERSONS_OWN = ("GIT_CONFIG_GLOBAL", "GIT_CONFIG_SYSTEM", "GIT_CONFIG_NOSYSTEM")
REST_AFTER_HANGING = 60  # seconds

_hung_at: dict[str, float] = {}  # by checkout


class Repository(NamedTuple):
    remote: str = ""  # such as `github.com/acme/api`
    first_commit: str = ""

    @property
    def text(self) -> str:
        """The form in which it is stored, which is empty if nothing is known."""
        return f"{self.remote}@{self.first_commit}" if any(self) else ""

    @classmethod
    def parse(cls, text: str) -> "Repository":
        remote, _, first_commit = text.rpartition("@")
        return cls(remote, first_commit)


def remote_address(url: str) -> str:
    """Returns a remote's host and path, which are the same for every way to reach it and hold no credentials."""
    url = folder_text(url.strip().removeprefix("file://")).partition("?")[0]
    if match := URL.fullmatch(url):
        host, path = filter(None, match.groups())
        url = f"{host.lower()}/{path.lstrip('/')}"
    return url.removesuffix(".git").rstrip("/")


def read_repository(checkout: str, expected: str = "") -> Repository:
    """`expected` is the first commit that it had. Finding that again is far quicker than walking a long history."""
    if has_any_commit(checkout, (expected,)):
        return Repository(_remote_of(checkout), expected)
    roots = []
    if not os.path.exists(f"{checkout}/.git/shallow"):  # whose oldest commit is not the first
        roots = ask_git(checkout, "rev-list", "--max-parents=0", "--first-parent", "HEAD", "--")
    return Repository(_remote_of(checkout), next(iter(roots), "")[:COMMIT_DIGITS])


def _remote_of(checkout: str) -> str:
    """Returns a checkout's remote address. A clone of a working folder has that folder's remote."""
    for _ in range(MOST_CLONES_OF_CLONES):
        lines = ask_git(checkout, "config", "--local", "--get-regexp", r"^remote\..*\.url$")
        urls = dict(re.findall("([^ \n]+) ?(.*)", "\n".join(lines)))
        url = (urls.get("remote.origin.url") or next(iter(urls.values()), "")).removeprefix("file://")
        if not url or URL.fullmatch(url):
            return remote_address(url)
        checkout = seen_from(checkout, url).removesuffix("/.git")
        if not is_on_disk(checkout):
            return ""  # a path that leads nowhere tells less than the first commit
        if not os.path.exists(f"{checkout}/.git"):
            return remote_address(checkout)
    return ""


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


def has_any_commit(checkout: str, hashes: tuple[str, ...]) -> bool:
    asked = "".join(f"{commit}\n" for commit in hashes if commit.isalnum())
    return bool(asked) and "commit" in ask_git(checkout, "cat-file", "--batch-check=%(objecttype)", lines=asked)
