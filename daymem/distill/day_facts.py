"""What the cache knows of each day, so that planning the model's work need not read any day."""

from typing import Literal

import msgspec

from daymem.core.day_entry import EntryAuthor
from daymem.store.cache import Step


class DayFacts(msgspec.Struct, array_like=True):
    digest: str = ""  # of its talk
    by: EntryAuthor | Literal["broken", ""] = ""  # who wrote its entry; empty if it has none
    current: bool = False  # its entry was made from this talk, or by the user
    in_progress: bool = False
    sources: tuple[str, ...] = ()
    pictures: bool = False
    edited: bool = False  # the user has changed a part of its entry
    has_model_gists: bool = False  # a model has written about its conversations


# By day. The inputs are the stamps of the day's files after the offline distiller has been through them.
DAY_FACTS = Step("days", DayFacts, holds="hashes")
