"""Runs studies directly on the core."""

import math

from tunad_server._core import COMPLETE, History, Param, Sampler, Space

ADAPTIVE_SAMPLERS = {
    "tpe": Sampler.tpe,
    "nsga2": Sampler.nsga2,
    "published-tpe": lambda seed: Sampler.tpe(seed, published=True),
    "published-nsga2": lambda seed: Sampler.nsga2(seed, published=True),
}
SAMPLERS = {**ADAPTIVE_SAMPLERS, "random": Sampler.random}


def create_box(dimension_count, low=0.0, high=1.0):
    return Space([Param.real(f"x{i}", low, high, False, None) for i in range(dimension_count)])


def add_observation(
    history, number, space, point, values=(), constraints=None, outcome=COMPLETE, step=0
):
    history.add_observation(number, space, point, outcome, values, constraints or {}, step, None)


def run_study(
    sampler, space, evaluate, trial_count, objective_count=1, history=None, first_number=0
):
    """Return (point, values, constraints, outcome) per trial; `evaluate` returns the last three."""
    history = history or History([False] * objective_count)
    rows = []
    for number in range(first_number, first_number + trial_count):
        point, prediction = history.propose(sampler, space, number, None)
        assert all(map(math.isfinite, [*point, *(prediction or ())]))
        values, constraints, outcome = evaluate(point)
        history.add_observation(number, space, point, outcome, values, constraints, 0, prediction)
        rows.append((point, values, constraints, outcome))
    return rows


def build_complete_result(*values, **constraints):
    return list(values), constraints, COMPLETE


def get_feasible_values(rows):
    return [
        values
        for _, values, constraints, outcome in rows
        if outcome == COMPLETE and all(c <= 0 for c in constraints.values())
    ]
