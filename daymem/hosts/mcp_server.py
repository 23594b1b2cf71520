"""`daymem mcp`: the tools over the Model Context Protocol, with the prompt text as the server's instructions.

Importing the `mcp` package takes longer than Codex waits for a server, and serving tools on standard input takes five
methods of JSON-RPC, a message a line. The tests drive them with that package's client.
"""

import json
import sys
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from daymem import __version__
from daymem.agent.tools import available_tools, call_tool, content_blocks
from daymem.core.errors import describe
from daymem.core.files import utf8
from daymem.core.shapes import Json
from daymem.hosts import ProtocolStreams
from daymem.store.migrations import open_store

HANDSHAKE_VERSIONS = ("2024-11-05", "2025-03-26", "2025-06-18", "2025-11-25")
STATELESS_VERSION = "2026-07-28"  # it has no handshake: each request names its version
SERVER = {"name": "daymem", "version": __version__}
PARSE_ERROR, INVALID_REQUEST, NO_SUCH_METHOD, INVALID_PARAMS, INTERNAL_ERROR = -32700, -32600, -32601, -32602, -32603
UNSUPPORTED_VERSION = -32022


class RpcError(Exception):
    def __init__(self, code: int, message: str, **more: object) -> None:
        self.fields = {"code": code, "message": message, **more}


class Server:
    def __init__(self, root: Path, site: Path | None, instructions: Callable[[str], str], cwd: str) -> None:
        """`instructions` gives them for a client of that name."""
        self._root, self._site, self._cwd = root, site, cwd
        self._instructions = instructions
        self._streams = ProtocolStreams()

    def serve(self) -> None:
        """Answers each request in a thread, since a tool may wait for the store's lock. Returns when all are done."""
        with ThreadPoolExecutor(max_workers=sys.maxsize) as threads:
            for line in filter(bytes.strip, self._streams.input):
                threads.submit(self._answer, line)

    def _answer(self, line: bytes) -> None:
        request: Json = {}
        try:
            request = _read_message(line)
            if "id" not in request or "method" not in request:  # a notification, or an answer
                return
            outcome = {"result": self._result(request["method"], request.get("params") or {})}
        except RpcError as error:
            outcome = {"error": error.fields}
        except Exception as error:  # the client must not be left waiting
            outcome = {"error": {"code": INTERNAL_ERROR, "message": describe(error)}}
        reply = json.dumps({"jsonrpc": "2.0", "id": request.get("id"), **outcome}, ensure_ascii=False)
        self._streams.write_line(utf8(reply))

    def _result(self, method: str, params: Json) -> Json:
        if not isinstance(params, dict):
            raise RpcError(INVALID_PARAMS, "`params` must be an object.")
        if method == "initialize":
            requested = params.get("protocolVersion")
            version = requested if requested in HANDSHAKE_VERSIONS else HANDSHAKE_VERSIONS[-1]
            return {"protocolVersion": version, "serverInfo": SERVER, **self._greeting(params)}
        requested = (params.get("_meta") or {}).get("io.modelcontextprotocol/protocolVersion")
        if requested not in (None, STATELESS_VERSION, *HANDSHAKE_VERSIONS):
            versions = {"supported": [STATELESS_VERSION, *HANDSHAKE_VERSIONS], "requested": requested}
            raise RpcError(UNSUPPORTED_VERSION, "Unsupported protocol version.", data=versions)
        result = self._dispatch(method, params)
        if requested == STATELESS_VERSION:
            result |= {"resultType": "complete", "_meta": {"io.modelcontextprotocol/serverInfo": SERVER}}
            if method != "tools/call":
                result |= {"ttlMs": 0, "cacheScope": "private"}
        return result

    def _greeting(self, params: Json) -> Json:
        client = params.get("clientInfo") or (params.get("_meta") or {}).get("io.modelcontextprotocol/clientInfo")
        greeting: Json = {"capabilities": {"tools": {}}}
        if instructions := self._instructions(str(client.get("name")) if isinstance(client, dict) else ""):
            greeting["instructions"] = instructions
        return greeting

    def _dispatch(self, method: str, params: Json) -> Json:
        if method == "server/discover":
            return {"supportedVersions": [STATELESS_VERSION], **self._greeting(params)}
        if method == "ping":
            return {}
        if method == "tools/list":
            tools = []
            for tool in available_tools(open_store(self._root)).values():  # by the hints, hosts decide whether to ask
                hints = {"readOnlyHint": not tool.writes, "destructiveHint": tool.replaces, "openWorldHint": False}
                tools.append(tool.definition("inputSchema") | {"annotations": hints})
            return {"tools": tools}
        if method == "tools/call":
            answer = call_tool(self._root, self._site, str(params.get("name")), params.get("arguments"), self._cwd)
            return {"content": content_blocks(answer), "isError": answer.failed}
        raise RpcError(NO_SUCH_METHOD, f"There is no method {method}.")


def _read_message(line: bytes) -> Json:
    try:
        message = json.loads(line)
    except (ValueError, RecursionError):
        raise RpcError(PARSE_ERROR, "That line is not JSON.") from None
    if not isinstance(message, dict):
        raise RpcError(INVALID_REQUEST, "A message must be an object.")
    return message
