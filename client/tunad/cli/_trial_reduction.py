"""Reduced copies of an imported trial that exceeds a limit or has data the service rejects.

Every copy keeps the trial's state and objective values.
"""

from __future__ import annotations

import json
import math
from collections.abc import Callable, Iterator

from tunad import _codec
from tunad.v1 import tunad_pb2 as pb

#: The system attribute that records how a trial was reduced.
_REDUCTION_ATTR = "tunad:import_reduction"
_MAX_KEPT_ATTR_BYTES = 64 << 10
_MAX_KEPT_ATTR_BRACKETS = 50
_MAX_KEPT_CHOICES = 100


def replace_surrogates(json_string: str) -> str:
    """Replace each lone surrogate, which has no UTF-8 encoding, with a question mark."""
    return json.dumps(json.loads(json_string), ensure_ascii=False).encode(errors="replace").decode()


def is_reduced(trial: pb.Trial) -> bool:
    return _REDUCTION_ATTR in trial.system_attrs_json


def _edit_attrs(trial: pb.Trial, edit: Callable[[str], str]) -> None:
    trial.user_attrs_json = trial.user_attrs_json and edit(trial.user_attrs_json)
    trial.system_attrs_json = trial.system_attrs_json and edit(trial.system_attrs_json)


def _replace_attr_surrogates(trial: pb.Trial) -> None:
    _edit_attrs(trial, lambda attrs: replace_surrogates(attrs) if "\\ud" in attrs else attrs)


def _drop_large_attrs(trial: pb.Trial) -> None:
    def is_small(value: object) -> bool:
        encoded = _codec.encode_json(value)
        bracket_count = encoded.count("[") + encoded.count("{")
        return len(encoded) <= _MAX_KEPT_ATTR_BYTES and bracket_count <= _MAX_KEPT_ATTR_BRACKETS

    def select_small_attrs(attrs_json: str) -> str:
        attrs = _codec.decode_attrs(attrs_json)
        kept = {name: value for name, value in attrs.items() if is_small([name, value])}
        return attrs_json if len(kept) == len(attrs) else _codec.encode_attrs(kept)

    _edit_attrs(trial, select_small_attrs)


def _drop_unused_choices(trial: pb.Trial) -> None:
    for param in trial.space.params:
        if len(param.categorical.choices) > _MAX_KEPT_CHOICES and param.name in trial.params:
            param.categorical.CopyFrom(pb.Categorical(choices=[trial.params[param.name]]))


def _replace_nan_constraints(trial: pb.Trial) -> None:
    for name, value in list(trial.constraints.items()):
        if math.isnan(value):
            trial.constraints[name] = math.inf


def _drop_reports(trial: pb.Trial) -> None:
    trial.ClearField("reports")


def _drop_attrs(trial: pb.Trial) -> None:
    _edit_attrs(trial, lambda _: "")


def _drop_fixed_params(trial: pb.Trial) -> None:
    trial.ClearField("fixed_params")


def _drop_params(trial: pb.Trial) -> None:
    # A trial with its own space comes from a program, so invalid parameters are not a typing error.
    if trial.space.params:
        trial.ClearField("params")
        trial.ClearField("unconfirmed")
        trial.space.Clear()


# In order of increasing loss.
_REDUCTIONS = {
    "with invalid characters in attributes replaced": _replace_attr_surrogates,
    "with NaN constraints as violated": _replace_nan_constraints,
    "without unused choices": _drop_unused_choices,
    "without large attributes": _drop_large_attrs,
    "without intermediate values": _drop_reports,
    "without enqueued values": _drop_fixed_params,
    "without attributes": _drop_attrs,
    "without parameters": _drop_params,
}


def generate_reduced_trials(trial: pb.Trial) -> Iterator[tuple[str, pb.Trial]]:
    """Yield descriptions and copies: each applicable reduction alone, then with those before it."""
    applied: list[str] = []
    for description in _REDUCTIONS:
        if _reduce_trial(trial, [description]) != _reduce_trial(trial, []):
            applied.append(description)
            for selection in [[description], applied][: len(applied)]:
                reduced, summary = _reduce_trial(trial, selection), ", ".join(selection)
                attrs = _codec.decode_attrs(reduced.system_attrs_json)
                reduced.system_attrs_json = _codec.encode_attrs(attrs | {_REDUCTION_ATTR: summary})
                yield summary, reduced


def _reduce_trial(trial: pb.Trial, descriptions: list[str]) -> pb.Trial:
    reduced = pb.Trial()
    reduced.CopyFrom(trial)
    for description in descriptions:
        _REDUCTIONS[description](reduced)
    return reduced
