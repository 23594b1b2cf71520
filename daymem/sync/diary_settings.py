"""The settings that protect a diary travel with it, so that they hold on whichever device writes it."""

from daymem.core.config import Settings
from daymem.core.exclusion import Exclusion
from daymem.site.shapes import DiarySettings
from daymem.store.arrivals import Arrivals, add_to_day
from daymem.store.cache import remove_talk
from daymem.store.folder import Store
from daymem.store.messages import DayLog, read_day
from daymem.store.state import editing_state
from daymem.store.tombstones import read_tombstones


def adopt_settings(store: Store, theirs: Settings) -> list[str]:
    """Merge another diary's settings so that both keep their protection. Returns the names of those that changed."""
    ours = store.settings
    retentions = [days for days in (ours.retention_days, theirs.retention_days) if days]
    exclude = ours.exclude + theirs.exclude
    implied = set(Exclusion(exclude).repositories) - set(ours.exclude)
    merged = {
        "exclude": tuple(pattern for pattern in dict.fromkeys(exclude) if pattern not in implied),
        "redact_secrets": ours.redact_secrets or theirs.redact_secrets,
        "retention_days": min(retentions, default=0),
        "project_names": tuple(dict.fromkeys(ours.project_names + theirs.project_names)),
    }
    changes = {name: value for name, value in merged.items() if value != getattr(ours, name)}
    if changes:
        store.configure(**changes)
    with editing_state(store) as state:
        state.cutoff = ""  # retention meets days that it has not seen, so a large drop must be confirmed again
    return list(changes)


def settings_in_site(published: DiarySettings | None) -> Settings:
    """Return the settings that a site carries. A site of an earlier format has none."""
    if not published:
        return Settings(redact_secrets=False)
    return Settings(
        exclude=(*published["exclude"], *published["excludedRepositories"]),
        redact_secrets=published["redactSecrets"],
        retention_days=published["retentionDays"],
        project_names=tuple(published["projectNames"]),
    )


def hide_excluded(store: Store, exclusion: Exclusion, in_site: set[str]) -> int:
    """Hide what the diary excludes and does not have yet, so that it stays out of the site. Counts the messages."""
    summary_only = read_tombstones(store).summary_only
    count = 0
    for day in store.day_stamps("l3", "inbox", "actions"):
        log = read_day(store, day).only(lambda item: item.id not in in_site and exclusion.covers(item))
        if not log.is_empty:
            to_hide = DayLog(day, hidden=log.messages, hidden_actions=log.actions).to_hide
            remove_talk(store.root, [day])
            add_to_day(store, day, Arrivals(to_hide=to_hide, are_excluded=day not in summary_only))
            count += len(log.messages)
    return count
