"""`periods/<name>.md`: the paragraphs that a model wrote about a finished week, month or year. People may edit them."""

from daymem.core import files
from daymem.core.errors import BadInput, log
from daymem.core.periods import is_period
from daymem.store.folder import Store


def period_path(period: str) -> str:
    return f"periods/{period}.md"


def period_stamps(store: Store) -> dict[str, str]:
    by_name = {item.name.removesuffix(".md"): item for item in files.list_folder(store.root / "periods")}
    return {name: files.stamp(item) for name, item in sorted(by_name.items()) if is_period(name)}


def read_periods(store: Store) -> dict[str, str]:
    texts = {}
    for period in period_stamps(store):
        try:
            texts[period] = files.read_text(store.root / period_path(period)).strip()
        except BadInput as error:
            log.warning("%s", error)
    return texts


def period_changes(period: str, text: str) -> dict[str, bytes | None]:
    return {period_path(period): files.utf8(text.strip() + "\n")}
