"""A job runs one optimiser on one problem for several seeds."""

import multiprocessing
import time
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from .metrics import Array, Result, compute_best_so_far, round_significant
from .optimizers import OPTIMIZERS
from .optimizers.config import RunConfig
from .problem import Problem
from .suites import MODES, SUITES, Suite, load_problems


@dataclass(frozen=True)
class Job:
    """Holds names rather than objects, so that it can be sent to another process."""

    optimizer: str
    mode: str
    suite_name: str
    problem_name: str
    seed_count: int
    max_budget: int | None = None  # In the suite's budget unit. Later checkpoints are skipped.
    yahpo_directory: Path = Path()

    @property
    def suite(self) -> Suite:
        return SUITES[self.suite_name]

    @property
    def problem(self) -> Problem:
        return load_problems(self.suite_name, self.yahpo_directory)[self.problem_name]

    @property
    def checkpoints(self) -> list[int]:
        """The numbers of trials, or of steps, after which the best value is stored."""
        factor = self.problem.budget_unit * MODES[self.mode].budget_factor
        return [
            checkpoint * factor
            for checkpoint in self.suite.checkpoints
            if checkpoint <= (self.max_budget or checkpoint)
        ]


def _run_seed(job: Job, seed: int) -> Array:
    """Return the normalised best-so-far curve, with one entry per trial of the budget."""
    problem, score = job.problem, job.suite.score
    config = RunConfig(
        problem,
        budget=job.checkpoints[-1],
        seed=seed,
        sampler_class=job.suite.sampler_class,
        concurrency=MODES[job.mode].concurrency,
        stop_value=problem.optimum + problem.scale * score.final_target if score else -np.inf,
    )
    curve = compute_best_so_far(OPTIMIZERS[job.optimizer](config), problem.reference_point)
    curve = np.pad(curve, (0, config.budget - len(curve)), mode="edge")
    return (curve - problem.optimum) / problem.scale


def run_job(job: Job) -> Result:
    curves = np.array([_run_seed(job, seed) for seed in range(job.seed_count)])
    values = curves[:, np.array(job.checkpoints) - 1]
    if job.suite.score:
        return Result(round_significant(values, 4))
    return Result(round_significant(values, 7), round_significant(np.median(curves, axis=0), 7))


def _run_timed_job(job: Job) -> tuple[Job, Result, float]:
    start = time.process_time()
    return job, run_job(job), time.process_time() - start


def run_jobs(jobs: Sequence[Job], process_count: int) -> Iterator[tuple[Job, Result, float]]:
    """Yield each job with its result and CPU seconds, in order of completion."""
    if process_count == 1:
        yield from map(_run_timed_job, jobs)
        return
    with multiprocessing.get_context("spawn").Pool(process_count) as pool:
        yield from pool.imap_unordered(_run_timed_job, jobs)
