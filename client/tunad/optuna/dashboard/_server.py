"""The dashboard's HTTP server."""

from __future__ import annotations

import ipaddress
import socket
import sys
import warnings
from collections.abc import Iterable
from socketserver import TCPServer, ThreadingMixIn
from typing import Any
from wsgiref.simple_server import WSGIRequestHandler, WSGIServer

from tunad.logging import get_logger
from tunad.optuna._storage import Storage
from tunad.optuna.dashboard._origin_check import OriginCheckMiddleware

_log = get_logger(__name__)


class _RequestHandler(WSGIRequestHandler):
    # Browsers open connections that they never use.
    timeout = 60

    def log_message(self, format: str, *args: Any) -> None:
        _log.debug(format, *args)


class _ThreadingServer(ThreadingMixIn, WSGIServer):
    daemon_threads = True
    request_queue_size = 64

    def __init__(self, family: socket.AddressFamily, address: Any) -> None:
        self.address_family = family
        super().__init__(address, _RequestHandler)

    def server_bind(self) -> None:
        # Skip the inherited reverse DNS lookup, which can take many seconds.
        TCPServer.server_bind(self)
        self.server_name, self.server_port = self.socket.getsockname()[:2]
        self.setup_environ()

    def handle_error(self, request: Any, client_address: Any) -> None:
        if not isinstance(sys.exc_info()[1], TimeoutError | ConnectionError):
            super().handle_error(request, client_address)


def serve(
    storage: Any = None,
    host: str = "127.0.0.1",
    port: int = 13101,
    *,
    trusted_network: bool = False,
    allowed_hosts: Iterable[str] = (),
) -> None:
    """Serve the dashboard until interrupted. `storage` is any value of a `storage` argument.

    The dashboard has no login and acts with this process's token, so any address but loopback
    needs `trusted_network`. Browsers may address it by an IP address, by `localhost`, by `host`, or
    by a name in `allowed_hosts`.
    """
    try:
        family, _, _, _, address = socket.getaddrinfo(host, port, type=socket.SOCK_STREAM)[0]
    except socket.gaierror as error:
        raise ValueError(f"cannot listen on {host!r}: {error.strerror}") from None
    if not (trusted_network or ipaddress.ip_address(address[0]).is_loopback):
        raise ValueError(
            f"the dashboard has no login, so anyone who reaches {host} could read, change and "
            "delete studies without the server's token. Listen on 127.0.0.1 and use an SSH tunnel, "
            "or accept that with --trusted-network (in Python, trusted_network=True)."
        )
    optuna_storage = Storage(storage)
    # Report an invalid address or token at startup, instead of serving a blank page.
    optuna_storage.get_all_studies()
    url_host = f"[{host}]" if ":" in host else host
    try:
        server = _ThreadingServer(family, address)
    except OSError as error:
        raise OSError(f"cannot listen on {url_host}:{port}: {error.strerror}") from None
    with server, warnings.catch_warnings():
        # Optuna's storages cannot store tuples as choices, but tunad can.
        warnings.filterwarnings("ignore", "Choices for a categorical distribution should be")
        # Imported last, because it takes seconds and would delay the errors above.
        from tunad.optuna.dashboard._app import DashboardStorage, create_app

        app = create_app(DashboardStorage(optuna_storage))
        server.set_app(OriginCheckMiddleware(app, [host, *allowed_hosts]))
        _log.info(
            "Showing %s on http://%s:%d",
            optuna_storage.connection.address,
            url_host,
            server.server_port,
        )
        server.serve_forever()
