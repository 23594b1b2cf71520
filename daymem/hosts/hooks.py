"""`daymem hook`: what an agent runs around a turn. The agent waits for it, so the real work goes to another process."""

import json
import os
import subprocess
import sys
import time
from contextlib import suppress
from pathlib import Path

from daymem.core import files
from daymem.core.errors import describe
from daymem.core.programs import DISTILLING
from daymem.core.shapes import Json
from daymem.hosts import own_command
from daymem.store.failures import note_failure
from daymem.store.folder import Store

PROMPTED = "cache/prompted.json"  # for each recent session, a hash of the text that it has
MOST_SESSIONS = 200
LOG_DELAY = 1.5  # seconds: some hosts write the end of a turn after its hooks have run


def answer_hook(store: Store, event: str, given: bytes, as_json: bool) -> str:
    """What to print. `given` is the host's description of the event."""
    if os.environ.get(DISTILLING):  # an administrator's hooks cannot be turned off
        return ""
    about: Json = {}
    with suppress(ValueError, TypeError):
        about = dict(json.loads(given))
    session = str(about.get("session_id") or "")
    if event == "turn":
        _start_refresh(store)
        return ""
    if event == "compacted":
        _note_prompted(store, session, "")
        return ""
    text = current_prompt(store, None, str(about.get("cwd") or "."))
    if event == "prompt" and session and not _note_prompted(store, session, text):
        return ""
    if as_json:
        output = {"hookEventName": about.get("hook_event_name", "SessionStart"), "additionalContext": text}
        return json.dumps({"hookSpecificOutput": output})
    return text


def current_prompt(store: Store, site: Path | None, folder: str) -> str:
    from daymem.diary.prompt import prompt_text
    from daymem.operations.memory import open_memory

    memory = open_memory(store, site)
    return prompt_text(memory.prompt_sources(), memory.today, folder)


def _note_prompted(store: Store, session: str, text: str) -> bool:
    """Whether this text is new to the session. It takes no lock: at worst a session gets the text twice."""
    prompted = files.read_disposable(store.root / PROMPTED)
    if prompted.pop(files.digest(session), None) == files.digest(text):
        return False
    prompted[files.digest(session)] = files.digest(text)
    if store.root.is_dir():
        files.write(store.root / PROMPTED, files.pretty_json(dict(list(prompted.items())[-MOST_SESSIONS:])))
    return True


def _start_refresh(store: Store) -> None:
    """In a process that outlives the host, shares no pipe with it and holds no project's folder open."""
    if not store.root.is_dir():  # a store that the user has removed is not made again
        return

    def start(flags: int = 0) -> None:
        subprocess.Popen(
            own_command(store.root, "hook", "refresh"),
            stdin=subprocess.DEVNULL,
            stdout=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,
            cwd=store.root,
            start_new_session=True,
            creationflags=flags,
        )

    if sys.platform == "win32":
        apart = subprocess.CREATE_NO_WINDOW | subprocess.CREATE_NEW_PROCESS_GROUP
        try:
            start(apart | subprocess.CREATE_BREAKAWAY_FROM_JOB)
        except PermissionError:  # the host's job does not let its processes leave
            start(apart)
    else:
        start()


def refresh_after_turn(store: Store) -> None:
    """Publish what was said, without a model. However many turns end meanwhile, one process works and one waits."""
    from filelock import FileLock, Timeout

    from daymem.operations.run import refresh

    waiting = FileLock(store.root / "cache" / "turn.lock")
    try:
        waiting.acquire(blocking=False)
    except Timeout:  # the one that waits has yet to read the logs
        return
    try:
        # The queue has a lock of its own, so that the store's stays free during the delay.
        with FileLock(store.root / "cache" / "refresh.lock"):
            waiting.release()
            time.sleep(LOG_DELAY)
            refresh(store)
    except Exception as error:  # nobody is watching, so `status` must learn of it
        note_failure(store, "maintenance", describe(error))
    else:
        note_failure(store, "maintenance", None)
