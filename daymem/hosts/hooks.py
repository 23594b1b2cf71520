"""`daymem hook`: what an agent runs around a turn. The agent waits for it, so the real work goes to another process."""

import json
import os
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress

from daymem.core import files
from daymem.core.background import start_detached
from daymem.core.errors import describe
from daymem.core.programs import DISTILLING
from daymem.store.folder import Store

PROMPTED = "cache/prompted.json"  # for each recent session, a hash of the text that it has
MOST_SESSIONS = 200
LOG_DELAY = 1.5  # seconds: some hosts write the end of a turn after its hooks have run


def answer_hook(store: Store, event: str, payload: bytes, as_json: bool) -> str:
    """Returns what to print. `payload` is the host's description of the event, in JSON."""
    if os.environ.get(DISTILLING):  # an administrator's hooks cannot be turned off
        return ""
    details: dict[str, object] = {}
    with suppress(ValueError, TypeError):
        details = dict(json.loads(payload))
    session = str(details.get("session_id") or "")
    if event == "turn":
        if store.root.is_dir():  # a store that the user has removed is not made again
            start_detached(store.root, "hook", "refresh")
        return ""
    if event == "compacted":
        _note_prompted(store, session, "")
        return ""
    text = current_prompt(store, str(details.get("cwd") or "."), session)
    if event == "prompt" and session and not _note_prompted(store, session, text):
        return ""
    if as_json:
        output = {"hookEventName": details.get("hook_event_name", "SessionStart"), "additionalContext": text}
        return json.dumps({"hookSpecificOutput": output})
    return text


def current_prompt(store: Store, folder: str, session: str) -> str:
    from daymem.operations.memory import open_memory
    from daymem.operations.prompts import Prompts

    return Prompts(open_memory(store)).text(folder, session)


def _note_prompted(store: Store, session: str, text: str) -> bool:
    """Notes that a session has this text, and returns whether that is new. With no lock, it may get one twice."""
    prompted = files.read_disposable(store.root / PROMPTED)
    if prompted.pop(files.digest(session), None) == files.digest(text):
        return False
    prompted[files.digest(session)] = files.digest(text)
    if store.root.is_dir():
        files.write(store.root / PROMPTED, files.pretty_json(dict(list(prompted.items())[-MOST_SESSIONS:])))
    return True


def refresh_after_turn(store: Store) -> None:
    """Publishes what was said, without a model. However many turns end meanwhile, one process works and one waits."""
    from filelock import FileLock, Timeout

    from daymem.operations.run import refresh

    waiting = FileLock(store.root / "cache" / "turn.lock")
    try:
        waiting.acquire(blocking=False)
    except Timeout:  # the one that waits has yet to read the logs
        return
    # The queue has a lock of its own, so that the store's stays free during the delay.
    with recording_failure(store), FileLock(store.root / "cache" / "refresh.lock"):
        waiting.release()
        time.sleep(LOG_DELAY)
        refresh(store)


@contextmanager
def recording_failure(store: Store) -> Iterator[None]:
    """Keeps any failure for `status` instead of raising it, since nobody is watching. Success clears the last one."""
    from daymem.store.state import note_failure

    try:
        yield
    except Exception as error:
        note_failure(store, "maintenance", describe(error))
    else:
        note_failure(store, "maintenance", None)
