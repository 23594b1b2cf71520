"""`daymem demo`: the real pipeline on an invented sample, in a temporary store.

Each language has its own: chats and notes in `life-*.toml`, and sessions, commits and merges in `work-*.toml`.
The sample's days count from this week's Monday, so that 上周三 has an answer whenever the demo is run.
The pictures are no photographs: `tests/support/demo_pictures.py` draws them.
"""

import hashlib
import tempfile
import tomllib
from datetime import date, datetime, timedelta
from itertools import cycle
from pathlib import Path

from daymem.core import files
from daymem.core.changes import SaveEntry, WriteJournal
from daymem.core.shapes import Caption, Json
from daymem.demo.work import add_work, write_log
from daymem.dictionary.entry_files import SPACE_FILE, FolderEntryFiles
from daymem.operations.change import apply_change
from daymem.operations.run import ingest, refresh
from daymem.publish.built_files import remove_site
from daymem.search.calendar import add_months
from daymem.site.writer import known_writer
from daymem.store import pins
from daymem.store.folder import Store
from daymem.store.messages import set_caption
from daymem.store.migrations import open_store

SAMPLE = Path(__file__).parent
IDENTITY = "demo"  # the same each time, so that the demo may replace its own site and no other
QUESTIONS = {"zh": "上周三下午我们在改什么", "en": "what broke on Wednesday last week"}  # a first search to try


def build_demo(site: Path, language: str = "zh") -> int:
    life = tomllib.loads(files.read_text(SAMPLE / f"life-{language}.toml"))
    work = tomllib.loads(files.read_text(SAMPLE / f"work-{language}.toml"))
    with tempfile.TemporaryDirectory(prefix="daymem-demo-", ignore_cleanup_errors=True) as folder:
        store = open_store(Path(folder) / "store")
        with store.lock():
            store.identify(store.identity._replace(id=IDENTITY))
            store.configure(sources=[], read_git=False, site_dir=str(site), dictionary_dir="dictionary")
            store.configure(language=language, default_space=life["space"]["name"])
            _add_chats(store, Path(folder), life["chat"])
            add_work(store, Path(folder), work, _day(0, store.today()))
            _add_notes(store, life)
            if (writer := known_writer(site)) and writer.store == IDENTITY:
                remove_site(store, site)  # or this store would take in the earlier demo's days
            return refresh(store).days


def _day(when: int | str, today: date) -> date:
    """Reads a day of the sample: a number of days from this week's Monday, "today", or else a year ago."""
    if isinstance(when, int):
        return today + timedelta(when - today.weekday())
    return today if when == "today" else add_months(today, -12)


def _add_chats(store: Store, folder: Path, chats: list[Json]) -> None:
    rows = []
    captions = []
    for number, chat in enumerate(chats):
        day = _day(chat["day"], store.today())
        start = datetime.fromisoformat(f"{day}T{chat['at']}")
        about = {"session": f"demo-{number}", "title": chat["title"], "project": chat.get("project")}
        images = []
        for name, caption in chat.get("pictures", {}).items():
            (folder / f"{name}.jpg").write_bytes(data := (SAMPLE / "pictures" / f"{name}.jpg").read_bytes())
            images.append(f"{name}.jpg")
            captions.append((str(day), hashlib.sha256(data).hexdigest(), caption))
        for turn, (role, text) in enumerate(zip(cycle(["user", "assistant"]), chat["turns"])):
            time = start + timedelta(minutes=turn // 2 * 9, seconds=turn % 2 * 40)
            rows.append({"time": time.isoformat(), "role": role, "text": text, "images": images, **about})
            images = []  # only the first turn has them
    ingest(store, [write_log(folder / "chat.jsonl", rows)])
    for on_day, picture, text in captions:
        set_caption(store, on_day, picture, Caption(text, "user"))


def _add_notes(store: Store, sample: Json) -> None:
    # The default space first, or saving an entry would give it a Chinese description.
    space = sample["space"]
    text = f"---\nname: {space['name']}\ndescription: {space['description']}\n---\n"
    FolderEntryFiles(store.dictionary_dir, space["name"]).write(f"{space['name']}/{SPACE_FILE}", text)
    today = store.today()
    pinned = pins.pins(store)
    for text in sample["pins"]:
        pins.add_pin(store, pinned, text, str(today))
    store.commit(pinned.changes())
    for entry in sample["entry"]:
        apply_change(store, SaveEntry(date=str(today), **entry))
    for note in sample["journal"]:
        day = str(_day(note["day"], today))
        apply_change(store, WriteJournal(date=day, first=day, last=day, text=note["text"]))
