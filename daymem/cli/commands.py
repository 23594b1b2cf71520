"""The `daymem` command. Of the commands in `commands.txt`, only the one that runs is imported."""

import os
from datetime import date
from functools import cache
from importlib import import_module
from itertools import groupby
from pathlib import Path
from typing import Any

import click

from daymem import __version__
from daymem.cli.terminal import DateType, printable, styled
from daymem.core import config
from daymem.core.days import DayOfPeriod, is_day
from daymem.core.errors import DaymemError, describe, log
from daymem.store.migrations import open_store


class DatedCommand(click.Command):
    """Turns the text of every parameter that is a `DateType` into a date, so that all commands take the same ones."""

    def invoke(self, ctx: click.Context) -> Any:
        for parameter in sorted(self.params, key=lambda parameter: parameter.name != "today"):  # the rest count from it
            name = str(parameter.name)
            if not isinstance(parameter.type, DateType) or not parameter.type.part or ctx.params[name] is None:
                continue
            if isinstance(ctx.params[name], tuple):
                ctx.params[name] = tuple(_read_day(ctx, text, parameter.type.part) for text in ctx.params[name])
            else:
                ctx.params[name] = _read_day(ctx, ctx.params[name], parameter.type.part)
        return super().invoke(ctx)


def _read_day(ctx: click.Context, text: str, part: DayOfPeriod) -> date:
    if is_day(text):  # which needs neither the grammar nor a clock
        return date.fromisoformat(text)
    from daymem.operations.memory import open_memory
    from daymem.search.when import read_day

    today = ctx.params.get("today")
    if not isinstance(today, date):
        today = open_memory(ctx.obj, ctx.params.get("site"), for_person=True).today
    day = read_day(text, today, part)
    click.echo(styled(f"{text.strip()} is read as {day}.", dim=True), err=True)
    return day


class Lazy(click.Command):
    """Stands in for `<name>_command` in `cli/<module>.py`: a group, or a function of the store and its options."""

    def __init__(self, section: str, name: str, module: str, help: str | None = None) -> None:
        super().__init__(name, help=help, hidden=section == "Hidden")
        self.section, self.module = section, module

    def load(self) -> click.Command:
        command = getattr(import_module(f"daymem.cli.{self.module}"), f"{self.name}_command")
        if not isinstance(command, click.Group):
            return click.command(self.name, DatedCommand, help=self.help, hidden=self.hidden)(click.pass_obj(command))
        command.help = self.help
        return command


COMMANDS = []
for line in Path(__file__).with_suffix(".txt").read_text(encoding="utf-8").splitlines():
    if line.endswith(":"):
        heading = line.removesuffix(":")
    elif line.startswith(" "):
        COMMANDS.append(Lazy(heading, *line.split(maxsplit=2)))


class Commands(click.Group):
    """Lists its commands by task, and turns a failure into one line."""

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        command = self.commands.get(cmd_name)
        return command.load() if isinstance(command, Lazy) else command

    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        for title, commands in groupby(COMMANDS, lambda command: command.section):
            if title != "Hidden":
                with formatter.section(title):
                    formatter.write_dl([(str(command.name), command.get_short_help_str(70)) for command in commands])

    def invoke(self, ctx: click.Context) -> Any:
        # Each warning once: a command may bring the diary up to date before the model works, and again afterwards.
        log.printer = cache(lambda text: click.echo(f"{styled('Warning:', 'yellow')} {printable(text)}", err=True))
        try:
            return super().invoke(ctx)
        except BrokenPipeError:
            raise
        except (DaymemError, OSError) as error:
            raise click.ClickException(printable(describe(error))) from None
        except MemoryError:
            raise click.ClickException("Out of memory. Close other programs and try again; nothing was lost.") from None
        finally:
            log.printer = None


@click.group(cls=Commands, commands=COMMANDS)
@click.option("--data-dir", type=Path, help="The store. Default: DAYMEM_DIR, else day-memory in the DSH home.")
@click.option("--dsh-home", type=Path, help="Default: DSH_HOME, else ~/.dsh.")
@click.option("--env", "variables", metavar="NAME=VALUE", multiple=True, help="Set a variable, for a scheduled run.")
@click.version_option(__version__, prog_name="daymem")
@click.help_option("-h", "--help")
@click.pass_context
def cli(ctx: click.Context, data_dir: Path | None, dsh_home: Path | None, variables: tuple[str, ...]) -> None:
    """Day-by-day memory for people and their AI agents. Start with `daymem setup`, or look at `daymem demo`."""
    for variable in variables:
        name, _, value = variable.partition("=")
        if not name or not value:
            raise DaymemError("Write --env as NAME=VALUE.")
        os.environ[name] = value
    if dsh_home:
        os.environ["DSH_HOME"] = str(dsh_home)
    ctx.obj = open_store(
        data_dir or Path(os.environ.get("DAYMEM_DIR") or config.dsh_home() / "day-memory").expanduser()
    )
