"""The interface between the service and its storage."""

from __future__ import annotations

import secrets
import time
from abc import ABC, abstractmethod
from collections.abc import Iterator, Mapping, Sequence
from contextlib import AbstractContextManager
from typing import NamedTuple

from tunad.v1 import tunad_pb2 as pb
from tunad_server.domain.search_space import Space
from tunad_server.domain.trial import Trial


class StudySummary(NamedTuple):
    """Stored in the study's row, so that GetStudy reads none of its trials."""

    waiting: int = 0
    running: int = 0
    complete: int = 0
    pruned: int = 0
    failed: int = 0
    lost: int = 0
    feasible: int = 0
    first_start_time: int | None = None
    # The best trial's number and value.
    best: tuple[int, float] | None = None
    constraint_vector_length: int = 0
    # The trials that count towards `max_trials`. None in a row that release 0.1.0 wrote.
    counted: int | None = None
    # The trials that count towards `max_stagnation_trials`.
    stagnation_trials: int = 0


class StudyRow(NamedTuple):
    id: int
    # Without id, revision and progress.
    message: pb.Study
    revision: int
    summary: StudySummary
    # The writer that committed `revision`.
    writer_id: int = 0


def generate_writer_id() -> int:
    """Return an id for a new writer: one cache of one study, from its load to its invalidation."""
    return secrets.randbits(63)


class Lease(NamedTuple):
    study_id: int
    number: int
    seconds: float
    expiry_time: int

    @property
    def renewal_time(self) -> float:
        return self.expiry_time - self.seconds * 1e6


class ChangeSet:
    """What one commit writes to one study."""

    __slots__ = (
        "base_revision",
        "base_writer_id",
        "declared_spaces",
        "finished_report_numbers",
        "idempotency_records",
        "leases",
        "message",
        "reports",
        "study_id",
        "trials",
        "writer_id",
    )

    def __init__(self, study_id: int, base_revision: int) -> None:
        self.study_id = study_id
        self.base_revision = base_revision
        # The writer of `base_revision`, and of this commit.
        self.base_writer_id = self.writer_id = 0
        self.message: pb.Study | None = None
        self.trials: dict[int, Trial] = {}
        # By the number of an unfinished trial in `trials`: its new or replaced reports, by step.
        self.reports: dict[int, dict[int, Sequence[float]]] = {}
        # The trials in `trials` that have finished, and had reports before that.
        self.finished_report_numbers: list[int] = []
        # Spaces that later trials are likely to have too.
        self.declared_spaces: list[Space] = []
        # New expiry times, by trial number. A trial in `trials` has its own.
        self.leases: dict[int, int] = {}
        # By request id.
        self.idempotency_records: dict[str, str] = {}

    def __bool__(self) -> bool:
        return (
            bool(self.trials or self.leases or self.idempotency_records) or self.message is not None
        )


class Commit(NamedTuple):
    """The arguments of `Storage.commit`."""

    changes: ChangeSet
    revision: int
    summary: StudySummary


