from __future__ import annotations

import copy
import math
from collections.abc import Mapping, Sequence
from datetime import datetime, timedelta
from typing import Any

from tunad._types.base_trial import (
    BaseTrial,
    as_constraint,
    warn_duplicate_constraint,
    warn_if_out_of_range,
)
from tunad._types.trial_state import TrialState
from tunad.distributions import (
    BaseDistribution,
    as_distribution,
    check_distribution_compatibility,
    contains_value,
)

CONSTRAINT_PREFIX = "constraints:"

_FIELDS = (
    "number",
    "state",
    "values",
    "datetime_start",
    "datetime_complete",
    "params",
    "user_attrs",
    "system_attrs",
    "intermediate_values",
    "distributions",
)
_IMMUTABLE_TYPES = {float, int, str, bool, type(None)}


class FrozenTrial(BaseTrial):
    """A snapshot of a trial. Mutating it does not change the study.

    An objective can be run on it: `suggest_*` then returns the values in `params`.
    """

    # Plain attributes, instead of the base class's properties.
    number: int = -1
    datetime_start: datetime | None = None
    params: dict[str, Any] = {}  # noqa: RUF012
    user_attrs: dict[str, Any] = {}  # noqa: RUF012

    #: Why the trial failed: "error", "infeasible", "interrupted", "lost" or "cancelled".
    failure: str | None = None
    failure_message = ""
    #: Whether it is excluded from sampling, pruning and the best trials.
    excluded = False
    #: The lost or interrupted trial that this one retries, or whose late result it stores.
    retry_of: int | None = None
    #: Of a best trial: the parameters whose values are outside the study's current search space.
    out_of_range_params: Sequence[str] = ()

    # Set if the study has bounds or added constraints: `Trial.constraint_excess` of the protocol.
    _constraint_excess: Mapping[str, float] | None = None
    # The result of `as_excess_form`, and in that result the raw measurements.
    _excess_form: FrozenTrial | None = None
    _measurements: Mapping[str, float] | None = None
    # Whether `_distributions` is shared with other trials, and must be copied before it is exposed.
    _shares_distributions = False

    def __init__(
        self,
        number: int,
        state: TrialState,
        value: float | None,
        datetime_start: datetime | None,
        datetime_complete: datetime | None,
        params: dict[str, Any],
        distributions: dict[str, BaseDistribution],
        user_attrs: dict[str, Any],
        system_attrs: dict[str, Any],
        intermediate_values: dict[int, Any],
        trial_id: int,
        *,
        values: Sequence[float] | None = None,
    ) -> None:
        if value is not None and values is not None:
            raise ValueError("pass value or values, not both")
        self.number = number
        self.state = state
        self._values = [value] if value is not None else None if values is None else list(values)
        self.datetime_start = datetime_start
        self.datetime_complete = datetime_complete
        self.params = params
        self._distributions = distributions
        self.user_attrs = user_attrs
        self.system_attrs = system_attrs
        self.intermediate_values = intermediate_values
        self._trial_id = trial_id

    @property
    def value(self) -> float | None:
        self._check_single_value()
        return self._values[0] if self._values else None

    @value.setter
    def value(self, value: float | None) -> None:
        self._check_single_value()
        self._values = None if value is None else [value]

    def _check_single_value(self) -> None:
        if self._values is not None and len(self._values) > 1:
            raise RuntimeError("this trial has several objectives; use `values`")

    @property
    def values(self) -> list[float] | None:
        return self._values

    @values.setter
    def values(self, values: Sequence[float] | None) -> None:
        self._values = None if values is None else list(values)

    @property
    def distributions(self) -> dict[str, BaseDistribution]:
        if self._shares_distributions:
            self.distributions = {name: d.__copy__() for name, d in self._distributions.items()}
        return self._distributions

    @distributions.setter
    def distributions(self, distributions: dict[str, BaseDistribution]) -> None:
        self._distributions, self._shares_distributions = distributions, False

    @property
    def constraints(self) -> dict[str, float]:
        """The values by name. A vector's entries are named "0", "1", ..."""
        vector = self.system_attrs.get("constraints")
        constraints = {} if vector is None else {str(i): value for i, value in enumerate(vector)}
        for key, value in self.system_attrs.items():
            if key.startswith(CONSTRAINT_PREFIX):
                constraints[key.removeprefix(CONSTRAINT_PREFIX)] = value
        return constraints

    @property
    def constraint_excess(self) -> dict[str, float]:
        """By how much each constraint exceeds its bounds: it holds at 0 or less.

        It is infinite if the trial completed without a constraint that was added later.
        """
        return dict(self._constraint_excess or self.constraints)

    @constraint_excess.setter
    def constraint_excess(self, excess: Mapping[str, float]) -> None:
        self._constraint_excess = dict(excess)

    @property
    def violation(self) -> float:
        """The sum of the positive values of `constraint_excess`. 0 means feasible."""
        return sum((value for value in self.constraint_excess.values() if value > 0), 0.0)

    @property
    def last_step(self) -> int | None:
        return max(self.intermediate_values, default=None)

    @property
    def duration(self) -> timedelta | None:
        if self.datetime_start is None or self.datetime_complete is None:
            return None
        return self.datetime_complete - self.datetime_start

    def _suggest(self, name: str, distribution: BaseDistribution) -> Any:
        return replay_param(name, distribution, self.params, self.distributions)

    def report(self, value: float, step: int) -> None:
        """Do nothing."""

    def should_prune(self) -> bool:
        return False

    def set_user_attr(self, key: str, value: Any) -> None:
        self.user_attrs[key] = value

    def set_constraint(self, key: str, value: float) -> None:
        number = as_constraint(key, value)
        if str(key) in self.constraints:
            warn_duplicate_constraint(key)
        else:
            self.system_attrs[f"{CONSTRAINT_PREFIX}{key}"] = number

    def __deepcopy__(self, memo: dict[int, Any] | None = None) -> FrozenTrial:
        # `study.trials` copies every trial, and the generic `deepcopy` would dominate its cost.
        clone = object.__new__(type(self))
        clone.__dict__ = self.__dict__.copy()
        clone.__dict__.pop("_excess_form", None)
        clone._values = self._values and self._values[:]
        clone.params = deep_copy(self.params)
        clone.user_attrs = deep_copy(self.user_attrs)
        clone.system_attrs = deep_copy(self.system_attrs)
        clone.intermediate_values = deep_copy(self.intermediate_values)
        if not self._shares_distributions:
            clone._distributions = {name: copy.copy(d) for name, d in self._distributions.items()}
        return clone

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, FrozenTrial):
            return NotImplemented
        # `_trial_id` contains the random study id, so a copied study's trials would differ in it.
        return all(getattr(self, name) == getattr(other, name) for name in _FIELDS)

    def __lt__(self, other: FrozenTrial) -> bool:
        return self.number < other.number if isinstance(other, FrozenTrial) else NotImplemented

    def __le__(self, other: FrozenTrial) -> bool:
        return self.number <= other.number if isinstance(other, FrozenTrial) else NotImplemented

    def __hash__(self) -> int:
        return hash((self.number, self.datetime_start))

    def __repr__(self) -> str:
        fields = ", ".join(f"{name}={getattr(self, name)!r}" for name in _FIELDS)
        return f"FrozenTrial({fields}, trial_id={self._trial_id}, value=None)"


