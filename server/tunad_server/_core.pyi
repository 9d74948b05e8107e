"""The Rust sampling core.

A point is one float per parameter of its space: the value itself for a number, the index of the
choice for a categorical parameter, and NaN for a missing value. Invalid arguments raise ValueError.
"""

from collections.abc import Mapping, Sequence
from typing import final

@final
class Param:
    """One named dimension. Immutable, and not tied to a study."""

    @staticmethod
    def real(name: str, low: float, high: float, log: bool, step: float | None) -> Param: ...
    @staticmethod
    def integer(name: str, low: float, high: float, log: bool, step: float) -> Param: ...
    @staticmethod
    def categorical(name: str, choices: Sequence[str]) -> Param:
        """Equal strings are the same choice, whatever their index in the list."""

@final
class Space:
    """Parameters in order. Immutable, and not tied to a study."""

    def __new__(cls, params: Sequence[Param]) -> Space: ...
    def restrict(
        self, constraints: Sequence[str], conditions: Sequence[tuple[int, int, Sequence[float]]]
    ) -> Space:
        """The same parameters, with parameter constraints and conditions.

        A condition is the index of a parameter, that of its parent, and the parent's values that
        activate it.
        """

    def validate_region(self) -> None:
        """Raise ValueError if no point is found that satisfies the constraints."""

    def get_constrained_dimensions(self) -> list[int]:
        """The indices of the parameters that a constraint uses."""

    def compute_violations(self, point: Sequence[float]) -> list[float]:
        """The amount for each constraint: 0 if it holds, or uses a missing or inactive value."""

    def find_inactive_dimensions(self, point: Sequence[float]) -> list[int]:
        """The indices of the parameters that the conditions deactivate at `point`."""

    def can_complete(self, fixed: Sequence[float]) -> bool:
        """Whether values are found for the NaNs of `fixed` that satisfy the constraints."""

@final
class Sampler:
    """An algorithm with its options and seed. Immutable; a `History` holds its state."""

    @staticmethod
    def random(seed: int) -> Sampler: ...
    @staticmethod
    def tpe(
        seed: int,
        *,
        published: bool = False,
        n_startup_trials: int | None = None,
        n_ei_candidates: int | None = None,
        prior_weight: float | None = None,
        multivariate: bool | None = None,
        constant_liar: bool | None = None,
    ) -> Sampler: ...
    @staticmethod
    def nsga2(
        seed: int,
        *,
        published: bool = False,
        population_size: int | None = None,
        mutation_prob: float | None = None,
        crossover_prob: float | None = None,
        swapping_prob: float | None = None,
    ) -> Sampler: ...
    def get_options(self) -> dict[str, bool | int | float]:
        """The keyword options with defaults filled in; one that adapts to the study is absent."""

COMPLETE: int
PRUNED: int
INFEASIBLE: int
ERROR: int

@final
class History:
    """One study's trials in columns, and the state of every sampler that has used them.

    Proposals depend only on the `add_observation` calls in their order, on the set of pending
    trials and on the arguments of `propose`: never on earlier `propose` calls, or on the order of
    `set_pending` calls.
    """

    def __new__(cls, maximize: Sequence[bool]) -> History: ...
    def add_warm_start_source(
        self, source: History, space: Space, objective_indices: Sequence[int]
    ) -> None:
        """Move the observations out of `source`, whose space is `space`, to guide the proposals.

        `objective_indices` has, for each objective, the index of the source's corresponding one.
        """

    def set_pending(self, number: int, space: Space, point: Sequence[float]) -> None:
        """Record a pending trial at `point`, replacing any earlier point of that trial."""

    def remove_pending(self, number: int) -> None:
        """Remove a pending trial, if present, without adding an observation."""

    def add_observation(
        self,
        number: int,
        space: Space,
        point: Sequence[float],
        outcome: int,
        values: Sequence[float],
        constraints: Mapping[str, float],
        step: int,
        prediction: Sequence[float] | None,
        parameter_violation: float = 0.0,
    ) -> None:
        """Add a finished trial, and remove it from the pending trials.

        `values` has one number per objective when COMPLETE. When PRUNED it is the last report,
        made at `step`, and may be empty or hold NaN; with one objective, an estimate of the final
        value may follow. A NaN constraint is unmeasured, and makes the trial infeasible.
        `prediction` is what `propose` returned.
        A `parameter_violation` above 0 makes the trial infeasible.
        """

    def replay_observations(
        self, layouts: Sequence[tuple[Space, Sequence[str]]], records: bytes
    ) -> None:
        """Add many observations. A layout is a space and a list of constraint names.

        `records` holds doubles in native byte order, as `observation_log.rs` describes them.
        """

    def propose(
        self, sampler: Sampler, space: Space, number: int, fixed: Sequence[float] | None
    ) -> tuple[list[float], list[float] | None]:
        """A point for trial `number`, and finite numbers to pass to `add_observation`.

        Values of `fixed` that are not NaN are kept. The trial does not duplicate itself,
        and the history does not change: call `set_pending` to reserve the point. An inactive
        parameter is NaN. Raises ValueError if no point is found that satisfies the constraints.
        """

    def get_best_trial_numbers(self) -> list[int]:
        """The feasible, complete, non-dominated trials' numbers, ascending; ties are all listed."""

    def count_front_entries(self) -> int:
        """How many trials, when added, were feasible and not weakly dominated by an earlier one."""

    def get_least_violating_trial_number(self) -> int | None:
        """Among infeasible trials, COMPLETE or INFEASIBLE, the least violating one."""

    def count_observations(self) -> int: ...
    def fit_surrogate(
        self, space: Space, output: int | str | dict[int, float], row_count: int, output_count: int
    ) -> GlobalSurrogate:
        """Fit a model of the whole space to the first `row_count` observations.

        `output` is an objective's index, a constraint's name, or values by trial number.
        `output_count` models share the work budget. Other threads may use the history meanwhile.
        """

    def recommend(
        self, space: Space, row_count: int
    ) -> list[tuple[int, list[float], list[float], int]] | None:
        """The best feasible points by estimated value, or None if the results show no noise.

        Each has a trial number, values, standard deviations and a count of repeats.
        """

@final
class GlobalSurrogate:
    """A cross-validated model of one output, in the units of the told values."""

    @property
    def observation_count(self) -> int: ...
    @property
    def r_squared(self) -> float: ...
    def predict(
        self, points: Sequence[Sequence[float]], min_value: float | None = None
    ) -> list[tuple[float, float, float]]:
        """For each point: a value, its standard deviation, and P(min_value <= value <= 0)."""

    def estimate_importances(self) -> list[float]:
        """For each parameter, its share of the total-effect Sobol indices."""
