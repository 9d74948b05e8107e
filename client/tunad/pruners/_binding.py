"""Determines whether a study's pruner runs in the worker or in the service."""

from __future__ import annotations

from typing import Any

from tunad._context import PrunerBinding
from tunad.pruners import _builtin
from tunad.pruners._base import as_pruner
from tunad.v1 import tunad_pb2 as pb

_CLASSES_BY_KIND: dict[str | None, type[_builtin.BuiltinPruner]] = {
    "percentile": _builtin.PercentilePruner,
    "successive_halving": _builtin.SuccessiveHalvingPruner,
    "hyperband": _builtin.HyperbandPruner,
    "threshold": _builtin.ThresholdPruner,
    "patient": _builtin.PatientPruner,
    "dominance": _builtin.DominancePruner,
    "nop": _builtin.NopPruner,
}


def bind_pruner(source: Any) -> PrunerBinding:
    """Determine whether a tunad or Optuna pruner runs in the worker or in the service."""
    pruner = as_pruner(source)
    options = _builtin.get_service_options(pruner)
    message = options or _builtin.NopPruner()._options
    return PrunerBinding(source, pruner, message, in_worker=options is None)


def bind_stored_pruner(message: pb.Pruner) -> PrunerBinding:
    """Bind the pruner that is stored with the study."""
    cls = _CLASSES_BY_KIND[message.WhichOneof("kind")]
    options = message.percentile
    if cls is _builtin.PercentilePruner and (
        options.percentile == 50 or not options.HasField("percentile")
    ):
        cls = _builtin.MedianPruner
    pruner = object.__new__(cls)
    pruner._options = message
    return PrunerBinding(pruner, pruner, None, in_worker=False)
