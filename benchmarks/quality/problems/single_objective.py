"""Synthetic problems with one objective. A name ends in its number of parameters."""

import math

from ..problem import EvaluationError, Trial
from .functions import (
    build_cauchy_noise,
    build_gaussian_noise,
    build_outlier_noise,
    build_student_t_noise,
    dot,
    ellipsoid,
    get_offsets,
    rotate_vector,
    sphere,
    suggest_bits,
    suggest_irrelevant,
    suggest_shifted,
    suggest_unit_floats,
)
from .registry import register_problem


@register_problem("smooth high-dimensional")
def ellipsoid_50(trial: Trial) -> float:
    return ellipsoid(suggest_shifted(trial, 50, 5, "ellipsoid"), 30)


_HARTMANN = (
    (1.0, (10, 3, 17, 3.5, 1.7, 8), (0.1312, 0.1696, 0.5569, 0.0124, 0.8283, 0.5886)),
    (1.2, (0.05, 10, 17, 0.1, 8, 14), (0.2329, 0.4135, 0.8307, 0.3736, 0.1004, 0.9991)),
    (3.0, (3, 3.5, 1.7, 10, 17, 8), (0.2348, 0.1451, 0.3522, 0.2883, 0.3047, 0.6650)),
    (3.2, (17, 8, 0.05, 10, 0.1, 14), (0.4047, 0.8828, 0.8732, 0.5743, 0.1091, 0.0381)),
)


@register_problem("multimodal irrelevant high-dimensional")
def hartmann_20(trial: Trial) -> float:
    u = suggest_unit_floats(trial, 6)
    suggest_irrelevant(trial, 14)
    return -sum(
        depth * math.exp(-dot(exponents, [(x - c) ** 2 for x, c in zip(u, centre, strict=True)]))
        for depth, exponents, centre in _HARTMANN
    )


@register_problem("plateaued")
def step_ellipsoid_8(trial: Trial) -> float:
    z = rotate_vector(suggest_shifted(trial, 8, 8, "terraces"), "terraces")
    return min(ellipsoid([round(x) for x in z], 10), 600)


@register_problem("noisy", noise=build_gaussian_noise(0.5))
def noisy_sphere_6(trial: Trial) -> float:
    return sphere(suggest_shifted(trial, 6, 2, "noisy bowl"))


@register_problem("noisy heavy-tailed", noise=build_student_t_noise(0.3, 1.2))
def student_t_noise_6(trial: Trial) -> float:
    return math.pow(
        ellipsoid(rotate_vector(suggest_shifted(trial, 6, 2, "spikes"), "spikes"), 4), 0.8
    )


@register_problem("noisy heavy-tailed", noise=build_outlier_noise(0.15, 0.5, 20))
def large_outliers_7(trial: Trial) -> float:
    return 2 + sum(math.hypot(x, 0.3) for x in suggest_shifted(trial, 7, 3, "stalls"))


@register_problem("mixed")
def mixed_9(trial: Trial) -> float:
    z = suggest_shifted(trial, 3, 3, "mixed")
    rate = math.log10(trial.suggest_float("rate", 1e-6, 1, log=True))
    width = math.log2(trial.suggest_int("width", 4, 1024, log=True))
    depth = trial.suggest_int("depth", 1, 12)
    kind = trial.suggest_categorical("kind", ("a", "b", "c", "d", "e"))
    norm = trial.suggest_categorical("norm", ("none", "batch", "layer"))
    level = trial.suggest_categorical("level", (0, 1, 2, 3))
    cost, best_rate = {"a": (1, -2), "b": (2, -5), "c": (0.5, -1), "d": (0, -4), "e": (3, -3)}[kind]
    z[0] += {"none": 0.8, "batch": 0.0, "layer": -0.5}[norm]
    size = 0.3 * (width - 7.5) ** 2 + 0.1 * (depth + width - 16.5) ** 2
    penalty = (0.6, 1.5, 0.0, 0.9)[level] + 0.7 * (norm != "layer")
    return float(cost + sphere(z) + 0.5 * (rate - best_rate) ** 2 + size + penalty)


@register_problem("binary high-dimensional")
def spin_glass_30(trial: Trial) -> float:
    spins = [1.0 if bit else -1.0 for bit in suggest_bits(trial, 30)]
    energy = dot(spins, get_offsets(30, "field"))
    for gap in (1, 7):
        pairs = [spins[i] * spins[i - gap] for i in range(30)]
        energy += dot(pairs, get_offsets(30, f"coupling {gap}"))
    return energy


@register_problem("conditional mixed")
def branches_12(trial: Trial) -> float:
    shared = sphere(suggest_shifted(trial, 2, 2, "branches"))
    branch = trial.suggest_categorical("branch", ("shallow", "middle", "deep"))
    count, minimum_value = {"shallow": (2, 1.0), "middle": (3, 0.5), "deep": (4, 0.0)}[branch]
    branch_offsets = [
        trial.suggest_float(f"{branch}{i}", -1, 1) - offset
        for i, offset in enumerate(get_offsets(count, branch))
    ]
    return shared + minimum_value + sphere(branch_offsets)


