"""`daymem bridge`: one request from the DSH plugin, as JSON lines. The plugin lends its model through the same pipe."""

import base64
import itertools
import json
import os
import queue
import sys
import threading
from collections.abc import Mapping
from pathlib import Path
from urllib.parse import parse_qsl

from daymem.core.errors import describe
from daymem.core.shapes import Json
from daymem.distill.model import LONGEST_REPLY, Reply, Request
from daymem.hosts import take_standard_streams
from daymem.operations.publish import refresh_prompt
from daymem.operations.run import refresh, run
from daymem.store.failures import note_failure
from daymem.store.migrations import open_store


class Pipe:
    def __init__(self) -> None:
        self._input, self._output = take_standard_streams()
        self._writing, self._numbers = threading.Lock(), itertools.count(1)
        self._waiting: dict[int, queue.SimpleQueue[Json]] = {}

    def receive(self) -> Json:
        return dict(json.loads(self._input.readline()))

    def send(self, message: Mapping[str, object]) -> None:
        with self._writing:
            self._output.write(json.dumps(message).encode() + b"\n")
            self._output.flush()

    def listen(self) -> None:
        """Hand out the model's replies. When DSH goes away so does this process; every write is safe to cut."""

        def pump() -> None:
            for line in self._input:
                reply = json.loads(line)
                self._waiting.pop(reply["id"]).put(reply)
            os._exit(0)

        threading.Thread(target=pump, daemon=True).start()

    def complete(self, request: Request) -> Reply:
        from daymem.distill.dsh_route import dsh_reply

        number, inbox = next(self._numbers), queue.SimpleQueue[Json]()
        self._waiting[number] = inbox
        picture = request.picture and base64.b64encode(request.picture).decode()
        asked = {"system": request.system, "prompt": request.prompt, "picture": picture, "maxTokens": LONGEST_REPLY}
        self.send({"llm": asked | {"id": number}})
        return dsh_reply(inbox.get())


def serve_bridge(root: Path) -> None:
    pipe = Pipe()
    request = pipe.receive()
    if "tool" in request:
        from daymem.agent.tools import call_tool, content_blocks

        answer = call_tool(root, None, request["tool"], request.get("args"))
        result: Mapping[str, object] = {"content": content_blocks(answer), "failed": answer.failed}
    else:
        pipe.listen()
        result = _panel(root, request["panel"], pipe) if "panel" in request else _maintain(root, request["event"], pipe)
    pipe.send({"result": result})
    sys.stderr.flush()
    os._exit(0)  # the listening thread is still inside a read


def _panel(root: Path, request: Mapping[str, str], pipe: Pipe) -> Mapping[str, object]:
    from daymem.panel.forms import read_form
    from daymem.panel.page import respond

    # A plugin that an earlier release installed sends only text, as `form`.
    body = base64.b64decode(request["body"]) if "body" in request else request["form"].encode("utf-8", "replace")
    form, photos = read_form(body, request.get("type", ""))
    query = dict(parse_qsl(request["query"], keep_blank_values=True))
    return respond(root, query, form, lent=pipe.complete, photos=photos)._asdict()


def _maintain(root: Path, event: str, pipe: Pipe) -> Mapping[str, str]:
    """After a turn only the new messages are published; the model works at start-up and on the timer."""
    from daymem.hosts.dsh_install import update_plugin

    store = open_store(root)
    try:
        refresh_prompt(store)  # first, since a long first run or a failing one must not leave DSH without it
        refresh(store)
        if event != "turn":
            update_plugin(store)
            run(store, pipe.complete)
    except Exception as error:  # nobody is watching, so `status` must learn of it
        note_failure(store, "maintenance", describe(error))
        return {"error": describe(error)}
    note_failure(store, "maintenance", None)
    return {}
