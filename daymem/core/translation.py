"""Translation by one gettext catalogue, `locale/zh.po`, which `tests/support/catalogue.py` keeps up to date."""

import gettext
import locale
import os
import re
import sys
from contextlib import suppress
from functools import cache

from daymem.core import files
from daymem.core.errors import Phrase

VARIABLES = ("LANGUAGE", "LC_ALL", "LC_MESSAGES", "LANG")  # in gettext's order


def system_language() -> str:
    """Returns `zh` or `en`. Where the system names no language it is `zh`: scripts search that sample for its words."""
    names = [os.environ.get(variable, "").strip(": ") for variable in VARIABLES]
    name = next(filter(None, names), "") or _locale_of_windows()
    language = re.split("[-_.@:]", name.lower())[0]  # zh_CN.UTF-8, zh-Hans, or a list such as zh_CN:en
    return "zh" if language in ("zh", "", "c", "posix") else "en"


def _locale_of_windows() -> str:
    """Returns the language of the menus, which may differ from that of dates and numbers."""
    if sys.platform == "win32":
        import ctypes

        return locale.windows_locale.get(ctypes.windll.kernel32.GetUserDefaultUILanguage(), "en")
    return ""


@cache
def _catalogue(language: str) -> gettext.NullTranslations:
    if language != "zh":
        return gettext.NullTranslations()
    with (files.PACKAGE / "locale" / "zh.mo").open("rb") as file:
        return gettext.GNUTranslations(file)


class Translator:
    """Name it `translate`: the catalogue is collected from the calls of that name and of `Phrase`."""

    def __init__(self, language: str) -> None:
        self.language = language

    def __call__(self, text: str, *values: object, context: str = "") -> str:
        """Translate a text and fill in its `{}`. `context` tells apart two meanings of the same English."""
        if isinstance(text, Phrase):
            return self(text.id, *(self(value) if isinstance(value, Phrase) else value for value in text.values))
        catalogue = _catalogue(self.language)
        translated = catalogue.pgettext(context, text) if context else catalogue.gettext(text)
        return translated.format(*values) if values else translated


def phrase_json(text: str) -> object:
    """Return a Phrase as `[id, *values]`, and any other text as it is."""
    return [text.id, *map(phrase_json, text.values)] if isinstance(text, Phrase) else text


def read_phrase(stored: object, english: str = "") -> str:
    """Undo `phrase_json`. Return `english` if it is missing, as in an earlier release's files, or damaged."""
    if isinstance(stored, list):
        with suppress(LookupError, ValueError, TypeError, AttributeError):
            return Phrase(stored[0], *map(read_phrase, stored[1:]))
    return stored if isinstance(stored, str) else english
