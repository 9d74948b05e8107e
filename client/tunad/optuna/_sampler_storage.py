"""The storage that Optuna's samplers and pruners use in a tunad worker."""

from __future__ import annotations

import contextlib
import copy
import hashlib
from collections.abc import Container, Mapping
from typing import Any

from optuna.trial import TrialState

from tunad import _codec
from tunad._unified_distributions import get_kind, index_choices
from tunad.distributions import BaseDistribution, CategoricalDistribution
from tunad.exceptions import UpdateFinishedTrialError
from tunad.optuna import conversion
from tunad.optuna._bound_storage import BoundStorage
from tunad.optuna.conversion import OptunaTrial
from tunad.study import Study
from tunad.trial import FrozenTrial
from tunad.v1 import tunad_pb2 as pb

#: The prefix of the study system attributes in which `QMCSampler` stores its sequence indices.
_QMC_INDEX_PREFIX = "qmc:"
_QMC_WRITER_KEY = "tunad:qmc_writer"


class WriteConflictError(Exception):
    """Another worker wrote the same `QMCSampler` sequence index first. Sample again."""


class SamplerStorage(BoundStorage):
    """Lets samplers read back the system attributes in which they keep their state."""

    #: The distributions that are being sampled. Reads hide the trials that conflict with them.
    requested_space: Mapping[str, BaseDistribution] = {}

    def __init__(self, study: Study) -> None:
        super().__init__(study)
        #: The system attributes that were written to each unfinished trial, by trial id.
        self.written_attrs: dict[int, dict[str, Any]] = {}

    def set_trial_system_attr(self, trial_id: int, key: str, value: Any) -> None:
        # Constraints are sent with the result, which keeps them even if the trial was lost.
        if key != conversion.CONSTRAINT_VECTOR_KEY:
            super().set_trial_system_attr(trial_id, key, value)
        self.written_attrs.setdefault(trial_id, {})[key] = value

    def set_study_system_attr(self, study_id: int, key: str, value: Any) -> None:
        if key.startswith(_QMC_INDEX_PREFIX) and isinstance(value, int):
            self._reserve_qmc_index(study_id, key, value)
        else:
            super().set_study_system_attr(study_id, key, value)

    def _reserve_qmc_index(self, study_id: int, key: str, index: int) -> None:
        """Store `index`, or raise `WriteConflictError` if another worker has stored it.

        `QMCSampler` increments its index with a read and a write, which is not atomic. Workers that
        read the same index derive the same request id, so the service applies only the first write.
        """
        writer = _codec.generate_request_id()
        study = self._update_study(
            study_id,
            request_id=hashlib.sha256(f"{key}={index}".encode()).hexdigest(),
            system_attrs_json=_codec.encode_attrs({key: index, _QMC_WRITER_KEY: writer}),
        )
        attrs = _codec.decode_attrs(study.system_attrs_json)
        if attrs.get(key, -1) < index:
            # The index was reset since that request id was used.
            super().set_study_system_attr(study_id, key, index)
        elif attrs.get(_QMC_WRITER_KEY) != writer:
            raise WriteConflictError

    def _handle_lost_update(self, update: pb.TrialUpdate) -> None:
        # A sampler's failed write must not prevent the trial's late result.
        with contextlib.suppress(UpdateFinishedTrialError):
            super()._handle_lost_update(update)

    def _get_unified_trials(self, study_id: int) -> list[FrozenTrial]:
        trials = super()._get_unified_trials(study_id)
        for trial_id in self.written_attrs.copy():
            number = trial_id % _codec.IDS_PER_STUDY
            is_finished = number < len(trials) and trials[number].state.is_finished()
            # The objective of a lost trial may still be running in this process.
            if is_finished and trial_id not in self._context.running_trials:
                self.written_attrs.pop(trial_id, None)
        return trials

    def get_all_trials(
        self, study_id: int, deepcopy: bool = True, states: Container[TrialState] | None = None
    ) -> list[OptunaTrial]:
        return self.restrict_trials(super().get_all_trials(study_id, deepcopy, states), states)

    def restrict_trials(
        self, trials: list[OptunaTrial], states: Container[TrialState] | None
    ) -> list[OptunaTrial]:
        """Restrict `trials`, the result of a query for `states`, to `requested_space`."""
        # Samplers index the unfiltered list by trial number, so it must stay complete.
        if states is not None:
            for name, distribution in self.requested_space.items():
                if self.unifier.has_conflict(name, distribution):
                    trials = _restrict_param(trials, name, distribution)
        return trials


def _restrict_param(
    trials: list[OptunaTrial], name: str, distribution: BaseDistribution
) -> list[OptunaTrial]:
    """Drop the trials whose parameter `name` has another kind, or a choice that was removed."""
    kind, converted = get_kind(distribution), conversion.convert_distribution(distribution)
    choices = (
        index_choices(distribution) if isinstance(distribution, CategoricalDistribution) else {}
    )
    result = []
    for trial in map(copy.copy, trials):
        if name in trial.params:
            if get_kind(trial.distributions[name]) != kind:
                continue
            if choices:
                if _codec.get_value_key(trial.params[name]) not in choices:
                    continue
                trial.distributions = trial.distributions | {name: converted}
        elif trial.state == TrialState.RUNNING:
            # `TPESampler` publishes its proposal here, and it may contain a removed choice.
            attrs = trial.system_attrs.items()
            trial.system_attrs = {key: x for key, x in attrs if not key.startswith("tpe:")}
        result.append(trial)
    return result
