"""Two well-known problems that show the effect of telling the sampler a constraint.

They are in no suite: Binh-Korn's front is one point, and C2-DTLZ2's optimum is at the centre.
"""

import math

from ..problem import DefineByRunProblem, Trial, Values
from .functions import map_to_hypersphere, sphere, suggest_unit_floats


def evaluate_binh_korn(trial: Trial) -> Values:
    x, y = trial.suggest_float("x", -15, 30), trial.suggest_float("y", -15, 30)
    first = 4 * x * x + 4 * y * y
    trial.set_constraint("floor", 1000 - first)
    return first, (x - 5) ** 2 + (y - 5) ** 2


def evaluate_c2_dtlz2(trial: Trial) -> Values:
    """OptunaHub's form, which differs from Jain and Deb's paper."""
    position, *rest = suggest_unit_floats(trial, 3)
    values = map_to_hypersphere([position], 1 + sphere([x - 0.5 for x in rest]))
    axis_distance = sphere(values) + 1 - 2 * max(values)
    diagonal_distance = sphere([value - math.sqrt(0.5) for value in values])
    trial.set_constraint("outside", 0.25 - max(axis_distance, diagonal_distance))
    return values


DEMO_PROBLEMS = (
    DefineByRunProblem(
        name="Binh-Korn", function=evaluate_binh_korn, reference_point=(2000.0, 400.0)
    ),
    DefineByRunProblem(name="C2-DTLZ2", function=evaluate_c2_dtlz2, reference_point=(1.1, 1.1)),
)
