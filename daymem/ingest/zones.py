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
        self._store, self._tombstones = store, tombstones
        self._clock = store.settings.clock
        self._others = [ZoneInfo(name) for name in sorted(tombstones.zones - {self._clock.zone.key})]
        self._is_remembered = False
        self._stored: dict[str, set[tuple[str, datetime]]] = {}

    def with_stored_time(self, message: ParsedMessage, identify: Callable[[ParsedMessage], str]) -> ParsedMessage:
        """Returns the message with the time that it had when it was stored or forgotten, if it was."""
        if not self._is_remembered:
            remember_zone(self._store, self._clock.zone.key)
            self._is_remembered = True
        for zone in self._others:
            earlier = replace(message, time=message.time.replace(tzinfo=zone))
            if self._is_known(identify(earlier), earlier):
                return earlier
        return message

    def _is_known(self, identity: str, message: ParsedMessage) -> bool:
        day = self._clock.day_of(message.time).isoformat()
        if day not in self._stored:
            self._stored[day] = {(stored.id, stored.time) for stored in read_day(self._store, day).messages}
        is_stored = (identity, message.time) in self._stored[day]
        mark = mark_of(identity, message.time)
        return is_stored or mark in self._tombstones.messages or mark in self._tombstones.refused
