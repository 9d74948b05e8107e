"""Runs a batch of one study's requests, and commits it as one transaction."""

import copy
import logging
import math
import threading
import time
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple, TypeAlias, TypeVar, cast

from tunad_server.domain.errors import (
    BusyError,
    InternalError,
    ServiceError,
    StorageError,
    StorageUnavailableError,
    StudyNotFoundError,
)
from tunad_server.storage import Commit, Storage, StudyRow
from tunad_server.study.checkpoint import is_checkpoint_due
from tunad_server.study.state import StudyState

log = logging.getLogger(__name__)

T = TypeVar("T")

# After this idle time, a query for the revision is cheap relative to the interval between requests.
_REVISION_CHECK_IDLE_SECONDS = 0.1
# A study with fewer trials reloads so quickly that this query does not pay off.
_SMALL_STUDY_TRIAL_COUNT = 1000
# With row locks, a new executor of a larger one assumes other writers for this many commits.
_INITIAL_PESSIMISTIC_COMMIT_COUNT = 8
# A larger commit would delay the other studies of its group.
_MAX_STAGED_TRIAL_COUNT = 64
# They read neither the samplers' nor the pruners' observations.
_METHODS_WITHOUT_OBSERVATIONS = ("Heartbeat", "UpdateTrial")

# Whether an unexpected exception is a fault in tunad, to be logged and returned as an internal
# error. Any other, such as one from a signal handler of an embedding program, propagates.
FaultPredicate: TypeAlias = Callable[[BaseException], bool]


class Job(NamedTuple):
    name: str
    handler: Callable[[StudyState, Any], Any]
    request: Any


class StagedBatch(NamedTuple):
    """A batch whose handlers have run. Its outcomes are valid once `commit` is written."""

    study: StudyState
    commit: Commit
    outcomes: list[Any]

    @property
    def can_join_group(self) -> bool:
        changes = self.commit.changes
        is_small = len(changes.trials) <= _MAX_STAGED_TRIAL_COUNT and changes.message is None
        return is_small and bool(changes) and not is_checkpoint_due(self.study.index)


class _StorageAfterCommit:
    """A storage whose queries wait for a commit in progress, so that they see its rows."""

    def __init__(self, storage: Storage, commit_end: threading.Event) -> None:
        self.now = storage.now
        self._storage = storage
        self._commit_end = commit_end

    def __getattr__(self, name: str) -> Any:
        self._commit_end.wait()
        return getattr(self._storage, name)


class _HandlerFaultError(Exception):
    """The job at `job_index` raised `__cause__`, and may have left a partial change."""

    def __init__(self, job_index: int) -> None:
        self.job_index = job_index


def log_internal_error(operation: str, cause: BaseException | None) -> InternalError:
    """Log the traceback of `cause`, and return the error for the caller."""
    log.error("internal error in %s", operation, exc_info=cause)
    return InternalError(f"internal error in {operation}; see the traceback in the server log")


