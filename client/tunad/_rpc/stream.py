"""Tells over `TellStream`, which costs both sides less than unary calls.

grpcio's public streaming API passes each message through two threads of its own, which takes
more CPU than the rest of a trial. So this module uses the private layer below it, as grpcio's
blocking unary calls do. If a version of grpcio cannot start a call that way, every Tell is unary.

gRPC has no per-message deadline, so a stream accepts requests for `_LIFETIME_SECONDS` and has one
deadline after that. Reopening the stream also rebalances a busy worker behind a load balancer.
"""

from __future__ import annotations

import atexit
import contextlib
import threading
import time
from typing import Any

import grpc

from tunad.v1 import tunad_pb2 as pb

_METHOD = b"/tunad.v1.Tunad/TellStream"
_LIFETIME_SECONDS = 2.0
# An open stream delays the server's shutdown.
_IDLE_TIMEOUT_SECONDS = 0.25
_CLOSE_TIMEOUT_SECONDS = 1.0
# The tags of a call's batches of operations.
_STATUS, _HEADERS, _MESSAGE = range(3)

_open_streams: set[TellStream] = set()


class _DeadlineExceededError(grpc.RpcError):
    def code(self) -> grpc.StatusCode:
        return grpc.StatusCode.DEADLINE_EXCEEDED

    def details(self) -> str:
        return "Deadline Exceeded"

    def trailing_metadata(self) -> tuple[()]:
        return ()


class TellStream:
    """One bidirectional stream. One thread at a time may call `tell`, and any may call `close`."""

    def __init__(self, channel: grpc.Channel, timeout: float, metadata: Any) -> None:
        self._timeout = timeout
        self._last_use_time = time.monotonic()
        self._expiry_time = self._last_use_time + _LIFETIME_SECONDS
        # Held while a thread waits for the call's events.
        self._lock = threading.Lock()
        # The batches in progress. gRPC frees the call once each has delivered its event.
        self._due_tags: set[int] = set()
        self._status_code: int | None = None
        with contextlib.suppress(AttributeError, TypeError, RuntimeError):
            self._start_call(channel, metadata)

    def _start_call(self, channel: Any, metadata: Any) -> None:
        self._core = core = grpc._cython.cygrpc  # type: ignore[attr-defined]
        start = (
            core.SendInitialMetadataOperation(metadata, 0),
            core.ReceiveStatusOnClientOperation(0),
        )
        batches = (start, _STATUS), ((core.ReceiveInitialMetadataOperation(0),), _HEADERS)
        flags = core.PropagationConstants.GRPC_PROPAGATE_DEFAULTS
        deadline = time.time() + _LIFETIME_SECONDS + self._timeout
        self._call = channel._channel.segregated_call(
            flags, _METHOD, None, deadline, metadata, None, batches
        )
        self._due_tags = {_STATUS, _HEADERS}
        _open_streams.add(self)
        threading.Thread(target=self._close_when_idle, name="tunad-stream", daemon=True).start()

    def tell(self, request: pb.TellRequest, timeout: float) -> pb.TellResponse | None:
        """Return None if the stream has closed. The caller then falls back to a unary call."""
        data = None
        is_current = timeout == self._timeout and time.monotonic() < self._expiry_time
        with self._lock:
            try:
                if is_current and _STATUS in self._due_tags:
                    data = self._exchange_messages(request.SerializeToString())
            finally:
                self._last_use_time = time.monotonic()
                if data is None:
                    self._end_call()
        if data is not None:
            return pb.TellResponse.FromString(data)
        has_timed_out = self._status_code == grpc.StatusCode.DEADLINE_EXCEEDED.value[0]
        if is_current and has_timed_out:
            raise _DeadlineExceededError
        return None

    def _exchange_messages(self, data: bytes) -> bytes | None:
        receive = self._core.ReceiveMessageOperation(0)
        if not self._call.operate((self._core.SendMessageOperation(data, 0), receive), _MESSAGE):
            return None
        self._due_tags.add(_MESSAGE)
        while _MESSAGE in self._due_tags:
            self._read_event()
        response: bytes | None = receive.message()
        return response

    def _read_event(self) -> None:
        try:
            event = self._call.next_event()
        except BaseException:
            # gRPC has freed the call.
            self._due_tags.clear()
            raise
        self._due_tags.remove(event.tag)
        if event.tag == _STATUS:
            self._status_code = event.batch_operations[1].code()

    def _cancel_call(self) -> None:
        if self._due_tags:
            self._call.cancel(self._core.StatusCode.cancelled, "the stream is closed")

    def _end_call(self) -> None:
        self._cancel_call()
        while self._due_tags:
            self._read_event()
        _open_streams.discard(self)

    def _close_when_idle(self) -> None:
        while self in _open_streams:
            time.sleep(_IDLE_TIMEOUT_SECONDS / 2)
            with self._lock:
                if time.monotonic() - self._last_use_time >= _IDLE_TIMEOUT_SECONDS:
                    self._end_call()

    def close(self) -> None:
        """End the call, and wait until no thread is inside gRPC for it."""
        self._cancel_call()
        if self._lock.acquire(timeout=_CLOSE_TIMEOUT_SECONDS):
            try:
                self._end_call()
            finally:
                self._lock.release()


@atexit.register
def close_all_streams() -> None:
    for stream in _open_streams.copy():
        stream.close()
