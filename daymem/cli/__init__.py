"""The command line: parse, call, print. `commands.txt` lists every command, with the module that defines it."""

import atexit
import gc
import os
import sys

from daymem.core.workers import GC_THRESHOLD


def main() -> None:
    if not "记".encode(sys.getfilesystemencoding(), "ignore"):  # a locale in which the dictionary's files have no name
        os.execv(sys.executable, [sys.executable, "-X", "utf8", *sys.orig_argv[1:]])
    for stream in (sys.stdout, sys.stderr):
        if hasattr(stream, "reconfigure"):  # a console that is not UTF-8 shows "?" and does not crash
            stream.reconfigure(errors="replace")
    gc.set_threshold(GC_THRESHOLD)  # before the imports, which make many objects and no garbage
    atexit.register(gc.freeze)  # or Python ends by looking through all objects for cycles, several times

    from daymem.cli.commands import cli

    cli(prog_name="daymem", windows_expand_args=False)  # a query is not a file pattern
