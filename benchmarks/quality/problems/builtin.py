"""The built-in problems: noise, failures, and discrete, conditional and large spaces."""

from ..problem import Problem
from . import model_tuning, multi_objective, single_objective  # noqa: F401
from .registry import BUILTIN_PROBLEMS


def load_problems(*, is_multi_objective: bool) -> list[Problem]:
    return [
        problem
        for problem in BUILTIN_PROBLEMS.values()
        if (problem.objective_count > 1) == is_multi_objective
    ]