def build_shared_trial(
    trial_id: int,
    number: int,
    state: TrialState,
    values: list[float] | None,
    datetime_start: datetime | None,
    datetime_complete: datetime | None,
    params: dict[str, Any],
    distributions: dict[str, BaseDistribution],
    user_attrs: dict[str, Any],
    system_attrs: dict[str, Any],
    intermediate_values: dict[int, Any],
) -> FrozenTrial:
    """Create a trial as `set_shared_distributions` leaves it, faster than the constructor."""
    trial = object.__new__(FrozenTrial)
    trial.number, trial.state, trial._values = number, state, values
    trial.datetime_start, trial.datetime_complete = datetime_start, datetime_complete
    trial.params, trial._distributions = params, distributions
    trial.user_attrs, trial.system_attrs = user_attrs, system_attrs
    trial.intermediate_values, trial._trial_id = intermediate_values, trial_id
    trial._shares_distributions = True
    return trial


def as_excess_form(trial: FrozenTrial) -> FrozenTrial:
    """Return a shared view of `trial` whose constraints hold at 0 or less, as Optuna expects."""
    if trial._constraint_excess is None or trial._measurements is not None:
        return trial
    if trial._excess_form is None:
        view = copy.copy(trial)
        view._measurements = trial.constraints
        view.system_attrs = drop_constraints(trial.system_attrs)
        view.system_attrs.update(constraints_to_system_attrs(trial._constraint_excess))
        trial._excess_form = view
    return trial._excess_form


def get_measurements(trial: FrozenTrial) -> Mapping[str, float]:
    """Return the raw constraint values of a tunad or Optuna trial, or of an `as_excess_form`."""
    measurements = getattr(trial, "_measurements", None)
    return trial.constraints if measurements is None else measurements


