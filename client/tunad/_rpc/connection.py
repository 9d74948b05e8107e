"""The base class of connections: retries with exponential backoff."""

from __future__ import annotations

import abc
import functools
import math
import os
import random
import time
from typing import Any

from google.protobuf import text_format

from tunad._rpc.deferred_writes import DeferredWrites, WriteSource
from tunad._rpc.methods import RpcMethods
from tunad._signals import run_critical, run_interruptible
from tunad.exceptions import StorageUnavailableError
from tunad.logging import get_logger
from tunad.v1 import tunad_pb2 as pb

_logger = get_logger(__name__)

_DEFAULT_RETRY_TIMEOUT_SECONDS = 600.0
# Until the server has responded once, a failure most likely means a wrong address.
_FIRST_CONTACT_TIMEOUT_SECONDS = 3.0
# An attempt that times out is retried with twice the timeout, so that slow calls do succeed.
_ATTEMPT_TIMEOUT_SECONDS = 30.0
_INITIAL_BACKOFF_SECONDS = 0.02
_MAX_BACKOFF_SECONDS = 1.0
_FIRST_WARNING_SECONDS = 1.0
_WARNING_INTERVAL_SECONDS = 30.0

# The global generator belongs to the user: an outage must not change a seeded script's draws.
_jitter = random.SystemRandom()


def read_seconds_from_environment(name: str, default: float) -> float:
    value = os.environ.get(name, "").strip()
    try:
        seconds = float(value or default)
    except ValueError:
        seconds = math.nan
    if not seconds >= 0:
        raise ValueError(f"{name} must be a number of seconds, 0 or more, not {value!r}")
    return seconds


def format_results(request: pb.TellRequest) -> str:
    """Return the results on one line, for an error message."""
    results = pb.TellRequest(results=request.results)
    return f"{text_format.MessageToString(results, as_one_line=True):.4000}"


class Connection(RpcMethods):
    """Sends RPCs to the service, and retries them while it is unavailable."""

    #: The URL, without credentials.
    address: str
    #: Whether the studies are stored in this process's memory.
    in_memory = False

    _retry_timeout: float | None = None
    _has_responded = True

    @functools.cached_property
    def deferred_writes(self) -> DeferredWrites:
        # No other process can read this one's memory, so it needs no timer.
        return DeferredWrites(has_timer=not self.in_memory)

    def __getstate__(self) -> dict[str, Any]:
        self.deferred_writes.flush(self)
        return {name: value for name, value in vars(self).items() if name != "deferred_writes"}

    def call(self, method: str, request: Any, retry_timeout: float | None = None) -> Any:
        """Send `request` and return the response.

        Retry transient errors for `retry_timeout` seconds (default: TUNAD_RETRY_SECONDS), then
        raise StorageUnavailableError. Set the request's `request_id`, if it has that field.
        """
        if self.deferred_writes.due_times:
            self.deferred_writes.flush(self, retry_timeout=0)
        return self.call_without_flush(method, request, retry_timeout)

    def defer_writes(self, source: WriteSource) -> None:
        """Send the writes of `source` before the next request, and soon even without one."""
        self.deferred_writes.add(self, source)

    def call_without_flush(self, method: str, request: Any, retry_timeout: float | None) -> Any:
        timeout = _ATTEMPT_TIMEOUT_SECONDS if retry_timeout is None else max(retry_timeout, 1.0)
        start_time = time.monotonic()
        try:
            return run_critical(self._attempt, method, request, timeout)
        except StorageUnavailableError as error:
            last_error = error
        return self._retry_with_backoff(
            method, request, retry_timeout, last_error, start_time, timeout
        )

    def peek_revision(self, study_id: int) -> int | None:
        """Return the study's current revision, if that takes neither a request nor a query."""
        return None

    @abc.abstractmethod
    def close(self) -> None:
        """Release the socket or the database. `connect` then creates a new connection."""

    @abc.abstractmethod
    def _attempt(self, method: str, request: Any, timeout: float) -> Any:
        """Send `request` once. Raise StorageUnavailableError for a transient error."""

    def _retry_with_backoff(
        self,
        method: str,
        request: Any,
        retry_timeout: float | None,
        last_error: Exception,
        start_time: float,
        timeout: float,
    ) -> Any:
        if retry_timeout is None:
            retry_timeout = self._retry_timeout
        if retry_timeout is None:
            retry_timeout = read_seconds_from_environment(
                "TUNAD_RETRY_SECONDS", _DEFAULT_RETRY_TIMEOUT_SECONDS
            )
        attempt_time, backoff = start_time, _INITIAL_BACKOFF_SECONDS
        next_warning = _FIRST_WARNING_SECONDS
        while True:
            elapsed = time.monotonic() - start_time
            if elapsed >= retry_timeout or (
                elapsed >= _FIRST_CONTACT_TIMEOUT_SECONDS and not self._has_responded
            ):
                raise self._build_timeout_error(method, request, elapsed, last_error)
            if elapsed >= next_warning and self._has_responded:
                _logger.warning(
                    "Waiting for %s, for up to %.0f s more: %s",
                    self.address,
                    retry_timeout - elapsed,
                    last_error,
                )
                next_warning = elapsed + _WARNING_INTERVAL_SECONDS
            if time.monotonic() - attempt_time >= 0.99 * timeout:
                timeout *= 2
            run_interruptible(time.sleep, backoff * _jitter.uniform(0.5, 1.0))
            backoff = min(2 * backoff, _MAX_BACKOFF_SECONDS)
            attempt_time = time.monotonic()
            try:
                response = run_critical(self._attempt, method, request, timeout)
            except StorageUnavailableError as error:
                last_error = error
            else:
                if next_warning > _FIRST_WARNING_SECONDS:
                    elapsed = time.monotonic() - start_time
                    _logger.warning("%s recovered after %.0f s.", self.address, elapsed)
                return response

    def _build_timeout_error(
        self, method: str, request: Any, elapsed: float, last_error: Exception
    ) -> StorageUnavailableError:
        if self._has_responded:
            message = f"{self.address} is unavailable after {elapsed:.0f} s (TUNAD_RETRY_SECONDS)"
        else:
            message = f"No tunad server answers at {self.address}; check the address"
        error = StorageUnavailableError(f"{message}: {last_error}")
        vars(error).update(vars(last_error))
        if method == "Tell":
            error.untold = pb.TellRequest(results=request.results)
            error.args = (f"{error}. Possibly not stored: {format_results(request)}",)
        return error

    def __repr__(self) -> str:
        return f"<tunad connection to {self.address}>"
