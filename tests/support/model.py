"""A scripted model endpoint on loopback. It speaks Anthropic Messages, and OpenAI's chat completions and responses."""

import itertools
import json
import threading
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import urlsplit


@dataclass
class Reply:
    text: str = ""
    reasoning: str = ""
    tools: list = field(default_factory=list)  # (name, arguments)
    status: int = 200  # anything else is an API error whose message is `text`
    cut_off: bool = False
    error: dict = field(default_factory=dict)  # an API error's other fields, such as `code`
    finish: str = ""  # a provider's own finish_reason
    tokens: int = 100  # of output
    prompt_tokens: int = 1000
    body: dict | None = None  # a whole chat completion, in place of all the above
    headers: dict = field(default_factory=dict)


def entry_json(**changes):
    entry = {"title": "模型写的标题", "summary": "模型写的概括。", "events": [{"text": "第一件事", "messages": [1]}]}
    return json.dumps(entry | {"keywords": ["关键词"], "entities": []} | changes, ensure_ascii=False)


def strings_in(value):
    if isinstance(value, dict | list):
        return [text for item in (value.values() if isinstance(value, dict) else value) for text in strings_in(item)]
    return [value] if isinstance(value, str) else []


def task_rows(body):
    """Those of a request for a report, and none for any other."""
    lines = "\n".join(strings_in(body)).split("\n")
    return [json.loads(line) for line in lines if line.startswith('{"id":"t')]


def report_json(*lines):
    """Each line is its section, its tasks' ids and its text."""
    return json.dumps({"lines": [{"section": section, "tasks": ids, "text": text} for section, ids, text in lines]})


def write_anything(body):
    """A day's entry, or a report with a line for each task."""
    if rows := task_rows(body):
        told = [(row["section"], [row["id"]], row.get("earlier") or f"Told: {row.get('title')}") for row in rows]
        return Reply(report_json(*told))
    return Reply(entry_json())


def texts(message):
    content = message.get("content") or ""
    return [content] if isinstance(content, str) else [block["text"] for block in content if block["type"] == "text"]


def conversation_script(script):
    """The newest user text that holds a key picks a list; the answers since then pick the reply in it."""

    def choose(body):
        step = 0
        for message in reversed(body["messages"]):
            step += message["role"] == "assistant"
            for key, replies in script.items():
                if message["role"] == "user" and any(text.startswith(key) for text in texts(message)):
                    return replies[step] if step < len(replies) else Reply("好的。")
        return Reply("好的。")

    return choose


class Endpoint:
    """`answer` is a function from a request's body to a Reply."""

    def __init__(self):
        self.answer = write_anything
        self.requests, self.headers, self._ids = [], [], itertools.count(1)
        endpoint = self

        class Handler(BaseHTTPRequestHandler):
            def log_message(self, *_):
                pass

            def do_POST(self):
                raw = self.rfile.read(int(self.headers["content-length"] or 0))
                reply, kind, text = endpoint._respond(urlsplit(self.path).path, raw, self.headers)
                self.send_response(reply.status)
                headers = {"content-type": kind, "content-length": len(text.encode()), "retry-after": 0}
                for name, value in (headers | reply.headers).items():
                    self.send_header(name, str(value))
                self.end_headers()
                self.wfile.write(text.encode())

        self._server = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
        self._server.handle_error = lambda *_: None  # a client that was killed
        self.url = f"http://127.0.0.1:{self._server.server_port}"
        threading.Thread(target=self._server.serve_forever, args=(0.02,), daemon=True).start()

    def replies(self, *replies):
        """These in turn, and the last for ever."""
        left = [Reply(reply) if isinstance(reply, str) else reply for reply in replies]
        self.answer = lambda body: left.pop(0) if len(left) > 1 else left[0]

    def sent(self, at=None):
        return json.dumps(self.requests if at is None else self.requests[at], ensure_ascii=False)

    def close(self):
        self._server.shutdown()
        self._server.server_close()

    def _respond(self, path, raw, headers):
        reply = Reply("not found", status=404)  # DSH then sends its images inline
        if path.endswith(("/messages", "/chat/completions", "/responses")):
            self.requests.append(body := json.loads(raw))
            self.headers.append(headers)
            reply = self.answer(body)
        if reply.status != 200:
            error = {"type": "error", "message": reply.text} | reply.error
            return reply, "application/json", json.dumps({"error": error})
        if path.endswith(("/messages", "/responses")):
            events = self._events(reply, body["model"]) if path.endswith("/messages") else self._response_events(reply)
            return reply, "text/event-stream", "".join(f"event: {e['type']}\ndata: {json.dumps(e)}\n\n" for e in events)
        message = {"role": "assistant", "content": reply.text}
        message |= {"reasoning_content": reply.reasoning} if reply.reasoning else {}
        choice = {"index": 0, "delta" if body.get("stream") else "message": message}
        choice["finish_reason"] = reply.finish or ("length" if reply.cut_off else "stop")
        usage = {"prompt_tokens": reply.prompt_tokens, "completion_tokens": reply.tokens}
        whole = json.dumps(reply.body or {"choices": [choice], "usage": usage})
        if body.get("stream"):
            return reply, "text/event-stream", f"data: {whole}\n\ndata: [DONE]\n\n"
        return reply, "application/json", whole

    def _response_events(self, reply):
        content = [{"type": "output_text", "text": reply.text}]
        yield {
            "type": "response.output_item.done",
            "item": {"type": "message", "role": "assistant", "content": content},
        }
        usage = {"input_tokens": 1000, "output_tokens": reply.tokens, "total_tokens": 1000 + reply.tokens}
        yield {"type": "response.completed", "response": {"id": "r", "usage": usage}}

    def _events(self, reply, model):
        blocks = []
        if reply.reasoning:
            blocks.append(
                ({"type": "thinking", "thinking": ""}, {"type": "thinking_delta", "thinking": reply.reasoning})
            )
        if reply.text:
            blocks.append(({"type": "text", "text": ""}, {"type": "text_delta", "text": reply.text}))
        for name, arguments in reply.tools:
            start = {"type": "tool_use", "id": f"call_{next(self._ids)}", "name": name, "input": {}}
            blocks.append((start, {"type": "input_json_delta", "partial_json": json.dumps(arguments)}))
        message = {"id": "msg", "type": "message", "role": "assistant", "model": model, "content": []}
        yield {"type": "message_start", "message": message | {"usage": {"input_tokens": 1000, "output_tokens": 0}}}
        for index, (start, delta) in enumerate(blocks):
            yield {"type": "content_block_start", "index": index, "content_block": start}
            yield {"type": "content_block_delta", "index": index, "delta": delta}
            yield {"type": "content_block_stop", "index": index}
        stop = "tool_use" if reply.tools else "max_tokens" if reply.cut_off else "end_turn"
        yield {"type": "message_delta", "delta": {"stop_reason": stop}, "usage": {"output_tokens": reply.tokens}}
        yield {"type": "message_stop"}