class Storage(ABC):
    """Thread-safe. Raises `StorageUnavailableError` if a retry may help, else `StorageError`."""

    # The study id under which the idempotency records of deletions are stored.
    DELETED = 0
    # Whether other processes can write to it.
    is_shared: bool
    # Whether `lock_study` leaves other studies free to commit.
    has_row_locks = False
    # Microseconds by which the database's clock is ahead of the local one.
    clock_offset = 0
    _monotonic_origin: float | None = None
    # The monotonic time and the message of the last statement that failed transiently.
    last_transient_failure: tuple[float, str] | None = None

    def now(self) -> int:
        """Microseconds since 1970 by the database's clock, as of the last `sync_clock`."""
        return time.time_ns() // 1000 + self.clock_offset

    def sync_clock(self) -> float:
        """Update `clock_offset`, and return by how many seconds `now` stepped since the last call.

        A step is a change relative to the monotonic clock, which also stops in a system suspend.
        """
        self.clock_offset = self._measure_clock_offset()
        origin = self.now() / 1e6 - time.monotonic()
        step, self._monotonic_origin = origin - (self._monotonic_origin or origin), origin
        return step

    def _measure_clock_offset(self) -> int:
        return 0

    def prepare_for_server(self) -> None:  # noqa: B027
        """Create the tables now, and configure the database for a long-running server."""

    def checkpoint(self) -> None:  # noqa: B027
        """Make the database's main file complete, if it has one."""

    def is_detached(self) -> bool:
        """Return whether the URL no longer names the file that was opened."""
        return False

    def descends_from(self, row: StudyRow, writer_id: int, revision: int) -> bool:
        """Return whether the history that led to `row` includes that writer's `revision`.

        After a backup is restored, revision numbers are issued again for other changes. A writer
        commits to only one history, so the pair identifies a state, as in a version vector.
        """
        return True

    def close(self) -> None:  # noqa: B027
        """Close the connections. The storage remains usable."""

    def has_optuna_study(self, name: str) -> bool:
        return False

    @abstractmethod
    def snapshot(self) -> Storage:
        """Return a picklable storage that later writes do not mutate."""

    @abstractmethod
    def create_study(
        self, message: pb.Study, request_id: str, warm_start: pb.WarmStartSnapshot | None = None
    ) -> StudyRow | None:
        """Return None if a study of that name exists."""

    @abstractmethod
    def delete_study(self, study_id: int, request_id: str) -> None: ...

    @abstractmethod
    def get_study(self, reference: int | str) -> StudyRow | None: ...

    @abstractmethod
    def get_warm_start_snapshot(self, study_id: int) -> pb.WarmStartSnapshot | None: ...

    @abstractmethod
    def iter_studies(self, after_id: int) -> Iterator[StudyRow]: ...

    @abstractmethod
    def get_revision(self, study_id: int) -> int | None: ...

    @abstractmethod
    def lock_study(self, study_id: int) -> AbstractContextManager[StudyRow | None]:
        """Exclude other writers. This thread's `commit` takes effect when the block exits."""

    @abstractmethod
    def commit(self, changes: ChangeSet, revision: int, summary: StudySummary) -> bool:
        """Write `changes` atomically and durably, if their base revision and writer are current.

        It may consume `changes`.
        """

    def commit_group(self, commits: Sequence[Commit]) -> list[bool]:
        """Write the commits of different studies together, and return which ones were written.

        Each must have changes, but no `message`. This waits for no study's lock, and may skip any
        commit. `commit` then gives the outcome of that one.
        """
        return [self.commit(*commit) for commit in commits]

    @abstractmethod
    def iter_trials_after_revision(
        self, study_id: int, revision: int, max_count: int | None = None
    ) -> Iterator[Trial]:
        """Yield in revision order. A trial that changes meanwhile may be yielded again."""

    def iter_trial_changes(self, study_id: int, revision: int) -> Iterator[Trial]:
        """As above, but an unfinished trial may lack the reports that it had at `revision`."""
        return self.iter_trials_after_revision(study_id, revision)

    @abstractmethod
    def iter_trials_from_number(
        self, study_id: int, number: int, max_count: int
    ) -> Iterator[Trial]: ...

    @abstractmethod
    def iter_trials_by_number(self, study_id: int, numbers: Sequence[int]) -> Iterator[Trial]:
        """Yield the trials that exist. `numbers` must be ascending."""

    def read_checkpoint_chunk(self, study_id: int, key: str) -> bytes | None:
        """Only a shared storage keeps checkpoints: its studies are loaded more than once."""
        return None

    def write_checkpoint_chunk(self, study_id: int, key: str, data: bytes) -> None:  # noqa: B027
        """Insert or replace a chunk, unless the study has been deleted."""

    def delete_checkpoint_chunks(self, study_id: int, kept_keys: set[str]) -> None:  # noqa: B027
        """Delete the study's chunks, except for `kept_keys`."""

    @abstractmethod
    def find_expired_leases(self, now: int, study_id: int | None) -> list[Lease]: ...

    @abstractmethod
    def extend_leases(self, study_id: int, microseconds: int) -> None:
        """Postpone the study's expiry times, each to at most a full lease from now."""

    def extend_leases_of_studies(self, microseconds_by_study_id: Mapping[int, int]) -> None:
        for study_id, microseconds in microseconds_by_study_id.items():
            self.extend_leases(study_id, microseconds)

    @abstractmethod
    def find_studies_with_leases_renewed_after(self, time: int) -> list[int]: ...

    @abstractmethod
    def get_idempotency_record(self, study_id: int, request_id: str) -> str | None: ...

    @abstractmethod
    def delete_idempotency_records(self, before: int) -> None: ...
