"""The gRPC connection to a server or to its replicas."""

from __future__ import annotations

import collections
import functools
import math
import os
import socket
import threading
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import grpc

from tunad._rpc import fork, routing
from tunad._rpc.address import Address
from tunad._rpc.connection import Connection
from tunad._rpc.errors import build_error
from tunad._rpc.stream import TellStream
from tunad.exceptions import StorageUnavailableError
from tunad.v1 import tunad_pb2 as pb
from tunad.v1.tunad_pb2_grpc import TunadStub

# A worker whose Tells are closer together than this sends them, and its Asks, over a stream.
_STREAM_THRESHOLD_SECONDS = 0.1
# gRPC's default limit on a received message, and so the usual limit of a proxy.
_DEFAULT_MAX_MESSAGE_BYTES = 4 << 20

# A channel to a list of replicas is replaced after this time, which returns a study to its own
# replica after a failover.
_FAILBACK_SECONDS = 60.0

_CHANNEL_OPTIONS: list[tuple[str, Any]] = [
    ("grpc.max_receive_message_length", -1),
    # A forked child must not reuse its parent's sockets.
    ("grpc.use_local_subchannel_pool", 1),
    # By default the reconnect backoff grows to two minutes.
    ("grpc.initial_reconnect_backoff_ms", 100),
    ("grpc.max_reconnect_backoff_ms", 1000),
    ("grpc.dns_min_time_between_resolutions_ms", 1000),
    # Despite its name, this is the timeout of one connection attempt.
    ("grpc.min_reconnect_backoff_ms", 4000),
    # `Connection.call` retries, so gRPC's retry layer would only add overhead.
    ("grpc.enable_retries", 0),
    # NATs and firewalls drop idle connections silently. Close an idle one before they do, and
    # detect a dropped one with a ping while a call waits.
    ("grpc.client_idle_timeout_ms", 30_000),
    ("grpc.keepalive_time_ms", 1000),
    ("grpc.keepalive_timeout_ms", 3000),
    ("grpc.http2.ping_timeout_ms", 3000),
]

# An error without `tunad-reason` comes from gRPC or from a proxy, so only its code is known.
_RETRYABLE_CODES = {
    grpc.StatusCode.ABORTED,
    grpc.StatusCode.CANCELLED,
    grpc.StatusCode.DEADLINE_EXCEEDED,
    grpc.StatusCode.INTERNAL,
    grpc.StatusCode.RESOURCE_EXHAUSTED,
    grpc.StatusCode.UNAVAILABLE,
    grpc.StatusCode.UNKNOWN,
}
_AUTHENTICATION_CODES = {grpc.StatusCode.PERMISSION_DENIED, grpc.StatusCode.UNAUTHENTICATED}
# After these, the socket may be dead or the host names may resolve differently.
_RECONNECT_CODES = {grpc.StatusCode.DEADLINE_EXCEEDED, grpc.StatusCode.UNAVAILABLE}

_connections: dict[tuple[Any, ...], RemoteConnection] = {}
# The parent's channels, in a forked child. Freeing one would close the parent's connection.
_inherited_channels: list[_Channel] = []


def connect_remote(
    url: str,
    token: str | None = None,
    ca_file: str | None = None,
    retry_seconds: float | None = None,
) -> RemoteConnection:
    """Return this process's shared connection for these arguments."""
    connection = RemoteConnection(url, token, ca_file, retry_seconds)
    return _connections.setdefault(connection._cache_key, connection)


class _Channel:
    """A gRPC channel and its Tell streams, which belong to the process that created them."""

    def __init__(self, address: Address, root_certificates: bytes | None, index: int) -> None:
        target, allows_proxy = address.resolve_target(index)
        is_list = not target.startswith("dns:")
        options = [
            *_CHANNEL_OPTIONS,
            ("grpc.enable_http_proxy", int(allows_proxy)),
            ("grpc.lb_policy_name", "pick_first" if is_list else "round_robin"),
        ]
        if address.tls:
            if len(address.hosts) > 1:
                options.append(("grpc.ssl_target_name_override", address.hosts[0][0]))
            credentials = grpc.ssl_channel_credentials(root_certificates)
            self.grpc_channel = grpc.secure_channel(target, credentials, options)
        else:
            self.grpc_channel = grpc.insecure_channel(target, options)
        self.stub = TunadStub(self.grpc_channel)  # type: ignore[no-untyped-call]
        self.pid = os.getpid()
        self.expiry_time = time.monotonic() + _FAILBACK_SECONDS if is_list else math.inf
        self._idle_streams: collections.deque[TellStream] = collections.deque()
        self._last_tell_time = -_STREAM_THRESHOLD_SECONDS

    def call(self, method: str, request: Any, timeout: float, metadata: Any) -> Any:
        if method == "Tell":
            return self._tell(request, timeout, metadata)
        # A worker with an open stream asks through it, as a Tell with no results.
        if method == "Ask" and self._idle_streams and request.count <= 1 and request.request_id:
            response = self._tell_over_stream(pb.TellRequest(next=request), timeout, None)
            if response is not None and not response.HasField("next_refusal"):
                return response.next
        return getattr(self.stub, method)(request, timeout, metadata)

    def _tell(self, request: pb.TellRequest, timeout: float, metadata: Any) -> Any:
        response = None
        if time.monotonic() - self._last_tell_time < _STREAM_THRESHOLD_SECONDS:
            open_stream = functools.partial(TellStream, self.grpc_channel, timeout, metadata)
            response = self._tell_over_stream(request, timeout, open_stream)
        if response is None:
            response = self.stub.Tell(request, timeout, metadata)
        self._last_tell_time = time.monotonic()
        return response

    def _tell_over_stream(
        self, request: pb.TellRequest, timeout: float, open_stream: Callable[[], TellStream] | None
    ) -> pb.TellResponse | None:
        """Return None if no stream is available, or if it has closed."""
        try:
            stream = self._idle_streams.pop()
        except IndexError:
            if open_stream is None:
                return None
            stream = open_stream()
        response = stream.tell(request, timeout)
        if response is not None:
            self._idle_streams.append(stream)
        return response


