"""Runs the HTTP transport with Uvicorn, on the daemon's event loop."""

import asyncio
import socket
from contextlib import AbstractContextManager, nullcontext
from typing import Any

import uvicorn

from tunad_server.daemon.settings import Settings
from tunad_server.service.dispatcher import Dispatcher
from tunad_server.transport.grpc import CallObserver
from tunad_server.transport.http import HttpTransport

# Longer than a client's connection pool keeps an idle connection, so that the client closes first.
_KEEP_ALIVE_SECONDS = 120


class _EmbeddedUvicorn(uvicorn.Server):
    def capture_signals(self) -> AbstractContextManager[None]:  # type: ignore[override]
        """The daemon handles signals, for both transports."""
        return nullcontext()


class HttpServer:
    """Serves on `listener` from its construction until `stop`."""

    def __init__(
        self,
        listener: socket.socket,
        settings: Settings,
        dispatcher: Dispatcher,
        observer: CallObserver | None,
    ) -> None:
        tls_options: dict[str, Any] = {}
        if tls := settings.tls:
            tls_options = {"ssl_keyfile": tls.key_path, "ssl_certfile": tls.certificate_path}
        config = uvicorn.Config(
            HttpTransport(dispatcher, observer, settings.token).build_application(),
            ws="none",
            lifespan="off",
            log_config=None,
            access_log=False,
            proxy_headers=False,
            server_header=False,
            timeout_keep_alive=_KEEP_ALIVE_SECONDS,
            **tls_options,
        )
        config.load()
        self._server = _EmbeddedUvicorn(config)
        self._task = asyncio.create_task(self._server.serve([listener]))

    async def stop(self, timeout: float) -> None:
        """Stop accepting connections, and wait for the pending requests."""
        self._server.should_exit = True
        await asyncio.wait([self._task], timeout=timeout)
