"""A server built with the official MCP SDK, on loopback, in a thread."""

import asyncio
import json
import socket
import threading
from typing import Annotated

import uvicorn
from mcp.server.mcpserver import Context, Image, MCPServer
from mcp.server.mcpserver.exceptions import ToolError
from mcp.shared.message import ServerMessageMetadata
from mcp.types import EmptyResult, PingRequest, ResourceLink
from pydantic import Field
from starlette.middleware.cors import CORSMiddleware
from starlette.requests import Request
from starlette.responses import JSONResponse

OLDER_HEADERS = ["mcp-session-id", "mcp-protocol-version"]


class ShopServer:
    """With `older`, it turns the 2026 revision away, in the preflight too, as earlier SDKs do.

    `.effects` lists what its tools did, and `.received` the (method, headers) of each POST.
    `.intercept` maps a method to a response that takes the place of the next one's.
    """

    def __init__(self, *, older=False, **options):
        self.older = older
        self.reset()
        self.sdk = self.define()
        self.app = self.sdk.streamable_http_app(**options)
        app = CORSMiddleware(
            self.watch,
            allow_origins=["*"],
            allow_methods=["POST"],
            allow_headers=OLDER_HEADERS if older else ["*"],
            expose_headers=["mcp-session-id"],
        )
        listener = socket.create_server(("127.0.0.1", 0))
        self.url = f"http://127.0.0.1:{listener.getsockname()[1]}/mcp"
        self.server = uvicorn.Server(
            uvicorn.Config(app, log_config=None, ws="none", timeout_graceful_shutdown=1)
        )
        self.thread = threading.Thread(target=self.server.run, args=([listener],), daemon=True)
        self.thread.start()

    def __enter__(self):
        return self

    def __exit__(self, *exception):
        self.server.should_exit = True
        self.thread.join()

    def reset(self):
        self.effects, self.received, self.intercept = [], [], {}

    @property
    def methods(self):
        return [method for method, _ in self.received]

    async def watch(self, scope, receive, send):
        if scope["type"] != "http" or scope["method"] != "POST":
            return await self.app(scope, receive, send)
        request = Request(scope, receive)
        unread = [{"type": "http.request", "body": await request.body()}]
        method = json.loads(unread[0]["body"]).get("method")
        self.received.append((method, request.headers))

        async def again():
            return unread.pop() if unread else await receive()

        app = self.intercept.pop(method, self.app)
        if self.older and request.headers.get("mcp-protocol-version", "") > "2026":
            error = {"code": -32600, "message": "Bad Request: Missing session ID"}
            app = JSONResponse({"jsonrpc": "2.0", "id": "server-error", "error": error}, 400)
        await app(scope, again, send)

    def define(self):
        sdk = MCPServer("shop", log_level="CRITICAL")

        @sdk.tool(name="stock.count")
        def count(
            item: str, city: Annotated[str, Field(json_schema_extra={"x-mcp-header": "City"})]
        ) -> str:
            """How many of an item a shop has."""
            return f"7 of {item} in {city}"

        @sdk.tool()
        def order(item: str, quantity: Annotated[int, Field(ge=1)] = 1) -> str:
            """Order an item."""
            if item == "unicorn":
                raise ToolError("We sell no unicorns.")
            self.effects.append(f"{quantity} {item}")
            return "Ordered."

        @sdk.tool()
        def brochure():
            link = ResourceLink(type="resource_link", uri="https://shop.example/b", name="Brochure")
            return ["See this.", link, Image(data=b"png", format="png")]

        @sdk.tool()
        async def chatty(ctx: Context) -> str:
            await ctx.report_progress(1, 2)
            on_this_stream = ServerMessageMetadata(related_request_id=ctx.request_id)
            await ctx.session.send_request(PingRequest(), EmptyResult, metadata=on_this_stream)
            return "Heard you."

        @sdk.tool()
        async def wait() -> str:
            self.effects.append("waiting")
            try:
                await asyncio.Event().wait()
            finally:
                self.effects.append("cancelled")

        @sdk.tool()
        def close_shop() -> str:
            self.effects.append("closed")
            return "Closed."

        return sdk
