"""What git and the forges write when they merge, and where a forge shows a pull request."""

import re
from typing import NamedTuple

from daymem.core.patterns import regex

# Each is matched at the start of a message. A title is in the first line of the body unless the wording has its own.
BODY_TITLE = r".*(?:\n+(?!See merge request|Approved-by:|\* commit '|# Conflicts)(?P<title>.+))?"
WORDINGS = [
    regex(pattern)
    for pattern in (
        # Bitbucket Data Center, older and newer
        rf"Merge pull request (?P<pr>#\d+) in \S+ from (?P<branch>\S+) to {BODY_TITLE}",
        r"Pull request (?P<pr>#\d+): (?P<title>.*)(?:\s+Merge in \S+ from (?P<branch>\S+))?",
        # GitHub
        rf"Merge pull request (?P<pr>[#!]\d+)(?: from (?:[^/\s]+/)?(?P<branch>\S+))?{BODY_TITLE}",
        # Gitea and Forgejo
        r"Merge pull request '(?P<title>.*)' \((?P<pr>[#!]\d+)\) from (?:\S+:)?(?P<branch>\S+)",
        # Gitee
        r"(?P<pr>!\d+) (?P<title>.*?)(?:\s+Merge pull request !\d+ from [^/\n]+/(?P<branch>\S+)|\n|$)",
        # Bitbucket Cloud
        rf"Merged in (?P<branch>\S+) \(pull request (?P<pr>#\d+)\){BODY_TITLE}",
        # Azure DevOps
        r"Merged PR (?P<number>\d+): (?P<title>.*)",
        # GitLab; then git itself, whose body is no title
        rf"Merge branch '(?P<branch>[^']+)' into '{BODY_TITLE}",
        r"Merge (?:remote-tracking branch '[^/']+/|branch '|branches '|tag '|commit ')(?P<branch>[^']+)'",
        r"Merge (?:branch )?(?:origin/|upstream/)?(?P<branch>[\w./-]+)(?: (?:in)?to \S+)?(?:\n|$)",
        r"Squashed commit of the following:",
        # A squash on GitHub, or a merge that is named after its pull request
        r"(?P<title>.*) \((?P<pr>[#!]\d+)\) *(?:\n|$)",
    )
]
GITLAB_NUMBER = regex(r"^See merge request \S*?(!\d+)", re.MULTILINE)
PULL_REQUEST_PATHS = {
    "github.com": "pull",
    "gitlab.com": "-/merge_requests",
    "gitee.com": "pulls",
    "bitbucket.org": "pull-requests",
    "codeberg.org": "pulls",
}


class MergeMessage(NamedTuple):
    title: str  # empty if it has none
    branch: str = ""
    pr: str = ""  # such as "#118" or "!12"


def read_merge_message(message: str) -> MergeMessage:
    """Parse the message of a merge or a squash. In an unknown wording, the subject is the title."""
    fields = {"title": message.partition("\n")[0]}
    for wording in WORDINGS:
        if match := wording.match(message):
            fields = match.groupdict("")
            break
    pr = f"!{fields['number']}" if "number" in fields else fields.get("pr", "")
    if gitlab := GITLAB_NUMBER.search(message):
        pr = gitlab[1]
    title = fields.get("title", "").strip()
    branch = fields.get("branch", "")
    if "/" in title and title.casefold() == re.sub("[-_]", " ", branch).casefold():
        title = title.rpartition("/")[2].capitalize()  # where nobody gives one, GitHub makes "Feat/gift cards"
    return MergeMessage(title, branch, pr)


def is_issue(remote: str, label: str) -> bool:
    """Whether a label such as "#5" names an issue, as it does where merge requests are written with "!"."""
    return label.startswith("#") and remote.startswith(("gitlab.", "gitee."))


def pull_request_url(remote: str, pr: str) -> str:
    """Return nothing for an unknown host: its name may be an alias of ssh's, and its port is not known."""
    host, _, path = remote.partition("/")
    if host not in PULL_REQUEST_PATHS or not re.fullmatch(r"[\w./-]+", path):
        return ""
    return f"https://{remote}/{PULL_REQUEST_PATHS[host]}/{pr[1:]}"
