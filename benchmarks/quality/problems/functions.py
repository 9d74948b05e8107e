"""Building blocks of the synthetic problems: shifted variables, test functions and noise."""

import math
import random
from collections.abc import Sequence
from functools import cache

from ..problem import Noise, Trial, Values

Vector = Sequence[float]


@cache
def get_offsets(count: int, seed: str) -> Values:
    """Return seeded numbers with random signs and magnitudes in [0.2, 0.7]."""
    rng = random.Random(seed)
    return tuple(rng.choice((-1, 1)) * rng.uniform(0.2, 0.7) for _ in range(count))


def suggest_shifted(trial: Trial, count: int, radius: float, seed: str) -> list[float]:
    """Suggest floats in [-radius, radius], and return them relative to a seeded optimum."""
    return [
        trial.suggest_float(f"x{i}", -radius, radius) - radius * offset
        for i, offset in enumerate(get_offsets(count, seed))
    ]


def suggest_unit_floats(trial: Trial, count: int) -> list[float]:
    return [trial.suggest_float(f"u{i}", 0, 1) for i in range(count)]


def suggest_bits(trial: Trial, count: int) -> list[bool]:
    return [trial.suggest_categorical(f"b{i}", (False, True)) for i in range(count)]


def suggest_irrelevant(trial: Trial, count: int) -> None:
    for i in range(count):
        trial.suggest_float(f"idle{i}", 0, 1)


def dot(a: Vector, b: Vector) -> float:
    return sum(x * y for x, y in zip(a, b, strict=True))


def sphere(z: Vector) -> float:
    return sum(x * x for x in z)


def rotate_vector(z: Vector, seed: str) -> list[float]:
    """Couple the variables with two Householder reflections, which preserve distances."""
    result = list(z)
    for suffix in "ab":
        normal = get_offsets(len(z), seed + suffix)
        scale = 2 * dot(result, normal) / sphere(normal)
        result = [x - scale * n for x, n in zip(result, normal, strict=True)]
    return result


def ellipsoid(z: Vector, condition_number: float) -> float:
    return sum(math.pow(condition_number, i / (len(z) - 1)) * x * x for i, x in enumerate(z))


def rastrigin(z: Vector) -> float:
    return sum(x * x + 10 - 10 * math.cos(2 * math.pi * x) for x in z)


def map_to_hypersphere(position: Vector, radius: float) -> Values:
    """Return DTLZ2's point on a hypersphere, with one more coordinate than `position`."""
    values = []
    for fraction in position:
        values.append(radius * math.sin(fraction * math.pi / 2))
        radius *= math.cos(fraction * math.pi / 2)
    return (radius, *reversed(values))


def build_gaussian_noise(stddev: float) -> Noise:
    return lambda value, rng: value + rng.gauss(0, stddev)


def build_cauchy_noise(scale: float) -> Noise:
    return lambda value, rng: value + scale * math.tan(math.pi * (rng.random() - 0.5))


def build_lognormal_noise(sigma: float) -> Noise:
    return lambda value, rng: value * rng.lognormvariate(0, sigma)


def build_student_t_noise(scale: float, degrees_of_freedom: float) -> Noise:
    def add_noise(value: float, rng: random.Random) -> float:
        divisor = math.sqrt(rng.gammavariate(degrees_of_freedom / 2, 2) / degrees_of_freedom)
        return value + scale * rng.gauss(0, 1) / divisor

    return add_noise


def build_outlier_noise(fraction: float, low: float, high: float) -> Noise:
    """Scale `fraction` of the values by a log-uniform factor, and add 3% noise to the rest."""

    def add_noise(value: float, rng: random.Random) -> float:
        if rng.random() < fraction:
            return value * low * math.pow(high / low, rng.random())
        return value * rng.gauss(1, 0.03)

    return add_noise
