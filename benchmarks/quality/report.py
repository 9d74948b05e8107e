"""Markdown tables of stored results."""

import math
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from statistics import fmean

from .jobs import Job
from .metrics import (
    Result,
    compute_bootstrap_interval,
    compute_trial_ratio,
    compute_win_rate,
)
from .optimizers import RELEASE
from .problem import Problem
from .suites import MODES

# Results by optimiser label, then by problem name.
Results = Mapping[str, Mapping[str, Result]]
_Comparison = Callable[[Result, Result], float]


@dataclass(frozen=True)
class _Metric:
    """One figure per optimiser label and problem name."""

    title: str
    scores: Mapping[str, Mapping[str, float]]
    is_logarithmic: bool = False  # The scores are logarithms, so their mean is a geometric mean.

    def format_score(self, score: float) -> str:
        return f"{math.exp(score):.2f}" if self.is_logarithmic else f"{score:.3f}"

    def format_mean(self, label: str, problems: Sequence[Problem]) -> str:
        """Return an empty string unless `label` has a score for each of `problems`."""
        scores = self.scores.get(label, {})
        if any(problem.name not in scores for problem in problems):
            return ""
        return self.format_score(fmean(scores[problem.name] for problem in problems))

    def format_mean_with_interval(self, label: str, problems: Sequence[Problem]) -> str:
        if not (mean := self.format_mean(label, problems)):
            return ""
        low, high = compute_bootstrap_interval(
            [self.scores[label][problem.name] for problem in problems],
            [problem.family or problem.name for problem in problems],
        )
        return f"{mean} [{self.format_score(low)}, {self.format_score(high)}]"


def _compute_checkpoint_metrics(job: Job, results: Results) -> list[_Metric]:
    suite = job.suite
    assert suite.score
    checkpoints = suite.checkpoints[: len(job.checkpoints)]
    return [
        _Metric(
            f"{checkpoint} {suite.budget_unit}",
            {
                label: {
                    name: suite.score.compute(result.checkpoint_values[:, index]).mean()
                    for name, result in results_by_name.items()
                }
                for label, results_by_name in results.items()
            },
        )
        for index, checkpoint in enumerate(checkpoints)
        if checkpoint in (*suite.reported_checkpoints, checkpoints[-1])
    ]


def _compute_relative_metrics(results: Results) -> list[_Metric]:
    """Compare each optimiser with Optuna, and its final values with the release's too."""

    def build_metric(title: str, baseline: str, compare: _Comparison, is_log: bool) -> _Metric:
        baseline_results = results.get(baseline, {})
        scores = {
            label: {
                name: compare(result, baseline_results[name])
                for name, result in results_by_name.items()
                if name in baseline_results
            }
            for label, results_by_name in results.items()
            if label != baseline
        }
        return _Metric(title, scores, is_log)

    return [
        build_metric("Trial ratio", "optuna", _compare_median_curves, True),
        build_metric("Win rate against optuna", "optuna", _compare_final_values, False),
        build_metric(f"Win rate against {RELEASE}", RELEASE, _compare_final_values, False),
    ]


def _compute_metrics(job: Job, results: Results) -> list[_Metric]:
    if job.suite.score:
        return _compute_checkpoint_metrics(job, results)
    return _compute_relative_metrics(results)


def _compare_median_curves(result: Result, baseline: Result) -> float:
    assert result.median_curve is not None and baseline.median_curve is not None
    return math.log(compute_trial_ratio(result.median_curve, baseline.median_curve))


def _compare_final_values(result: Result, baseline: Result) -> float:
    return compute_win_rate(result.checkpoint_values[:, -1], baseline.checkpoint_values[:, -1])


def _format_table(rows: Sequence[Sequence[str]], *, is_padded: bool = True) -> str:
    """Omit the columns that have only a header."""
    columns = [column for column in zip(*rows, strict=True) if any(column[1:])]
    widths = [max(map(len, column)) if is_padded else 1 for column in columns]
    header, *body = zip(*columns, strict=True)
    lines = [header, ["-" * width for width in widths], *body]
    return "\n".join("| " + " | ".join(map(str.ljust, line, widths)) + " |" for line in lines)


def _format_seed_counts(results: Iterable[Result]) -> str:
    return " or ".join(map(str, sorted({result.seed_count for result in results})))


