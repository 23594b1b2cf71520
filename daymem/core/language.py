"""The language of the demo and of an empty diary, when the person has not chosen one."""

import locale
import os
import re
import sys

VARIABLES = ("LANGUAGE", "LC_ALL", "LC_MESSAGES", "LANG")  # in gettext's order
NO_LANGUAGE = ("", "c", "posix")


def system_language() -> str:
    """Returns `zh` or `en`. Where the system names no language it is `zh`: scripts search that sample for its words."""
    name = _locale_of_environment() or _locale_of_windows()
    language = re.split("[-_.@:]", name.lower())[0]  # zh_CN.UTF-8, zh-Hans, or a list such as zh_CN:en
    if language in NO_LANGUAGE or language == "zh":
        return "zh"
    return "en"


def _locale_of_environment() -> str:
    for variable in VARIABLES:
        if name := os.environ.get(variable, "").strip(": "):
            return name
    return ""


def _locale_of_windows() -> str:
    """Returns the language of the menus, which may differ from that of dates and numbers."""
    if sys.platform == "win32":
        import ctypes

        return locale.windows_locale.get(ctypes.windll.kernel32.GetUserDefaultUILanguage(), "en")
    return ""
