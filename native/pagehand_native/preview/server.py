"""Serves a site's files, and points its pages at a local relay."""

import socket
from collections.abc import Callable
from pathlib import Path
from typing import Any

import uvicorn
from starlette.applications import Starlette
from starlette.exceptions import HTTPException
from starlette.middleware import Middleware
from starlette.middleware.trustedhost import TrustedHostMiddleware
from starlette.requests import Request
from starlette.responses import FileResponse, JSONResponse, Response
from starlette.routing import Mount, Route
from starlette.staticfiles import StaticFiles
from starlette.types import ASGIApp, Receive, Scope, Send

from pagehand_native.errors import UserError
from pagehand_native.media_types import media_type
from pagehand_native.site.build import read_manifest

_HOSTS = ["127.0.0.1", "localhost"]
_RELAY_PATH = "/pagehand/relay/"
_REVALIDATE = {"cache-control": "no-cache"}

RelayFor = Callable[[dict[str, Any], list[str]], ASGIApp | None]
"""From the manifest and the preview's origins, the relay that this build needs, if any."""


class Preview:
    """Holds its port from the start, and answers on it during `run`."""

    def __init__(self, site: Path, port: int, relay_for: RelayFor) -> None:
        self._site = site
        manifest = read_manifest(site)
        try:
            self._listener = socket.create_server((_HOSTS[0], port))
        except (OSError, OverflowError) as error:
            raise UserError(f"Cannot use port {port}: {error}. Try another --port.") from error
        self._origins = [f"http://{host}:{self._listener.getsockname()[1]}" for host in _HOSTS]
        self.url = f"{self._origins[0]}/"
        self._relay_for = relay_for
        self._relay = relay_for(manifest, self._origins)
        app = Starlette(
            routes=[
                Route("/pagehand/manifest.json", self._send_manifest),
                Mount(_RELAY_PATH, self._call_relay),
                Mount("/", _Files(directory=site, html=True, follow_symlink=True)),
            ],
            # Otherwise another site could reach this one by pointing its own name at loopback.
            middleware=[Middleware(TrustedHostMiddleware, allowed_hosts=_HOSTS)],
        )
        config = uvicorn.Config(
            app, log_level="warning", proxy_headers=False, timeout_graceful_shutdown=1
        )
        self._server = uvicorn.Server(config)

    def run(self) -> None:
        self._server.run([self._listener])

    def stop(self) -> None:
        self._server.should_exit = True

    async def _send_manifest(self, request: Request) -> Response:
        """Follows the site, which may be built again while it is served."""
        try:
            manifest = read_manifest(self._site)
        except UserError as error:
            raise HTTPException(404, str(error)) from None
        self._relay = self._relay_for(manifest, self._origins)
        if self._relay:
            origin = str(request.base_url).rstrip("/")
            manifest |= {"relay": origin + _RELAY_PATH, "origins": [*manifest["origins"], origin]}
        return JSONResponse(manifest | {"preview": True}, headers=_REVALIDATE)

    async def _call_relay(self, scope: Scope, receive: Receive, send: Send) -> None:
        await (self._relay or Response(status_code=404))(scope, receive, send)


class _Files(StaticFiles):
    async def get_response(self, path: str, scope: Scope) -> Response:
        if any(part.startswith(".") and part != ".well-known" for part in Path(path).parts):
            raise HTTPException(404)  # Such as .env and .git, when SITE is a project's root.
        response = await super().get_response(path, scope)
        response.headers.update(_REVALIDATE)
        if isinstance(response, FileResponse):
            response.headers["content-type"] = media_type(Path(response.path))
        return response
