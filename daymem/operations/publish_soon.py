"""Publishes what an agent has saved. A build may wait for the lock, or read every day, so another process makes it."""

from pathlib import Path
from threading import Thread

from daymem.core.background import start_detached
from daymem.operations.publish import publish
from daymem.site import paths
from daymem.store.folder import Store

PATIENCE = 4.0  # seconds


def publish_soon(store: Store, site: Path) -> bool:
    """Start a build and wait a little for it. Returns whether it has ended well. The lock must not be held."""
    if not (site / paths.WRITER).exists():  # the first run will make the site, or its drive is away
        return False
    try:
        process = start_detached(store.root, "publish", str(site))
    except OSError:
        return False
    waiter = Thread(target=process.wait, daemon=True)  # which also collects a process that ends later
    waiter.start()
    waiter.join(PATIENCE)
    return process.returncode == 0


def publish_in_turn(store: Store, site: Path) -> bool:
    """However much is saved meanwhile, one process builds and one waits. Returns False if it is left to that one."""
    from filelock import FileLock, Timeout

    waiting = FileLock(store.root / "cache" / "publish.lock")
    try:
        waiting.acquire(blocking=False)
    except Timeout:
        return False
    try:
        with store.lock():
            waiting.release()
            publish(store, site)
    finally:
        waiting.release()
    return True
