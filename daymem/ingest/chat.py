"""Gathers one session of an agent. Its source tells it what was said, and what each tool did."""

from collections.abc import Iterable, Sequence
from datetime import datetime

from daymem.core.shapes import Json, MessageKind, Role
from daymem.ingest.logs import Line, Log
from daymem.ingest.parsed import Actions, Call, ParsedCall, ParsedItem, ParsedMessage, Reply, TodoList, edit
from daymem.ingest.pictures import Picture


class Chat:
    """The base class for reading one session's log. Override `read_row`, and call the `add_` methods from it.

    `session`, `folder` and `title` describe the whole log, so their last value holds for every item. `branch` holds
    from the current row on. A message's id comes from its time, role and text, so what a fork copied is stored once.
    """

    def __init__(self, log: Log, session: str = "", folder: str = "") -> None:
        self.log, self.session, self.folder = log, session, folder
        self.title = self.branch = ""
        self.where = ""  # the row that is being read
        self.of_subagent = False  # `session` is then its parent's
        self.origin: tuple[str, datetime] | None = None  # of a fork: the session that it copied, and until when
        self._todos = TodoList()
        self._items: list[ParsedItem] = []
        self._waiting: dict[str, Call] = {}
        self._rows_of_call: list[Line] = []  # of the call that ended last

    def read_row(self, row: Json) -> None:
        """A source's subclass adds what a row tells, if it uses `read`."""
        raise NotImplementedError

    def read(self) -> list[ParsedItem]:
        """Passes each row to `read_row`. Those that change a fact about the whole session are kept for a bookmark."""
        for number, row in self.log.rows():
            self.where = str(number)
            before = self.facts()
            self.log.attempt(number, self.read_row, row)
            for name, value in self.facts().items():
                if value != before[name]:
                    self.log.keep_only(name)
        self.log.of_subagent = self.of_subagent
        self.log.allow_resume(self.facts())
        return self.finish()

    def facts(self) -> dict[str, object]:
        return {name: getattr(self, name) for name in ("session", "folder", "title", "of_subagent", "origin")}

    def add_message(
        self, time: datetime, role: Role, text: str, pictures: Sequence[Picture] = (), kind: MessageKind = ""
    ) -> None:
        if text.strip() or pictures:
            self._add(ParsedMessage(time, role, text.strip(), pictures=list(pictures), kind=kind))

    def add_edit(self, time: datetime, path: str, ok: bool = True) -> None:
        """Adds the edit of a file, for a log that tells of it in one row."""
        self.add_actions(path, Call("edit", {}, time), edit(path, ok))

    def add_command(self, time: datetime, typed: str) -> None:
        """Adds `/review the cart`, in place of the prompt that it expands to. One without arguments says nothing."""
        if len(typed.split()) > 1:
            self.add_message(time, "user", typed, kind="command")

    def start_call(self, key: str, call: Call) -> None:
        """Holds a call until a later row brings its result."""
        self._waiting[key] = call
        self.log.keep_only(f"call {key}")

    def end_call(self, key: str) -> Call | None:
        """Returns the call that a result belongs to."""
        self._rows_of_call = self.log.release(f"call {key}")
        return self._waiting.pop(key, None)

    def write_todos(self, call: Call, text_key: str) -> Actions:
        """Reads the `todos` of the call just ended, and keeps its rows: the next list is compared with this one."""
        self.log.kept["todos"] += [*self._rows_of_call, self.log.line]
        return self._todos.write(call.arguments.get("todos"), text_key)

    def add_actions(self, key: str, call: Call, actions: Actions) -> None:
        """Adds what a call did. `key` must tell it from other calls at that time, as the log's id for it does."""
        if actions:
            key = f"{key}@{call.time.timestamp()}"  # some models number their calls anew in each session
            self._add(ParsedCall(call.time, key, actions, call.workdir))

    def add_result(self, time: datetime, call: Call, output: str, replies: Iterable[Reply] = ()) -> None:
        """Adds the talk that a tool's result holds, or its output if there is none."""
        talk = [reply.as_message(time) for reply in replies if reply.text.strip()]
        for message in talk:
            message.text = message.text.strip()
            self._add(message)
        if not talk and call.has_recordable_result:
            self.add_message(time, "tool", output)

    def _add(self, item: ParsedItem) -> None:
        item.where, item.branch = self.where, self.branch
        self._items.append(item)

    def finish(self) -> list[ParsedItem]:
        """Returns what was added, each item with its session. Of a subagent, only the actions count."""
        items = [item for item in self._items if isinstance(item, ParsedCall) or not self.of_subagent]
        for item in items:
            item.session, item.folder = self.session, self.folder
            item.copy = True
            origin, copied_until = self.origin or ("", item.time)
            if item.time < copied_until:
                item.session = origin
            elif isinstance(item, ParsedMessage):
                item.title, item.continues = self.title, (origin,)
        return items
