"""Three devices of one person, each with its own copy of the synced folder, and a sync tool that takes its time."""

import itertools
import os
import random
import shutil

from support.user import User, tree

KILLED = 9


class Device(User):
    def __init__(self, folder):
        super().__init__(folder, sources=[])
        self.replica, self.backup = folder / "synced", folder / "backup"
        self.logs = []

    def back_up(self):
        shutil.rmtree(self.backup, ignore_errors=True)
        shutil.copytree(self.root, self.backup)

    def restore(self):
        shutil.rmtree(self.root)
        shutil.copytree(self.backup, self.root)

    def is_killed_in(self, command, at_write):
        """Runs it in a process that ends, with no clean-up, at that rename or deletion."""
        if child := os.fork():
            return os.waitstatus_to_exitcode(os.waitpid(child, 0)[1]) == KILLED
        writes = itertools.count()

        def mortal(real):
            return lambda *given, **more: os._exit(KILLED) if next(writes) == at_write else real(*given, **more)

        os.replace, os.unlink = mortal(os.replace), mortal(os.unlink)
        try:
            self(*command, fails=None)
        finally:
            os._exit(0)


def carry(writer, devices, target, share=1.0, seed=0):
    """Bring a share of what has changed to one device. A joined device owns its folder, and the writer the rest."""
    owners = {f"devices/{one.store.identity.id}/": one for one in devices}
    newest = tree(writer.replica, *owners)
    for folder, owner in owners.items():
        newest |= {name: data for name, data in tree(owner.replica).items() if name.startswith(folder)}
    held, chance = tree(target.replica), random.Random(seed)
    for name in sorted(newest.keys() | held.keys()):
        path = target.replica / name
        if newest.get(name) == held.get(name) or chance.random() >= share:
            continue
        if name in newest:
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_bytes(newest[name])
        else:
            path.unlink()
