"""A day of the store as the site carries it: `data/<date>.json`, which holds all three levels."""

from contextlib import suppress
from pathlib import Path

from daymem.core.errors import BadInput
from daymem.core.shapes import DayEntry, Json, Message
from daymem.core.text import one_line
from daymem.publish.pictures import publish_picture
from daymem.search.passages import message_url
from daymem.store.captions import read_captions
from daymem.store.entries import read_entry, read_summary
from daymem.store.folder import Store
from daymem.store.messages import read_day

PAGE_MESSAGES, PAGE_CHARACTERS = 250, 200_000


def gather_day(store: Store, site: Path, day: str, expired: bool, problems: list[str]) -> Json | None:
    """Also puts the day's pictures into the site. What cannot be read is added to `problems` and left out."""
    log = read_day(store, day)
    problems += log.problems
    entry, captions = None, {}
    try:
        entry = read_entry(store, day)
    except BadInput as error:
        problems.append(str(error))
        with suppress(BadInput):
            entry = DayEntry(summary=summary, by="user") if (summary := read_summary(store, day)) else None
    try:
        captions = read_captions(store, day)
    except BadInput as error:
        problems.append(str(error))
    if not log.messages and entry is None:
        return None
    entry = entry or DayEntry()
    messages = [message_data(message) for message in log.messages]
    for message, data in zip(log.messages, messages, strict=True):
        for name in message.images:
            try:
                picture = publish_picture(store.root / "media" / day / name, site, day)
            except BadInput as error:
                problems.append(str(error))
                continue
            caption = captions.get(picture["id"])
            data["images"].append(
                picture | ({"caption": caption["text"], "captionBy": caption["by"]} if caption else {})
            )
    number_pages(messages)
    held = {message.id for message in log.messages}
    return {
        "date": day,
        "title": entry.title or one_line(log.messages[0].text if log.messages else entry.summary, 30) or day,
        "events": [{"text": text, "message": cited if cited in held else None} for text, cited in entry.events],
        "keywords": entry.keywords,
        "entities": entry.entities,
        "aliases": entry.aliases,
        "summary": entry.summary,
        "by": entry.by,
        "digest": entry.digest,
        "inProgress": log.in_progress,
        "expired": expired,
        "messages": messages,
    }


def message_data(message: Message) -> Json:
    """Of the project only the folder's name: the path belongs to one device."""
    data = {key: value for key, value in message.to_json().items() if key not in message.extra}
    data["images"] = []
    if message.project:
        data["project"] = message.project.rstrip("/").rpartition("/")[2]
    return data


def by_session(messages: list[Json]) -> list[list[Json]]:
    sessions: dict[tuple[str, str], list[Json]] = {}
    for message in messages:
        sessions.setdefault((message["source"], message["session"]), []).append(message)
    return list(sessions.values())


def number_pages(messages: list[Json]) -> None:
    page, count, size = 1, 0, 0
    for session in by_session(messages):
        for message in session:
            if count >= PAGE_MESSAGES or size >= PAGE_CHARACTERS:
                page, count, size = page + 1, 0, 0
            count, size = count + 1, size + len(message["text"])
            if page > 1:
                message["page"] = page


def day_pictures(day: Json) -> list[Json]:
    """Each picture once, with a link to the first message that has it."""
    pictures: dict[str, Json] = {}
    for message in day["messages"]:
        for image in message["images"]:
            pictures.setdefault(image["id"], image | {"url": message_url(day["date"], message)})
    return list(pictures.values())


def shelf_item(day: Json) -> Json:
    """What the overview pages need of a day beyond its level 1."""
    projects = sorted({message["project"] for message in day["messages"] if message.get("project")})
    return {"projects": projects, "pictures": day_pictures(day)}
