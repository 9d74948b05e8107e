"""Plotly figures, as plain dicts. Plotly interprets HTML in labels, so every label is escaped."""

from __future__ import annotations

import html
import itertools
from collections import Counter
from collections.abc import Mapping, Sequence
from typing import Any, TypeVar

from tunad._formats.text import format_value
from tunad._report.effects import Effect
from tunad._report.summary import ConstraintCounts, Measurement

T = TypeVar("T")
Figure = dict[str, Any]

# These limits keep the page under 10 MB, of which Plotly's script takes about half.
_MAX_MARKER_COUNT = 1500
_MAX_BAR_COUNT = 20
_Z_95 = 1.96
_BLUE, _ORANGE, _GREY, _RED = "#2166ac", "#e08214", "#bdbdbd", "#b2182b"


def _escape(text: str) -> str:
    return html.escape(text, quote=False)


def _subsample(items: Sequence[T]) -> Sequence[T]:
    """Return evenly spaced items, the last one included."""
    return items[:: -(len(items) // _MAX_MARKER_COUNT + 1)][::-1]


def _build_figure(traces: list[Figure], x_title: str, y_title: str, **layout: Any) -> Figure:
    axes = {
        name: {"title": {"text": _escape(title)}, "automargin": True, "zeroline": False}
        | {"gridcolor": "#eee", **layout.pop(name, {})}
        for name, title in (("xaxis", x_title), ("yaxis", y_title))
    }
    style = {
        "height": 320,
        "margin": {"l": 10, "r": 10, "t": 30, "b": 10},
        "legend": {"orientation": "h", "y": 1, "yanchor": "bottom", "traceorder": "normal"},
    }
    return {"data": traces, "layout": style | axes | layout}


def _build_markers(
    name: str, color: str, points: Sequence[tuple[int, float, float]], size: int = 5
) -> Figure:
    """Each point is a trial's number, x and y."""
    points = _subsample(points)
    return {
        "type": "scatter",
        "mode": "markers",
        "name": name,
        "marker": {"color": color, "size": size},
        "x": [x for _, x, _ in points],
        "y": [y for _, _, y in points],
        "customdata": [number for number, _, _ in points],
        "hovertemplate": "trial %{customdata}: %{x:.6g}, %{y:.6g}",
    }


def _build_axis_range(values: Sequence[float]) -> Figure:
    if not values or min(values) == max(values):
        return {}
    padding = 0.05 * (max(values) - min(values))
    return {"range": [min(values) - padding, max(values) + padding]}


def build_progress_figure(
    measurements: Sequence[Measurement], index: int, name: str, is_maximized: bool
) -> Figure:
    feasible = [(m.number, m.number, m.values[index]) for m in measurements if m.is_feasible]
    infeasible = [(m.number, m.number, m.values[index]) for m in measurements if not m.is_feasible]
    best_values = itertools.accumulate((y for _, _, y in feasible), max if is_maximized else min)
    best_points = [
        (number, number, y) for (number, _, _), y in zip(feasible, best_values, strict=True)
    ]
    line = {"mode": "lines", "line": {"shape": "hv", "color": _ORANGE}}
    traces = [
        _build_markers("infeasible", _GREY, infeasible),
        _build_markers("feasible", _BLUE, feasible),
        _build_markers("best so far", _ORANGE, best_points) | line,
    ]
    return _build_figure(
        traces, "trial", name, yaxis=_build_axis_range([y for _, _, y in feasible])
    )


def build_front_figure(
    measurements: Sequence[Measurement],
    front: Sequence[Measurement],
    knee: Measurement | None,
    indices: tuple[int, int],
    names: Sequence[str],
) -> Figure:
    """Plot the two objectives with these `indices`. The axes cover the feasible trials."""
    x, y = indices
    feasible = [m for m in measurements if m.is_feasible]
    groups = [
        ("infeasible", _GREY, [m for m in measurements if not m.is_feasible], 5),
        ("feasible", _BLUE, feasible, 5),
        ("front", _ORANGE, front, 7),
        ("knee", _RED, [knee] if knee else [], 12),
    ]
    traces = [
        _build_markers(name, color, [(m.number, m.values[x], m.values[y]) for m in group], size)
        for name, color, group, size in groups
    ]
    xaxis, yaxis = (_build_axis_range([m.values[index] for m in feasible]) for index in indices)
    return _build_figure(traces, names[x], names[y], xaxis=xaxis, yaxis=yaxis)


def _build_bar_figure(series: Mapping[str, tuple[str, Mapping[str, float]]], title: str) -> Figure:
    """`series` maps a name to a colour and to the bar lengths by label. The series are stacked."""
    traces: list[Figure] = [
        {
            "type": "bar",
            "orientation": "h",
            "name": name,
            "marker": {"color": color},
            "y": list(map(_escape, lengths))[:_MAX_BAR_COUNT],
            "x": list(lengths.values())[:_MAX_BAR_COUNT],
        }
        for name, (color, lengths) in series.items()
    ]
    yaxis = {"type": "category", "autorange": "reversed", "ticklabelstandoff": 6}
    height = 110 + 26 * len(traces[0]["y"])
    return _build_figure(traces, title, "", yaxis=yaxis, barmode="stack", height=height)


def build_constraint_figure(counts: Mapping[str, ConstraintCounts]) -> Figure:
    ordered = sorted(counts.items(), key=lambda item: -(item[1].violated + item[1].binding))
    series = {
        "violated": (_RED, {name: count.violated for name, count in ordered}),
        "binding": (_ORANGE, {name: count.binding for name, count in ordered}),
        "slack": (_GREY, {name: count.slack for name, count in ordered}),
    }
    return _build_bar_figure(series, "trials")


def build_failure_figure(counts: Counter[str]) -> Figure:
    return _build_bar_figure({"failed": (_RED, dict(counts.most_common()))}, "trials")


def build_importance_figure(importances: Mapping[str, float], name: str) -> Figure:
    return _build_bar_figure({"importance": (_BLUE, importances)}, f"importance for {name}")


def build_effect_figure(effect: Effect, index: int, name: str) -> Figure:
    """Plot the objective with this `index`, and its 95% interval."""
    param = effect.param
    values = [prediction.values[index] for prediction in effect.predictions]
    margins = [_Z_95 * prediction.stddevs[index] for prediction in effect.predictions]
    trace = {"type": "scatter", "name": "", "y": values, "marker": {"color": _BLUE}}
    if param.HasField("categorical"):
        labels = [_escape(format_value(choice)) for choice in effect.grid]
        traces = [trace | {"mode": "markers", "x": labels, "error_y": {"array": margins}}]
        axis_type = "category"
    else:
        lower, upper = (
            [value + sign * margin for value, margin in zip(values, margins, strict=True)]
            for sign in (-1, 1)
        )
        band = {"x": effect.grid + effect.grid[::-1], "y": upper + lower[::-1], "mode": "none"}
        fill = {"fill": "toself", "fillcolor": f"{_BLUE}33", "hoverinfo": "skip"}
        traces = [trace | band | fill, trace | {"mode": "lines", "x": effect.grid}]
        axis_type = "log" if param.float_range.log or param.int_range.log else "linear"
    return _build_figure(
        traces, param.name, name, xaxis={"type": axis_type}, showlegend=False, height=240
    )
