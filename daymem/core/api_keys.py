"""API keys, kept for this account in a file apart from the store and the site, which are copied and synced."""

import os
from pathlib import Path

import click

from daymem.core import files
from daymem.core.config import Settings
from daymem.core.errors import DaymemError
from daymem.core.files import read_checked


def keys_file() -> Path:
    return Path(click.get_app_dir("daymem")) / "keys.json"


def endpoint_of(base_url: str) -> str:
    """Returns the scheme and host. Keys are kept by those, so that a new `baseUrl` gets no other provider's key."""
    return "/".join(base_url.lower().split("/")[:3])


def kept_keys() -> dict[str, str]:
    error = f"{keys_file()} must hold a key for each address. Remove it, and run `daymem keys set`."
    return read_checked(keys_file(), dict[str, str], {}, error)


def is_key(text: str) -> bool:
    return bool(text) and text.isascii() and text.isprintable()


def key_in_environment(settings: Settings) -> str:
    return os.environ.get(settings.api_key_env, "").strip()


def find_key(settings: Settings) -> str:
    """Returns the key for `baseUrl`, or "" if there is none, as for a local server."""
    return key_in_environment(settings) or kept_keys().get(endpoint_of(settings.base_url), "")


def keep_key(base_url: str, key: str, copied_folders: list[Path]) -> None:
    """Saves a key, unless its file would lie in one of `copied_folders`: the store and the site."""
    if not is_key(key) or " " in key:
        raise DaymemError("That is not an API key: it must be one word of ASCII characters.")
    for folder in copied_folders:
        if keys_file().resolve().is_relative_to(folder.resolve()):
            raise DaymemError(f"The key would be kept inside {folder}, and be copied with it. Move that folder first.")
    _write_keys(kept_keys() | {endpoint_of(base_url): key})


def remove_key(base_url: str) -> None:
    keys = kept_keys()
    if keys.pop(endpoint_of(base_url), None) is None:
        raise DaymemError(f"No key is kept for {base_url or 'baseUrl'}. Give an address as `daymem keys` lists it.")
    _write_keys(keys)


def _write_keys(keys: dict[str, str]) -> None:
    files.make_own_folder(keys_file().parent)  # first, so that the file is never within another account's reach
    files.write(keys_file(), files.pretty_json(keys))
    keys_file().chmod(0o600)
