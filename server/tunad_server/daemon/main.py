"""Starts the server, and shuts it down gracefully on a signal."""

import asyncio
import gc
import logging
import os
import signal
import socket
import sys
from collections.abc import Sequence

import grpc
from grpc_health.v1 import health, health_pb2, health_pb2_grpc

from tunad_server.daemon.allocator import configure_allocator
from tunad_server.daemon.maintenance import Maintenance
from tunad_server.daemon.settings import Address, Settings, read_settings
from tunad_server.domain import limits
from tunad_server.domain.errors import InvalidArgumentError, ServiceError
from tunad_server.service.dispatcher import Dispatcher
from tunad_server.service.service import Service
from tunad_server.storage import open_storage
from tunad_server.storage.urls import parse_url
from tunad_server.transport.grpc import SERVICE, AuthenticationInterceptor, GrpcTransport
from tunad_server.transport.reflection import enable_reflection

log = logging.getLogger("tunad_server")

_DRAIN_TIMEOUT_SECONDS = 8.0

_GRPC_OPTIONS = [
    ("grpc.so_reuseport", 0),
    # Estimating the bandwidth adds a ping to most calls of a slow worker, so the window is fixed.
    ("grpc.http2.bdp_probe", 0),
    ("grpc.http2.lookahead_bytes", 4 * 2**20),
    ("grpc.max_receive_message_length", limits.MESSAGE.maximum),
    ("grpc.server.max_pending_requests", limits.WAITING),
    ("grpc.server.max_pending_requests_hard_limit", 2 * limits.WAITING),
    # Workers may ping at any rate, and the connections of unreachable ones are closed.
    ("grpc.keepalive_permit_without_calls", 1),
    ("grpc.http2.max_ping_strikes", 0),
    ("grpc.keepalive_time_ms", 300_000),
]


def main(argv: Sequence[str] | None = None) -> int:
    settings = read_settings(argv)
    logging.basicConfig(format="%(asctime)s %(levelname)s %(message)s")
    log.setLevel(settings.log_level)
    # A study that is loading, or sampling a large batch, holds the GIL for at most this long.
    sys.setswitchinterval(0.001)
    try:
        if sys.platform == "win32":
            asyncio.run(_serve(settings))
        else:
            import uvloop

            _raise_open_file_limit()
            uvloop.run(_serve(settings))
    except (ServiceError, OSError) as error:
        print(f"tunad serve: {error}", file=sys.stderr)
        return 1
    # Every response was committed. A thread that is still blocked on the database must not keep
    # the process alive.
    logging.shutdown()
    os._exit(0)


def _raise_open_file_limit() -> None:
    """Each worker's connection is an open file, and the usual soft limit is 1,024 or less."""
    import resource

    soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
    # macOS has no hard limit, yet may reject a soft one above this.
    max_count = max(soft, 10_240) if hard == resource.RLIM_INFINITY else hard
    resource.setrlimit(resource.RLIMIT_NOFILE, (max_count, hard))


async def _serve(settings: Settings) -> None:
    server = grpc.aio.server(
        options=_GRPC_OPTIONS,
        interceptors=[AuthenticationInterceptor(settings.token)] if settings.token else None,
    )
    address = _bind_port(server, settings)
    storage_url = parse_url(settings.storage)
    if storage_url is None:
        raise InvalidArgumentError("storage: a server needs a durable database, not one in memory")
    storage = open_storage(settings.storage)
    storage.prepare_for_server()
    dispatcher = Dispatcher(Service(storage, last_recovery_time=storage.now()))
    health_servicer = health.aio.HealthServicer()
    maintenance = Maintenance(dispatcher, health_servicer)
    observer = None
    if settings.metrics:
        from tunad_server.daemon.metrics import serve_metrics

        try:
            port, observer = serve_metrics(*settings.metrics, dispatcher, maintenance)
        except OSError as error:
            raise OSError(f"cannot serve metrics on {settings.metrics}: {error.strerror}") from None
        log.info("metrics on http://%s/metrics", settings.metrics._replace(port=port))
    http_server = None
    if settings.http:
        from tunad_server.daemon.http_server import HttpServer

        listener = _create_listener(settings.http)
        http_server = HttpServer(listener, settings, dispatcher, observer)
        http_address = settings.http._replace(port=listener.getsockname()[1])
        log.info("JSON over HTTP on %s://%s", "https" if settings.tls else "http", http_address)
    transport = GrpcTransport(dispatcher, observer)
    server.add_generic_rpc_handlers([transport.build_handler()])
    health_pb2_grpc.add_HealthServicer_to_server(health_servicer, server)
    enable_reflection(server, [SERVICE.full_name, health.SERVICE_NAME])
    await health_servicer.set(SERVICE.full_name, health_pb2.HealthCheckResponse.SERVING)

    stop_event, loop = asyncio.Event(), asyncio.get_running_loop()
    for signal_number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(signal_number, lambda *_: loop.call_soon_threadsafe(stop_event.set))
    configure_allocator()
    gc.freeze()
    # With 1,000 cached studies, a full collection pauses the server for tens of milliseconds.
    gc.set_threshold(*gc.get_threshold()[:2], 100)
    await server.start()
    scheme = "tunads" if settings.tls else "tunad"
    log.info("serving %s on %s://%s", storage_url.redacted, scheme, address)
    if settings.public_addresses and settings.token and not settings.tls:
        log.warning("without TLS the token crosses the network in clear text")
    maintenance_task = asyncio.create_task(maintenance.run())
    await stop_event.wait()

    log.info("stopping: finishing %d pending calls", dispatcher.pending_request_count)
    maintenance_task.cancel()
    await health_servicer.enter_graceful_shutdown()
    http_drains = [http_server.stop(_DRAIN_TIMEOUT_SECONDS)] if http_server else []
    await asyncio.gather(_drain_calls(server, transport, dispatcher), *http_drains)
    storage.checkpoint()
    storage.close()
    log.info("stopped")


def _create_listener(address: Address) -> socket.socket:
    family = socket.AF_INET6 if ":" in address.host else socket.AF_INET
    try:
        return socket.create_server(address, family=family)
    except OSError as error:
        cause = os.strerror(error.errno) if error.errno else error
        raise OSError(f"cannot listen on {address}: {cause}") from None


def _bind_port(server: grpc.aio.Server, settings: Settings) -> Address:
    listen = settings.listen
    # gRPC's own error does not say why.
    _create_listener(listen).close()
    try:
        if tls := settings.tls:
            key_pair = tls.key_path.read_bytes(), tls.certificate_path.read_bytes()
            port = server.add_secure_port(str(listen), grpc.ssl_server_credentials([key_pair]))
        else:
            port = server.add_insecure_port(str(listen))
    except RuntimeError as error:
        raise OSError(f"cannot listen on {listen}: {error}") from None
    return listen._replace(port=port)


async def _drain_calls(
    server: grpc.aio.Server, transport: GrpcTransport, dispatcher: Dispatcher
) -> None:
    """gRPC alone would wait the whole grace period for streams that are open but idle."""
    transport.is_draining = True
    shutdown = asyncio.create_task(server.stop(_DRAIN_TIMEOUT_SECONDS))
    idle_poll_count = 0
    while idle_poll_count < 2 and not shutdown.done():
        await asyncio.wait([shutdown], timeout=0.1)
        idle_poll_count = 0 if dispatcher.pending_request_count else idle_poll_count + 1
    await server.stop(None)
    await shutdown
