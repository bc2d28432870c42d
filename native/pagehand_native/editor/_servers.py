"""The tools of the stdio MCP servers that an editor names. Each call needs approval."""

import asyncio
from collections.abc import Sequence
from contextlib import AsyncExitStack
from pathlib import Path
from typing import Any

from acp import schema
from mcp import Client, StdioServerParameters, types

from pagehand import Agent, EffectUnknown, Tool
from pagehand.hosting import SchemaTool, mcp_name, mcp_result

_START_SECONDS = 60
_MOST_PAGES = 100


async def tools_of(
    servers: Sequence[object], folder: Path, agent: Agent[Any], stack: AsyncExitStack
) -> tuple[list[Tool], list[str]]:
    """And a notice for each server that is left out. They run until `stack` is closed."""
    tools: dict[str, Tool] = {}
    notices = []
    for server in servers:
        if not isinstance(server, schema.McpServerStdio):
            notices.append("An MCP server is left out: only those on stdio are supported.")
            continue
        listed: asyncio.Queue[list[Tool]] = asyncio.Queue()
        # The SDK's connection has to be opened and closed by one task.
        holding = asyncio.create_task(_hold(server, folder, listed))
        stack.push_async_callback(_end, holding)
        listing = asyncio.create_task(listed.get())
        waited: list[asyncio.Task[Any]] = [holding, listing]
        await asyncio.wait(waited, timeout=_START_SECONDS, return_when=asyncio.FIRST_COMPLETED)
        if listing.done():
            tools |= {each.name: each for each in listing.result()}
        else:
            notices.append(f"The MCP server {server.name} did not start. Check its command.")
            await _end(listing, holding)
    return [each for name, each in tools.items() if name not in agent.tools_by_name], notices


async def _hold(
    server: schema.McpServerStdio, folder: Path, out: asyncio.Queue[list[Tool]]
) -> None:
    env = {each.name: each.value for each in server.env}
    command = StdioServerParameters(command=server.command, args=server.args, env=env, cwd=folder)
    async with Client(command) as client:
        tools, cursor = [], None
        for _ in range(_MOST_PAGES):
            page = await client.list_tools(cursor=cursor)
            tools += [_as_tool(client, server.name, each) for each in page.tools]
            if (cursor := page.next_cursor) is None:
                break
        out.put_nowait(tools)
        await asyncio.Event().wait()


async def _end(*tasks: asyncio.Task[Any]) -> None:
    for task in tasks:
        task.cancel()
    await asyncio.gather(*tasks, return_exceptions=True)


def _as_tool(client: Client, server: str, tool: types.Tool) -> Tool:
    async def execute(arguments: dict[str, Any]) -> object:
        try:
            result = await client.call_tool(tool.name, arguments)
        except Exception as error:
            raise EffectUnknown(f"The MCP server {server} gave no result: {error}") from error
        return mcp_result(result.model_dump(mode="json", by_alias=True, exclude_none=True))

    name = mcp_name(f"{server}_{tool.name}")
    return SchemaTool(name, tool.description or "", tool.input_schema, execute, approval=True)
