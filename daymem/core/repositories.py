"""What a repository is known by, in every clone and on every device: its remote, and its first commit."""

import os
import re
from typing import NamedTuple

from daymem.core import git
from daymem.core.folders import folder_text, is_on_disk, seen_from
from daymem.core.patterns import regex

COMMIT_DIGITS = 12
# `https://user:token@host:8443/acme/api.git`, or `git@host:acme/api.git`. A single letter is a drive.
URL = regex(r"[a-z+]+://(?:.*@)?([^/:]+)(?::\d*)?/(.+)|(?:[^/]*@)?([^/:]{2,}):(?!//)(.+)", re.IGNORECASE)
MOST_CLONES_OF_CLONES = 3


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
    if git.has_commit(checkout, (expected,)):
        return Repository(_remote_of(checkout), expected)
    return Repository(_remote_of(checkout), git.first_commit(checkout)[:COMMIT_DIGITS])


def _remote_of(checkout: str) -> str:
    """Returns a checkout's remote address. A clone of a working folder has that folder's remote."""
    for _ in range(MOST_CLONES_OF_CLONES):
        url = git.remote_url(checkout).removeprefix("file://")
        if not url or URL.fullmatch(url):
            return remote_address(url)
        checkout = seen_from(checkout, url).removesuffix("/.git")
        if not is_on_disk(checkout):
            return ""  # a path that leads nowhere tells less than the first commit
        if not os.path.exists(f"{checkout}/.git"):
            return remote_address(checkout)
    return ""
