export const MCP_CLIENT = String.raw`"""Tools on an MCP server, for sync and async nodes."""

import asyncio
import os
from collections.abc import Coroutine
from concurrent.futures import ThreadPoolExecutor
from typing import Any

from langchain_core.tools import BaseTool, StructuredTool, ToolException
from langchain_mcp_adapters.client import MultiServerMCPClient
from pydantic import PrivateAttr


def _wait_for(work: Coroutine) -> Any:
    # On a thread of its own, since the caller's may already have an event loop.
    with ThreadPoolExecutor(1) as pool:
        return pool.submit(asyncio.run, work).result()


class McpTool(BaseTool):
    """One entry with "source: mcp". It connects when it is first used.

    Calling it calls the server's tool that is named like preferred, or like the entry, or else its only one.
    """

    url: str
    preferred: str
    args_schema: dict = {"type": "object", "properties": {"query": {"type": "string"}}}
    handle_tool_error: bool = True
    _listed: list | None = PrivateAttr(None)

    def remote_tools(self) -> list[BaseTool]:
        """Every tool of the server, named ENTRY__TOOL."""
        return [self._wrap(tool) for tool in self._listed or _wait_for(self._list())]

    def _wrap(self, tool: Any) -> BaseTool:
        async def call(**arguments: Any) -> str:
            return await self._call(tool.name, arguments)

        return StructuredTool(
            name=f"{self.name}__{tool.name}",
            description=tool.description or self.description,
            args_schema=tool.inputSchema,
            func=lambda **arguments: _wait_for(call(**arguments)),
            coroutine=call,
            handle_tool_error=True,
        )

    async def _ask(self, request: Any) -> Any:
        connection = {"transport": "streamable_http", "url": os.path.expandvars(self.url)}
        try:
            async with MultiServerMCPClient({self.name: connection}).session(self.name) as session:
                return await request(session)
        except Exception as error:
            cause = error
            while getattr(cause, "exceptions", None):
                cause = cause.exceptions[0]
            raise ConnectionError(f"The MCP server of the tool {self.name} failed: {cause}") from error

    async def _list(self) -> list:
        async def every_page(session: Any) -> list:
            page = await session.list_tools()
            tools = list(page.tools)
            while page.nextCursor:
                page = await session.list_tools(page.nextCursor)
                tools += page.tools
            return tools

        if self._listed is None:
            self._listed = await self._ask(every_page)
        return self._listed

    async def _call(self, name: str, arguments: dict) -> str:
        result = await self._ask(lambda session: session.call_tool(name, arguments))
        text = "\n".join(getattr(block, "text", f"[{block.type}]") for block in result.content)
        if result.isError:
            raise ToolException(text)
        return text

    def invoke(self, input: Any, config: Any = None, **options: Any) -> Any:
        return super().invoke({"query": input} if isinstance(input, str) else input, config, **options)

    async def ainvoke(self, input: Any, config: Any = None, **options: Any) -> Any:
        return await super().ainvoke({"query": input} if isinstance(input, str) else input, config, **options)

    def _run(self, **arguments: Any) -> str:
        return _wait_for(self._arun(**arguments))

    async def _arun(self, **arguments: Any) -> str:
        names = [tool.name for tool in await self._list()]
        for name in (self.preferred, self.name, *(names if len(names) == 1 else [])):
            if name in names:
                return await self._call(name, arguments)
        raise LookupError(f'The server of {self.name} has the tools {names}. Name one as its "function".')
`;
