"""Every command, with its help text. Only the module of the one that runs is imported, and `--help` imports none."""

import os
from functools import cache
from importlib import import_module
from itertools import chain
from pathlib import Path
from typing import Any

import click

from daymem import __version__
from daymem.cli.terminal import print_warning, printable
from daymem.core.config import default_data_dir
from daymem.core.errors import DaymemError, describe, log
from daymem.store.migrations import open_store


class Lazy(click.Command):
    """Stands in for the command that `cli/<module>.py` defines as `<name>_command`."""

    def __init__(self, name: str, module: str, help: str = "") -> None:
        super().__init__(name, help=help)
        self.module = module

    def load(self) -> click.Command:
        command: click.Command = getattr(import_module(f"daymem.cli.{self.module}"), f"{self.name}_command")
        command.help = self.help or command.help
        return command


SECTIONS = {
    "Start here": [
        Lazy("setup", "setup", "Find your agents, build their diary, and connect them."),
    ],
    "Make the diary": [
        Lazy("demo", "setup", "Build a sample diary and open it. Your own store is not touched."),
        Lazy("run", "run", "Ingest, distill and build: bring the diary up to date."),
        Lazy("ingest", "run", "Read a DSH home, a log or an export; with no path, the sources."),
        Lazy("distill", "run", "Summarise days: offline, and by the model if you have chosen one."),
        Lazy("build", "run", "Write the site from the store."),
        Lazy("status", "status", "Show sources, days, spending and failures, and what to do next."),
        Lazy("config", "config", "Show or change settings."),
        Lazy("keys", "config", "Keep the API key of baseUrl for every run; list the addresses that have one."),
    ],
    "Read it": [
        Lazy("search", "search", "Ask in your own words, and get the day."),
        Lazy("read", "read", "Show one day."),
        Lazy("days", "read", "List the days, newest first."),
        Lazy("open", "read", "Open the diary, or one day, in the browser."),
        Lazy("prompt", "hook", "Print the text that joins an agent's prompt."),
    ],
    "Report your work": [
        Lazy(
            "report",
            "report",
            "Say what landed and what is in progress; this week by default. A chosen model writes it.",
        ),
        Lazy("standup", "report", "The same, since your last working day."),
        Lazy("close", "report", 'Take a task out of "In progress"; without ID, list those.'),
        Lazy("projects", "report", "List the projects, the latest first."),
    ],
    "Pass it on": [
        Lazy("export", "export", "Write the diary as Markdown daily notes for Obsidian."),
        Lazy("share", "export", "Write a conversation, a day or a report as one HTML file."),
    ],
    "Decide what is kept": [
        Lazy("note", "note", "Add your own words or a photo to a day."),
        Lazy("title", "note", "Give a day your own title; an empty one undoes that."),
        Lazy("pin", "pin", "Put one fact into every prompt."),
        Lazy("unpin", "pin", "Take a pin out of the prompt."),
        Lazy("pins", "pin", "List the pins."),
        Lazy("proposals", "pin", "List what a model has proposed; accept or ignore it."),
        Lazy("caption", "note", "Caption a picture; no model will replace it."),
        Lazy("forget", "forget", "Remove something from the store and the site, for good."),
        Lazy("private", "forget", "Keep conversations from agents, models, reports and exports."),
        Lazy("join", "join", "Add this device's chats to a diary that another device writes."),
        Lazy("takeover", "join", "Restore a diary from its site, and become its writer."),
        Lazy("merge", "join", "Join another store into this one, with nothing lost."),
    ],
    "The dictionary": [
        Lazy("recall", "dictionary", "Look up a topic, as the agent's memory_recall does."),
        Lazy("audit", "dictionary", "Find duplicates and gaps in the dictionary."),
        Lazy("migrate", "dictionary", "Move a dictionary from the tree layout before v7; a preview by default."),
    ],
    "Connect it": [
        Lazy("install", "install", "Give an agent the tools and the prompt text, and record its chats."),
        Lazy("uninstall", "install", "Undo `install`. The diary stays."),
        Lazy("mcp", "serve", "Serve the tools to an MCP client, on standard input and output."),
        Lazy("serve", "serve", "Serve the panel and the diary, behind a secret link."),
        Lazy("schedule", "install", "Have the system start `daymem run` every night."),
    ],
}
HIDDEN = [Lazy("hook", "hook"), Lazy("bridge", "serve")]  # what `install` writes into other programs' settings


class Commands(click.Group):
    """Lists its commands by task, and turns a failure into one line."""

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        command = self.commands.get(cmd_name)
        return command.load() if isinstance(command, Lazy) else command

    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        for title, commands in SECTIONS.items():
            with formatter.section(title):
                formatter.write_dl([(str(command.name), command.get_short_help_str(70)) for command in commands])

    def invoke(self, ctx: click.Context) -> Any:
        # Each warning once: a command may bring the diary up to date before the model works, and again afterwards.
        log.printer = cache(print_warning)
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


@click.group(cls=Commands, commands=list(chain(*SECTIONS.values(), HIDDEN)))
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
    ctx.obj = open_store(data_dir or default_data_dir())
