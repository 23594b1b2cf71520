"""`daymem keys`: the API key of an endpoint."""

import sys

import click

from daymem.cli.terminal import is_attended, say, say_all
from daymem.core.errors import DaymemError, log
from daymem.store.folder import Store


@click.group(invoke_without_command=True)
@click.pass_context
def keys(ctx: click.Context) -> None:
    """Keep the API key of baseUrl for every run; list the addresses that have one."""
    from daymem.core.api_keys import kept_keys, keys_file

    if not ctx.invoked_subcommand:
        say_all([f"{endpoint}  in {keys_file()}" for endpoint in kept_keys()] or ["No key is kept."])


@keys.command("set")
@click.pass_obj
def set_key(store: Store) -> None:
    """Ask for the key, or read it from a pipe. It is kept for this account only, outside the store and the site."""
    from daymem.core.api_keys import endpoint_of, keep_key, key_in_environment, keys_file

    if not (url := store.settings.base_url):
        raise DaymemError("A key is kept for its endpoint. First run `daymem config set baseUrl URL`.")
    if is_attended():
        key = click.prompt(f"The API key for {endpoint_of(url)}", hide_input=True, err=True)
    else:
        key = sys.stdin.buffer.read().decode("utf-8-sig", "replace")
    keep_key(url, key.strip(), [store.root, store.site])
    say(f"The key for {endpoint_of(url)} is kept in {keys_file()}.")
    if key_in_environment(store.settings) not in ("", key.strip()):
        log.warning("Wherever %s is set, as it is here, that is used instead.", store.settings.api_key_env)


@keys.command("remove")
@click.argument("url", required=False)
@click.pass_obj
def remove_kept_key(store: Store, url: str | None) -> None:
    """Delete the key of baseUrl, or of another address."""
    from daymem.core.api_keys import remove_key

    remove_key(url or store.settings.base_url)
    say("The key is removed.")
