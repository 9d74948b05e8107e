"""Constrained multi-objective design problems: five from pymoo and three defined here."""

import math
from collections.abc import Sequence

from pymoo.problems.multi.carside import Carside
from pymoo.problems.multi.osy import OSY
from pymoo.problems.multi.truss2d import Truss2D
from pymoo.problems.multi.welded_beam import WeldedBeam
from pymoo.problems.multi.wrm import WRM

from ..problem import ContinuousProblem, Problem, Values, VectorFunction
from .pymoo_adapter import build_vector_function, get_bounds
from .reference_values import load_reference_values


def evaluate_disc_brake(point: Sequence[float]) -> tuple[Values, Values, Values]:
    """Mass and stopping time of a multiple-disc brake, with a continuous surface count."""
    inner_radius, outer_radius, force, surface_count = point
    square_difference = outer_radius**2 - inner_radius**2
    cube_difference = outer_radius**3 - inner_radius**3
    if square_difference == 0:
        return (math.nan, math.nan), (math.nan,) * 5, ()
    mass = 4.9e-5 * square_difference * (surface_count - 1)
    stopping_time = 9.82e6 * square_difference / (force * surface_count * cube_difference)
    inequalities = (
        20 - (outer_radius - inner_radius),
        2.5 * (surface_count + 1) - 30,
        force / (3.14 * square_difference) - 0.4,
        2.22e-3 * force * cube_difference / square_difference**2 - 1,
        900 - 2.66e-2 * force * surface_count * cube_difference / square_difference,
    )
    return (mass, stopping_time), inequalities, ()


def evaluate_i_beam(point: Sequence[float]) -> tuple[Values, Values, Values]:
    """Cross-section area and static deflection of an I-beam, with a bending stress limit."""
    height, width, web, flange = point
    web_height = height - 2 * flange
    # Twelve times the second moments of area about the two axes.
    strong_moment = web * web_height**3 + 2 * width * flange * (
        4 * flange**2 + 3 * height * web_height
    )
    weak_moment = web_height * web**3 + 2 * flange * width**3
    stress = 180_000 * height / strong_moment + 15_000 * width / weak_moment
    return (2 * width * flange + web * web_height, 60_000 / strong_moment), (stress - 16,), ()


def evaluate_speed_reducer(point: Sequence[float]) -> tuple[Values, Values, Values]:
    """Weight and first-shaft stress of Golinski's gearbox. The tooth count is rounded."""
    width, module, tooth_count, length_1, length_2, diameter_1, diameter_2 = point
    tooth_count = round(tooth_count)
    pitch_diameter = module * tooth_count
    weight = (
        0.7854 * width * module**2 * (10 * tooth_count**2 / 3 + 14.933 * tooth_count - 43.0934)
        - 1.508 * width * (diameter_1**2 + diameter_2**2)
        + 7.477 * (diameter_1**3 + diameter_2**3)
        + 0.7854 * (length_1 * diameter_1**2 + length_2 * diameter_2**2)
    )
    stress_1 = math.sqrt((745 * length_1 / pitch_diameter) ** 2 + 1.69e7) / (0.1 * diameter_1**3)
    stress_2 = math.sqrt((745 * length_2 / pitch_diameter) ** 2 + 1.575e8) / (0.1 * diameter_2**3)
    inequalities = (
        1 / (width * module * pitch_diameter) - 1 / 27,
        1 / (width * pitch_diameter**2) - 1 / 397.5,
        length_1**3 / (pitch_diameter * diameter_1**4) - 1 / 1.93,
        length_2**3 / (pitch_diameter * diameter_2**4) - 1 / 1.93,
        pitch_diameter - 40,
        width / module - 12,
        5 - width / module,
        1.9 - length_1 + 1.5 * diameter_1,
        1.9 - length_2 + 1.1 * diameter_2,
        stress_1 - 1300,
        stress_2 - 1100,
    )
    return (weight, stress_1), inequalities, ()


def load_definitions() -> dict[str, tuple[VectorFunction, tuple[tuple[float, float], ...]]]:
    """Return each problem's function and bounds, sorted by name."""
    pymoo_problems = {
        "car_side_impact": Carside(),
        "osy": OSY(),
        "two_bar_truss": Truss2D(),
        "water_resource": WRM(),
        "welded_beam": WeldedBeam(),
    }
    definitions = {
        name: (build_vector_function(problem), get_bounds(problem))
        for name, problem in pymoo_problems.items()
    }
    definitions["disc_brake"] = evaluate_disc_brake, ((55, 80), (75, 110), (1000, 3000), (2, 20))
    definitions["i_beam"] = evaluate_i_beam, ((10, 80), (10, 50), (0.9, 5), (0.9, 5))
    definitions["speed_reducer"] = (
        evaluate_speed_reducer,
        ((2.6, 3.6), (0.7, 0.8), (17, 28), (7.3, 8.3), (7.3, 8.3), (2.9, 3.9), (5, 5.5)),
    )
    return dict(sorted(definitions.items()))


def load_problems() -> list[Problem]:
    references = load_reference_values("design")
    return [
        ContinuousProblem(
            name=name,
            function=function,
            bounds=bounds,
            is_holdout=index % 2 == 1,
            reference_point=tuple(references[name]["reference_point"]),
            scale=references[name]["hypervolume"],
        )
        for index, (name, (function, bounds)) in enumerate(load_definitions().items())
    ]
