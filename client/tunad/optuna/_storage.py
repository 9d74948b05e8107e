"""Optuna's storage interface, implemented with the service's RPCs."""

from __future__ import annotations

import copy
import uuid
from collections.abc import Container, Sequence
from dataclasses import dataclass, field
from typing import Any

import optuna
from optuna.study import StudyDirection
from optuna.study._frozen import FrozenStudy
from optuna.trial import TrialState

from tunad import _codec, _types
from tunad._rpc import connect
from tunad._rpc.paging import iterate_studies
from tunad._rpc.trial_cache import TrialCache
from tunad._types.frozen_trial import get_shared_distributions
from tunad._unified_distributions import DistributionUnifier
from tunad.distributions import BaseDistribution, as_distribution, check_distribution_compatibility
from tunad.optuna import conversion
from tunad.optuna._converted_trial_cache import ConvertedTrialCache
from tunad.optuna._errors import UpdateFinishedTrialError, call_translating_errors
from tunad.optuna.conversion import OptunaDistribution, OptunaTrial
from tunad.trial import FrozenTrial
from tunad.v1 import tunad_pb2 as pb


@dataclass
class StudyCacheEntry:
    """The cached state of one study. Study ids are never reused."""

    trial_cache: TrialCache
    objective_count: int
    constraint_names: list[str]
    unifier: DistributionUnifier = field(default_factory=DistributionUnifier)
    converted_trials: ConvertedTrialCache = field(default_factory=ConvertedTrialCache)
    #: For each parameter, the last distribution that passed the compatibility check.
    distributions: dict[str, BaseDistribution] = field(default_factory=dict)


