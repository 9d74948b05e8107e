"""Lease expiry: fails the trials whose workers have stopped renewing their leases.

Time in which a renewal could not be served does not count against a lease:

- After an outage (a restart, a freeze, an unavailable database, a clock step), every lease runs
  once more in full.
- A stall is a batch of a study's requests that was slow or waited for a lock. Its duration is added
  to that study's stored leases, where other processes see it too.
- An expiry takes effect only when a later sweep confirms it. By then a renewal that was blocked in
  another process, or that process's extension, has been committed.
"""

import logging
import threading
import time
from contextlib import suppress

from tunad.v1 import tunad_pb2 as pb
from tunad_server.domain import limits
from tunad_server.domain.errors import StorageError
from tunad_server.domain.trial import FAILED
from tunad_server.storage import Lease, Storage
from tunad_server.study.retries import queue_retry
from tunad_server.study.state import StudyState

log = logging.getLogger(__name__)

# The part of a batch's duration that does count against leases. Were it 0, no lease of a study
# that is always busy would ever expire.
STALL_THRESHOLD_SECONDS = 0.25
# The time that a worker needs to reconnect after an outage.
_MIN_GRACE_SECONDS = 5.0
_CONFIRMATION_SECONDS = 1.0
# A smaller step of the clock is within `_CONFIRMATION_SECONDS`.
_MAX_CLOCK_STEP_SECONDS = 0.5


class LeaseMonitor:
    """One thread at a time may sweep, while others record stalls and expire leases."""

    def __init__(self, storage: Storage, last_recovery_time: int) -> None:
        self._storage = storage
        # When the last outage ended, by the database's clock; None during an outage.
        self.last_recovery_time: int | None = last_recovery_time
        # By study id: the stalled seconds that are not yet added to the stored leases.
        self._stall_seconds: dict[int, float] = {}
        self._stall_lock = threading.Lock()
        # By study id and trial number: since when, by the monotonic clock, each sweep has found
        # that lease expired.
        self._expired_since: dict[int, dict[int, float]] = {}
        self._may_have_future_leases = True

    def record_outage(self) -> None:
        self.last_recovery_time = None

    def record_stall(self, study_id: int, seconds: float) -> None:
        """Record that the study served no renewal for `seconds`, which may be infinite."""
        with self._stall_lock:
            total = self._stall_seconds.get(study_id, 0) + seconds
            self._stall_seconds[study_id] = min(total, limits.LEASE.maximum)

    def sweep(self, require_confirmation: bool) -> dict[int, set[int]]:
        """Return the numbers of the trials to expire, by study id."""
        storage, start_time = self._storage, time.monotonic()
        if abs(storage.sync_clock()) > _MAX_CLOCK_STEP_SECONDS:
            self.record_outage()
            self._may_have_future_leases = True
        if self.last_recovery_time is None:
            self.last_recovery_time = storage.now()
        if self._may_have_future_leases:
            # They were renewed before the clock stepped back. An extension caps them.
            time_limit = storage.now() + int(_MAX_CLOCK_STEP_SECONDS * 1e6)
            for study_id in storage.find_studies_with_leases_renewed_after(time_limit):
                self.record_stall(study_id, 0)
            self._may_have_future_leases = False
        self.extend_stalled_leases()

        leases = self._find_expired_leases(None, 0)
        now, previous = time.monotonic(), self._expired_since
        # A lock that delayed these queries has also delayed renewals.
        require_confirmation |= now - start_time > STALL_THRESHOLD_SECONDS
        expired_since: dict[int, dict[int, float]] = {}
        confirmed: dict[int, set[int]] = {}
        for study_id, number, _, _ in leases:
            first_time = previous.get(study_id, {}).get(number, now)
            expired_since.setdefault(study_id, {})[number] = first_time
            if not require_confirmation or now - first_time >= _CONFIRMATION_SECONDS:
                confirmed.setdefault(study_id, set()).add(number)
        self._expired_since = expired_since
        return confirmed

    def extend_stalled_leases(self) -> None:
        stalls = self._stall_seconds.copy()
        extensions = {study_id: int(seconds * 1e6) for study_id, seconds in stalls.items()}
        if len(stalls) > 1:
            with suppress(StorageError):
                self._storage.extend_leases_of_studies(extensions)
                self._remove_stalls(stalls)
                return
        for study_id, seconds in stalls.items():
            # After a permanent error the stall stays recorded, and other studies are unaffected.
            with suppress(StorageError):
                self._storage.extend_leases(study_id, extensions[study_id])
                self._remove_stalls({study_id: seconds})

    def _remove_stalls(self, seconds_by_study_id: dict[int, float]) -> None:
        with self._stall_lock:
            for study_id, seconds in seconds_by_study_id.items():
                if remaining_seconds := self._stall_seconds.pop(study_id) - seconds:
                    self._stall_seconds[study_id] = remaining_seconds

    def _find_expired_leases(self, study_id: int | None, stall_seconds: float) -> list[Lease]:
        recovery_time = self.last_recovery_time
        if recovery_time is None:
            return []
        now = self._storage.now() - int(stall_seconds * 1e6)
        return [
            lease
            for lease in self._storage.find_expired_leases(now, study_id)
            if lease.renewal_time >= recovery_time
            or now > recovery_time + max(lease.seconds, _MIN_GRACE_SECONDS) * 1e6
        ]

    def expire_leases(
        self, study: StudyState, numbers: set[int], queue_seconds: float, lock_seconds: float
    ) -> None:
        """Fail those of the trials `numbers` whose leases are still expired.

        It runs under the study's lock, `queue_seconds` after it was queued. Of those, it waited
        `lock_seconds` for the lock.
        """
        if lock_seconds > STALL_THRESHOLD_SECONDS:
            # The lock may have been blocking renewals since long before.
            self._expired_since.pop(study.id, None)
            return
        stall_seconds = max(self._stall_seconds.get(study.id, 0), queue_seconds)
        leases = self._find_expired_leases(study.id, stall_seconds)
        for number in sorted(numbers.intersection(lease.number for lease in leases)):
            _fail_lost_trial(study, number)


def _fail_lost_trial(study: StudyState, number: int) -> None:
    now, trial = study.storage.now(), study.index.unfinished_trials[number].copy()
    trial.state, trial.failure, trial.finish_time = FAILED, pb.FAILURE_LOST, now
    trial.failure_message = f"the worker did not renew its lease for {trial.lease_seconds:g} s"
    trial.lease_seconds = 0.0
    study.put_trial(trial, now)
    outcome = "its point was lost before, so it is not retried"
    if not trial.follows_loss:
        outcome = f"trial {queue_retry(study, trial, now).number} will retry it"
    name = study.config.message.name
    log.warning("study %r: trial %d is lost: %s; %s", name, number, trial.failure_message, outcome)
