"""`daymem serve`, `mcp` and `bridge`. Each imports only its own server, since an agent waits for the last two."""

from pathlib import Path

import click

from daymem.cli.terminal import say_all, site_option
from daymem.core.desktop import open_page
from daymem.core.errors import DaymemError
from daymem.store.folder import Store

REDIRECT_PAGE = "cache/panel.html"


@click.command()
@site_option
@click.option("--port", type=click.IntRange(0, 65535), default=0, help="Default: any free one.")
@click.option("--lan", is_flag=True, help="Offer the diary alone, read-only, to the local network.")
@click.option("--host", help="With --lan: listen on this address only.")
@click.option("--no-open", is_flag=True, help="Do not open the browser.")
@click.pass_obj
def serve_command(store: Store, site: Path | None, port: int, lan: bool, host: str | None, no_open: bool) -> None:
    from daymem.panel.server import Server

    if host and not lan:
        raise DaymemError("The panel listens on this machine only. Use --host together with --lan.")
    default_host = "0.0.0.0" if lan else "127.0.0.1"
    server = Server(store.root, site or store.site, host or default_host, port, with_panel=not lan)
    say_all(server.links)
    click.echo("Whoever has this link can read the diary. Ctrl+C stops serving.", err=True)
    if not (lan or no_open):
        _open_secret_link(store, server.links[0])
    server.run()


def _open_secret_link(store: Store, link: str) -> None:
    """Gives the browser the link through a private file, since other users can see a command's arguments."""
    page = store.root / REDIRECT_PAGE
    with store.lock():
        store.write(REDIRECT_PAGE, b"")
        page.chmod(0o600)
        page.write_bytes(f'<meta http-equiv="refresh" content="0;url={link}">'.encode())
    open_page(page)


@click.command()
@site_option
@click.option("--cwd", metavar="DIR", default=".", help="The project's folder. Default: the current one.")
@click.option("--no-prompt", is_flag=True, help="Leave the prompt text out, where a hook gives it.")
@click.pass_obj
def mcp_command(store: Store, site: Path | None, cwd: str, no_prompt: bool) -> None:
    from daymem.hosts.hooks import current_prompt
    from daymem.hosts.mcp_server import Server

    instructions = "" if no_prompt else current_prompt(store, site, cwd)
    Server(store.root, site, instructions).serve()


@click.command(hidden=True)
@click.pass_obj
def bridge_command(store: Store) -> None:
    """Answer one request from the DSH plugin."""
    from daymem.hosts.bridge import serve_bridge

    serve_bridge(store)
