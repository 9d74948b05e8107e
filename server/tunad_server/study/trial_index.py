"""The in-memory index of a study's trials, built from their rows in order of revision."""

from __future__ import annotations

import heapq
from bisect import bisect_left, insort
from collections.abc import Iterable
from itertools import chain

from tunad.v1 import tunad_pb2 as pb
from tunad_server import _core
from tunad_server.algorithms.grid import GridSchedule
from tunad_server.algorithms.report_index import ReportIndex
from tunad_server.domain.trial import COMPLETE, FAILED, PRUNED, RUNNING, WAITING, Trial
from tunad_server.study.config import StudyConfig
from tunad_server.study.inferred_space import InferredSearchSpace
from tunad_server.study.model import StudyModel
from tunad_server.study.observation_log import ObservationLog
from tunad_server.study.observed_space import ObservedSpace
from tunad_server.study.stagnation import StagnationCounter


class TrialIndex:
    """The same rows give the same index, whichever process wrote them.

    A row holds only a trial's latest version, so nothing here may depend on an earlier one.
    Finished trials are not retained: they are in the core's history and in the storage.
    """

    def __init__(self, config: StudyConfig, has_checkpoints: bool) -> None:
        self.history = _core.History(config.maximize)
        self.observation_log = ObservationLog(is_enabled=has_checkpoints)
        self.finished_count = 0
        # The `finished_count` of the last checkpoint.
        self.checkpoint_trial_count = 0
        self.reports = ReportIndex(config.message.name, config.maximize, config.constraints)
        self.stagnation = StagnationCounter(self.history)
        self.inferred_space = InferredSearchSpace()
        self._observed_space = ObservedSpace()
        self._observed_constraint_names: set[str] = set()
        self._model: StudyModel | None = None
        self.unfinished_trials: dict[int, Trial] = {}
        # By trial number; 0 for one whose row has not been read yet.
        self.states = bytearray()
        self.counts_by_state = [0] * (FAILED + 1)
        self.lost_count = 0
        self.feasible_count = 0
        self.first_start_time: int | None = None
        self.last_start_time = 0
        # The number and the value of the best trial, in a study with one objective.
        self.best: tuple[int, float] | None = None
        # Whether exclusions have outdated what samplers and pruners read.
        self.has_stale_observations = False
        # The sorted `_get_rank_key`s of the trials that can be best. Only exclusions need it.
        self._ranking: list[tuple[float, int]] | None = None
        # Most requests start one trial, for which a list would triple the memory.
        self.trial_numbers_by_request_id: dict[str, int | list[int]] = {}
        # By a lost trial's number: its retry, and the trial that holds its late result.
        self.retry_numbers: dict[int, int] = {}
        self.late_result_numbers: dict[int, int] = {}
        # By an amended trial's number: its amendment.
        self.amendment_numbers: dict[int, int] = {}
        # By grid key: the seed of the grid's first trial, which sets the order for all workers.
        self.grid_seeds: dict[str, int] = {}
        # By grid key and seed. `StudyState.get_grid_schedule` creates them, and `add` updates them.
        self.grid_schedules: dict[tuple[str, int], GridSchedule] = {}
        self._constraints = config.constraints
        self._tracks_stagnation = config.max_stagnation_trials > 0
        self._waiting_heap: list[int] = []
        # Of finished trials that do not count towards `max_trials`.
        self._uncounted_numbers: set[int] = set()
        self._sign = self.reports.signs[0] if config.objective_count == 1 else None

    def __getstate__(self) -> dict[str, object]:
        """A checkpoint omits the caches that are built on demand."""
        return vars(self) | {"_model": None, "_ranking": None, "grid_schedules": {}}

    def restore_history(self, stored_chunks: Iterable[bytes]) -> None:
        """Fill the empty `history` of an index from a checkpoint."""
        layouts = self.observation_log.get_core_layouts()
        for records in chain(stored_chunks, map(bytes, self.observation_log.chunks)):
            self.history.replay_observations(layouts, records)
        for trial in self.unfinished_trials.values():
            if trial.state == RUNNING:
                self._set_pending(trial)

    def _set_pending(self, trial: Trial) -> None:
        space = trial.space
        self.history.set_pending(trial.number, space.core, space.encode_point(trial.params))

    @property
    def counted_trial_count(self) -> int:
        """The number of trials that count towards `max_trials`."""
        return len(self.states) - self.counts_by_state[WAITING] - len(self._uncounted_numbers)

    def get_model(self, config: StudyConfig) -> StudyModel:
        """Return the models of the current observations, which are fitted on first use."""
        model, observation_count = self._model, self.history.count_observations()
        space = self._observed_space.get_space(config.space)
        if not (model and model.observation_count == observation_count and model.space is space):
            model = self._model = StudyModel(
                self.history,
                observation_count,
                space,
                self._observed_space.get_required_names(),
                config.objective_count,
                sorted(self._observed_constraint_names),
                config.restrictions,
            )
        return model

    def is_finished(self, number: int) -> bool:
        return number < len(self.states) and self.states[number] > RUNNING

    def can_add(self, trial: Trial) -> bool:
        """Return whether `add` gives what a rebuild would, for a version read from the storage."""
        if trial.excluded and (previous := self.unfinished_trials.get(trial.number)):
            # The pruners have already counted these.
            return not (previous.rung_values or previous.constraints)
        return not self.is_finished(trial.number)

    def peek_waiting_trial(self) -> Trial | None:
        heap = self._waiting_heap
        while heap and self.states[heap[0]] != WAITING:
            heapq.heappop(heap)
        return self.unfinished_trials[heap[0]] if heap else None

    def add(self, trial: Trial) -> None:
        """Record the next version of a new or unfinished trial."""
        number, state, states = trial.number, trial.state, self.states
        previous = self.unfinished_trials.pop(number, None)
        if previous is not None:
            self.counts_by_state[previous.state] -= 1
        elif number >= len(states):
            states.extend(bytes(number + 1 - len(states)))
        states[number] = state
        self.counts_by_state[state] += 1
        if previous is None or previous.state == WAITING:
            self._record_origin(trial)
        if state > RUNNING or trial.rung_values or trial.constraints:
            self.reports.add(trial, previous)
        if self.grid_schedules:
            for schedule in self.grid_schedules.values():
                schedule.add(trial)
        if state > RUNNING:
            self._add_finished_trial(trial)
            return
        self.unfinished_trials[number] = trial
        if state == RUNNING:
            if previous is None or previous.params is not trial.params or previous.state == WAITING:
                self._set_pending(trial)
        elif previous is None:
            heapq.heappush(self._waiting_heap, number)

    def record_exclusion(self, trial: Trial, all_trials: Iterable[Trial]) -> None:
        """Update `best` after `trial.excluded` has changed. `all_trials` is read at most once."""
        self.has_stale_observations = True
        key = self._get_rank_key(trial)
        if key is None or self._sign is None:
            return
        if self._ranking is None:
            if trial.excluded and self.best and trial.number != self.best[0]:
                return
            keys = {self._get_rank_key(each) for each in all_trials if not each.excluded}
            self._ranking = sorted(filter(None, keys))
        elif trial.excluded:
            del self._ranking[bisect_left(self._ranking, key)]
        else:
            insort(self._ranking, key)
        self.best = next(((number, self._sign * loss) for loss, number in self._ranking), None)

    def _get_rank_key(self, trial: Trial) -> tuple[float, int] | None:
        """Return the loss and number of a complete, feasible trial with one objective."""
        if self._sign and trial.state == COMPLETE and not self._constraints.is_infeasible(trial):
            return self._sign * trial.values[0], trial.number
        return None

    def _record_origin(self, trial: Trial) -> None:
        number, start = trial.number, trial.start_time
        if start is not None and (self.first_start_time is None or start < self.first_start_time):
            self.first_start_time = start
        if start is not None and start > self.last_start_time:
            self.last_start_time = start
        if trial.request_id:
            numbers = self.trial_numbers_by_request_id.setdefault(trial.request_id, number)
            if isinstance(numbers, list):
                numbers.append(number)
            elif numbers != number:
                self.trial_numbers_by_request_id[trial.request_id] = [numbers, number]
        if trial.retry_of is not None:
            if trial.late:
                self.late_result_numbers[trial.retry_of] = number
                # The late result counts instead of the lost trial, even if that was a second loss.
                self._uncounted_numbers.add(trial.retry_of)
            else:
                self.retry_numbers[trial.retry_of] = number
        if trial.amendment_of is not None:
            self.amendment_numbers[trial.amendment_of] = number
        if trial.historic or trial.amendment_of is not None:
            self._uncounted_numbers.add(number)
        if trial.grid_cell:
            key, seed, _ = trial.grid_cell
            self.grid_seeds.setdefault(key, seed)

    def _add_finished_trial(self, trial: Trial) -> None:
        self.finished_count += 1
        values, step = trial.values, 0
        outcome: int | None
        if trial.state == COMPLETE:
            outcome, self._ranking = _core.COMPLETE, None
            if not self._constraints.is_infeasible(trial):
                self.feasible_count += 1
                if (sign := self._sign) and not trial.excluded:
                    best, loss = self.best, sign * values[0]
                    if best is None or (loss, trial.number) < (sign * best[1], best[0]):
                        self.best = trial.number, values[0]
        elif trial.state == PRUNED:
            outcome = _core.PRUNED
            if trial.reports:
                step = trial.reports.last_step
                values = self.reports.append_estimate(trial.reports[step], step)
        else:
            self.lost_count += trial.is_lost
            values = ()
            if trial.is_abandoned:
                self._uncounted_numbers.add(trial.number)
                outcome = None
            elif trial.failure == pb.FAILURE_INFEASIBLE:
                outcome = _core.INFEASIBLE
            else:
                outcome = _core.ERROR
        if outcome is None or trial.excluded:
            self.history.remove_pending(trial.number)
            return
        space = trial.space
        self.inferred_space.add(space)
        inequalities = self._constraints.to_inequalities(trial)
        parameter_violation = sum(self._constraints.find_parameter_violations(trial).values())
        self._observed_space.add(space)
        if trial.constraints:
            self._observed_constraint_names.update(trial.constraints)
        observation = (
            space.encode_point(trial.params),
            outcome,
            values,
            inequalities,
            step,
            trial.prediction or (),
            parameter_violation,
        )
        self.history.add_observation(trial.number, space.core, *observation)
        if self.observation_log.is_enabled:
            self.observation_log.append(trial.number, space, *observation)
        if self._tracks_stagnation:
            self.stagnation.add(trial, [*inequalities.values(), parameter_violation])
