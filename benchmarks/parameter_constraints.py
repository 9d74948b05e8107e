"""Measures parameter constraints over gRPC: their cost per trial, and the trials that they save.

python -m benchmarks.parameter_constraints
"""

import math
import random
import statistics
import tempfile
from collections.abc import Callable
from pathlib import Path
from typing import Any

from tests.harness.api import Api, build_float_space, decode_params
from tests.harness.server import Server

COST_CONSTRAINTS = [
    "x0 + x1 + x2 == 1",
    "x3 + 0.1 <= x4",
    "x5 * x6 <= 0.2",
    "x7 ** 2 + x8 ** 2 <= 0.5",
    "x0 + x4 + x9 <= 1.5",
]
PARTS = "abcdef"
MAX_MIXTURE_TRIAL_COUNT = 300
TARGET_REGRETS = (1e-2, 1e-3, 1e-4)
# The told form of the equality needs a tolerance, which it can exploit in the objective.
TOLD_TOLERANCE = 0.01


def read_cpu_seconds(server: Server) -> float:
    """Return the CPU time of all of the server's threads, on Linux."""
    paths = Path(f"/proc/{server.process.pid}/task").glob("*/schedstat")
    return sum(int(path.read_text().split()[0]) for path in paths) / 1e9


def measure_ask_seconds(server: Server, sampler: str, constraints: list[str], seed: int) -> float:
    """Return the server's mean CPU time for an Ask, over 150 trials."""
    api = Api.connect(server.address)
    study = api.create_study(
        space=build_float_space(*(f"x{index}" for index in range(10))),
        parameter_constraints=constraints,
        sampler={"seed": seed, sampler: {}},
    )
    total_seconds, trial_count = 0.0, 150
    for _ in range(trial_count):
        start = read_cpu_seconds(server)
        trial = api.ask(study)
        total_seconds += read_cpu_seconds(server) - start
        api.tell(trial, sum((x - 0.5) ** 2 for x in decode_params(trial.params).values()))
    return total_seconds / trial_count


def create_mixture_objective(seed: int) -> Callable[[dict[str, float]], float]:
    """Return a non-quadratic function whose minimum is 0, at a random valid mixture."""
    rng = random.Random(seed)
    shares = [rng.expovariate(1) for _ in PARTS]
    shares[:2] = sorted(shares[:2], reverse=True)
    optimum = {name: share / sum(shares) for name, share in zip(PARTS, shares, strict=True)}
    weights = {name: rng.uniform(1, 4) for name in PARTS}
    return lambda x: math.log1p(sum(weights[n] * (x[n] - optimum[n]) ** 2 for n in PARTS))


def count_mixture_trials(api: Api, is_declared: bool, seed: int) -> list[float]:
    """Return the trials until a feasible one reaches each of `TARGET_REGRETS`, or infinity."""
    objective, definition = create_mixture_objective(seed), dict[str, Any]()
    if is_declared:
        definition["parameter_constraints"] = [f"{' + '.join(PARTS)} == 1", "a >= b"]
    else:
        definition["constraint_names"] = ["total", "order"]
        definition["constraint_bounds"] = {"total": {"equals": 1, "tolerance": TOLD_TOLERANCE}}
    study = api.create_study(space=build_float_space(*PARTS), sampler={"seed": seed}, **definition)
    counts = dict.fromkeys(TARGET_REGRETS, math.inf)
    for count in range(1, MAX_MIXTURE_TRIAL_COUNT + 1):
        trial = api.ask(study)
        params = decode_params(trial.params)
        told = {"total": sum(params.values()), "order": params["b"] - params["a"]}
        regret = objective(params)
        if not api.tell(trial, regret, constraints={} if is_declared else told).infeasible:
            counts |= {target: min(counts[target], count) for target in counts if regret <= target}
        if math.inf not in counts.values():
            break
    return list(counts.values())


def main() -> None:
    with tempfile.TemporaryDirectory() as directory:
        server = Server(f"sqlite:///{directory}/study.db")
        try:
            for is_declared in (True, False):
                api = Api.connect(server.address)
                runs = [count_mixture_trials(api, is_declared, seed) for seed in range(15)]
                medians = map(statistics.median, zip(*runs, strict=True))
                print(f"mixture, {is_declared=}: {dict(zip(TARGET_REGRETS, medians, strict=True))}")
            for sampler in ("tpe", "nsga2", "random"):
                pairs = [
                    [
                        measure_ask_seconds(server, sampler, each, seed)
                        for each in ([], COST_CONSTRAINTS)
                    ]
                    for seed in range(3)
                ]
                without, restricted = (statistics.median(c) * 1e6 for c in zip(*pairs, strict=True))
                print(f"ask, {sampler}: {without:.0f} µs without, {restricted:.0f} µs with")
        finally:
            server.stop()


if __name__ == "__main__":
    main()
