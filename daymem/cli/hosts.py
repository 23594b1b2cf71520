"""Commands that connect daymem to other programs."""

import sys
from pathlib import Path

import click

from daymem.cli.terminal import json_option, say, say_all, site_option
from daymem.core.desktop import open_page
from daymem.core.errors import DaymemError
from daymem.core.files import utf8
from daymem.store.folder import Store

# The keys of `HOSTS`, which is not imported for every command.
HOST_NAMES = ("dsh", "claude-code", "codex", "opencode", "qwen", "gemini", "kimi", "pi")
host_argument = click.argument("host", type=click.Choice(HOST_NAMES, case_sensitive=False))


@click.command()
@host_argument
@click.pass_obj
def install(store: Store, host: str) -> None:
    """Give an agent the tools and the prompt text, and record its chats."""
    from daymem.hosts.connections import HOSTS

    say_all(HOSTS[host].install(store))


@click.command()
@host_argument
@click.pass_obj
def uninstall(store: Store, host: str) -> None:
    """Undo `install`. The diary stays."""
    from daymem.hosts.connections import HOSTS

    say_all(HOSTS[host].uninstall(store))


@click.command()
@site_option
@click.option("--cwd", metavar="DIR", default=".", help="The project's folder. Default: the current one.")
@click.option("--no-prompt", is_flag=True, help="Leave the prompt text out, where a hook gives it.")
@click.pass_obj
def mcp(store: Store, site: Path | None, cwd: str, no_prompt: bool) -> None:
    """Serve the tools to an MCP client, on standard input and output."""
    from daymem.hosts.hooks import current_prompt
    from daymem.hosts.mcp_server import Server

    Server(store.root, site, "" if no_prompt else current_prompt(store, site, cwd)).serve()


@click.command(hidden=True)
@click.argument("event", type=click.Choice(["start", "prompt", "compacted", "turn", "refresh"]))
@json_option
@click.pass_obj
def hook(store: Store, event: str, as_json: bool) -> None:
    """Answer a hook that `install` gave an agent.

    `start` prints the prompt text; `prompt` does so if the session lacks it, as it does once `compacted`.
    `turn` starts `refresh`, which publishes what was said.
    """
    from daymem.hosts import hooks

    if event == "refresh":
        hooks.refresh_after_turn(store)
    else:  # hosts speak UTF-8, whatever the locale
        given = b"" if sys.stdin.isatty() else sys.stdin.buffer.read()
        click.echo(utf8(hooks.answer_hook(store, event, given, as_json)), nl=False)


@click.command(hidden=True)
@click.pass_obj
def bridge(store: Store) -> None:
    """Answer one request from the DSH plugin."""
    from daymem.hosts.bridge import serve_bridge

    serve_bridge(store.root)


@click.command()
@site_option
@click.option("--port", type=click.IntRange(0, 65535), default=0, help="Default: any free one.")
@click.option("--lan", is_flag=True, help="Offer the diary alone, read-only, to the local network.")
@click.option("--host", help="With --lan: listen on this address only.")
@click.option("--no-open", is_flag=True, help="Do not open the browser.")
@click.pass_obj
def serve(store: Store, site: Path | None, port: int, lan: bool, host: str | None, no_open: bool) -> None:
    """Serve the panel and the diary, behind a secret link."""
    from daymem.panel.server import Server

    if host and not lan:
        raise DaymemError("The panel listens on this machine only. Use --host together with --lan.")
    server = Server(
        store.root, site or store.site, host or ("0.0.0.0" if lan else "127.0.0.1"), port, with_panel=not lan
    )
    say_all(server.links)
    click.echo("Whoever has this link can read the diary. Ctrl+C stops serving.", err=True)
    if not (lan or no_open):
        # Other users can see a command's arguments, so the browser gets the link from a private file.
        with store.lock():
            store.write("cache/panel.html", b"")
            (store.root / "cache" / "panel.html").chmod(0o600)
            (store.root / "cache" / "panel.html").write_bytes(
                f'<meta http-equiv="refresh" content="0;url={server.links[0]}">'.encode()
            )
        open_page(store.root / "cache" / "panel.html")
    server.run()


@click.command()
@click.argument("action", type=click.Choice(["install", "remove"]))
@click.option("--print", "only_print", is_flag=True, help="Show what would be written; change nothing.")
@click.option(
    "--scheduler", type=click.Choice(["systemd", "cron", "launchd", "windows"]), help="Default: this system's."
)
@click.pass_obj
def schedule(store: Store, action: str, only_print: bool, scheduler: str | None) -> None:
    """Have the system start `daymem run` every night."""
    from daymem.hosts import schedule

    scheduler = scheduler or schedule.default_scheduler()
    if only_print:
        say_all(schedule.show(store, scheduler))
    elif action == "remove":
        schedule.remove(store, scheduler)
        say(f"The nightly run is no longer scheduled with {scheduler}.")
    else:
        schedule.install(store, scheduler)
        say(f"Scheduled with {scheduler}, for {store.root}.")
        say_all(schedule.provide_key(store))


TITLE = "Connect it"
COMMANDS = [install, uninstall, mcp, hook, bridge, serve, schedule]
