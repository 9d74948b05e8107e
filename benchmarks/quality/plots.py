"""Convergence plots, and plots of the effect of telling a constraint."""

import math
from collections.abc import Sequence
from itertools import product
from pathlib import Path

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from .jobs import Job
from .metrics import compute_best_so_far
from .optimizers import OPTIMIZERS
from .optimizers.config import RunConfig
from .problem import Problem
from .problems.demos import DEMO_PROBLEMS
from .report import Results

_COLORS = {optimizer: f"C{index}" for index, optimizer in enumerate(OPTIMIZERS)} | {
    "optuna": "black",
    "pymoo": "tan",
}


def _save_figure(figure: Figure, path: Path) -> None:
    lines = {str(line.get_label()): line for axes in figure.axes for line in axes.lines}
    figure.legend(list(lines.values()), list(lines), loc="outside lower center", ncols=5)
    path.parent.mkdir(parents=True, exist_ok=True)
    figure.savefig(path, dpi=80)
    print(path)


def _plot_suite_scores(axes: Axes, job: Job, results: Results) -> None:
    """Plot the mean score at each checkpoint, over the problems that every optimiser ran.

    An optimiser that ran under a third of the problems is omitted.
    """
    max_count = max(map(len, results.values()))
    results = {label: each for label, each in results.items() if 3 * len(each) >= max_count}
    suite = job.suite
    assert suite.score
    names = set.intersection(*map(set, results.values()))
    for label, results_by_name in results.items():
        scores = [suite.score.compute(results_by_name[name].checkpoint_values) for name in names]
        means = np.mean([each.mean(axis=0) for each in scores], axis=0)
        axes.plot(suite.checkpoints[: len(means)], means, ".-", color=_COLORS[label], label=label)
    axes.set_title(f"{suite.title} ({len(names)})")
    axes.set_xlabel(suite.budget_unit)
    axes.set_ylabel(suite.score.description.partition(" (")[0])


def _plot_median_curves(axes: Axes, job: Job, results: Results) -> None:
    is_multi_objective = job.problem.objective_count > 1
    finite_values: list[float] = []
    for label, results_by_name in results.items():
        if (result := results_by_name.get(job.problem_name)) and result.median_curve is not None:
            curve = -result.median_curve if is_multi_objective else result.median_curve
            axes.plot(range(1, len(curve) + 1), curve, color=_COLORS[label], label=label)
            finite_values.extend(curve[np.isfinite(curve)])
    if (
        not is_multi_objective
        and finite_values
        and 0 < 10 * min(finite_values) < max(finite_values)
    ):
        axes.set_yscale("log")
    axes.set_title(job.problem_name)
    axes.set_xlabel("trials")
    axes.set_ylabel("median hypervolume" if is_multi_objective else "median best value")


def _create_panels(panel_count: int) -> tuple[Figure, list[Axes]]:
    column_count = 3
    row_count = math.ceil(panel_count / column_count)
    figure = Figure(figsize=(4 * column_count, 3.4 * row_count + 0.6), layout="constrained")
    return figure, [
        figure.add_subplot(row_count, column_count, index + 1) for index in range(panel_count)
    ]


def plot_convergence(
    groups: Sequence[tuple[Sequence[Job], Results]], output_directory: Path
) -> None:
    """Write one figure with a panel per external suite, and one figure per built-in suite."""
    external_groups: dict[str, list[tuple[Job, Results]]] = {}
    for jobs, results in groups:
        first = jobs[0]
        suffix = f"{'holdout' if first.problem.is_holdout else 'tuning'}-{first.mode}"
        if not first.suite.score:
            figure, panels = _create_panels(len(jobs))
            for axes, job in zip(panels, jobs, strict=True):
                _plot_median_curves(axes, job, results)
            _save_figure(figure, output_directory / f"convergence-{first.suite_name}-{suffix}.png")
        elif results:
            external_groups.setdefault(suffix, []).append((first, results))
    for suffix, suite_results in external_groups.items():
        figure, panels = _create_panels(len(suite_results))
        for axes, (job, results) in zip(panels, suite_results, strict=True):
            _plot_suite_scores(axes, job, results)
        _save_figure(figure, output_directory / f"convergence-{suffix}.png")


def _plot_demo_problem(problem: Problem, trial_count: int, seed_count: int) -> Figure:
    figure = Figure(figsize=(10, 7), layout="constrained")
    figure.suptitle(f"{problem.name}: mean of {seed_count} seeds")
    trial_counts = np.arange(1, trial_count + 1)
    for column, sampler_class in enumerate(("TPESampler", "NSGAIISampler")):
        feasibility_axes = figure.add_subplot(
            2, 2, 1 + column, title=sampler_class, ylim=(0, 1), ylabel="feasible fraction so far"
        )
        hypervolume_axes = figure.add_subplot(
            2, 2, 3 + column, xlabel="trials", ylabel="feasible hypervolume"
        )
        final_hypervolumes = []
        for optimizer, is_told in product(("tunad", "tunad-published"), (True, False)):
            runs = [
                OPTIMIZERS[optimizer](
                    RunConfig(problem, trial_count, seed, sampler_class, tell_constraints=is_told)
                )
                for seed in range(seed_count)
            ]
            is_feasible = [[outcome.is_feasible for outcome in run] for run in runs]
            fractions = np.cumsum(np.mean(is_feasible, axis=0)) / trial_counts
            curves = [-compute_best_so_far(run, problem.reference_point) for run in runs]
            hypervolumes = np.maximum(curves, 0).mean(axis=0)
            variant, style = ("told", "-") if is_told else ("hidden", "--")
            for axes, curve in (feasibility_axes, fractions), (hypervolume_axes, hypervolumes):
                label = f"{optimizer}, {variant}"
                axes.plot(trial_counts, curve, style, color=_COLORS[optimizer], label=label)
            final_hypervolumes.append(hypervolumes[-1])
            print(
                f"| {problem.name} | {optimizer} {sampler_class} | {variant} "
                f"| {fractions[-1]:.0%} | {hypervolumes[-1]:.6g} |"
            )
        hypervolume_axes.set_ylim(0.9 * min(final_hypervolumes), 1.01 * max(final_hypervolumes))
    return figure


def plot_constraint_effect(trial_count: int, seed_count: int, output_directory: Path) -> None:
    """Run each demo problem with its constraint told and hidden, and print the final means."""
    print("| Problem | Sampler | Constraint | Feasible fraction | Hypervolume |")
    print("|---|---|---|---|---|")
    figures = [_plot_demo_problem(problem, trial_count, seed_count) for problem in DEMO_PROBLEMS]
    for problem, figure in zip(DEMO_PROBLEMS, figures, strict=True):
        _save_figure(figure, output_directory / f"constraints-{problem.name.lower()}.png")
