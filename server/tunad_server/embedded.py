"""The service inside the caller's process: the same calls and messages, with no socket."""

from __future__ import annotations

import atexit
import os
import threading
import time
from contextlib import suppress
from typing import Any
from weakref import WeakSet

from tunad_server.domain.errors import ServiceError
from tunad_server.handlers.model_queries import DeferredResponse
from tunad_server.service.executor import Job
from tunad_server.service.methods import METHODS
from tunad_server.service.service import Service
from tunad_server.storage import Storage, open_storage
from tunad_server.storage.urls import parse_url
from tunad_server.study.leases import STALL_THRESHOLD_SECONDS

__all__ = ["EmbeddedService", "ServiceError", "open_service", "parse_url"]

_SWEEP_INTERVAL_SECONDS = 1.0
# A longer interval between sweeps means that the process was idle or suspended.
_IDLE_SECONDS = 2.0


def open_service(url: str | None) -> EmbeddedService:
    """Open a service on the database at `url`, or in memory if `url` is None."""
    return EmbeddedService(open_storage(url))


def _is_rust_panic(error: BaseException) -> bool:
    """Any other exception may come from the program's signal handler, so it must propagate."""
    return type(error).__module__ == "pyo3_runtime"


class EmbeddedService:
    """Safe across threads and forks. It pickles as its URL or, in memory, as a copy."""

    def __init__(self, storage: Storage) -> None:
        # Workers renew their leases in the database itself, so this process's start ends no outage.
        self.service = Service(storage, last_recovery_time=0, is_fault=_is_rust_panic)
        self._lock = threading.RLock()
        self._last_sweep_time = float("-inf")
        with _registry_lock:
            _services.add(self)

    def __reduce__(self) -> tuple[Any, ...]:
        with self._lock:
            return EmbeddedService, (self.service.storage.snapshot(),)

    def is_detached(self) -> bool:
        """Return whether the SQLite file was deleted or replaced since it was opened."""
        return self.service.storage.is_detached()

    def call(self, method_name: str, request: Any) -> Any:
        with self._lock:
            start_time = time.monotonic()
            if start_time - self._last_sweep_time > _SWEEP_INTERVAL_SECONDS:
                self.sweep(self._requires_confirmation())
            try:
                response = self._dispatch(method_name, request)
            finally:
                stall_seconds = time.monotonic() - start_time - STALL_THRESHOLD_SECONDS
                if stall_seconds > 0:
                    # A slow call blocks this process's renewals, in all its studies.
                    for study_id in self._find_studies_with_own_leases():
                        self.service.leases.record_stall(study_id, stall_seconds)
            # After an error the database may still be locked, so the next sweep does this.
            if stall_seconds > 0:
                with suppress(ServiceError):
                    self.service.leases.extend_stalled_leases()
        if isinstance(response, DeferredResponse):
            return self.service.run_guarded(method_name, response.compute)
        return response

    def get_revision(self, study_id: int) -> int | None:
        """Return the study's revision, or None if a sweep is due, which may change it."""
        if time.monotonic() - self._last_sweep_time > _SWEEP_INTERVAL_SECONDS:
            return None
        return self.service.storage.get_revision(study_id)

    def _dispatch(self, method_name: str, request: Any) -> Any:
        _, handler, get_study_reference = METHODS[method_name]
        if get_study_reference is None:
            return self.service.call_storage_method(method_name, request)
        jobs, reference = (Job(method_name, handler, request),), get_study_reference(request)
        if executor := self.service.executors.get(reference):
            (outcome,) = executor.run(jobs)
        if executor is None or executor.is_deleted:
            executor = self.service.load_executor(reference)
            (outcome,) = executor.run(jobs)
        if isinstance(outcome, ServiceError):
            self.service.record_error(executor, outcome)
            raise outcome
        return outcome

    def _find_studies_with_own_leases(self) -> set[int]:
        executors = self.service.executors.values()
        return {executor.study_id for executor in executors if executor.leased_trial_numbers}

    def _requires_confirmation(self) -> bool:
        """A new or idle process may never sweep again, so it expires other workers' leases at once.

        One that holds leases was not idle, since it would have renewed them, but suspended.
        """
        is_active = time.monotonic() - self._last_sweep_time < _IDLE_SECONDS
        return is_active or bool(self._find_studies_with_own_leases())

    def sweep(self, require_confirmation: bool = False) -> None:
        """Fail the trials whose leases have expired. `call` does this at most once a second."""
        service = self.service
        with self._lock, suppress(ServiceError):
            try:
                for study_id, numbers in service.sweep(require_confirmation).items():
                    executor = service.executors.get(study_id) or service.load_executor(study_id)
                    executor.run([service.build_expiry_job(executor, numbers)], lock=True)
            finally:
                self._last_sweep_time = time.monotonic()

    def close(self) -> None:
        """Close the database connections. A later call opens them again."""
        with self._lock:
            self.service.storage.close()


_services: WeakSet[EmbeddedService] = WeakSet()
_registry_lock = threading.RLock()
_paused_services: list[EmbeddedService] = []


def _pause_services() -> None:
    # No connection survives a fork, and an inherited SQLite one can corrupt the file.
    _registry_lock.acquire()
    for service in list(_services):
        service._lock.acquire()
        _paused_services.append(service)
        service.close()


def _resume_services() -> None:
    while _paused_services:
        _paused_services.pop()._lock.release()
    _registry_lock.release()


@atexit.register
def _close_services() -> None:
    """Closing the last connection moves SQLite's write-ahead log, if any, into the main file."""
    for service in list(_services):
        service.service.storage.close()


if hasattr(os, "register_at_fork"):
    os.register_at_fork(
        before=_pause_services, after_in_parent=_resume_services, after_in_child=_resume_services
    )
