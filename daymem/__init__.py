"""Day-by-day memory for people and their AI agents. The names in `__all__` are the public interface."""

from typing import TYPE_CHECKING

from daymem.core.errors import DaymemError

if TYPE_CHECKING:
    from daymem.diary import Diary
    from daymem.diary.results import Day, Hit, Note, Results

__version__ = "0.1.0"
__all__ = ["Day", "DaymemError", "Diary", "Hit", "Note", "Results", "__version__"]


def __getattr__(name: str) -> object:
    """Imports the reader at its first use, so that a run with nothing to do does not pay for it."""
    if name not in __all__:
        raise AttributeError(f"module 'daymem' has no attribute {name!r}")
    from daymem import diary

    return getattr(diary, name)
