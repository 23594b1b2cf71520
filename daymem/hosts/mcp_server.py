"""`daymem mcp`: the tools over the Model Context Protocol, with the prompt text as the server's instructions."""

from pathlib import Path
from typing import Any

import anyio
from mcp import types
from mcp.server.lowlevel import Server
from mcp.server.stdio import stdio_server

from daymem import __version__
from daymem.agent.tools import available_tools, call_tool, content_blocks
from daymem.diary.prompt import prompt_text
from daymem.operations.memory import open_memory
from daymem.store.folder import Store


def serve_mcp(root: Path, site: Path | None, folder: str) -> None:
    async def list_tools(_: Any, __: Any) -> types.ListToolsResult:
        tools = [
            types.Tool(
                name=tool.name,
                description=tool.description,
                input_schema=tool.schema(),
                annotations=types.ToolAnnotations(read_only_hint=not tool.writes, open_world_hint=False),
            )
            for tool in available_tools(Store(root)).values()
        ]
        return types.ListToolsResult(tools=tools)

    def answer(request: types.CallToolRequestParams) -> types.CallToolResult:
        result = call_tool(root, site, request.name, request.arguments)
        return types.CallToolResult.model_validate({"content": content_blocks(result), "isError": result.failed})

    async def on_call(_: Any, request: types.CallToolRequestParams) -> types.CallToolResult:
        return await anyio.to_thread.run_sync(answer, request)

    memory = open_memory(Store(root), site)
    instructions = prompt_text(memory.prompt_sources(), memory.today, folder)
    server = Server(
        "daymem", version=__version__, instructions=instructions, on_list_tools=list_tools, on_call_tool=on_call
    )

    async def main() -> None:
        async with stdio_server() as (reading, writing):
            await server.run(reading, writing, server.create_initialization_options())

    anyio.run(main)
