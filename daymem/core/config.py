"""Settings: `config.toml` in the data folder. Every key is optional."""

import os
import re
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple
from zoneinfo import ZoneInfo

from daymem.core.days import Clock, check_zone, system_zone
from daymem.core.errors import DaymemError, Phrase, log
from daymem.core.files import read_text

AGENT_DISTILLERS = ("claude-code", "codex", "pi")
CHOICES = {"distiller": ("offline", "dsh", "openai", *AGENT_DISTILLERS), "language": ("auto", "zh", "en")}
LEAST = {"maintenance_interval_minutes": 0.01, "distill_concurrency": 1, "chunk_tokens": 500}
CENTURY = 36_500  # days
MOST = {"time_decay": 1, "day_starts_at": 12, "retention_days": CENTURY, "backfill_days": CENTURY}
BOOLEANS = {"true": True, "yes": True, "on": True, "false": False, "no": False, "off": False}

Value = bool | int | float | str | tuple[str, ...]


class Settings(NamedTuple):
    """`docs/settings.md` explains each of these under its key: the name in camelCase."""

    time_zone: str = ""
    day_starts_at: int = 0
    language: str = "auto"
    site_dir: str = ""
    sources: tuple[str, ...] = ("dsh",)
    exclude: tuple[str, ...] = ()
    project_names: tuple[str, ...] = ()
    include_tool_results: bool = False
    record_actions: bool = True
    read_git: bool = True
    redact_secrets: bool = True
    retention_days: int = 0
    time_decay: float = 0.03
    max_pinned: int = 30
    recent_days_in_prompt: int = 3
    maintenance_interval_minutes: float = 30.0
    distiller: str = "offline"
    distiller_automatic: bool = False
    base_url: str = ""
    model: str = ""
    api_key_env: str = ""
    dsh_command: str = ""
    backfill_days: int = 14
    daily_token_budget: int = 500_000
    chunk_tokens: int = 24_000
    distill_concurrency: int = 3
    caption_pictures: bool = True
    dictionary: bool = True
    dictionary_dir: str = ""
    default_space: str = "日常"
    core_limit: int = 400
    confirm_core: bool = True

    @property
    def zone(self) -> ZoneInfo:
        return ZoneInfo(self.time_zone or system_zone())

    @property
    def clock(self) -> Clock:
        return Clock(self.zone, self.day_starts_at)


def key_of(name: str) -> str:
    """Returns a setting's key in the file: timeZone for time_zone."""
    return re.sub("_(.)", lambda match: match[1].upper(), name)


def _normalise(key: str) -> str:
    """Returns the same text for timeZone, time_zone and Time-Zone."""
    return key.replace("-", "").replace("_", "").replace(" ", "").lower()


DEFAULTS = Settings._field_defaults
NAMES = {_normalise(name): name for name in DEFAULTS}


def name_of(key: str) -> str:
    """Returns the name of the setting that a key means, however the key is spelt."""
    if name := NAMES.get(_normalise(key)):
        return name
    from difflib import get_close_matches

    close = get_close_matches(key, [key_of(name) for name in NAMES.values()], n=1)
    advice = f"Did you mean {close[0]}?" if close else "`daymem config get` lists them all."
    raise DaymemError(Phrase("There is no setting {}. {}", repr(key), advice))


def dsh_home() -> Path:
    return Path(os.environ.get("DSH_HOME") or Path.home() / ".dsh").expanduser().absolute()


def convert(name: str, value: object) -> Value:
    """Converts a value from the file or the command line to the setting's type. ValueError says what was expected."""
    match DEFAULTS[name]:
        case bool():
            if (word := str(value).strip().lower()) not in BOOLEANS:
                raise ValueError("true or false")
            return BOOLEANS[word]
        case int() | float():
            return _number(name, str(value))
        case tuple() if name == "project_names":
            if isinstance(value, dict):  # a TOML table says the same
                value = [f"{old}={new}" for old, new in value.items()]
            if not all(re.fullmatch(r"[^=]*[^=\s]\s*=\s*[^=\s][^=]*", pair) for pair in typed_list(value)):
                raise ValueError("a list of old=new, such as shop-v2=shop,tmp1=shop")
            return typed_list(value)
        case tuple():
            return typed_list(value)
        case _ if isinstance(value, str):
            return _text(name, value.strip())
    raise ValueError("a string")


