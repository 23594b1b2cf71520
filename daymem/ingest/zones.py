"""A time with no offset is read in the store's zone, and a message's id depends on it. The zone may have changed."""

from collections.abc import Callable
from dataclasses import replace
from datetime import datetime
from zoneinfo import ZoneInfo

from daymem.ingest.parsed_messages import ParsedMessage
from daymem.store.folder import Store
from daymem.store.messages import read_day
from daymem.store.tombstones import Tombstones, mark_of, remember_zone


class EarlierZones:
    def __init__(self, store: Store, tombstones: Tombstones) -> None:
        self._store, self._tombstones, self._clock = store, tombstones, store.settings.clock
        self._others = [ZoneInfo(name) for name in sorted(tombstones.zones - {self._clock.zone.key})]
        self._is_remembered = False
        self._stored: dict[str, set[tuple[str, datetime]]] = {}

    def as_first_read(self, said: ParsedMessage, identify: Callable[[ParsedMessage], str]) -> ParsedMessage:
        """With the time that it had when it was stored or forgotten, if it was."""
        if not self._is_remembered:
            remember_zone(self._store, self._clock.zone.key)
            self._is_remembered = True
        for zone in self._others:
            earlier = replace(said, time=said.time.replace(tzinfo=zone))
            if self._is_known(identify(earlier), earlier):
                return earlier
        return said

    def _is_known(self, identity: str, said: ParsedMessage) -> bool:
        day = self._clock.day_of(said.time).isoformat()
        if day not in self._stored:
            self._stored[day] = {(one.id, one.time) for one in read_day(self._store, day).messages}
        is_stored = (identity, said.time) in self._stored[day]
        mark = mark_of(identity, said.time)
        return is_stored or mark in self._tombstones.messages or mark in self._tombstones.refused
