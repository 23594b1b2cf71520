"""The user's own model and key through `dsh headless`, for when DSH is not running: no tools, and no log kept."""

import json
import os
import re
import shutil
import sys
from pathlib import Path

from daymem.core import config, files
from daymem.core.errors import Phrase
from daymem.core.programs import DISTILLING, find_program
from daymem.core.shapes import Json
from daymem.distill.model import LONGEST_REPLY, CallFailed, CannotSee, Reply, Request, Stop
from daymem.distill.programs import AGENT_SETUPS, empty_folder, run_program
from daymem.distill.providers import cause_of, excerpt, failure_of

TIMEOUT = 600  # seconds
DESKTOP_COMMAND = "Programs/DeepSeek Harness/resources/runtime/cli/bin"  # below %LOCALAPPDATA%
PLUGIN = Path(__file__).with_name("dsh_call.mjs")
HTTP_STATUS = {"INVALID_REQUEST": 400, "HTTP_404": 404, "RATE_LIMIT": 429}  # by DSH's code
CAUSE_OF_CODE = {"CONTEXT_WINDOW_EXCEEDED": "context", "UNSUPPORTED_CONTENT": "blind"}


def dsh_failure(code: str, message: str) -> Exception:
    """Return the error for DSH's failure code, which the bridge and `headless` both report, and its message."""
    cause = cause_of(HTTP_STATUS.get(code, 500), message)
    if "QUOTA" in code or cause == "balance":
        return Stop(Phrase("The balance of DSH's model is used up ({}). Top it up, then run `daymem distill`.", code))
    if re.search("AUTH|CREDENTIAL|ACCOUNT_|NO_ADAPTER", code):
        return Stop(Phrase("DSH's model refused the API key or has none ({}). Check the key or sign-in in DSH.", code))
    if cause == "model":
        return Stop(Phrase("The provider does not know DSH's default model ({}). Choose another in DSH.", code))
    if code == "TRANSPORT":
        return Stop(Phrase("DSH cannot reach its model. Check the network; the next run tries again."))
    return failure_of(CAUSE_OF_CODE.get(code, cause), excerpt(f"{code}: {message}"))


def dsh_reply(reply: Json) -> Reply:
    """Read what the plugin or `dsh_call.mjs` has gathered of the model's stream. A failure with no cost is raised."""
    finish = reply.get("finish") or {}
    usage = reply.get("usage") or {}
    failure = None
    if error := finish.get("failure"):
        failure = dsh_failure(str(error.get("code")), str(error.get("message")))
    if failure and not usage:
        raise failure
    sent = sum(usage.get(key, 0) for key in ("inputTokens", "cacheReadTokens", "cacheWriteTokens"))
    cut_off = finish.get("kind") == "max-tokens"
    return Reply(reply.get("text", ""), cut_off, sent, usage.get("outputTokens"), failure=failure)


class HeadlessRoute:
    def __init__(self, settings: config.Settings) -> None:
        folders = [*os.get_exec_path(), str(Path(sys.executable).parent)]
        if local := os.environ.get("LOCALAPPDATA"):
            folders.append(str(Path(local) / DESKTOP_COMMAND))
        program = find_program(os.path.expanduser(settings.dsh_command or "dsh"), folders)
        if not program:
            problem = Phrase(
                "The dsh command was not found. Start DSH, which then distills, or `daymem config set dshCommand PATH`."
            )
            raise Stop(problem)
        self._command = [str(program), "--profile", "headless", "--patch", "distill.yml"]

    def __call__(self, request: Request) -> Reply:
        if request.picture:
            raise CannotSee("dsh headless takes no pictures")
        environment = os.environ | {"DSH_HOME": str(config.dsh_home()), DISTILLING: "1"}
        call = {"system": request.system, "prompt": request.prompt, "maxTokens": LONGEST_REPLY}
        with empty_folder() as folder:  # in files, since on Windows a shell would read the chat, were it an argument
            (folder / "distill.yml").write_text(json.dumps(AGENT_SETUPS["dsh"]["patch"]), encoding="utf-8")
            (folder / "request.json").write_text(json.dumps(call), encoding="utf-8")
            shutil.copyfile(PLUGIN, folder / PLUGIN.name)
            try:
                finished = run_program(self._command, folder, environment, TIMEOUT)
            except OSError as error:
                problem = Phrase("{} does not start ({}). Check dshCommand.", self._command[0], error.strerror)
                raise Stop(problem) from None
            reply = files.read_disposable(folder / "reply.json")
        if reply:
            return dsh_reply(reply)
        if finished is None:
            raise CallFailed(Phrase("dsh gave no answer within {} seconds", TIMEOUT))
        raise CallFailed(Phrase("dsh headless ended with status {}", finished.returncode))
