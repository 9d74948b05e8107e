"""The report's sections, and their HTML."""

from __future__ import annotations

import itertools
import math
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from html import escape
from string import Template
from typing import NamedTuple

import plotly.io
import plotly.offline

from tunad._codec.estimates import decode_accuracy, decode_importances, format_accuracy
from tunad._formats.study_record import get_maximize_flags, get_objective_names
from tunad._report import figures
from tunad._report.effects import fetch_effect
from tunad._report.summary import BINDING_TOLERANCE, Measurement, TrialSummary
from tunad._rpc import Connection, get_reason
from tunad._rpc.model_queries import fetch_recommendations
from tunad._rpc.paging import iterate_best_trials
from tunad._types.front import find_knee_index
from tunad.v1 import tunad_pb2 as pb

_MAX_OBJECTIVE_COUNT = 5
_MAX_CONSTRAINT_COUNT = 8
_MAX_EFFECT_COUNT = 12
# Dragging still zooms, and a double click resets.
_PLOT_CONFIG = {"displayModeBar": False}

_PAGE = Template("""<!doctype html>
<html lang="en">
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>$title</title>
<style>
body { font: 15px/1.45 system-ui, sans-serif; color: #222; max-width: 1200px; margin: auto;
  padding: 8px 20px; overflow-wrap: anywhere; }
h2 { font-size: 18px; margin: 24px 0 4px; }
p { color: #555; margin: 2px 0; }
.figures { display: grid; grid-template-columns: repeat(auto-fit, minmax(340px, 1fr)); gap: 12px; }
.figures > div { min-width: 0; }
</style>
<script>$plotly_script</script>
<h1>$title</h1>
<p>$counts</p>
$sections
<script>dispatchEvent(new Event("resize"))</script>
</html>
""")


class _Section(NamedTuple):
    title: str
    paragraphs: Sequence[str]
    figures: Sequence[figures.Figure] = ()


def render_report(connection: Connection, study: pb.Study, trials: Iterable[pb.Trial]) -> str:
    summary = TrialSummary()
    for trial in trials:
        summary.add(trial)
    sections = list(_build_trial_sections(connection, study, summary))
    if summary.measurements:
        try:
            sections += _build_model_sections(connection, study, summary)
        except ValueError as error:
            if get_reason(error) != pb.REASON_LIMIT:
                raise
            sections.append(_Section("Model", [f"Not available: {error}."]))
    progress = study.progress
    return _PAGE.substitute(
        title=escape(study.name),
        plotly_script=plotly.offline.get_plotlyjs(),
        counts=f"{progress.trials:,} trials: {progress.complete:,} complete "
        f"({progress.feasible:,} feasible), {progress.pruned:,} pruned, "
        f"{progress.failed:,} failed, {progress.running + progress.waiting:,} unfinished.",
        sections="\n".join(map(_render_section, sections)),
    )


def _render_section(section: _Section) -> str:
    paragraphs = "".join(f"<p>{escape(paragraph)}</p>" for paragraph in section.paragraphs)
    plots = "".join(
        plotly.io.to_html(
            figure, _PLOT_CONFIG, include_plotlyjs=False, full_html=False, validate=False
        )
        for figure in section.figures
    )
    return f'<h2>{escape(section.title)}</h2>{paragraphs}<div class="figures">{plots}</div>'


def _build_trial_sections(
    connection: Connection, study: pb.Study, summary: TrialSummary
) -> Iterator[_Section]:
    names, measurements = get_objective_names(study), summary.measurements
    maximize = get_maximize_flags(study)
    indices = range(min(len(names), _MAX_OBJECTIVE_COUNT))
    if measurements:
        plots = [
            figures.build_progress_figure(measurements, index, names[index], maximize[index])
            for index in indices
        ]
        yield _Section("Progress", [], plots)
    if measurements and len(names) > 1:
        front = [
            Measurement(trial.number, trial.values[:], is_feasible=True)
            for trial in iterate_best_trials(connection, study.id)
            if all(map(math.isfinite, trial.values))
        ]
        knee_index = find_knee_index([point.values for point in front], maximize)
        knee = None if knee_index is None else front[knee_index]
        plots = [
            figures.build_front_figure(measurements, front, knee, pair, names)
            for pair in itertools.combinations(indices, 2)
        ]
        knee_text = f" The knee is trial {knee.number}." if knee else ""
        yield _Section("Pareto front", [f"{len(front):,} trials.{knee_text}"], plots)
    if counts := summary.count_constraint_outcomes():
        definition = (
            f"A constraint is binding if it holds by less than {BINDING_TOLERANCE:.0%} "
            "of its median distance from its bound."
        )
        yield _Section("Constraints", [definition], [figures.build_constraint_figure(counts)])
    if summary.failure_counts:
        yield _Section("Failures", [], [figures.build_failure_figure(summary.failure_counts)])


def _build_model_sections(
    connection: Connection, study: pb.Study, summary: TrialSummary
) -> Iterator[_Section]:
    response = connection.get_importances(pb.GetImportancesRequest(study_id=study.id))
    if not response.space.params:
        return
    objectives = list(zip(get_objective_names(study), response.objectives, strict=True))
    objectives = objectives[:_MAX_OBJECTIVE_COUNT]
    outputs = objectives + sorted(response.constraints.items())[:_MAX_CONSTRAINT_COUNT]
    accuracy_texts = [
        f"{name}: {format_accuracy(decode_accuracy(m.accuracy))}" for name, m in outputs
    ]
    plots = [figures.build_importance_figure(decode_importances(m), name) for name, m in outputs]
    yield _Section("Importances", ["; ".join(accuracy_texts) + "."], plots)

    total_importances: Counter[str] = Counter()
    for _, message in objectives:
        total_importances.update(decode_importances(message))
    params = {param.name: param for param in response.space.params}
    base_trial = _select_base_trial(connection, study)
    effects = [
        fetch_effect(
            connection,
            study.id,
            params[name],
            base_trial.params if name in base_trial.params else summary.latest_points[name],
        )
        for name, _ in total_importances.most_common(_MAX_EFFECT_COUNT)
        if name in summary.latest_points
    ]
    base_text = f"trial {base_trial.number}" if base_trial.params else "the latest complete trial"
    method = f"Predictions with 95% intervals. The other parameters are those of {base_text}."
    for index, (name, _) in enumerate(objectives):
        plots = [figures.build_effect_figure(effect, index, name) for effect in effects]
        yield _Section(f"Effects on {name}", [method], plots)


def _select_base_trial(connection: Connection, study: pb.Study) -> pb.Trial:
    """Return the recommended trial or the knee of the recommended front; else an empty trial."""
    recommendations = fetch_recommendations(connection, study.id).recommendations
    maximize = get_maximize_flags(study)
    knee_index = find_knee_index([each.values for each in recommendations], maximize)
    return recommendations[knee_index or 0].trial if recommendations else pb.Trial()
