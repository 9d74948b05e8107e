"""Conversion of pymoo's problems."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from ..problem import Values, VectorFunction


def get_bounds(pymoo_problem: Any) -> tuple[tuple[float, float], ...]:
    return tuple(zip(pymoo_problem.xl.tolist(), pymoo_problem.xu.tolist(), strict=True))


def build_vector_function(pymoo_problem: Any) -> VectorFunction:
    def evaluate_point(point: Sequence[float]) -> tuple[Values, Values, Values]:
        # Some problems divide by zero on a bound; the non-finite result counts as a failure.
        with np.errstate(all="ignore"):
            arrays = pymoo_problem.evaluate(np.array(point), return_values_of=["F", "G", "H"])
        values, inequalities, equalities = (tuple(array.tolist()) for array in arrays)
        return values, inequalities, equalities

    return evaluate_point
