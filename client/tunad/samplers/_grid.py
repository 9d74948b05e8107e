from __future__ import annotations

import contextlib
import math
from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any

from tunad import _codec
from tunad._types import FrozenTrial
from tunad.distributions import BaseDistribution, CategoricalDistribution
from tunad.samplers._builtin import BuiltinSampler
from tunad.samplers._random import RandomSampler
from tunad.v1 import tunad_pb2 as pb

if TYPE_CHECKING:
    from tunad.study import Study


class GridSampler(BuiltinSampler):
    """Evaluates each combination exactly once across all workers, and then ends `optimize`."""

    def __init__(self, search_space: Mapping[str, Sequence[Any]], seed: int | None = None) -> None:
        axes = [
            pb.Sampler.Grid.Axis(name=name, values=map(_codec.encode_value, values))
            for name, values in search_space.items()
        ]
        super().__init__(seed, grid=pb.Sampler.Grid(axes=axes))

    def is_exhausted(self, study: Study) -> bool:
        """Return whether every combination has a result, whichever sampler proposed it."""
        axes = {axis.name: _decode_axis(axis) for axis in self._options.grid.axes}
        trials = study.get_trials(deepcopy=False)
        retried_numbers = {trial.retry_of for trial in trials}
        evaluated_points = set()
        for trial in trials:
            is_abandoned = trial.failure == "interrupted" or trial.number in retried_numbers
            params = trial.params | trial.system_attrs.get("fixed_params", {})
            if trial.state.is_finished() and not is_abandoned and params.keys() >= axes.keys():
                # A value that is not on its axis raises ValueError.
                with contextlib.suppress(ValueError):
                    choices = [_codec.coerce_value(axes[name], params[name]) for name in axes]
                    evaluated_points.add(tuple(map(_codec.get_value_key, choices)))
        return len(evaluated_points) == math.prod(
            len(set(map(_codec.get_value_key, axis.choices))) for axis in axes.values()
        )

    def _check_param(self, name: str) -> None:
        if all(axis.name != name for axis in self._options.grid.axes):
            raise ValueError(f"the objective requests {name!r}, which is not in the grid")

    def infer_relative_search_space(
        self, study: Study, trial: FrozenTrial
    ) -> dict[str, BaseDistribution]:
        return {}

    def sample_independent(
        self,
        study: Study,
        trial: FrozenTrial,
        param_name: str,
        param_distribution: BaseDistribution,
    ) -> Any:
        """Return a random grid value. Only trials that the grid did not start need one."""
        self._check_param(param_name)
        axis = next(axis for axis in self._options.grid.axes if axis.name == param_name)
        sampler = RandomSampler(self._options.seed if self._options.HasField("seed") else None)
        return sampler.sample_independent(study, trial, param_name, _decode_axis(axis))


def _decode_axis(axis: pb.Sampler.Grid.Axis) -> CategoricalDistribution:
    return CategoricalDistribution([_codec.decode_value(value) for value in axis.values])