@register_problem("constrained many-constraints duplicated tiny-feasible smooth")
def polytope_10(trial: Trial) -> float:
    z = suggest_shifted(trial, 10, 5, "polytope")
    for i in range(12):
        trial.set_constraint(f"face{i}", dot(z, get_offsets(10, f"face {i}")) - 2)
    for i in range(4):
        trial.set_constraint(f"copy{i}", dot(z, get_offsets(10, "face 0")) - 2)
    return sphere([x - 4 * offset for x, offset in zip(z, get_offsets(10, "pull"), strict=True)])


@register_problem("constrained tiny-feasible")
def small_ball_6(trial: Trial) -> float:
    z = suggest_shifted(trial, 6, 5, "pinhole")
    trial.set_constraint("ball", sphere(z) - 1.3**2)
    return dot(z, get_offsets(6, "slope")) + 0.3 * math.sin(z[0] * z[1])


@register_problem("constrained pass-fail")
def pass_fail_5(trial: Trial) -> float:
    z = suggest_shifted(trial, 5, 4, "pass fail")
    trial.set_constraint("passes", float(z[0] + z[1] - z[2] + 0.3 * z[3] ** 2 < 1.5))
    return ellipsoid(z, 5)


@register_problem("crash")
def crash_region_6(trial: Trial) -> float:
    z = suggest_shifted(trial, 6, 4, "cliff")
    if z[0] + 0.5 * z[1] < 0.4 or z[2] > 2:
        raise EvaluationError
    return sphere(z)


@register_problem("multimodal irrelevant high-dimensional", is_holdout=True)
def levy_24(trial: Trial) -> float:
    w = [1 + x / 4 for x in suggest_shifted(trial, 8, 10, "levy")]
    suggest_irrelevant(trial, 16)
    inner_terms = sum((x - 1) ** 2 * (1 + 10 * math.sin(math.pi * x + 1) ** 2) for x in w[:-1])
    last_term = (w[-1] - 1) ** 2 * (1 + math.sin(2 * math.pi * w[-1]) ** 2)
    return math.sin(math.pi * w[0]) ** 2 + inner_terms + last_term


@register_problem("noisy heavy-tailed", noise=build_cauchy_noise(0.2), is_holdout=True)
def cauchy_noise_5(trial: Trial) -> float:
    return sum(
        abs(x) ** 1.5 for x in rotate_vector(suggest_shifted(trial, 5, 3, "outliers"), "outliers")
    )


@register_problem("noisy heavy-tailed", noise=build_outlier_noise(0.1, 0.05, 5), is_holdout=True)
def two_sided_outliers_4(trial: Trial) -> float:
    return 1 + math.log1p(
        ellipsoid(rotate_vector(suggest_shifted(trial, 4, 4, "misreads"), "misreads"), 8)
    )


@register_problem("constrained badly-scaled mixed", is_holdout=True)
def pressure_vessel_4(trial: Trial) -> float:
    shell = 0.0625 * trial.suggest_int("shell", 1, 50)
    head = 0.0625 * trial.suggest_int("head", 1, 50)
    radius = trial.suggest_float("radius", 10, 120)
    length = trial.suggest_float("length", 10, 240)
    trial.set_constraint("shell", 0.0193 * radius - shell)
    trial.set_constraint("head", 0.00954 * radius - head)
    trial.set_constraint("volume", 1296000 - math.pi * radius**2 * (length + 4 * radius / 3))
    material = 0.6224 * shell * radius * length + 1.7781 * head * radius**2
    return material + shell**2 * (3.1661 * length + 19.84 * radius)


@register_problem("binary constrained many-constraints duplicated tiny-feasible", is_holdout=True)
def knapsack_28(trial: Trial) -> float:
    is_selected = suggest_bits(trial, 28)
    for i in range(8):
        weights = [abs(weight) for weight in get_offsets(28, f"weights {i % 6}")]
        trial.set_constraint(f"load{i}", dot(is_selected, weights) - 3.2)
    return -dot(is_selected, [value * value for value in get_offsets(28, "worth")])


@register_problem("conditional mixed crash", is_holdout=True)
def layers_8(trial: Trial) -> float:
    rate = math.log10(trial.suggest_float("rate", 1e-5, 1, log=True))
    count = trial.suggest_int("layers", 1, 4)
    widths = [math.log2(trial.suggest_int(f"width{i}", 8, 512, log=True)) for i in range(count)]
    loss = 0.4 * abs(count - 3) + sum((w - 8 + i) ** 2 for i, w in enumerate(widths)) / (4 * count)
    if trial.suggest_categorical("optimiser", ("adam", "sgd")) == "sgd":
        momentum = trial.suggest_float("momentum", 0, 1)
        rate += momentum - 1
        loss += 2 * (momentum - 0.8) ** 2
    else:
        loss += 0.15
    if rate > -1.4 or sum(2**w for w in widths) > 700:
        raise EvaluationError
    return loss + 0.3 * (rate + 1.7) ** 2


@register_problem("plateaued constrained pass-fail", is_holdout=True)
def step_function_7(trial: Trial) -> float:
    z = suggest_shifted(trial, 7, 5, "staircase")
    trial.set_constraint("outside", float(sphere(z[:3]) < 2))
    trial.set_constraint("below", float(z[3] + z[4] > 1))
    return sum(math.floor(2 * abs(x)) for x in rotate_vector(z, "staircase"))