def constraints_to_system_attrs(constraints: Mapping[str, float]) -> dict[str, Any]:
    """Return the constraints as the system attributes that Optuna's code reads."""
    if "0" in constraints and all(str(i) in constraints for i in range(len(constraints))):
        return {"constraints": [constraints[str(i)] for i in range(len(constraints))]}
    return {CONSTRAINT_PREFIX + name: constraints[name] for name in sorted(constraints)}


def drop_constraints(system_attrs: Mapping[str, Any]) -> dict[str, Any]:
    return {
        key: value
        for key, value in system_attrs.items()
        if key != "constraints" and not key.startswith(CONSTRAINT_PREFIX)
    }


def get_shared_distributions(trial: FrozenTrial) -> dict[str, BaseDistribution]:
    """Return the trial's distributions without copying them. The caller must not mutate them."""
    return trial._distributions


def set_shared_distributions(
    trial: FrozenTrial, distributions: dict[str, BaseDistribution]
) -> None:
    """Assign distributions that other trials share. `trial.distributions` copies them lazily."""
    trial._distributions, trial._shares_distributions = distributions, True


def deep_copy(items: dict[Any, Any]) -> dict[Any, Any]:
    if not items or _IMMUTABLE_TYPES.issuperset(map(type, items.values())):
        return items.copy()
    return copy.deepcopy(items)


def replay_param(
    name: str,
    distribution: BaseDistribution,
    params: Mapping[str, Any],
    distributions: dict[str, BaseDistribution],
) -> Any:
    """Return `params[name]` for a `suggest_*` call, and record it in `distributions`."""
    if name not in params:
        raise ValueError(f"the objective requests {name!r}, but this trial has only {list(params)}")
    warn_if_out_of_range(name, distribution, params[name])
    if name in distributions:
        check_distribution_compatibility(distributions[name], distribution)
    distributions[name] = distribution
    return params[name]


def validate_trial(trial: FrozenTrial) -> None:
    """Raise ValueError unless the trial's fields are consistent."""
    state = TrialState(trial.state)
    if state != TrialState.WAITING and trial.datetime_start is None:
        raise ValueError(f"a {state.name} trial requires a datetime_start")
    if state.is_finished() == (trial.datetime_complete is None):
        raise ValueError("a trial has a datetime_complete if it has finished, and only then")
    # A stored failure keeps the values that were evaluated before it.
    if state == TrialState.FAIL and trial.values and not getattr(trial, "failure", None):
        raise ValueError(f"a failed trial has no values, but this one has {trial.values}")
    if state == TrialState.COMPLETE and (not trial.values or any(map(math.isnan, trial.values))):
        raise ValueError(f"a complete trial requires values that are numbers, not {trial.values}")
    distributions = trial.distributions
    if mismatched := trial.params.keys() ^ distributions.keys():
        raise ValueError(
            f"params and distributions must have the same names; see {sorted(mismatched)}"
        )
    fixed = trial.system_attrs.get("fixed_params", ())
    for name, value in trial.params.items():
        distribution = as_distribution(distributions[name])
        if not contains_value(distribution, value) and name not in fixed:
            raise ValueError(f"parameter {name!r} is {value!r}, which is outside {distribution}")


def create_trial(
    *,
    state: TrialState = TrialState.COMPLETE,
    value: float | None = None,
    values: Sequence[float] | None = None,
    params: dict[str, Any] | None = None,
    distributions: dict[str, BaseDistribution] | None = None,
    user_attrs: dict[str, Any] | None = None,
    system_attrs: dict[str, Any] | None = None,
    intermediate_values: dict[int, float] | None = None,
    constraints: Mapping[str, float] | None = None,
) -> FrozenTrial:
    """Create a trial for `Study.add_trial`, such as a result measured elsewhere."""
    state, now = TrialState(state), datetime.now()
    trial = FrozenTrial(
        number=-1,
        state=state,
        value=value,
        values=values,
        datetime_start=None if state == TrialState.WAITING else now,
        datetime_complete=now if state.is_finished() else None,
        params=dict(params or {}),
        distributions={name: as_distribution(d) for name, d in (distributions or {}).items()},
        user_attrs=dict(user_attrs or {}),
        system_attrs=dict(system_attrs or {}),
        intermediate_values=dict(intermediate_values or {}),
        trial_id=-1,
    )
    for key, constraint in (constraints or {}).items():
        trial.set_constraint(key, constraint)
    validate_trial(trial)
    return trial
