"""`daymem recall`, `audit` and `migrate`: the commands for the dictionary."""

from pathlib import Path

import click

from daymem.agent.tools import call_tool
from daymem.cli.terminal import counted, json_option, say, say_all, say_json, site_option
from daymem.core.errors import DaymemError
from daymem.dictionary.audit import KINDS, audit
from daymem.dictionary.entry_files import folder_entry_files
from daymem.dictionary.migrate import apply_migration, plan_migration
from daymem.operations.memory import open_memory
from daymem.operations.publish import publish
from daymem.site import paths
from daymem.store.folder import Store


@click.argument("topic")
@click.option("--space", help="Default: defaultSpace.")
@click.option("--limit", type=click.IntRange(1, 5), default=3, show_default=True, help="How many entries.")
@site_option
def recall_command(store: Store, topic: str, space: str | None, limit: int, site: Path | None) -> None:
    answer = call_tool(store.root, site, "memory_recall", {"topic": topic, "space": space, "limit": limit})
    if answer.failed:
        raise DaymemError(answer.text)
    say(answer.text)


@click.option("--cross", is_flag=True, help="Also compare the entries of a space with each other.")
@json_option
def audit_command(store: Store, cross: bool, as_json: bool) -> None:
    memory = open_memory(store)
    findings = audit(memory.entry_files, memory.core_limit, cross, memory.today)
    if as_json:
        say_json([finding._asdict() for finding in findings])
        return
    spaces = memory.entry_files.spaces()
    entries = sum(len(memory.entry_files.entries(space)) for space in spaces)
    say(f"Spaces: {len(spaces)}. Entries: {entries}. Findings: {len(findings)}.")
    for kind, meaning in KINDS.items():
        if lines := [f"  {finding.where} {finding.detail}".rstrip() for finding in findings if finding.kind == kind]:
            say_all([f"\n{kind} ({meaning})", *lines])


@click.option("--apply", is_flag=True, help="Back up the folder, then carry the plan out.")
def migrate_command(store: Store, apply: bool) -> None:
    entry_files = folder_entry_files(store)
    moves, left_alone = plan_migration(entry_files)
    for move in moves:
        say(f"{move.source} → " + " › ".join(filter(None, (entry_files.default_space, move.entry, move.section))))
    say_all(f"Left alone, as not this dictionary's: {name}" for name in left_alone)
    if not moves:
        say(f"Nothing to migrate in {entry_files.root}.")
    elif apply:
        say(f"Moved {counted(len(moves), 'file')}. The backup is {apply_migration(entry_files, moves, store.today())}.")
        if open_memory(store).is_writer and (store.site / paths.WRITER).exists():
            publish(store)
    else:
        say("That was a preview. `daymem migrate --apply` backs the folder up and carries it out.")
