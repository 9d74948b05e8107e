"""Synthetic problems with several objectives. A name ends in its number of parameters."""

import math

from ..problem import EvaluationError, Trial, Values
from .functions import (
    build_gaussian_noise,
    build_lognormal_noise,
    dot,
    get_offsets,
    map_to_hypersphere,
    rastrigin,
    rotate_vector,
    sphere,
    suggest_bits,
    suggest_irrelevant,
    suggest_shifted,
    suggest_unit_floats,
)
from .registry import register_problem


def _compute_distances(z: list[float], count: int, seed: str) -> Values:
    """Return the distances to `count` seeded points, whose convex hull is the Pareto set."""
    return tuple(math.dist(z, get_offsets(len(z), f"{seed} {i}")) for i in range(count))


@register_problem("smooth", reference_point=(1.1, 2.0))
def zdt1_10(trial: Trial) -> Values:
    (u,) = suggest_unit_floats(trial, 1)
    g = 1 + sum(abs(x) for x in suggest_shifted(trial, 9, 0.5, "zdt1"))
    return u, g - math.sqrt(u * g)


@register_problem("multimodal", reference_point=(1.1, 5.0))
def rastrigin_zdt3_4(trial: Trial) -> Values:
    (u,) = suggest_unit_floats(trial, 1)
    g = 1 + rastrigin(suggest_shifted(trial, 3, 4, "zdt3")) / 5
    return u, g - math.sqrt(u * g) - u * math.sin(10 * math.pi * u)


@register_problem("smooth", reference_point=(1.3,) * 3)
def dtlz2_6(trial: Trial) -> Values:
    return map_to_hypersphere(
        suggest_unit_floats(trial, 2), 1 + sphere(suggest_shifted(trial, 4, 0.8, "dtlz2"))
    )


@register_problem("smooth", reference_point=(2.5,) * 5)
def five_distances_4(trial: Trial) -> Values:
    return _compute_distances(suggest_shifted(trial, 4, 3, "five sites"), 5, "site")


@register_problem("noisy irrelevant", reference_point=(3.0, 3.0), noise=build_gaussian_noise(0.15))
def noisy_distances_7(trial: Trial) -> Values:
    z = suggest_shifted(trial, 4, 3, "noisy pair")
    suggest_irrelevant(trial, 3)
    return _compute_distances(z, 2, "pair")


@register_problem(
    "constrained many-constraints duplicated tiny-feasible", reference_point=(3.0, 3.0)
)
def rotated_box_5(trial: Trial) -> Values:
    z = suggest_shifted(trial, 5, 3, "cell")
    for i, x in enumerate(rotate_vector(z, "cell")):
        trial.set_constraint(f"above{i}", x - 0.6)
        trial.set_constraint(f"below{i}", -x - 0.6)
        trial.set_constraint(f"copy{i}", x - 0.6)
    linear_term = dot(z, get_offsets(5, "lean"))
    quadratic_term = sphere([x - 0.4 for x in z]) / 2
    return 1 + linear_term + quadratic_term, 1 - linear_term + quadratic_term


@register_problem("mixed conditional crash", reference_point=(1.5, 3.0))
def conditional_design_7(trial: Trial) -> Values:
    (u,) = suggest_unit_floats(trial, 1)
    (z,) = suggest_shifted(trial, 1, 1, "designs")
    teeth = trial.suggest_int("teeth", 1, 20)
    design = trial.suggest_categorical("design", ("light", "plain", "strong"))
    if z + 0.05 * (teeth - 14) > 0.15:
        raise EvaluationError
    distance = z * z + 0.01 * (teeth - 14) ** 2
    if design == "light":
        distance += 4 * (trial.suggest_float("wall", 0, 1) - 0.3) ** 2
        return 0.6 * u + 0.2 * distance, 1.6 - math.sqrt(u) + distance
    if design == "strong":
        distance += 0.2 * (math.log10(trial.suggest_float("rib", 1e-3, 10, log=True)) + 2) ** 2
        distance += 0.3 * (trial.suggest_categorical("alloy", ("a", "b", "c")) != "b")
        return 0.5 + 0.6 * u + 0.2 * distance, 0.7 * (1 - u) ** 2 + distance
    return u + 0.2 * distance, 1.8 - 1.3 * u + distance


@register_problem("binary plateaued constrained pass-fail", reference_point=(0.0, 0.0))
def portfolio_14(trial: Trial) -> Values:
    is_selected = suggest_bits(trial, 14)
    trial.set_constraint(
        "fits", float(dot(is_selected, [abs(w) for w in get_offsets(14, "size")]) > 3)
    )
    return tuple(
        -math.floor(dot(is_selected, [40 * value * value for value in get_offsets(14, seed)]) / 2)
        for seed in ("gain", "safety")
    )


@register_problem("smooth irrelevant", reference_point=(1.1, 2.5), is_holdout=True)
def rotated_zdt2_12(trial: Trial) -> Values:
    (u,) = suggest_unit_floats(trial, 1)
    z = rotate_vector(suggest_shifted(trial, 6, 1, "zdt2"), "zdt2")
    suggest_irrelevant(trial, 5)
    z[0] += 0.3 * math.sin(2 * math.pi * u)
    g = 1 + sum((1 + i / 2) * x * x for i, x in enumerate(z))
    return u, g - u * u / g


@register_problem("multimodal crash", reference_point=(2.0,) * 4, is_holdout=True)
def rastrigin_dtlz_5(trial: Trial) -> Values:
    position = suggest_unit_floats(trial, 3)
    z = suggest_shifted(trial, 2, 3, "rugged dtlz")
    if z[0] + z[1] > 0.6:
        raise EvaluationError
    return map_to_hypersphere(position, 1 + rastrigin(z) / 15)


@register_problem(
    "noisy mixed plateaued constrained pass-fail",
    reference_point=(3.5,) * 3,
    noise=build_lognormal_noise(0.05),
    is_holdout=True,
)
def facility_location_5(trial: Trial) -> Values:
    z = [round(5 * x) / 5 for x in suggest_shifted(trial, 3, 3, "depots")]
    z.append((trial.suggest_int("floor", 0, 15) - 11) / 4)
    fixed_cost = {"road": 0.3, "rail": 0.0, "air": 0.6}[
        trial.suggest_categorical("link", ("road", "rail", "air"))
    ]
    trial.set_constraint("permit", float(z[0] - z[1] > 0.2))
    return tuple(distance + fixed_cost for distance in _compute_distances(z, 3, "depot"))
