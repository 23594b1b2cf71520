"""The user's own model and key through `dsh headless`, for when DSH is not running: no tools, and no log kept."""

import json
import os
import re
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

from daymem.core import config
from daymem.core.redact import redact
from daymem.core.text import one_line
from daymem.distill.model import CallFailed, CannotSee, Reply, Request, Stop, TooLong

TIMEOUT = 600  # seconds
LONGEST_QUOTE = 160  # characters of DSH's error
FAILURE_LINE = re.compile(r"^dsh: ([A-Z_0-9]+): (.*)", re.MULTILINE)
DESKTOP_COMMAND = "Programs/DeepSeek Harness/resources/runtime/cli/bin"  # below %LOCALAPPDATA%
SWITCHED_OFF = ("session-projection-cache", "session-log-deepseek", "session-title-llm", "agent-instructions")
NO_TOOLS = """export const inject = ['tools']
export function apply(ctx) {
  ctx.on('agent/created', ({ agent }) => { agent.ctx.tools.restrict({ allow: [] }) })
}
"""


def dsh_failure(code: str, message: str) -> Exception:
    """From DSH's failure code, which the bridge and `headless` both report."""
    if re.search("AUTH|CREDENTIAL|ACCOUNT_(?!QUOTA)|NO_ADAPTER", code):
        return Stop(f"DSH's model refused the API key or has none ({code}). Check the key or sign-in in DSH.")
    if "QUOTA" in code:
        return Stop(f"The balance of DSH's model is used up ({code}). Top it up, then run `daymem distill`.")
    if code == "TRANSPORT":
        return Stop("DSH cannot reach its model. Check the network; the next run tries again.")
    if code == "CONTEXT_WINDOW_EXCEEDED":
        return TooLong()
    if code == "UNSUPPORTED_CONTENT":
        return CannotSee()
    wait = 1.0 if code in ("RATE_LIMIT", "SERVER") else 0.0
    return CallFailed(one_line(redact(f"{code}: {message}"), LONGEST_QUOTE), wait)


def find_dsh(settings: config.Settings) -> str:
    if settings.dsh_command:
        found = shutil.which(os.path.expanduser(settings.dsh_command))
    else:
        folders = [os.environ.get("PATH", ""), str(Path(sys.executable).parent)]
        if local := os.environ.get("LOCALAPPDATA"):
            folders.append(str(Path(local) / DESKTOP_COMMAND))
        found = shutil.which("dsh", path=os.pathsep.join(folders))
    if not found:
        raise Stop(
            "The dsh command was not found. Start DSH, which then distills, or `daymem config set dshCommand PATH`."
        )
    return found


def _write_patch(folder: Path) -> None:
    """`distill.yml` takes the tools away, and keeps the session's log in this folder."""
    rows = [{"id": name, "disabled": True} for name in SWITCHED_OFF]
    rows += [
        {"id": "session-persistence-jsonl", "config": {"root": str(folder / "sessions")}},
        {"id": "credentials", "disabled": False},
        {"insert": [{"id": "daymem-no-tools", "name": "./no-tools.mjs"}]},
    ]
    (folder / "distill.yml").write_text(json.dumps(rows), encoding="utf-8")
    (folder / "no-tools.mjs").write_text(NO_TOOLS, encoding="utf-8")


class HeadlessRoute:
    def __init__(self, settings: config.Settings) -> None:
        self._command = find_dsh(settings)

    def __call__(self, request: Request) -> Reply:
        if request.picture:
            raise CannotSee
        with tempfile.TemporaryDirectory(prefix="daymem-", ignore_cleanup_errors=True) as scratch:
            _write_patch(Path(scratch))
            try:
                # The chat goes in on stdin: on Windows the command is a .cmd file, whose arguments a shell reads.
                done = subprocess.run(
                    [self._command, "--profile", "headless", "--patch", "distill.yml", "-"],
                    input=f"{request.system}\n\n{request.prompt}",
                    cwd=scratch,
                    env=os.environ | {"DSH_HOME": str(config.dsh_home()), "DAYMEM_DISTILLING": "1"},
                    capture_output=True,
                    encoding="utf-8",
                    errors="replace",
                    timeout=TIMEOUT,
                    creationflags=getattr(subprocess, "CREATE_NO_WINDOW", 0),  # only Windows has it
                )
            except subprocess.TimeoutExpired:
                raise CallFailed(f"dsh gave no answer within {TIMEOUT} seconds") from None
        failures = FAILURE_LINE.findall(done.stderr)
        if done.returncode and failures:
            code, message = failures[-1]
            raise dsh_failure(code, message)
        if done.returncode and not done.stdout.strip():
            raise CallFailed(f"dsh headless ended with status {done.returncode}")
        return Reply(done.stdout)
