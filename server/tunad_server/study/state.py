"""A study in memory: a cache of its rows, plus the changes for the next commit."""

import math
from collections.abc import Iterator, Sequence

from tunad.v1 import tunad_pb2 as pb
from tunad_server.algorithms.grid import Grid, GridSchedule
from tunad_server.domain.errors import BusyError, TrialNotFoundError
from tunad_server.domain.reports import Reports
from tunad_server.domain.trial import (
    COMPLETE,
    FAILED,
    IDS_PER_STUDY,
    PRUNED,
    RUNNING,
    WAITING,
    Trial,
)
from tunad_server.storage import ChangeSet, Commit, Storage, StudyRow, StudySummary
from tunad_server.storage.interface import generate_writer_id
from tunad_server.study import checkpoint
from tunad_server.study.config import StudyConfig, get_stop_reason
from tunad_server.study.point_index import PointIndex
from tunad_server.study.trial_index import TrialIndex
from tunad_server.study.warm_start import add_sources, load_snapshot

_MAX_GRID_SCHEDULE_COUNT = 8


class StudyState:
    """Used by one thread at a time. A handler validates everything before its first change."""

    def __init__(self, storage: Storage, row: StudyRow) -> None:
        self.storage = storage
        self.id = row.id
        self.first_trial_id = row.id * IDS_PER_STUDY
        self.config = StudyConfig(row.message)
        self._warm_start_snapshot = load_snapshot(storage, row)
        self.index = self._create_index()
        self.points = PointIndex()
        self.revision = 0
        # The length of every `constraint_vector`, in a study that declares no constraint names.
        self.constraint_vector_length = 0
        self.changes = ChangeSet(self.id, 0)
        # The monotonic time after which a handler defers its remaining work, if it can.
        self.slice_end_time = math.inf
        self._writer_id = generate_writer_id()
        # The writer and the revision of the last commit that this cache has made or read.
        self._last_commit = row.writer_id, row.revision
        self.refresh_from_storage(row)

    def refresh_from_storage(self, row: StudyRow) -> None:
        """Read other writers' commits. Exact only if `row` is locked or still current."""
        if row.message != self.config.message:
            index_key, self.config = self.config.index_key, StudyConfig(row.message)
            if self.config.index_key != index_key:
                self._reset_cache()
        self.constraint_vector_length = row.summary.constraint_vector_length
        if row.revision < self.revision or not self.storage.descends_from(row, *self._last_commit):
            # The database was restored from a backup.
            self._writer_id = generate_writer_id()
            self._reset_cache()
        if not self.revision and (loaded := self._load_checkpoint(row)):
            self.index, self.revision = loaded
        if row.revision > self.revision:
            while not self._read_changed_trials():
                self._reset_cache()
        self._last_commit = row.writer_id, row.revision
        self.revision = max(self.revision, row.revision)
        self.changes = ChangeSet(self.id, self.revision)

    def _create_index(self) -> TrialIndex:
        index = TrialIndex(self.config, has_checkpoints=self.storage.is_shared)
        add_sources(index.history, self.config.message.objectives, self._warm_start_snapshot)
        return index

    def _load_checkpoint(self, row: StudyRow) -> tuple[TrialIndex, int] | None:
        if not self.storage.is_shared or row.revision < checkpoint.MIN_INTERVAL_TRIAL_COUNT:
            return None
        history = self._create_index().history
        return checkpoint.load_checkpoint(self.storage, row, self.config, history)

    def save_checkpoint(self) -> None:
        """Call it directly after a successful commit."""
        commit = self._last_commit
        checkpoint.save_checkpoint(self.storage, self.id, self.config, self.index, commit)

    def _reset_cache(self) -> None:
        self.index = self._create_index()
        self.points = PointIndex()
        self.revision = 0

    def _read_changed_trials(self) -> bool:
        """Add newer rows to the index. Return False if a finished trial has changed."""
        index = self.index
        for trial in self.storage.iter_trial_changes(self.id, self.revision):
            if not index.can_add(trial):
                return False
            previous = index.unfinished_trials.get(trial.number)
            if previous and (known := previous.reports) and trial.state <= RUNNING:
                trial = trial.copy()
                trial.reports = known.merge(known.find_changes(trial.reports or {}))
            index.add(trial)
            self.revision = trial.revision
        return True

    def get_stop_reason(self) -> pb.StopReason:
        config, index = self.config, self.index
        if not (config.max_trials or config.max_stagnation_trials):
            return pb.STOP_REASON_UNSPECIFIED
        return get_stop_reason(config, index.counted_trial_count, index.stagnation.trial_count)

    def find_trial(self, trial_id: int) -> Trial | None:
        number = trial_id - self.first_trial_id
        trial = self.index.unfinished_trials.get(number)
        if trial is None and 0 <= number < len(self.index.states):
            (trial,) = self.iter_trials([number])
        return trial

    def get_trial(self, trial_id: int) -> Trial:
        trial = self.find_trial(trial_id)
        if trial is None:
            raise TrialNotFoundError(trial_id)
        return trial

    def find_issued_trial(self, message: pb.Result | pb.TrialUpdate) -> Trial | None:
        """Return the trial that was issued to the sender of `message`.

        Return None if the study no longer has it, as after a restore from a backup. Its number may
        then belong to another trial, which only `trial_start_time` can reveal.
        """
        if not message.HasField("trial_start_time"):
            return self.get_trial(message.trial_id)
        trial = self.find_trial(message.trial_id)
        return trial if trial and trial.start_time == message.trial_start_time else None

    def iter_trials(self, numbers: Sequence[int]) -> Iterator[Trial]:
        """Yield the trials with these numbers, which must exist and be in ascending order."""
        unfinished, changed = self.index.unfinished_trials, self.changes.trials
        uncached_numbers = [n for n in numbers if n not in unfinished and n not in changed]
        stored = self.storage.iter_trials_by_number(self.id, uncached_numbers)
        for number in numbers:
            trial = unfinished.get(number) or changed.get(number) or next(stored, None)
            if trial is None or trial.number != number:
                raise BusyError("the study was deleted or restored during the request; retry it")
            yield trial

    def iter_trials_after_revision(self, revision: int) -> Iterator[Trial]:
        changed = self.changes.trials
        for trial in self.storage.iter_trials_after_revision(self.id, revision):
            if trial.number not in changed:
                yield trial
        yield from sorted(changed.values(), key=lambda trial: trial.revision)

    def get_grid_schedule(self, grid: Grid, default_seed: int) -> GridSchedule:
        seed = self.index.grid_seeds.get(grid.key, default_seed)
        schedules = self.index.grid_schedules
        schedule = schedules.get((grid.key, seed))
        if schedule is None:
            schedule = GridSchedule(grid, seed, self.config.restrictions)
            for trial in self.iter_trials_after_revision(0):
                schedule.add(trial)
            if len(schedules) >= _MAX_GRID_SCHEDULE_COUNT:
                schedules.clear()
            schedules[grid.key, seed] = schedule
        return schedule

    def put_trial(self, trial: Trial, now: int) -> None:
        """Make `trial` the latest version of a new or unfinished trial, and renew its lease."""
        self.revision = trial.revision = self.revision + 1
        trial.lease_expires = now + int(trial.lease_seconds * 1e6) if trial.lease_seconds else None
        if trial.reports:
            self._record_report_changes(trial, trial.reports)
        self.index.add(trial)
        self.changes.trials[trial.number] = trial

    def _record_report_changes(self, trial: Trial, reports: Reports) -> None:
        changed_reports, trial.changed_reports = trial.changed_reports, None
        previous = self.index.unfinished_trials.get(trial.number)
        if trial.state > RUNNING:
            self.changes.reports.pop(trial.number, None)
            if previous and previous.reports:
                self.changes.finished_report_numbers.append(trial.number)
        elif changed_reports := changed_reports if previous else reports:
            self.changes.reports.setdefault(trial.number, {}).update(changed_reports)

    def replace_finished_trials(self, trials: Sequence[Trial]) -> None:
        """The core cannot remove an observation, so this rebuilds the index."""
        for trial in trials:
            self.revision = trial.revision = self.revision + 1
            self.changes.trials[trial.number] = trial
        self.rebuild_index()

    def put_exclusion(self, trial: Trial) -> None:
        """Replace a finished trial by a copy with the other value of `excluded`.

        Only the summary is updated, so that a series of exclusions shares one `rebuild_index`.
        """
        if self.config.max_stagnation_trials:
            self.replace_finished_trials([trial])
            return
        self.revision = trial.revision = self.revision + 1
        self.changes.trials[trial.number] = trial
        self.index.record_exclusion(trial, self.iter_trials_after_revision(0))

    def _rebuild_from_checkpoint(self) -> bool:
        """Return False if there is none, or if one of its finished trials has changed."""
        if not self.index.checkpoint_trial_count:
            return False
        row = self.storage.get_study(self.id)
        loaded = row and self._load_checkpoint(row._replace(revision=self.changes.base_revision))
        if not loaded:
            return False
        self.index, revision = loaded
        for trial in self.iter_trials_after_revision(revision):
            if not self.index.can_add(trial):
                return False
            self.index.add(trial)
        return True

    def rebuild_index(self) -> None:
        if self._rebuild_from_checkpoint():
            return
        self.index = self._create_index()
        for trial in self.iter_trials_after_revision(0):
            if not self.index.is_finished(trial.number):
                self.index.add(trial)

    def renew_lease(self, trial: Trial, now: int) -> None:
        if trial.lease_seconds:
            self.changes.leases[trial.number] = now + int(trial.lease_seconds * 1e6)

    def set_config(self, message: pb.Study) -> None:
        index_key, self.config = self.config.index_key, StudyConfig(message)
        self.revision += 1
        self.changes.message = message
        if self.config.index_key != index_key:
            self.rebuild_index()

    def get_idempotency_record(self, request_id: str) -> str | None:
        """Return what was recorded for `request_id`, if that request has been served."""
        if not request_id:
            return None
        uncommitted_record = self.changes.idempotency_records.get(request_id)
        return uncommitted_record or self.storage.get_idempotency_record(self.id, request_id)

    def build_summary(self) -> StudySummary:
        index, counts = self.index, self.index.counts_by_state
        return StudySummary(
            counts[WAITING],
            counts[RUNNING],
            counts[COMPLETE],
            counts[PRUNED],
            counts[FAILED],
            index.lost_count,
            index.feasible_count,
            index.first_start_time,
            index.best,
            self.constraint_vector_length,
            index.counted_trial_count,
            index.stagnation.trial_count,
        )

    def take_commit(self) -> Commit:
        """Detach the changes. The cache is invalid unless the caller commits them."""
        changes = self.changes
        changes.base_writer_id, changes.writer_id = self._last_commit[0], self._writer_id
        if self.revision != changes.base_revision:
            self._last_commit = self._writer_id, self.revision
        self.changes = ChangeSet(self.id, self.revision)
        return Commit(changes, self.revision, self.build_summary())