class StudyExecutor:
    """Owns one study's cache. Used by one thread at a time.

    Commits use optimistic concurrency control on the study's revision, which takes one statement.
    A conflict invalidates the cache, so after one the executor locks the study's row first, until
    it has been the only writer for about as many commits as a reload would read rows.
    """

    def __init__(self, storage: Storage, row: StudyRow, is_fault: FaultPredicate) -> None:
        self.study_id = row.id
        self.name = row.message.name
        self.last_used = time.monotonic()
        # How long the last pessimistic batch waited for the study's lock.
        self.lock_wait_seconds = 0.0
        self.is_deleted = False
        # The trials whose leases this executor has started, and that it has not finished.
        self.leased_trial_numbers: set[int] = set()
        self._storage = storage
        self._is_fault = is_fault
        self._slice_seconds = math.inf
        self._study: StudyState | None = None
        # It saves the first batch a query.
        self._initial_row: StudyRow | None = row
        self._pessimistic_commit_count = (
            _INITIAL_PESSIMISTIC_COMMIT_COUNT
            if storage.has_row_locks and row.revision >= _SMALL_STUDY_TRIAL_COUNT
            else 0
        )

    @property
    def is_pessimistic(self) -> bool:
        return self._pessimistic_commit_count > 0

    def run(
        self, jobs: Sequence[Job], lock: bool = False, slice_seconds: float = math.inf
    ) -> list[Any]:
        """Return a committed response or a `ServiceError` for each job that ran.

        After the first job, none starts once handlers have run for `slice_seconds`.
        """
        return self._run_guarded(self._run_batch, jobs, lock, slice_seconds)

    def stage(self, jobs: Sequence[Job], slice_seconds: float) -> list[Any] | StagedBatch:
        """As `run`, but leave a small commit to the caller, to be written with other studies'.

        The caller passes a written batch to `accept`, and a skipped one to `commit_staged`.
        """
        return self._run_guarded(self._stage_batch, jobs, False, slice_seconds)

    def accept(self, staged: StagedBatch) -> None:
        self._study = staged.study

    def expect_conflicts(self, study: StudyState) -> None:
        self._pessimistic_commit_count = self._get_pessimistic_commit_count(study)

    def run_ahead(
        self,
        jobs: Sequence[Job],
        staged: StagedBatch,
        commit_end: threading.Event,
        slice_seconds: float,
    ) -> list[Any] | None:
        """Run handlers while `staged` is being written. Their changes go into the next commit.

        Return None after an exception, which invalidates the cache. Running the jobs again in the
        usual way then reports it.
        """
        self._slice_seconds, study = slice_seconds, staged.study
        study.storage = cast(Storage, _StorageAfterCommit(self._storage, commit_end))
        try:
            return self._apply_jobs(study, jobs)
        except BaseException:
            return None
        finally:
            study.storage = self._storage

    def commit_staged(
        self, jobs: Sequence[Job], staged: StagedBatch, slice_seconds: float
    ) -> list[Any]:
        return self._run_guarded(
            lambda jobs, _: self._commit_optimistically(jobs, staged), jobs, True, slice_seconds
        )

    def _run_guarded(
        self,
        run_batch: Callable[[Sequence[Job], bool], T],
        jobs: Sequence[Job],
        lock: bool,
        slice_seconds: float,
    ) -> T | list[Any]:
        self._slice_seconds = slice_seconds
        try:
            return run_batch(jobs, lock)
        except _HandlerFaultError as fault:
            index = fault.job_index
            internal_error = self._log_fault(jobs[index], fault.__cause__)
            other_jobs = [*jobs[:index], *jobs[index + 1 :]]
            outcomes = self.run(other_jobs, lock, slice_seconds) if other_jobs else []
            if len(outcomes) < index:
                return outcomes
            return [*outcomes[:index], internal_error, *outcomes[index:]]
        except ServiceError as error:
            return [copy.copy(error) for _ in jobs]
        except BaseException as error:
            if not self._is_fault(error):
                raise
            internal_error = self._log_fault(jobs[0], error)
            return [copy.copy(internal_error) for _ in jobs]
        finally:
            self.last_used = time.monotonic()

    def _log_fault(self, job: Job, cause: BaseException | None) -> InternalError:
        return log_internal_error(f"{job.name} for study_id={self.study_id}", cause)

    def _run_batch(self, jobs: Sequence[Job], lock: bool) -> list[Any]:
        staged = self._stage_batch(jobs, lock, must_commit=True)
        assert not isinstance(staged, StagedBatch)
        return staged

    def _stage_batch(
        self, jobs: Sequence[Job], lock: bool, must_commit: bool = False
    ) -> list[Any] | StagedBatch:
        storage, study = self._storage, self._study
        if study is None:
            row = self._initial_row or self._require_row(storage.get_study(self.study_id))
            self._initial_row = None
            study = self._study = StudyState(storage, row)
            # Trials that are newer than `row` may have been written under another configuration.
            lock = lock or study.revision != row.revision
        elif (
            storage.is_shared
            and len(study.index.states) >= _SMALL_STUDY_TRIAL_COUNT
            and time.monotonic() - self.last_used > _REVISION_CHECK_IDLE_SECONDS
            and storage.get_revision(self.study_id) != study.revision
        ):
            self._refresh_cache(study, storage.get_study(self.study_id))
        if lock or self._pessimistic_commit_count:
            return self._run_pessimistically(study, jobs)
        outcomes = self._apply_jobs(study, jobs)
        staged = StagedBatch(study, study.take_commit(), outcomes)
        if not must_commit and staged.can_join_group:
            return staged
        return self._commit_optimistically(jobs, staged)

    def _commit_optimistically(self, jobs: Sequence[Job], staged: StagedBatch) -> list[Any]:
        if self._storage.commit(*staged.commit):
            self._finish_commit(staged.study, staged.commit)
            return staged.outcomes
        self.expect_conflicts(staged.study)
        return self._run_batch(jobs, lock=True)

    def _run_pessimistically(self, study: StudyState, jobs: Sequence[Job]) -> list[Any]:
        lock_start_time = time.monotonic()
        with self._storage.lock_study(self.study_id) as locked_row:
            self.lock_wait_seconds = time.monotonic() - lock_start_time
            self._refresh_cache(study, locked_row)
            outcomes = self._apply_jobs(study, jobs)
            self._storage.commit(*(commit := study.take_commit()))
        self._pessimistic_commit_count = max(self._pessimistic_commit_count - 1, 0)
        self._finish_commit(study, commit)
        return outcomes

    def _finish_commit(self, study: StudyState, commit: Commit) -> None:
        self._study = study
        # A process that only reads must leave the database unchanged.
        if commit.revision != commit.changes.base_revision and is_checkpoint_due(study.index):
            study.save_checkpoint()

    def _require_row(self, row: StudyRow | None) -> StudyRow:
        # After a restore, the id may belong to another study.
        if row is None or row.message.name != self.name:
            self.is_deleted, self._study = True, None
            raise StudyNotFoundError(self.study_id)
        return row

    def _refresh_cache(self, study: StudyState, row: StudyRow | None) -> None:
        row = self._require_row(row)
        if row.revision != study.revision:
            self.expect_conflicts(study)
        self._study = None
        study.refresh_from_storage(row)
        self._study = study

    def _get_pessimistic_commit_count(self, study: StudyState) -> int:
        if not self._storage.is_shared:
            return 0
        return max(len(study.index.states), _SMALL_STUDY_TRIAL_COUNT)

    def _apply_jobs(self, study: StudyState, jobs: Sequence[Job]) -> list[Any]:
        # The cache stays detached until the commit succeeds, so any exception invalidates it.
        self._study = None
        outcomes: list[Any] = []
        study.slice_end_time = time.monotonic() + self._slice_seconds
        for name, handler, request in jobs:
            if outcomes and time.monotonic() > study.slice_end_time:
                break
            if study.index.has_stale_observations and name not in _METHODS_WITHOUT_OBSERVATIONS:
                study.rebuild_index()
            try:
                outcomes.append(handler(study, request))
            except (StorageUnavailableError, StorageError, BusyError):
                raise
            except ServiceError as error:
                outcomes.append(error)
            except BaseException as error:
                if not self._is_fault(error):
                    raise
                raise _HandlerFaultError(len(outcomes)) from error
        for number, trial in study.changes.trials.items():
            if trial.lease_seconds:
                self.leased_trial_numbers.add(number)
            else:
                self.leased_trial_numbers.discard(number)
        return outcomes
