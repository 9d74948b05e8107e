"""Compare the search quality of tunad's samplers with other optimisers'."""

import argparse
import sys
from collections.abc import Sequence
from dataclasses import replace
from fnmatch import fnmatch
from itertools import product
from pathlib import Path

from .jobs import Job, run_jobs
from .optimizers import BASELINE_OPTIMIZERS, RELEASE, TUNAD_OPTIMIZERS
from .problem import Problem
from .report import Results, format_report, format_summary
from .store import CACHE_DIRECTORY, ResultStore
from .suites import MODES, SUITES, load_problems


def _parse_positive_integer(text: str) -> int:
    if int(text) < 1:
        raise argparse.ArgumentTypeError(f"must be at least 1, not {text}")
    return int(text)


def _build_parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.quality", description=__doc__)
    commands = parser.add_subparsers(dest="command", required=True)

    output = argparse.ArgumentParser(add_help=False)
    output.add_argument(
        "--output",
        type=Path,
        default=Path("build/quality"),
        help="directory for tunad's results and the plots (default: %(default)s)",
    )
    selection = argparse.ArgumentParser(add_help=False, parents=[output])
    selection.add_argument("--suite", nargs="+", choices=SUITES, default=list(SUITES))
    selection.add_argument("--mode", nargs="+", choices=MODES, default=["sequential"])
    selection.add_argument("--split", choices=("tuning", "holdout", "both"), default="tuning")
    selection.add_argument("--problem", nargs="+", metavar="GLOB", help="such as g5 or '*_d5_i1'")
    selection.add_argument("--class", nargs="+", dest="classes", metavar="CLASS")
    selection.add_argument(
        "--budget",
        type=_parse_positive_integer,
        help="stop at this checkpoint, in the suite's unit (bbob: trials per dimension)",
    )
    selection.add_argument(
        "--yahpo", type=Path, default=Path("build/yahpo"), help="YAHPO Gym's data directory"
    )
    reporting = argparse.ArgumentParser(add_help=False)
    reporting.add_argument("--by", nargs="+", choices=("class", "problem"), default=[])
    reporting.add_argument("--summary", action="store_true", help="one table for all suites")
    reporting.add_argument(
        "--compare",
        nargs="+",
        type=Path,
        default=[],
        metavar="DIRECTORY",
        help="also report tunad's results from these output directories",
    )
    execution = argparse.ArgumentParser(add_help=False)
    execution.add_argument("--seeds", type=_parse_positive_integer, help="default: by suite")
    execution.add_argument("--processes", type=_parse_positive_integer, default=1)
    execution.add_argument("--verbose", action="store_true", help="print each job's CPU time")

    commands.add_parser("list", parents=[selection], help="list the problems and their classes")
    run = commands.add_parser(
        "run", parents=[selection, execution, reporting], help="run tunad, then report"
    )
    run.add_argument("--optimizer", nargs="+", choices=TUNAD_OPTIMIZERS, default=["tunad"])
    commands.add_parser("report", parents=[selection, reporting], help="report stored results")
    commands.add_parser("plot", parents=[selection], help="plot stored results")
    cache = commands.add_parser(
        "cache", parents=[selection, execution], help="run baselines that the cache lacks"
    )
    cache.add_argument("--optimizer", nargs="+", choices=BASELINE_OPTIMIZERS, required=True)
    cache.add_argument("--release", type=Path, help=f"directory that {RELEASE} is installed in")
    references = commands.add_parser("references", help="recompute the reference values")
    references.add_argument("--yahpo", type=Path, required=True)
    constraints = commands.add_parser(
        "constraints", parents=[output], help="compare runs with a constraint told and hidden"
    )
    constraints.add_argument("--trials", type=_parse_positive_integer, default=1000)
    constraints.add_argument("--seeds", type=_parse_positive_integer, default=10)
    warm_start = commands.add_parser("warm-start", help="measure related and misleading sources")
    warm_start.add_argument("--split", choices=("tuning", "holdout"), default="tuning")
    warm_start.add_argument("--yahpo", type=Path, default=Path("build/yahpo"))
    return parser


def _is_selected(problem: Problem, options: argparse.Namespace) -> bool:
    return any(fnmatch(problem.name, pattern) for pattern in options.problem or ["*"]) and (
        not options.classes or not set(options.classes).isdisjoint(problem.classes)
    )


