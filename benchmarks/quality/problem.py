"""The benchmark problem types, and their evaluation without a sampler."""

import hashlib
import math
import random
from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Protocol

Values = tuple[float, ...]
Noise = Callable[[float, random.Random], float]
# Maps a point to its objective values, inequalities (g <= 0) and equalities (h = 0).
VectorFunction = Callable[[Sequence[float]], tuple[Values, Values, Values]]

# CEC 2006 counts an equality as satisfied when |h| is at most this.
EQUALITY_TOLERANCE = 1e-4


class Trial(Protocol):
    """The subset of Optuna's `Trial` interface that the problems use."""

    def suggest_float(self, name: str, low: float, high: float, *, log: bool = False) -> float: ...
    def suggest_int(self, name: str, low: int, high: int, *, log: bool = False) -> int: ...
    def suggest_categorical(self, name: str, choices: Sequence[Any]) -> Any: ...
    def set_constraint(self, name: str, value: float) -> None: ...


class EvaluationError(Exception):
    """The evaluation failed, and returned no objective or constraint values."""


@dataclass(frozen=True)
class Outcome:
    """The noise-free result of one evaluation. `values` is None if it failed or was pruned."""

    values: Values | None
    constraints: Mapping[str, float]

    @property
    def violation(self) -> float:
        return sum(max(value, 0.0) for value in self.constraints.values())

    @property
    def is_feasible(self) -> bool:
        return self.values is not None and self.violation == 0


class _BufferedTrial:
    """Buffers constraints, so that a sampler cannot read them while the trial is running."""

    def __init__(self, trial: Any) -> None:
        self.suggest_float = trial.suggest_float
        self.suggest_int = trial.suggest_int
        self.suggest_categorical = trial.suggest_categorical
        self.constraints: dict[str, float] = {}

    def set_constraint(self, name: str, value: float) -> None:
        self.constraints[name] = float(value)


class UnitCubeTrial:
    """Maps one coordinate in [0, 1] per parameter name to that parameter's range."""

    def __init__(self, coordinates: Mapping[str, float]) -> None:
        self._coordinates = coordinates
        self.params: dict[str, Any] = {}

    def suggest_float(self, name: str, low: float, high: float, *, log: bool = False) -> float:
        fraction = self._coordinates[name]
        value: float = low * (high / low) ** fraction if log else low + (high - low) * fraction
        self.params[name] = value
        return value

    def suggest_int(self, name: str, low: int, high: int, *, log: bool = False) -> int:
        value = min(high, int(self.suggest_float(name, low, high + 1, log=log)))
        self.params[name] = value
        return value

    def suggest_categorical(self, name: str, choices: Sequence[Any]) -> Any:
        self.params[name] = choices[self.suggest_int(name, 0, len(choices) - 1)]
        return self.params[name]


@dataclass(frozen=True, kw_only=True)
class Problem:
    """A problem whose objectives are all minimised."""

    name: str
    classes: tuple[str, ...] = ()
    is_holdout: bool = False
    reference_point: Values | None = None  # Of the hypervolume; None for one objective.
    noise: Noise | None = None  # Maps a true value to the value that the sampler is told.
    # Results are normalised to (value - optimum) / scale.
    optimum: float = 0.0
    scale: float = 1.0
    # The number of trials (or learning-curve steps) in one unit of the suite's budget.
    budget_unit: int = 1
    # Instances of one function share a family, which the bootstrap resamples as a whole.
    family: str | None = None

    @property
    def objective_count(self) -> int:
        return len(self.reference_point) if self.reference_point else 1

    def add_noise(self, values: Values, rng: random.Random) -> list[float]:
        return [self.noise(value, rng) if self.noise else value for value in values]

    @cached_property
    def fingerprint(self) -> str:
        """The cache key. It changes when stored results stop being comparable."""
        return _hash_items([*(self.reference_point or ()), self.optimum, self.scale])


@dataclass(frozen=True, kw_only=True)
class DefineByRunProblem(Problem):
    """A function that suggests its own parameters from a trial."""

    function: Callable[[Trial], float | Values]

    def evaluate(self, trial: Any) -> Outcome:
        buffered_trial = _BufferedTrial(trial)
        try:
            result = self.function(buffered_trial)
        except EvaluationError:
            return Outcome(None, {})
        values = result if isinstance(result, tuple) else (result,)
        return Outcome(tuple(map(float, values)), buffered_trial.constraints)

    def evaluate_random_points(self, count: int) -> list[tuple[dict[str, Any], Outcome]]:
        """Return the parameters and outcomes of `count` points from a fixed seed."""
        rng = random.Random(0)
        trials = [UnitCubeTrial(defaultdict(rng.random)) for _ in range(count)]
        return [(trial.params, self.evaluate(trial)) for trial in trials]

    @cached_property
    def parameter_names(self) -> list[str]:
        """The union of the parameter names of all conditional branches."""
        samples = self.evaluate_random_points(64)
        return list(dict.fromkeys(name for params, _ in samples for name in params))


@dataclass(frozen=True, kw_only=True)
class BuiltinProblem(DefineByRunProblem):
    """A problem that is defined in this package, so its function may be edited."""

    @cached_property
    def fingerprint(self) -> str:
        """A hash of the results at fixed points, so that a refactoring keeps the cache valid."""
        rng = random.Random(0)
        items: list[Any] = [self.reference_point]
        for params, outcome in self.evaluate_random_points(64):
            items += [*params, *params.values(), *outcome.constraints.values()]
            items += self.add_noise(outcome.values, rng) if outcome.values else [math.nan]
        return _hash_items(items)


@dataclass(frozen=True, kw_only=True)
class ContinuousProblem(Problem):
    """A function of a real vector within `bounds`, one (low, high) pair per dimension."""

    function: VectorFunction
    bounds: tuple[tuple[float, float], ...]

    def evaluate(self, point: Sequence[float]) -> Outcome:
        return build_outcome(*self.function(point))


@dataclass(frozen=True, kw_only=True)
class LearningCurveProblem(Problem):
    """A function that returns a loss for each of `budget_unit` steps; the last is its value."""

    function: Callable[[Trial], Sequence[float]]


def build_outcome(values: Values, inequalities: Values, equalities: Values) -> Outcome:
    """Express each equality as two opposed inequalities. A non-finite number is a failure."""
    if not math.isfinite(sum(values) + sum(inequalities) + sum(equalities)):
        return Outcome(None, {})
    constraints = {f"g{index}": value for index, value in enumerate(inequalities)}
    for index, value in enumerate(equalities):
        constraints[f"h{index}_upper"] = value - EQUALITY_TOLERANCE
        constraints[f"h{index}_lower"] = -value - EQUALITY_TOLERANCE
    return Outcome(values, constraints)


def _hash_items(items: Sequence[Any]) -> str:
    # Four significant digits, because the last ones differ between maths libraries.
    text = " ".join(f"{item:.4g}" if isinstance(item, float) else str(item) for item in items)
    return hashlib.sha256(text.encode()).hexdigest()[:12]