def _format_means(problems: Sequence[Problem], results: Results, metrics: list[_Metric]) -> str:
    """If an optimiser ran only some problems, repeat the other optimisers' rows on that subset."""
    rows = [["Optimiser", "Problems", "Seeds", *(metric.title for metric in metrics)]]
    subsets = dict.fromkeys(frozenset(results_by_name) for results_by_name in results.values())
    for names in sorted(subsets, key=len, reverse=True):
        subset = [problem for problem in problems if problem.name in names]
        for label, results_by_name in results.items():
            if names <= results_by_name.keys():
                seed_counts = _format_seed_counts(results_by_name[name] for name in names)
                cells = [metric.format_mean_with_interval(label, subset) for metric in metrics]
                rows.append([label, str(len(subset)), seed_counts, *cells])
    return _format_table(rows)


def _format_breakdown(
    heading: str, groups: Mapping[str, Sequence[Problem]], results: Results, metrics: list[_Metric]
) -> str:
    rows = [[heading, *results]]
    for group_name, problems in groups.items():
        means = ([metric.format_mean(label, problems) for metric in metrics] for label in results)
        rows.append([group_name, *(" ".join(cells).strip() for cells in means)])
    titles = "; ".join(metric.title for metric in metrics)
    return f"Each cell lists: {titles}.\n\n{_format_table(rows)}"


def format_report(jobs: Sequence[Job], results: Results, breakdowns: Sequence[str] = ()) -> str:
    """`jobs` share a suite and a mode. `breakdowns` may contain "class" and "problem"."""
    job, problems = jobs[0], [each.problem for each in jobs]
    splits = sorted({"holdout" if problem.is_holdout else "tuning" for problem in problems})
    heading = f"### {job.suite.title}: {' and '.join(splits)} problems"
    if (concurrency := MODES[job.mode].concurrency) > 1:
        heading += f", {concurrency} concurrent trials"
    if not results:
        return f"{heading}\n\nNo results are stored."
    metrics = _compute_metrics(job, results)
    if job.suite.score:
        description = f"Mean {job.suite.score.description}"
    else:
        description = (
            f"{job.checkpoints[-1]} trials. Geometric mean of the trial ratio (lower is better) "
            "and mean win rates"
        )
    parts = [
        heading,
        f"{description}, with 95% bootstrap intervals.",
        _format_means(problems, results, metrics),
    ]
    class_names = sorted({name for problem in problems for name in problem.classes})
    if "class" in breakdowns and class_names:
        groups = {name: [p for p in problems if name in p.classes] for name in class_names}
        parts.append(_format_breakdown("Class", groups, results, metrics))
    if "problem" in breakdowns:
        groups = {problem.name: [problem] for problem in problems}
        parts.append(_format_breakdown("Problem", groups, results, metrics))
    return "\n\n".join(parts)


def _format_baseline(label: str, problems: Sequence[Problem], metric: _Metric) -> str:
    """If `label` ran only some of `problems`, add tunad's mean on those."""
    subset = [problem for problem in problems if problem.name in metric.scores.get(label, {})]
    if not subset:
        return ""
    mean = metric.format_mean(label, subset)
    if len(subset) == len(problems):
        return mean
    return f"{mean} (on {len(subset)}, where tunad has {metric.format_mean('tunad', subset)})"


def format_summary(groups: Sequence[tuple[Sequence[Job], Results]]) -> str:
    """One table for several suites, with a row per reported checkpoint."""
    rows = [["Suite (problems)", "Score", "tunad", RELEASE, "Other optimisers"]]
    for jobs, results in groups:
        job, problems = jobs[0], [each.problem for each in jobs]
        title = f"{job.suite.title} ({len(problems)})"
        if job.mode != "sequential":
            title += f", {job.mode}"
        for metric in _compute_metrics(job, results):
            others = [
                f"{label} {cell}"
                for label in results
                if label not in ("tunad", RELEASE)
                and (cell := _format_baseline(label, problems, metric))
            ]
            tunad_cell = metric.format_mean_with_interval("tunad", problems)
            release_cell = _format_baseline(RELEASE, problems, metric)
            score = job.suite.score
            score_name = f"{score.name} at {metric.title}" if score else metric.title
            rows.append([title, score_name, tunad_cell, release_cell, "; ".join(others)])
            title = ""
    return _format_table(rows, is_padded=False)
