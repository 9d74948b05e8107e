"""Lease renewal for running trials."""

from __future__ import annotations

import math
import threading
import time

from tunad._rpc.connection import Connection, read_seconds_from_environment
from tunad._rpc.write_buffer import TrialWriteBuffer
from tunad.logging import get_logger
from tunad.v1 import tunad_pb2 as pb

_logger = get_logger(__name__)

# Three consecutive heartbeats can fail before a lease expires.
_HEARTBEATS_PER_LEASE = 4
# How often the thread looks for buffered writes that a crash would lose.
_POLL_INTERVAL_SECONDS = 0.25
_RETRY_INTERVAL_SECONDS = 1.0
_MAX_RETRY_TIMEOUT_SECONDS = 10.0


def get_default_lease_seconds() -> float:
    """Return TUNAD_LEASE_SECONDS, or 60. With 0, trials have no lease."""
    seconds = read_seconds_from_environment("TUNAD_LEASE_SECONDS", 60.0)
    return 0.0 if math.isinf(seconds) else seconds


class Heartbeat:
    """A thread that renews the leases of one study's trials, and sends their buffered writes."""

    def __init__(self, connection: Connection, lease_seconds: float) -> None:
        self._connection = connection
        self._interval = lease_seconds / _HEARTBEATS_PER_LEASE
        # By id and start time: a restored database may issue an id that this worker still has.
        self._trials: dict[tuple[int, int], tuple[pb.Trial, TrialWriteBuffer | None]] = {}
        self._send_lock = threading.Lock()
        self._stop_event = threading.Event()

    def add_trial(self, trial: pb.Trial, buffer: TrialWriteBuffer | None) -> None:
        if self._interval:
            if buffer is not None:
                buffer.heartbeat_lock = self._send_lock
            self._trials[trial.id, trial.start_time] = trial, buffer

    def remove_trial(self, trial: pb.Trial) -> None:
        if self._interval:
            self._trials.pop((trial.id, trial.start_time), None)

    def start(self) -> None:
        if self._interval:
            threading.Thread(target=self._run, name="tunad-heartbeat", daemon=True).start()

    def stop(self) -> None:
        self._stop_event.set()

    def _run(self) -> None:
        due_time = time.monotonic() + self._interval
        while not self._stop_event.wait(min(due_time - time.monotonic(), _POLL_INTERVAL_SECONDS)):
            buffers = [buffer for _, buffer in self._trials.copy().values() if buffer]
            if time.monotonic() < due_time and not any(b.needs_heartbeat() for b in buffers):
                continue
            try:
                self._send()
                due_time = time.monotonic() + self._interval
            except Exception as error:
                # The worker's own next call raises the error, if it persists.
                _logger.debug("A heartbeat failed: %s", error)
                due_time = time.monotonic() + min(self._interval, _RETRY_INTERVAL_SECONDS)

    def _send(self) -> None:
        entries = self._trials.copy()
        if not entries:
            return
        with self._send_lock:
            updates = [
                buffer.build_heartbeat_update()
                if buffer
                else pb.TrialUpdate(trial_id=trial.id, trial_start_time=trial.start_time)
                for trial, buffer in entries.values()
            ]
            response = self._connection.heartbeat(
                pb.HeartbeatRequest(updates=updates),
                retry_timeout=min(self._interval, _MAX_RETRY_TIMEOUT_SECONDS),
            )
        for trial_id in response.lost_trial_ids:
            # Of two trials with one id, the earlier is from before the restore.
            key = min(key for key in entries if key[0] == trial_id)
            if entry := self._trials.pop(key, None):
                _logger.warning(
                    "Trial %d lost its lease. It continues, and its result will be stored.",
                    entry[0].number,
                )
