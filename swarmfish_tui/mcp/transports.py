"""Serving the tools over stdio, or over streamable HTTP on loopback."""

import hmac
import os
import secrets
import socket
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from http import HTTPStatus

import uvicorn
from mcp.server.transport_security import TransportSecuritySettings
from starlette.responses import JSONResponse
from starlette.types import ASGIApp, Receive, Scope, Send

from swarmfish_tui.domain.errors import InputError
from swarmfish_tui.mcp.server import build_server
from swarmfish_tui.mcp.service import McpService

TOKEN_VARIABLE = "SWARMFISH_MCP_TOKEN"
_MIN_TOKEN_LENGTH = 16
_GENERATED_TOKEN_BYTES = 24
_SHUTDOWN_TIMEOUT_SECONDS = 2
_LOOPBACK_ADDRESS = "127.0.0.1"
_LOCAL_HOSTS = [
    f"{host}{port}" for host in (_LOOPBACK_ADDRESS, "localhost", "[::1]") for port in ("", ":*")
]
_LOCAL_ORIGINS = [f"{scheme}://{host}" for scheme in ("http", "https") for host in _LOCAL_HOSTS]


@dataclass(frozen=True)
class _BearerTokenMiddleware:
    """ASGI middleware that answers `/health`, and requires `token` for every other request."""

    app: ASGIApp
    token: str

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        await self._select_app(scope)(scope, receive, send)

    def _select_app(self, scope: Scope) -> ASGIApp:
        if scope["type"] == "lifespan":
            return self.app
        if scope["path"] == "/health":
            return JSONResponse({"ok": True})
        scheme, _, token = dict(scope["headers"]).get(b"authorization", b"").partition(b" ")
        if scheme.lower() == b"bearer" and hmac.compare_digest(token, self.token.encode()):
            return self.app
        return JSONResponse(
            {"error": "The server's bearer token is needed."},
            status_code=HTTPStatus.UNAUTHORIZED,
            headers={"WWW-Authenticate": "Bearer"},
        )


async def serve_stdio(service: McpService) -> None:
    try:
        await build_server(service).run_stdio_async()
    finally:
        await service.jobs.stop_all_jobs()


async def serve_http(
    service: McpService,
    *,
    port: int,
    origins: Sequence[str],
    hosts: Sequence[str],
    print_message: Callable[[str], None],
) -> None:
    """Serve on loopback until cancelled. `origins` and `hosts` are allowed besides local ones."""
    configured_token = os.environ.get(TOKEN_VARIABLE, "").strip()
    if 0 < len(configured_token) < _MIN_TOKEN_LENGTH:
        raise InputError(f"{TOKEN_VARIABLE} must have at least {_MIN_TOKEN_LENGTH} characters.")
    token = configured_token or secrets.token_urlsafe(_GENERATED_TOKEN_BYTES)
    security = TransportSecuritySettings(
        allowed_hosts=[*_LOCAL_HOSTS, *hosts],
        allowed_origins=[*_LOCAL_ORIGINS, *(origin.rstrip("/") for origin in origins)],
    )
    app = build_server(service).streamable_http_app(
        stateless_http=True, transport_security=security
    )
    config = uvicorn.Config(
        _BearerTokenMiddleware(app, token),
        log_level="warning",
        ws="none",
        timeout_graceful_shutdown=_SHUTDOWN_TIMEOUT_SECONDS,
    )
    with _open_listener(port) as listener:
        print_message(f"Serving MCP at http://{_LOOPBACK_ADDRESS}:{listener.getsockname()[1]}/mcp")
        token_label = f"the value of {TOKEN_VARIABLE}" if configured_token else token
        print_message(f"Bearer token: {token_label}")
        try:
            await uvicorn.Server(config).serve([listener])
        finally:
            await service.jobs.stop_all_jobs()


def _open_listener(port: int) -> socket.socket:
    try:
        return socket.create_server((_LOOPBACK_ADDRESS, port))
    except OSError as error:
        cause = os.strerror(error.errno or 0)
        raise InputError(
            f"Cannot listen on port {port} ({cause}). Choose another with --port."
        ) from None
