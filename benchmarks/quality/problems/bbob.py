"""The noiseless BBOB suite of COCO."""

from itertools import product

import cocoex

from ..problem import ContinuousProblem, Problem

_FUNCTION_NUMBERS = range(1, 25)
_DIMENSIONS = (2, 5, 10, 20)
_INSTANCES = (1, 2)


def _build_problem(number: int, dimension: int, instance: int) -> Problem:
    function = cocoex.BareProblem("bbob", number, dimension, instance)
    return ContinuousProblem(
        name=f"f{number}_d{dimension}_i{instance}",
        function=lambda point: ((float(function(point)),), (), ()),
        bounds=((-5.0, 5.0),) * dimension,
        classes=(f"dimension-{dimension:02}", f"f{number:02}"),
        is_holdout=_FUNCTION_NUMBERS.index(number) % 2 == 1,
        optimum=function.best_value(),
        budget_unit=dimension,
        family=f"f{number}",
    )


def load_problems() -> list[Problem]:
    return [
        _build_problem(number, dimension, instance)
        for instance, dimension, number in product(_INSTANCES, _DIMENSIONS, _FUNCTION_NUMBERS)
    ]
