"""Day-by-day memory for people and their AI agents. The names in `__all__` are the public interface."""

from daymem.core.errors import DaymemError
from daymem.diary import Diary
from daymem.diary.results import Day, Hit, Note, Results

__version__ = "0.1.0"
__all__ = ["Day", "DaymemError", "Diary", "Hit", "Note", "Results", "__version__"]
