"""Simulated annealing as a custom sampler. docs/custom-samplers.md explains the design.

python examples/annealing.py
"""

from __future__ import annotations

import math
import random
from typing import Any

import tunad
from tunad.distributions import BaseDistribution, FloatDistribution, IntDistribution
from tunad.search_space import intersection_search_space
from tunad.study import Study, StudyDirection
from tunad.trial import FrozenTrial, Trial, TrialState


class AnnealingSampler(tunad.samplers.BaseSampler):
    """Perturbs the current point, and accepts the result by the Metropolis criterion.

    The current point is derived from the study's trials, and each random generator is seeded by a
    trial number. All workers therefore share one Markov chain, and propose different points.
    """

    def __init__(self, temperature: float = 1.0, cooling_rate: float = 0.97, seed: int = 0) -> None:
        self.temperature = temperature
        self.cooling_rate = cooling_rate
        self.seed = seed

    def infer_relative_search_space(
        self, study: Study, trial: FrozenTrial
    ) -> dict[str, BaseDistribution]:
        return intersection_search_space(study.get_trials(deepcopy=False))

    def sample_relative(
        self, study: Study, trial: FrozenTrial, search_space: dict[str, BaseDistribution]
    ) -> dict[str, Any]:
        current, decay = self.replay_chain(study)
        if current is None:
            return {}
        rng = random.Random(f"step {self.seed} {trial.number}")
        step_size = 0.01 + 0.3 * math.sqrt(decay)
        return {
            name: sample_neighbor(current.params[name], distribution, step_size, rng)
            for name, distribution in search_space.items()
            # A trial may have finished, with other parameters, since the space was inferred.
            if current.distributions.get(name) == distribution
        }

    def sample_independent(
        self,
        study: Study,
        trial: FrozenTrial,
        param_name: str,
        param_distribution: BaseDistribution,
    ) -> Any:
        random_sampler = tunad.samplers.RandomSampler(self.seed)
        return random_sampler.sample_independent(study, trial, param_name, param_distribution)

    def replay_chain(self, study: Study) -> tuple[FrozenTrial | None, float]:
        """Return the chain's current trial, and its temperature relative to the initial one."""
        sign = 1 if study.direction == StudyDirection.MINIMIZE else -1
        # Running, failed and pruned trials are not part of the chain.
        complete = study.get_trials(deepcopy=False, states=[TrialState.COMPLETE])
        current, decay = None, 1.0
        for trial in sorted(complete, key=lambda t: (t.datetime_complete, t.number)):
            if trial.excluded:
                continue
            if current is None or self.should_accept(trial, current, sign, decay):
                current = trial
            decay *= self.cooling_rate
        return current, decay

    def should_accept(
        self, new: FrozenTrial, current: FrozenTrial, sign: int, decay: float
    ) -> bool:
        if new.violation or current.violation:
            return new.violation <= current.violation
        assert new.value is not None and current.value is not None
        # A trial that is worse by d is accepted with probability exp(-d / temperature).
        threshold = random.Random(f"accept {self.seed} {new.number}").expovariate(1)
        return sign * (new.value - current.value) <= threshold * self.temperature * decay


def sample_neighbor(
    value: Any, distribution: BaseDistribution, step_size: float, rng: random.Random
) -> Any:
    """Perturb `value`. `step_size` is the standard deviation, as a fraction of the range."""
    if not isinstance(distribution, FloatDistribution | IntDistribution):
        return rng.choice(vars(distribution)["choices"]) if rng.random() < step_size else value
    low, high, step = distribution.low, distribution.high, distribution.step
    candidate = min(max(value, low), high)
    if distribution.log:
        candidate *= (high / low) ** rng.gauss(0, step_size)
    else:
        candidate += (high - low) * rng.gauss(0, step_size)
    # Reflect at the bounds: clipping would give parallel workers duplicate boundary values.
    if not low <= candidate <= high:
        candidate = 2 * (low if candidate < low else high) - candidate
    if step is not None:
        candidate = low + step * math.floor((candidate - low) / step + rng.random())
    return min(max(candidate, low), high)


def objective(trial: Trial) -> float:
    """Return the volume of an open box of at most 12 square metres of sheet. The maximum is 4."""
    side = trial.suggest_float("side", 0.1, 4)
    height = trial.suggest_float("height", 0.1, 4)
    trial.set_constraint("sheet", side**2 + 4 * side * height - 12)
    return side**2 * height


def main() -> None:
    tunad.logging.set_verbosity(tunad.logging.WARNING)
    study = tunad.create_study(direction="maximize", sampler=AnnealingSampler())
    study.optimize(objective, n_trials=200, n_jobs=4)
    print(f"Volume {study.best_value:.3f} with {study.best_params}")


if __name__ == "__main__":
    main()
