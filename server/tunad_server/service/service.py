"""The service that the transports and the embedded client share: storage and study executors."""

import math
import time
from collections.abc import Callable
from contextlib import suppress
from typing import Any

from tunad_server.domain.errors import ServiceError, StorageError, StorageUnavailableError
from tunad_server.handlers.studies import find_study, get_study_reference
from tunad_server.service.executor import FaultPredicate, Job, StudyExecutor, log_internal_error
from tunad_server.service.methods import METHODS
from tunad_server.storage import Storage
from tunad_server.study.leases import LeaseMonitor
from tunad_server.study.state import StudyState

_CACHE_IDLE_SECONDS = 600
_IDEMPOTENCY_RECORD_SECONDS = 86_400
_CLEANUP_INTERVAL_SECONDS = 3600
# How long a failed statement counts as an outage. It exceeds a client's retry interval.
_FAILURE_SECONDS = 2.0


class Service:
    def __init__(
        self, storage: Storage, last_recovery_time: int, is_fault: FaultPredicate = lambda _: True
    ) -> None:
        self.storage = storage
        self.leases = LeaseMonitor(storage, last_recovery_time)
        # By study id and by name. An entry is stale if its study was deleted; see `is_deleted`.
        self.executors: dict[int | str, StudyExecutor] = {}
        self._is_fault = is_fault
        self._next_cleanup_time = 0.0

    def call_storage_method(self, method_name: str, request: Any) -> Any:
        """Run a method that needs no study state."""
        response = self.run_guarded(
            method_name, METHODS[method_name].handler, self.storage, request
        )
        if method_name == "DeleteStudy" and (
            executor := self.executors.get(get_study_reference(request))
        ):
            self._evict_executor(executor)
        return response

    def run_guarded(self, method_name: str, function: Callable[..., Any], *arguments: Any) -> Any:
        """Call `function` outside any executor, and convert a fault to an internal error."""
        try:
            return function(*arguments)
        except ServiceError:
            raise
        except BaseException as error:
            if not self._is_fault(error):
                raise
            raise log_internal_error(method_name, error) from error

    def load_executor(self, reference: int | str) -> StudyExecutor:
        """Query the storage for a study. Call it only if `executors` has no valid entry."""
        row = find_study(self.storage, reference)
        if (stale := self.executors.get(row.id)) and (
            stale.is_deleted or stale.name != row.message.name
        ):
            self._evict_executor(stale)
        executor = self.executors.setdefault(
            row.id, StudyExecutor(self.storage, row, self._is_fault)
        )
        self.executors[executor.name] = executor
        return executor

    def _evict_executor(self, executor: StudyExecutor) -> None:
        for reference in (executor.study_id, executor.name):
            if self.executors.get(reference) is executor:
                self.executors.pop(reference, None)

    def record_error(self, executor: StudyExecutor, error: ServiceError) -> None:
        """Account for a failed batch, which may have contained lease renewals."""
        if isinstance(error, StorageUnavailableError):
            self.leases.record_outage()
        elif isinstance(error, StorageError):
            self.leases.record_stall(executor.study_id, math.inf)

    def sweep(self, require_confirmation: bool) -> dict[int, set[int]]:
        """Run periodic maintenance, and return the numbers of the trials to expire, by study id."""
        storage, now = self.storage, time.monotonic()
        for executor in list(self.executors.values()):
            is_idle = storage.is_shared and now - executor.last_used > _CACHE_IDLE_SECONDS
            if executor.is_deleted or is_idle:
                self._evict_executor(executor)
        try:
            # A full or read-only database serves the sweep's queries, but cannot renew a lease.
            if (failure := storage.last_transient_failure) and now - failure[0] < _FAILURE_SECONDS:
                raise StorageUnavailableError(failure[1])
            expired = self.leases.sweep(require_confirmation)
            if now > self._next_cleanup_time:
                self._next_cleanup_time = now + _CLEANUP_INTERVAL_SECONDS
                cutoff_time = storage.now() - _IDEMPOTENCY_RECORD_SECONDS * 1_000_000
                with suppress(StorageError):
                    storage.delete_idempotency_records(cutoff_time)
            return expired
        except ServiceError:
            self.leases.record_outage()
            raise

    def build_expiry_job(self, executor: StudyExecutor, numbers: set[int]) -> Job:
        """Return a job that expires the trials `numbers`. It must run alone, under the lock."""
        enqueue_time = time.monotonic()

        def expire_leases(study: StudyState, _: None) -> None:
            queue_seconds = time.monotonic() - enqueue_time
            self.leases.expire_leases(study, numbers, queue_seconds, executor.lock_wait_seconds)

        return Job("lease expiry", expire_leases, None)
