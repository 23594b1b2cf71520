"""The command line: parse, call, print. A command imports what it needs when it runs, so that `search` starts fast."""

import atexit
import gc
import logging
import os
import sys
from collections.abc import Iterator
from importlib import import_module
from pathlib import Path
from types import ModuleType
from typing import Any

import click

from daymem import __version__
from daymem.cli.terminal import WarningPrinter, printable
from daymem.core import config
from daymem.core.errors import DaymemError, describe, log
from daymem.core.workers import GC_THRESHOLD
from daymem.store.migrations import open_store

MODULES = ("starting", "working", "reading", "reporting", "sharing", "keeping", "dictionary", "hosts")


def command_modules() -> Iterator[ModuleType]:
    """Imported one by one, so that `run` and `search` do not pay for those after their own."""
    return (import_module(f"daymem.cli.{name}") for name in MODULES)


class Commands(click.Group):
    """Lists its commands by task, and turns a failure into one line."""

    def list_commands(self, ctx: click.Context) -> list[str]:
        return [command.name for module in command_modules() for command in module.COMMANDS]

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        for module in command_modules():
            self.commands.update({command.name: command for command in module.COMMANDS})
            if cmd_name in self.commands:
                break
        return self.commands.get(cmd_name)

    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        for module in command_modules():
            with formatter.section(module.TITLE):
                shown = [command for command in module.COMMANDS if not command.hidden]
                formatter.write_dl([(command.name, command.get_short_help_str(70)) for command in shown])

    def invoke(self, ctx: click.Context) -> Any:
        try:
            return super().invoke(ctx)
        except BrokenPipeError:
            raise
        except (DaymemError, OSError) as error:
            raise click.ClickException(printable(describe(error))) from None
        except MemoryError:
            raise click.ClickException("Out of memory. Close other programs and try again; nothing was lost.") from None


@click.group(cls=Commands)
@click.option("--data-dir", type=Path, help="The store. Default: DAYMEM_DIR, else day-memory in the DSH home.")
@click.option("--dsh-home", type=Path, help="Default: DSH_HOME, else ~/.dsh.")
@click.option("--env", "variables", metavar="NAME=VALUE", multiple=True, help="Set a variable, for a scheduled run.")
@click.version_option(__version__, prog_name="daymem")
@click.help_option("-h", "--help")
@click.pass_context
def cli(ctx: click.Context, data_dir: Path | None, dsh_home: Path | None, variables: tuple[str, ...]) -> None:
    """Day-by-day memory for people and their AI agents. Start with `daymem setup`, or look at `daymem demo`."""
    for name, _, value in (one.partition("=") for one in variables):
        if not name or not value:
            raise DaymemError("Write --env as NAME=VALUE.")
        os.environ[name] = value
    if dsh_home:
        os.environ["DSH_HOME"] = str(dsh_home)
    ctx.obj = open_store(data_dir or config.default_data_dir())


def main() -> None:
    if not "记".encode(sys.getfilesystemencoding(), "ignore"):  # a locale in which the dictionary's files have no name
        os.execv(sys.executable, [sys.executable, "-X", "utf8", *sys.orig_argv[1:]])
    gc.set_threshold(GC_THRESHOLD)
    for stream in (sys.stdout, sys.stderr):
        if hasattr(stream, "reconfigure"):  # a console that is not UTF-8 shows "?" and does not crash
            stream.reconfigure(errors="replace")
    log.addHandler(WarningPrinter(logging.WARNING))
    log.propagate = False
    atexit.register(gc.freeze)  # or Python ends by looking through all objects for cycles, several times
    cli(prog_name="daymem", windows_expand_args=False)  # a query is not a file pattern
