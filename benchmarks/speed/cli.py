"""Run the speed benchmark, and print a Markdown table for each group of cases."""

import argparse
import os
from collections.abc import Sequence
from statistics import median
from typing import Any

from .case import Case, Measurement
from .cases import GROUPS

# The results of one repetition. Cases that share a call reuse its result.
ResultCache = dict[Measurement, Any]


def main(argv: Sequence[str] | None = None) -> int:
    parser = argparse.ArgumentParser("python -m benchmarks.speed", description=__doc__)
    parser.add_argument("groups", nargs="*", metavar="GROUP", help=f"any of {', '.join(GROUPS)}")
    parser.add_argument("--only", default="", metavar="STRING", help="a substring of case names")
    parser.add_argument("--runs", type=int, default=3, help="repetitions; the median is reported")
    options = parser.parse_args(argv)
    if unknown_groups := set(options.groups) - set(GROUPS):
        parser.error(f"unknown group: {', '.join(sorted(unknown_groups))}")
    # In-memory measurements must not connect to a server.
    os.environ.pop("TUNAD_URL", None)
    caches: list[ResultCache] = [{} for _ in range(options.runs)]
    for group in options.groups or ["headline"]:
        print(f"\n| {group.title()} | tunad | Baseline | Baseline's cost | Ratio |")
        print("|---|--:|---|--:|--:|")
        for case in GROUPS[group]:
            if options.only in case.name:
                print(f"| {' | '.join(_measure_row(case, caches))} |", flush=True)
    return 0


def _measure_cost(measurement: Measurement, cache: ResultCache) -> float:
    call = measurement._replace(key=None)
    if call not in cache:
        cache[call] = call.run()
    return float(cache[call][measurement.key] if measurement.key else cache[call])


def _measure_row(case: Case, caches: list[ResultCache]) -> list[str]:
    # tunad and the baseline alternate, so that drift in the machine's speed affects both.
    measurements = [case.tunad, case.baseline] if case.baseline else [case.tunad]
    pairs = [[_measure_cost(each, cache) for each in measurements] for cache in caches]
    costs = [_format_cost(median(column), case.unit) for column in zip(*pairs, strict=True)]
    if not case.baseline:
        return [case.name, costs[0], "", "", ""]
    ratio = median(baseline_cost / tunad_cost for tunad_cost, baseline_cost in pairs)
    return [case.name, costs[0], case.baseline_name, costs[1], f"{_format_number(ratio)}x"]


def _format_number(number: float) -> str:
    return f"{number:,.0f}" if number >= 10 else f"{number:.1f}" if number >= 1 else f"{number:.2f}"


def _format_cost(cost: float, unit: str) -> str:
    if unit == "s" and cost < 1:
        cost, unit = (cost * 1e6, "µs") if cost < 1e-3 else (cost * 1e3, "ms")
    return f"{_format_number(cost)} {unit}"
