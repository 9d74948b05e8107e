"""Writes that skipped their own RPC, and that are sent before anything can observe their absence.

Two kinds qualify: the use of a proposed value, which the service has already stored, and a report
to a study in this process's memory.
"""

from __future__ import annotations

import contextlib
import threading
import time
from typing import Any, Protocol

from tunad.exceptions import StorageUnavailableError, UpdateFinishedTrialError
from tunad.logging import get_logger
from tunad.v1 import tunad_pb2 as pb

_logger = get_logger(__name__)

#: The errors of a trial that has ended, or whose study is gone. The trial's next call raises them.
TRIAL_ERRORS = (ValueError, KeyError, UpdateFinishedTrialError)
_MAX_DELAY_SECONDS = 0.1
_POLL_INTERVAL_SECONDS = 0.025


class Sender(Protocol):
    def call_without_flush(self, method: str, request: Any, retry_timeout: float | None) -> Any: ...


class WriteSource(Protocol):
    def build_update(self) -> pb.TrialUpdate: ...

    def count_writes(self) -> int: ...


class DeferredWrites:
    """The trials of one connection that have such writes. Thread-safe.

    The connection calls `flush` before any other request. A flush leaves the trials unchanged, so
    their next requests repeat the writes, which is harmless. The connection is an argument because
    a reference cycle would delay the release of its database.
    """

    def __init__(self, has_timer: bool) -> None:
        #: The monotonic time at which each trial's writes are due.
        self.due_times: dict[WriteSource, float] = {}
        self._has_timer = has_timer
        self._timer: threading.Thread | None = None

    def add(self, sender: Sender, source: WriteSource) -> None:
        """Register `source` after a write to it."""
        if source in self.due_times:
            return
        self.due_times[source] = time.monotonic() + _MAX_DELAY_SECONDS
        if self._has_timer and not ((timer := self._timer) and timer.is_alive()):
            self._start_timer(sender)

    def remove(self, source: WriteSource) -> bool:
        """Return whether `source` was registered."""
        return self.due_times.pop(source, None) is not None

    def flush(self, sender: Sender, retry_timeout: float | None = None) -> None:
        """Send every trial's writes. In an outage they stay registered."""
        with contextlib.suppress(StorageUnavailableError):
            for source in self.due_times.copy():
                self._send(sender, source, retry_timeout)

    def _send(self, sender: Sender, source: WriteSource, retry_timeout: float | None) -> None:
        write_count = source.count_writes()
        request = pb.UpdateTrialRequest(update=source.build_update())
        # This request may arrive after one with a later value of an attribute.
        request.update.ClearField("user_attrs_json")
        with contextlib.suppress(*TRIAL_ERRORS):
            sender.call_without_flush("UpdateTrial", request, retry_timeout)
        self.remove(source)
        if source.count_writes() != write_count:
            self.add(sender, source)

    def _start_timer(self, sender: Sender) -> None:
        # Not a daemon, so that the process waits for it, even one that skips `atexit` handlers as
        # the children of `multiprocessing` do.
        timer = threading.Thread(
            target=self._run_timer, args=(sender,), name="tunad-writes", daemon=False
        )
        try:
            timer.start()
        except RuntimeError:
            # The interpreter is shutting down.
            self.flush(sender)
        else:
            self._timer = timer

    def _run_timer(self, sender: Sender) -> None:
        while True:
            time.sleep(_POLL_INTERVAL_SECONDS)
            for source, due_time in self.due_times.copy().items():
                if due_time <= time.monotonic():
                    try:
                        self._send(sender, source, None)
                    except Exception as error:
                        self.remove(source)
                        _logger.warning("A trial's parameters wait for its next call: %s", error)
            # In this order, a concurrent `add` is either seen here or starts another thread.
            self._timer = None
            if not self.due_times:
                return
            self._timer = threading.current_thread()
