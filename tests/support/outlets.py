"""Everything that leaves the person's own hands."""

import tempfile
from pathlib import Path

from support.user import tree


def what_others_get(user, queries, days):
    """By outlet. A search repeats its query, so ask for a word that stands beside the one that must not show."""
    span = f"{min(days)} to {max(days)}"
    got = {f"search {query}": user.tool("memory_search", query=query).text for query in queries}
    for day in days:
        got |= {f"read {day} {level}": user.tool("memory_read", date=day, level=level).text for level in (2, 3)}
    got["days"] = user.tool("memory_search", query=span).text
    got["report tool"] = user.tool("memory_report", when=span).text
    got["report's detail"] = user.tool("memory_report", when=span, detail=True).text
    got["report"] = user("report", span, "--json", fails=None).stdout  # a half-synced site gives none
    got["prompt"] = user("prompt").stdout
    got["project's prompt"] = user("prompt", "--cwd", "/w/shop").stdout
    commands = [("days",), *(("search", query) for query in queries), *(("read", day) for day in days)]
    got["pipe"] = "".join(user(*command, fails=None).stdout for command in commands)
    got["prompt file"] = tree(user.root / "cache").get("prompt.json", b"").decode()
    with tempfile.TemporaryDirectory() as folder:
        user("export", folder, "--conversations")
        got["export"] = b"".join(tree(Path(folder)).values()).decode(errors="replace")
    return got


def outlets_with(got, word):
    return [name for name, text in got.items() if word in text]
