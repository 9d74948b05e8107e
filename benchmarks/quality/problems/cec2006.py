"""The CEC 2006 constrained suite, as pymoo implements it."""

from pymoo.problems import get_problem

from ..problem import ContinuousProblem, Problem
from .pymoo_adapter import build_vector_function, get_bounds

_PROBLEM_NUMBERS = (1, *range(3, 12), *range(13, 19), 21, 23, 24)


def load_problems() -> list[Problem]:
    problems: list[Problem] = []
    for index, number in enumerate(_PROBLEM_NUMBERS):
        pymoo_problem = get_problem(f"g{number}")
        optimum = pymoo_problem.pareto_front().item()
        problems.append(
            ContinuousProblem(
                name=f"g{number}",
                function=build_vector_function(pymoo_problem),
                bounds=get_bounds(pymoo_problem),
                classes=("equality" if pymoo_problem.n_eq_constr else "inequality",),
                is_holdout=index % 2 == 1,
                optimum=optimum,
                scale=max(abs(optimum), 1.0),
            )
        )
    return problems