class RemoteConnection(Connection):
    def __init__(
        self, url: str, token: str | None, ca_file: str | None, retry_seconds: float | None
    ) -> None:
        self._server = Address.parse(url)
        self.address = str(self._server)
        # Settings from the environment are not pickled: the unpickling process reads its own.
        self._arguments = (self.address, token, ca_file, retry_seconds)
        token = (token or os.environ.get("TUNAD_TOKEN", "")).strip()
        if not (token.isascii() and token.isprintable()):
            raise ValueError("the token must contain only printable ASCII characters")
        self._metadata = (("authorization", f"Bearer {token}"),) if token else None
        if ca_file and not self._server.tls:
            raise ValueError(f"ca_file requires a tunads:// URL, not {self.address}")
        ca_file = ca_file or os.environ.get("TUNAD_CA_FILE")
        self._root_certificates = (
            Path(ca_file).read_bytes() if ca_file and self._server.tls else None
        )
        self._cache_key = (*self._arguments, token, self._root_certificates)
        self._retry_timeout = retry_seconds
        self._has_responded = False
        # By the index of a study's preferred host: its channel, and how many hosts to skip.
        self._channels: dict[int, _Channel] = {}
        self._failover_counts: collections.Counter[int] = collections.Counter()

    def _attempt(self, method: str, request: Any, timeout: float) -> Any:
        thread_id, hosts, host_index = threading.get_ident(), self._server.hosts, 0
        if len(hosts) > 1:
            host_index = routing.select_host_index(hosts, routing.get_study_id(method, request))
        try:
            with fork.fork_lock:
                fork.calling_threads.add(thread_id)
                channel = self._get_channel(host_index)
            response = channel.call(method, request, timeout, self._metadata)
        except grpc.RpcError as error:
            translated_error = self._translate_error(error, request)
            if self._channels.get(host_index) is channel and self._needs_failover(
                error, translated_error
            ):
                self._release_channel(host_index)
                self._failover_counts[host_index] += 1
            raise translated_error from None
        finally:
            fork.calling_threads.discard(thread_id)
        self._has_responded = True
        return response

    def open_channel(self) -> grpc.Channel:
        """Open a new gRPC channel to the server, for services other than tunad's own."""
        self._release_channel(0)
        return self._get_channel(0).grpc_channel

    def _get_channel(self, host_index: int) -> _Channel:
        if channel := self._channels.get(host_index):
            if channel.pid == os.getpid() and time.monotonic() < channel.expiry_time:
                return channel
            self._release_channel(host_index)
            del self._failover_counts[host_index]
        first_index = host_index + self._failover_counts[host_index]
        try:
            channel = _Channel(self._server, self._root_certificates, first_index)
        except socket.gaierror as error:
            raise build_error(pb.REASON_STORAGE_UNAVAILABLE, str(error)) from None
        self._channels[host_index] = channel
        return channel

    def _needs_failover(self, error: Any, translated_error: Exception) -> bool:
        """Return whether a retry should use a new channel, which starts at the next host."""
        if not isinstance(translated_error, StorageUnavailableError):
            return False
        # Another replica may be able to reach the database.
        has_responded = "tunad-reason" in dict(error.trailing_metadata() or ())
        return len(self._server.hosts) > 1 or (
            error.code() in _RECONNECT_CODES and not has_responded
        )

    def _release_channel(self, host_index: int) -> None:
        """Drop the reference to the channel, which closes when its last call has ended."""
        channel = self._channels.pop(host_index, None)
        if channel is not None and channel.pid != os.getpid():
            _inherited_channels.append(channel)

    def _translate_error(self, error: Any, request: Any) -> Exception:
        code, details = error.code(), error.details() or error.code().name
        reason_name = dict(error.trailing_metadata() or ()).get("tunad-reason", "")
        if reason_name in pb.Reason.DESCRIPTOR.values_by_name:
            self._has_responded = True
            return build_error(pb.Reason.Value(reason_name), details)
        message = f"{self.address}: {details}"
        if (
            code == grpc.StatusCode.RESOURCE_EXHAUSTED
            and request.ByteSize() > _DEFAULT_MAX_MESSAGE_BYTES
        ):
            return build_error(pb.REASON_LIMIT, message)
        if code in _AUTHENTICATION_CODES:
            return build_error(pb.REASON_UNAUTHENTICATED, message)
        if code not in _RETRYABLE_CODES:
            return build_error(pb.REASON_INTERNAL, message)
        transient_error = StorageUnavailableError(details)
        vars(transient_error)["reason"] = pb.REASON_UNSPECIFIED
        return transient_error

    def close(self) -> None:
        _connections.pop(self._cache_key, None)
        for host_index in list(self._channels):
            self._release_channel(host_index)

    def __reduce__(self) -> tuple[Any, ...]:
        return connect_remote, self._arguments
