"""The read-only part of `Study`."""

from __future__ import annotations

from collections.abc import Container, Sequence
from typing import TYPE_CHECKING, Any, NoReturn, cast

from tunad import _codec
from tunad._bulk import map_without_gc
from tunad._context import ContextOwner, StudyContext, decode_metric_names
from tunad._optuna_loader import get_optuna_storage
from tunad._rpc.paging import iterate_best_trials
from tunad._types.direction import StudyDirection, get_single_direction
from tunad._types.frozen_trial import as_excess_form
from tunad._unified_distributions import DistributionUnifier
from tunad.study._dataframe import build_trials_dataframe
from tunad.study._optuna_interop import (
    export_directions,
    filter_by_state,
    register_distribution_classes,
)
from tunad.study._storage import StudyStorage
from tunad.trial import FrozenTrial, TrialState
from tunad.v1 import tunad_pb2 as pb

if TYPE_CHECKING:
    from tunad.study import Study

_DEFAULT_COLUMNS = (
    "number",
    "value",
    "datetime_start",
    "datetime_complete",
    "duration",
    "params",
    "user_attrs",
    "system_attrs",
    "state",
)


class StudyView(ContextOwner):
    def __init__(self, study_name: str, context: StudyContext) -> None:
        super().__init__(context)
        self.study_name = study_name
        # Private in Optuna, but samplers and scripts written for it read this and `_storage`.
        self._study_id = context.study_id

    @property
    def _storage(self) -> StudyStorage:
        return StudyStorage(cast("Study", self))

    # optuna-dashboard's `save_note` and `get_note` treat any object but an `optuna.Study` as a
    # trial. They read these three attributes, and a trial id of None selects the study's note.
    _trial_id = None

    @property
    def storage(self) -> Any:
        return get_optuna_storage(self.study)

    @property
    def study(self) -> Study:
        return cast("Study", self)

    def __repr__(self) -> str:
        return f"<Study {self.study_name!r} in {self._context.connection.address}>"

    def __getitem__(self, index: Any) -> NoReturn:
        # Some of Optuna's plots treat any object but an `optuna.Study` as a list of studies.
        raise TypeError(
            "a study is not a list. To plot it use tunad.visualization, and to pass it to any "
            "other Optuna function use tunad.optuna.to_optuna(study)."
        )

    @property
    def direction(self) -> StudyDirection:
        return get_single_direction(self.directions)

    @property
    def directions(self) -> list[StudyDirection]:
        return export_directions(self._context.directions)

    def _is_multi_objective(self) -> bool:
        return len(self._context.directions) > 1

    @property
    def user_attrs(self) -> dict[str, Any]:
        stored = _codec.decode_attrs(self._context.fetch_study().user_attrs_json)
        return stored | self._context.trial_cache.get_local_attrs(self._study_id)

    @property
    def metric_names(self) -> list[str] | None:
        self._context.metric_names = decode_metric_names(self._context.fetch_study())
        return self._context.metric_names and list(self._context.metric_names)

    @property
    def trials(self) -> list[FrozenTrial]:
        """Copies of all trials, in order of number."""
        return self.get_trials()

    def get_trials(
        self, deepcopy: bool = True, states: Container[TrialState] | None = None
    ) -> list[FrozenTrial]:
        """Return the trials in `states`, in order of number.

        `deepcopy=False` is the read of samplers and of Optuna's tools. Its trials are shared and
        must not be mutated, and a parameter whose choices changed has their union in every trial.
        Their `constraints` are the `constraint_excess`, which holds at 0 or less.
        """
        register_distribution_classes()
        if deepcopy:
            trials = filter_by_state(self._get_current_trials(), states)
            return map_without_gc(FrozenTrial.__deepcopy__, trials)
        stored = self._context.trial_cache.get_trial_list()
        running = self._freeze_running_trials(stored.trials)
        unifier = self._context.get_extension(DistributionUnifier, DistributionUnifier)
        trials = unifier.unify_trials(stored, running).copy()
        for trial in running:
            trials[trial.number] = unifier.unify_running_trial(trial)
        trials = filter_by_state(trials, states)
        return list(map(as_excess_form, trials)) if self._context.trial_cache.has_bounds else trials

    def _get_trials(
        self,
        deepcopy: bool = True,
        states: Container[TrialState] | None = None,
        use_cache: bool = False,
    ) -> list[FrozenTrial]:
        """Samplers written for Optuna call this, so a query for `states` omits excluded trials."""
        trials = self.get_trials(deepcopy, states)
        return trials if states is None else [trial for trial in trials if not trial.excluded]

    def _get_current_trials(self) -> list[FrozenTrial]:
        """Return the stored trials, with the buffered writes of this object's running trials."""
        trials = self._context.trial_cache.get_trials().copy()
        for trial in self._freeze_running_trials(trials):
            trials[trial.number] = trial
        return trials

    def _freeze_running_trials(self, stored: list[FrozenTrial]) -> list[FrozenTrial]:
        """Return the newer versions of those `stored` trials that this object is running."""
        trials = []
        for buffer in self._context.running_trials.copy().values():
            number = buffer.message.number
            # After a restore, the stored trial with this number may be another one.
            if (
                number < len(stored)
                and stored[number].state == TrialState.RUNNING
                and stored[number].datetime_start == buffer.get_start_time()
            ):
                trials.append(trial := buffer.freeze())
                trial.system_attrs = stored[number].system_attrs | trial.system_attrs
        return trials

    def trials_dataframe(
        self, attrs: Sequence[str] = _DEFAULT_COLUMNS, multi_index: bool = False
    ) -> Any:
        """Return a pandas DataFrame whose columns are the `FrozenTrial` attributes `attrs`."""
        trials = self._get_current_trials()
        return build_trials_dataframe(
            trials, len(self._context.directions), self.metric_names, attrs, multi_index
        )

    @property
    def best_trials(self) -> list[FrozenTrial]:
        """The feasible Pareto front or, for one objective, the best feasible trial and its ties."""
        messages = iterate_best_trials(self._context.connection, self._study_id)
        return [self._context.trial_cache.decode_trial(message) for message in messages]

    @property
    def best_trial(self) -> FrozenTrial:
        """The best feasible trial. Raises ValueError if there is none."""
        if self._is_multi_objective():
            raise RuntimeError("this study has several objectives; use `best_trials`")
        response = self._fetch_first_best_trial()
        if response.trials:
            return self._context.trial_cache.decode_trial(response.trials[0])
        if not response.HasField("least_violating"):
            raise ValueError("no trial is complete yet")
        trial = self._context.trial_cache.decode_trial(response.least_violating)
        raise ValueError(
            f"no complete trial is feasible yet. Trial {trial.number} violates least, by "
            f"{trial.violation:g}; it is `study.least_violating_trial`."
        )

    @property
    def best_value(self) -> float:
        return (self.best_trial.values or [])[0]

    @property
    def best_params(self) -> dict[str, Any]:
        return self.best_trial.params

    @property
    def least_violating_trial(self) -> FrozenTrial | None:
        """The trial with the least violation, or None if a complete trial is feasible."""
        response = self._fetch_first_best_trial()
        if not response.HasField("least_violating"):
            return None
        return self._context.trial_cache.decode_trial(response.least_violating)

    def _fetch_first_best_trial(self) -> pb.GetBestTrialsResponse:
        request = pb.GetBestTrialsRequest(study_id=self._study_id, page_size=1)
        response: pb.GetBestTrialsResponse = self._context.connection.get_best_trials(request)
        return response