def typed_list(value: object) -> tuple[str, ...]:
    """Reads a list, also one that is typed as `a, b` or `["a", "b"]`. `[old] therapy` is one item."""
    if isinstance(value, str):
        is_list = re.fullmatch(r"""\[(?:\s*["'].*|[^\[\]]*)\]""", value.strip(), re.DOTALL)
        typed = value.strip()[1:-1] if is_list else value
        items = re.findall(r"""\s*(?:"([^"]*)"\s*(?:,|$)|'([^']*)'\s*(?:,|$)|([^,]+))""", typed)
        value = ["".join(item) for item in items]
    if not isinstance(value, list | tuple) or not all(isinstance(item, str) for item in value):
        raise ValueError("a list of strings")
    return tuple(item.strip() for item in value if item.strip())


def _number(name: str, text: str) -> float:
    least = LEAST.get(name, 0)
    most = MOST.get(name, 10**12)
    whole = isinstance(DEFAULTS[name], int)
    if name == "day_starts_at":
        text = text.strip().removesuffix(":00").removesuffix(":00")  # as an hour is usually written
    with suppress(ValueError):
        number = float(text)
        if least <= number <= most and (number.is_integer() or not whole):
            return int(number) if whole else number
    raise ValueError(f"a {'whole ' if whole else ''}number from {least} to {most}")


def _text(name: str, value: str) -> str:
    if name in CHOICES:
        value = value.lower()
        if name == "language":
            value = re.sub("[-_].*", "", value)  # zh-CN is zh
        if value not in CHOICES[name]:
            raise ValueError("one of " + ", ".join(CHOICES[name]))
    if name == "api_key_env" and not re.fullmatch(r"(?!(?i:sk|gsk)_)([A-Za-z_]\w*)?", value):
        raise ValueError("the name of an environment variable, never the key itself")
    if name == "base_url" and not re.fullmatch(r"(https?://[^@\s?]+)?", value):
        raise ValueError("an http(s) address with no password or key in it")
    if name == "time_zone" and value:
        return check_zone(value)
    return value


def read_values(path: Path) -> dict[str, Any]:
    """Returns the settings that the file states, by name. They are `Any`, to be passed to `Settings` as keywords."""
    if not path.is_file():
        return {}
    import tomllib  # 2 ms that a device with only a site is spared

    try:
        table = tomllib.loads(read_text(path))
    except tomllib.TOMLDecodeError as error:
        problem = Phrase("{} is not valid TOML: {}. A Windows path needs 'single quotes'.", path, error)
        raise DaymemError(problem) from None
    values = {}
    for key, value in table.items():
        try:
            name = name_of(key)
            if value != "":
                values[name] = convert(name, value)
        except DaymemError as error:
            log.warning("%s: %s", path, error)
        except ValueError as error:
            raise DaymemError(f"{path}: {key} must be {error}.") from None
    return values


def with_values(path: Path, changes: Mapping[str, object]) -> bytes:
    """Returns the file with these settings changed, or removed where None. Comments and other keys stay."""
    import tomlkit

    try:
        document = tomlkit.parse(read_text(path) if path.is_file() else "")
    except tomlkit.exceptions.TOMLKitError as error:
        raise DaymemError(f"{path} is not valid TOML: {error}. Mend it in an editor.") from None
    for name, value in changes.items():
        keys_in_file = [key for key in document if _normalise(key) == _normalise(name)]
        if value is None:
            for key in keys_in_file:
                del document[key]
            continue
        try:
            checked = convert(name, value)
        except ValueError as error:
            raise DaymemError(f"{key_of(name)} must be {error}.") from None
        key = keys_in_file[-1] if keys_in_file else key_of(name)
        document[key] = list(checked) if isinstance(checked, tuple) else checked
    return tomlkit.dumps(document).encode()