class Storage(optuna.storages.BaseStorage):
    """An Optuna storage that is backed by tunad. `url` is any value of a `storage` argument.

    Optuna does the sampling and pruning. Each read fetches only the trials that changed.
    """

    def __init__(self, url: Any = None, *, token: str | None = None) -> None:
        self.connection = connect(url, token=token)
        self._cache_entries: dict[int, StudyCacheEntry] = {}
        # The start time of each trial that this object started and has not finished, once read.
        # It identifies the trial if a restored database issues the same id again.
        self._start_times: dict[int, int | None] = {}

    def __repr__(self) -> str:
        return f"<tunad.optuna.Storage {self.connection.address}>"

    # Studies

    def _fetch_study(self, study_id: int) -> pb.Study:
        request = pb.GetStudyRequest(study_id=study_id)
        return call_translating_errors(self.connection.get_study, request)

    def _get_cache_entry(self, study_id: int) -> StudyCacheEntry:
        if study_id not in self._cache_entries:
            study = self._fetch_study(study_id)
            self._cache_entries[study_id] = StudyCacheEntry(
                TrialCache(self.connection, study_id),
                len(study.objectives),
                list(study.constraint_names),
            )
        return self._cache_entries[study_id]

    def _update_study(self, study_id: int, request_id: str = "", **changes: Any) -> pb.Study:
        request = pb.UpdateStudyRequest(
            study_id=study_id, request_id=request_id or _codec.generate_request_id(), **changes
        )
        return call_translating_errors(self.connection.update_study, request)

    def create_new_study(
        self, directions: Sequence[StudyDirection], study_name: str | None = None
    ) -> int:
        study = pb.Study(
            name=f"no-name-{uuid.uuid4()}" if study_name is None else study_name,
            objectives=[{"direction": int(direction)} for direction in directions],
        )
        request = pb.CreateStudyRequest(study=study, request_id=_codec.generate_request_id())
        return call_translating_errors(self.connection.create_study, request).id

    def delete_study(self, study_id: int) -> None:
        request = pb.DeleteStudyRequest(study_id=study_id, request_id=_codec.generate_request_id())
        call_translating_errors(self.connection.delete_study, request)
        self._cache_entries.pop(study_id, None)

    def set_study_user_attr(self, study_id: int, key: str, value: Any) -> None:
        self._update_study(study_id, user_attrs_json=_codec.encode_attrs({key: value}))

    def set_study_system_attr(self, study_id: int, key: str, value: Any) -> None:
        if key == conversion.METRIC_NAMES_KEY:
            self._update_study(study_id, objective_names=value)
        else:
            self._update_study(study_id, system_attrs_json=_codec.encode_attrs({key: value}))

    def get_study_id_from_name(self, study_name: str) -> int:
        request = pb.GetStudyRequest(study_name=study_name)
        return call_translating_errors(self.connection.get_study, request).id

    def get_study_name_from_id(self, study_id: int) -> str:
        return self._fetch_study(study_id).name

    def get_study_directions(self, study_id: int) -> list[StudyDirection]:
        return conversion.decode_directions(self._fetch_study(study_id))

    def get_study_user_attrs(self, study_id: int) -> dict[str, Any]:
        return _codec.decode_attrs(self._fetch_study(study_id).user_attrs_json)

    def get_study_system_attrs(self, study_id: int) -> dict[str, Any]:
        return conversion.decode_study_system_attrs(self._fetch_study(study_id))

    def get_all_studies(self) -> list[FrozenStudy]:
        return [
            FrozenStudy(
                study_name=study.name,
                direction=None,
                directions=conversion.decode_directions(study),
                user_attrs=_codec.decode_attrs(study.user_attrs_json),
                system_attrs=conversion.decode_study_system_attrs(study),
                study_id=study.id,
            )
            for study in call_translating_errors(lambda: list(iterate_studies(self.connection)))
        ]

    # Writing trials

    def create_new_trial(self, study_id: int, template_trial: OptunaTrial | None = None) -> int:
        if template_trial is None:
            trial = pb.Trial(state=pb.TRIAL_STATE_RUNNING)
        else:
            entry = self._get_cache_entry(study_id)
            trial = conversion.encode_optuna_trial(
                template_trial, entry.constraint_names, entry.objective_count
            )
        request = pb.AddTrialsRequest(
            study_id=study_id, trials=[trial], request_id=_codec.generate_request_id()
        )
        trial_id = call_translating_errors(self.connection.add_trials, request).trial_ids[0]
        if template_trial is None:
            self._start_times[trial_id] = None
        return trial_id

    def _claim_trial(self, trial_id: int) -> bool:
        request = pb.UpdateTrialRequest(
            update={"trial_id": trial_id}, claim=True, request_id=_codec.generate_request_id()
        )
        response = call_translating_errors(self.connection.update_trial, request)
        if response.lost:
            raise _build_finished_error(trial_id)
        if response.claimed:
            self._start_times[trial_id] = None
        return response.claimed

    def _get_start_time(self, trial_id: int) -> int | None:
        return self._start_times.get(trial_id)

    def _update_trial(self, trial_id: int, **changes: Any) -> None:
        update = pb.TrialUpdate(
            trial_id=trial_id, trial_start_time=self._get_start_time(trial_id), **changes
        )
        request = pb.UpdateTrialRequest(update=update)
        if call_translating_errors(self.connection.update_trial, request).lost:
            self._handle_lost_update(update)

    def _handle_lost_update(self, update: pb.TrialUpdate) -> None:
        raise _build_finished_error(update.trial_id)

    def set_trial_param(
        self,
        trial_id: int,
        param_name: str,
        param_value_internal: float,
        distribution: OptunaDistribution,
    ) -> None:
        requested = as_distribution(distribution)
        entry = self._get_cache_entry(_get_study_id(trial_id))
        param = _codec.encode_param(param_name, requested)
        # The service lets a parameter change its class or choices. Optuna's storages must not.
        stored = _codec.decode_distribution(param)
        previous = entry.distributions.get(param_name)
        if previous := previous or _find_latest_distribution(entry, param_name):
            try:
                check_distribution_compatibility(previous, stored)
            except ValueError as error:
                self.check_trial_is_updatable(trial_id, self.get_trial(trial_id).state)
                raise ValueError(f"{param_name!r}: {error}") from None
        entry.trial_cache.register_choices(requested)
        value = _codec.encode_value(requested.to_external_repr(param_value_internal))
        self._update_trial(trial_id, params={param_name: value}, space=pb.Space(params=[param]))
        entry.distributions[param_name] = stored

    def set_trial_intermediate_value(
        self, trial_id: int, step: int, intermediate_value: float
    ) -> None:
        self._update_trial(trial_id, reports=[_codec.encode_report(step, intermediate_value)])

    def set_trial_user_attr(self, trial_id: int, key: str, value: Any) -> None:
        self._update_trial(trial_id, user_attrs_json=_codec.encode_attrs({key: value}))

    def set_trial_system_attr(self, trial_id: int, key: str, value: Any) -> None:
        names = self._get_cache_entry(_get_study_id(trial_id)).constraint_names
        constraints, other_attrs = conversion.split_constraints({key: value}, names)
        self._update_trial(
            trial_id, constraints=constraints, system_attrs_json=_codec.encode_attrs(other_attrs)
        )

    def set_trial_state_values(
        self, trial_id: int, state: TrialState, values: Sequence[float] | None = None
    ) -> bool:
        if state == TrialState.RUNNING:
            return self._claim_trial(trial_id)
        # The service would accept a duplicate of the stored result, which Optuna rejects.
        stored = self._fetch_trial(trial_id)
        is_waiting = stored.state == pb.TRIAL_STATE_WAITING
        if not is_waiting and stored.state != pb.TRIAL_STATE_RUNNING:
            raise _build_finished_error(trial_id)
        if state == TrialState.WAITING:
            if not is_waiting:
                raise ValueError(f"trial {stored.number} is running and cannot be enqueued again")
            return True
        if is_waiting:
            self._claim_trial(trial_id)
        if values is None and state == TrialState.PRUNED:
            entry = self._get_cache_entry(_get_study_id(trial_id))
            values = conversion.encode_missing_values(entry.objective_count)
        result = pb.Result(
            trial_id=trial_id,
            trial_start_time=self._get_start_time(trial_id),
            state=_codec.STATE_TO_PROTO[_types.TrialState(state)],
            values=values,
        )
        if stored.unconfirmed < len(stored.space.params):
            # The worker has confirmed the parameters that it uses, so discard the others.
            result.space.SetInParent()
        call_translating_errors(self.connection.tell, pb.TellRequest(results=[result]))
        self._start_times.pop(trial_id, None)
        return True

    # Reading trials

    def _fetch_trial(self, trial_id: int) -> pb.Trial:
        request = pb.GetTrialRequest(trial_id=trial_id)
        trial = call_translating_errors(self.connection.get_trial, request)
        if self._start_times.get(trial_id, 0) is None:
            self._start_times[trial_id] = trial.start_time
        return trial

    def _get_unified_trials(self, study_id: int) -> list[FrozenTrial]:
        entry = self._get_cache_entry(study_id)
        return entry.unifier.unify_trials(call_translating_errors(entry.trial_cache.get_trial_list))

    def _convert_trial(self, trial: FrozenTrial) -> OptunaTrial:
        return conversion.convert_trial(trial)

    def _decode_trial(self, message: pb.Trial) -> OptunaTrial:
        entry = self._get_cache_entry(_get_study_id(message.id))
        return self._convert_trial(entry.trial_cache.decode_trial(message))

    def get_trial(self, trial_id: int) -> OptunaTrial:
        return self._decode_trial(self._fetch_trial(trial_id))

    def get_all_trials(
        self, study_id: int, deepcopy: bool = True, states: Container[TrialState] | None = None
    ) -> list[OptunaTrial]:
        trials = self._get_cache_entry(study_id).converted_trials.convert_trials(
            self._get_unified_trials(study_id), self._convert_trial
        )
        requested_states = {state for state in TrialState if states is None or state in states}
        trials = [trial for trial in trials if trial.state in requested_states]
        return copy.deepcopy(trials) if deepcopy else trials

    def get_trial_id_from_study_id_trial_number(self, study_id: int, trial_number: int) -> int:
        if not 0 <= trial_number < _codec.IDS_PER_STUDY:
            raise KeyError(f"there is no trial number {trial_number}")
        return self._fetch_trial(study_id * _codec.IDS_PER_STUDY + trial_number).id

    def get_best_trial(self, study_id: int) -> OptunaTrial:
        """Return the best feasible trial."""
        if self._get_cache_entry(study_id).objective_count > 1:
            raise RuntimeError("a multi-objective study has no single best trial")
        request = pb.GetBestTrialsRequest(study_id=study_id, page_size=1)
        if not (trials := call_translating_errors(self.connection.get_best_trials, request).trials):
            raise ValueError("no feasible trial is complete yet")
        best = self._decode_trial(trials[0])
        if any(param.HasField("categorical") for param in trials[0].space.params):
            unified = self._get_unified_trials(study_id)[best.number]
            best.distributions = self._convert_trial(unified).distributions
        return best


def _find_latest_distribution(entry: StudyCacheEntry, name: str) -> BaseDistribution | None:
    for trial in reversed(call_translating_errors(entry.trial_cache.get_trials)):
        if name in trial.params:
            # The round trip replaces choices that are objects with their stored form.
            param = _codec.encode_param(name, get_shared_distributions(trial)[name])
            return _codec.decode_distribution(param)
    return None


def _get_study_id(trial_id: int) -> int:
    return trial_id // _codec.IDS_PER_STUDY


def _build_finished_error(trial_id: int) -> Exception:
    number = trial_id % _codec.IDS_PER_STUDY
    return UpdateFinishedTrialError(f"trial {number} has finished and cannot be updated")