def _select_jobs(options: argparse.Namespace) -> list[list[Job]]:
    """Return tunad's jobs, grouped by split, mode and suite. The holdout split is first."""
    splits = {"holdout": [True], "tuning": [False], "both": [True, False]}[options.split]
    groups = []
    for is_holdout, mode, suite_name in product(splits, options.mode, options.suite):
        suite = SUITES[suite_name]
        if mode not in suite.modes:
            continue
        if options.budget not in (None, *suite.checkpoints):
            sys.exit(f"--budget must be one of {suite.checkpoints} for suite {suite_name}")
        seed_count = getattr(options, "seeds", None) or suite.seed_count
        jobs = [
            Job("tunad", mode, suite_name, name, seed_count, options.budget, options.yahpo)
            for name, problem in load_problems(suite_name, options.yahpo).items()
            if problem.is_holdout == is_holdout and _is_selected(problem, options)
        ]
        if jobs:
            groups.append(jobs)
    if not groups:
        sys.exit(f"no problem matches the selection in --split {options.split}")
    return groups


def _run_and_save(jobs: Sequence[Job], store: ResultStore, options: argparse.Namespace) -> None:
    total_seconds = 0.0
    for job, result, seconds in run_jobs(jobs, options.processes):
        store.save(job, result)
        total_seconds += seconds
        if options.verbose:
            print(job.optimizer, job.mode, job.problem_name, f"{seconds:.1f} s", file=sys.stderr)
    print(f"{len(jobs)} jobs took {total_seconds:.1f} CPU-seconds", file=sys.stderr)


def _expand_jobs(groups: Sequence[Sequence[Job]], options: argparse.Namespace) -> list[Job]:
    """Return a job for each selected problem and each of `options.optimizer`."""
    jobs = [job for group in groups for job in group]
    if any(job.suite.needs_yahpo for job in jobs) and not options.yahpo.is_dir():
        sys.exit(
            f"--yahpo: {options.yahpo} is not a directory; benchmarks/quality/README.md says "
            "where to download the data"
        )
    return [replace(job, optimizer=optimizer) for optimizer in options.optimizer for job in jobs]


def _fill_cache(jobs: Sequence[Job], options: argparse.Namespace) -> None:
    if RELEASE in options.optimizer:
        if not (options.release and (options.release / "tunad").is_dir()):
            sys.exit(f"--release must name a directory that contains the {RELEASE} package")
        sys.path.insert(0, str(options.release))
    cache = ResultStore(CACHE_DIRECTORY)
    missing_jobs = [
        job for job in jobs if not (result := cache.load(job)) or result.seed_count < job.seed_count
    ]
    _run_and_save(missing_jobs, cache, options)


def _load_results(jobs: Sequence[Job], output: Path, other_outputs: Sequence[Path] = ()) -> Results:
    sources = [
        *((optimizer, optimizer, output) for optimizer in TUNAD_OPTIMIZERS),
        *((directory.name, "tunad", directory) for directory in other_outputs),
        *((optimizer, optimizer, CACHE_DIRECTORY) for optimizer in BASELINE_OPTIMIZERS),
    ]
    results = {}
    for label, optimizer, directory in sources:
        store = ResultStore(directory)
        results_by_name = {
            job.problem_name: result
            for job in jobs
            if (result := store.load(replace(job, optimizer=optimizer)))
        }
        if results_by_name:
            results[label] = results_by_name
    return results


def main(arguments: Sequence[str] | None = None) -> None:
    options = _build_parser().parse_args(arguments)
    if options.command == "references":
        from .references import write_reference_values

        write_reference_values(options.yahpo)
        return
    if options.command == "constraints":
        from .plots import plot_constraint_effect

        plot_constraint_effect(options.trials, options.seeds, options.output)
        return
    if options.command == "warm-start":
        from .warm_start import generate_report

        for line in generate_report(options.split == "holdout", options.yahpo):
            print(line, flush=True)
        return
    groups = _select_jobs(options)
    if options.command == "list":
        for job in (job for jobs in groups for job in jobs):
            split = "holdout" if job.problem.is_holdout else "tuning"
            print(f"{job.suite_name:17}{job.problem_name:28}{split:9}", *job.problem.classes)
    elif options.command == "cache":
        _fill_cache(_expand_jobs(groups, options), options)
    elif options.command == "plot":
        from .plots import plot_convergence

        plot_convergence(
            [(jobs, _load_results(jobs, options.output)) for jobs in groups], options.output
        )
    else:
        if options.command == "run":
            _run_and_save(_expand_jobs(groups, options), ResultStore(options.output), options)
        stored = [(jobs, _load_results(jobs, options.output, options.compare)) for jobs in groups]
        if options.summary:
            print(format_summary(stored))
        else:
            print(*(format_report(*group, options.by) for group in stored), sep="\n\n")
