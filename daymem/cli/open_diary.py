"""How the commands open the diary, and who gets to see its private conversations."""

from pathlib import Path

import click

from daymem.cli.terminal import is_read_by_person
from daymem.core.errors import DaymemError, log
from daymem.diary.live import LiveDiary
from daymem.site.index import SiteIndex
from daymem.site.index_files import open_index
from daymem.site.privacy_filter import with_privacy_filter
from daymem.store.folder import Store
from daymem.store.private import read_rules

private_option = click.option(
    "--private", "with_private", is_flag=True, help="Show private conversations, also in a pipe or a file."
)


def open_diary(store: Store, site: Path | None, with_private: bool) -> LiveDiary:
    """Opens the site together with what it may lack: this device's unmerged messages, and the dictionary's folder."""
    for_person = with_private or is_read_by_person()
    try:
        may_have_more = store.joined or (store.dictionary_dir / "spaces").is_dir()
    except DaymemError as error:  # reading needs only the site
        log.warning("%s", error)
        may_have_more = False
    if may_have_more:
        from daymem.operations.memory import open_memory

        return open_memory(store, site, for_person).diary
    folder = (site or store.site).expanduser()
    if for_person:
        return LiveDiary(folder, lambda: open_index(folder))
    return LiveDiary(folder, lambda: public_index(store, folder))


def public_index(store: Store, site: Path | None = None) -> SiteIndex:
    """Opens the site without its private conversations, for output that others may get to see."""
    return with_privacy_filter(open_index((site or store.site).expanduser()), read_rules(store).all)
