"""The settings of one run."""

import math
from dataclasses import dataclass

from ..problem import Outcome, Problem


@dataclass(frozen=True)
class RunConfig:
    problem: Problem
    budget: int  # In trials, or in steps for a `LearningCurveProblem`.
    seed: int
    sampler_class: str = "TPESampler"
    concurrency: int = 1
    stop_value: float = -math.inf  # A feasible value at or below it ends the run.
    tell_constraints: bool = True

    def should_stop(self, outcomes: list[Outcome]) -> bool:
        if len(outcomes) >= self.budget:
            return True
        last = outcomes[-1] if outcomes else None
        return bool(last and last.values and last.values[0] <= self.stop_value and last.is_feasible)
