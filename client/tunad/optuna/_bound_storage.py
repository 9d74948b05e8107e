"""An Optuna storage that reads one study through its `tunad.Study` object."""

from __future__ import annotations

from typing import Any

from tunad import _codec
from tunad._context import get_context
from tunad._unified_distributions import DistributionUnifier
from tunad.optuna import conversion
from tunad.optuna._errors import call_translating_errors
from tunad.optuna._storage import Storage, StudyCacheEntry
from tunad.study import Study
from tunad.trial import FrozenTrial
from tunad.v1 import tunad_pb2 as pb


class BoundStorage(Storage):
    """Shares the trial cache of a `Study` object.

    It therefore also sees what the service does not have: the buffered parameters of running
    trials, and choices that are Python objects.
    """

    def __init__(self, study: Study) -> None:
        self._study = study
        self._context = context = get_context(study)
        super().__init__(context.connection)
        self.unifier = context.get_extension(DistributionUnifier, DistributionUnifier)
        # Shared by all storages of this `Study` object, so that no trial is converted twice.
        self._cache_entries[context.study_id] = context.get_extension(
            StudyCacheEntry,
            lambda: StudyCacheEntry(
                context.trial_cache, len(context.directions), context.constraint_names, self.unifier
            ),
        )

    def _get_unified_trials(self, study_id: int) -> list[FrozenTrial]:
        if study_id != self._context.study_id:
            return super()._get_unified_trials(study_id)
        return call_translating_errors(self._study.get_trials, deepcopy=False)

    def _get_start_time(self, trial_id: int) -> int | None:
        buffer = self._context.running_trials.get(trial_id)
        return buffer.message.start_time if buffer else super()._get_start_time(trial_id)

    def set_trial_system_attr(self, trial_id: int, key: str, value: Any) -> None:
        super().set_trial_system_attr(trial_id, key, value)
        # The sampler expects the attribute on the trial that its next call receives.
        if buffer := self._context.sampler_trials.get(trial_id):
            _, new_attrs = conversion.split_constraints({key: value})
            attrs = _codec.decode_attrs(buffer.message.system_attrs_json) | new_attrs
            buffer.message.system_attrs_json = _codec.encode_attrs(attrs)

    def _handle_lost_update(self, update: pb.TrialUpdate) -> None:
        buffer = self._context.running_trials.get(update.trial_id)
        if buffer is None or not update.system_attrs_json:
            return super()._handle_lost_update(update)
        # The worker continues, and its late result will carry the attributes.
        new_attrs = _codec.decode_attrs(update.system_attrs_json)
        buffer.late_system_attrs = {**buffer.late_system_attrs, **new_attrs}


def get_bound_storage(study: Study) -> BoundStorage:
    return get_context(study).get_extension(BoundStorage, lambda: BoundStorage(study))
