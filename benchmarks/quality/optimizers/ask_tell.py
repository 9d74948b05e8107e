"""The ask-and-tell loops, which Optuna and tunad share."""

import heapq
import importlib
import random
import warnings
from collections.abc import Callable
from typing import Any

from ..problem import ContinuousProblem, DefineByRunProblem, LearningCurveProblem, Outcome, Problem
from .config import RunConfig

_NO_RESULT = Outcome(None, {})


def run_study(
    library_name: str,
    config: RunConfig,
    *,
    sampler_class: str | None = None,
    pruner_class: str | None = None,
    **sampler_options: Any,
) -> list[Outcome]:
    """Run an in-memory study of the module `library_name`. Return the noise-free outcomes."""
    library = importlib.import_module(library_name)
    library.logging.set_verbosity(library.logging.ERROR)
    build_sampler = getattr(library.samplers, sampler_class or config.sampler_class)
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", message=".*experimental")
        study = library.create_study(
            directions=["minimize"] * config.problem.objective_count,
            sampler=build_sampler(seed=config.seed, **sampler_options),
            pruner=getattr(library.pruners, pruner_class)() if pruner_class else None,
        )
    if isinstance(config.problem, LearningCurveProblem):
        return _run_with_pruning(library, study, config.problem, config)
    return _run_concurrently(library, study, config)


def _build_trial_starter(
    library: Any, study: Any, problem: Problem
) -> Callable[[], tuple[Any, Outcome]]:
    """Return a function that asks for a trial and evaluates it."""
    if isinstance(problem, DefineByRunProblem):
        return lambda: (trial := study.ask(), problem.evaluate(trial))
    assert isinstance(problem, ContinuousProblem)
    # Asking with the whole space avoids the cost of one `suggest_float` call per dimension.
    space = {
        f"x{index:02}": library.distributions.FloatDistribution(low, high)
        for index, (low, high) in enumerate(problem.bounds)
    }

    def start_trial() -> tuple[Any, Outcome]:
        trial = study.ask(space)
        params = trial.params
        return trial, problem.evaluate([params[name] for name in space])

    return start_trial


def _run_concurrently(library: Any, study: Any, config: RunConfig) -> list[Outcome]:
    """Simulate `config.concurrency` workers. Return the outcomes in order of completion."""
    start_trial = _build_trial_starter(library, study, config.problem)
    noise_rng = random.Random(f"noise {config.seed}")
    duration_rng = random.Random(f"durations {config.seed}")
    running: list[tuple[float, int, Any, Outcome]] = []
    outcomes: list[Outcome] = []
    now = 0.0
    while not config.should_stop(outcomes):
        while len(running) < min(config.concurrency, config.budget - len(outcomes)):
            trial, outcome = start_trial()
            end_time = now + duration_rng.lognormvariate(0, 0.5)
            heapq.heappush(running, (end_time, trial.number, trial, outcome))
        now, _, trial, outcome = heapq.heappop(running)
        outcomes.append(outcome)
        if outcome.values is None:
            study.tell(trial, state=library.trial.TrialState.FAIL)
            continue
        if config.tell_constraints:
            for name, value in outcome.constraints.items():
                trial.set_constraint(name, value)
        study.tell(trial, config.problem.add_noise(outcome.values, noise_rng))
    # After an early stop, no lease may stay open: its heartbeat would outlive the run.
    for _, _, trial, _ in running:
        study.tell(trial, state=library.trial.TrialState.FAIL)
    return outcomes


def _run_with_pruning(
    library: Any, study: Any, problem: LearningCurveProblem, config: RunConfig
) -> list[Outcome]:
    """Return one outcome per step. Only the last step of a complete trial has a value."""
    noise_rng = random.Random(f"noise {config.seed}")
    outcomes: list[Outcome] = []
    while len(outcomes) < config.budget:
        trial = study.ask()
        losses = problem.function(trial)
        *reports, final_report = problem.add_noise(tuple(losses), noise_rng)
        for step, report in enumerate(reports, 1):
            outcomes.append(_NO_RESULT)
            trial.report(report, step)
            if trial.should_prune():
                study.tell(trial, state=library.trial.TrialState.PRUNED)
                break
        else:
            # A trial that has run its last step is complete, whatever the pruner would decide.
            trial.report(final_report, len(losses))
            study.tell(trial, final_report)
            outcomes.append(Outcome((losses[-1],), {}))
    return outcomes[: config.budget]
