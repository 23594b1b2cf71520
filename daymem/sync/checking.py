"""The shapes that a site's files are checked against before a store takes them in."""

from daymem.core.checking import checked
from daymem.site.shapes import DiarySettings, PublishedDay

__all__ = ["DAY", "DIARY_SETTINGS", "checked"]

DAY = PublishedDay
DIARY_SETTINGS = DiarySettings
