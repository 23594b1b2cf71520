"""Patterns that are compiled at their first use. Compiling all at once took an eighth of the run after each turn."""

import re
from typing import AnyStr, cast


class _Uncompiled:
    def __init__(self, pattern: str | bytes, flags: int) -> None:
        self.pattern, self._flags = pattern, flags

    def __getattr__(self, name: str) -> object:
        """Asked once for each method, which is then found on the object itself."""
        method = getattr(re.compile(self.pattern, self._flags), name)
        setattr(self, name, method)
        return method


def regex(pattern: AnyStr, flags: int = 0) -> re.Pattern[AnyStr]:
    """In place of `re.compile`. Call its methods: the functions of `re` do not take it."""
    return cast(re.Pattern[AnyStr], _Uncompiled(pattern, flags))
