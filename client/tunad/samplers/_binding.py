"""Determines whether a study's sampler runs in the worker or in the service."""

from __future__ import annotations

import dataclasses
from typing import Any

from tunad._context import SamplerBinding
from tunad.samplers._base import BaseSampler, as_sampler
from tunad.samplers._builtin import BuiltinSampler
from tunad.samplers._grid import GridSampler
from tunad.samplers._nsga2 import NSGAIISampler
from tunad.samplers._random import RandomSampler
from tunad.samplers._tpe import TPESampler
from tunad.v1 import tunad_pb2 as pb

_CLASSES_BY_KIND: dict[str | None, type[BuiltinSampler]] = {
    "tpe": TPESampler,
    "nsga2": NSGAIISampler,
    "random": RandomSampler,
    "grid": GridSampler,
}
_SAMPLING_METHODS = ("infer_relative_search_space", "sample_relative", "sample_independent")


def bind_sampler(source: Any) -> SamplerBinding:
    """Determine which parts of a tunad or Optuna sampler run in the worker."""
    sampler = as_sampler(source)
    message = sampler._get_message()
    builtin_class = next(
        (cls for cls in _CLASSES_BY_KIND.values() if isinstance(sampler, cls)), None
    )
    in_worker = builtin_class is None or _overrides_any(sampler, builtin_class, *_SAMPLING_METHODS)
    has_before_trial = _overrides_any(sampler, BaseSampler, "before_trial")
    has_after_trial = _overrides_any(sampler, BaseSampler, "after_trial")
    return SamplerBinding(
        source=source,
        sampler=sampler,
        message=message,
        in_worker=in_worker,
        has_before_trial=has_before_trial,
        has_after_trial=has_after_trial,
        has_hooks=in_worker or has_before_trial or has_after_trial,
        # A user-defined sampler may use this attribute name for its own purposes.
        constraints_func=sampler._constraints_func if message is not None else None,
        check_param=sampler._check_param,
    )


def bind_stored_sampler(message: pb.Sampler) -> SamplerBinding:
    """Bind the sampler that is stored with the study."""
    sampler = object.__new__(_CLASSES_BY_KIND[message.WhichOneof("kind")])
    BuiltinSampler.__init__(sampler, None)
    sampler._options.CopyFrom(message)
    return dataclasses.replace(bind_sampler(sampler), message=None)


def _overrides_any(sampler: BaseSampler, base: type, *method_names: str) -> bool:
    return any(
        getattr(getattr(sampler, name), "__func__", None) is not getattr(base, name)
        for name in method_names
    )
