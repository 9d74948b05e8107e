from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

from tunad._types import FrozenTrial, TrialState
from tunad._types.base_trial import warn_if_out_of_range
from tunad.distributions import BaseDistribution
from tunad.samplers._base import BaseSampler, as_sampler
from tunad.samplers._builtin import BuiltinSampler
from tunad.samplers._random import RandomSampler
from tunad.v1 import tunad_pb2 as pb

if TYPE_CHECKING:
    from tunad.study import Study


class PartialFixedSampler(BaseSampler):
    """Fixes the parameters in `fixed_params`, and delegates the others to `base_sampler`."""

    def __init__(self, fixed_params: dict[str, Any], base_sampler: BaseSampler) -> None:
        self._fixed_params = fixed_params
        self._base_sampler = as_sampler(base_sampler)
        self._constraints_func = self._base_sampler._constraints_func

    def _get_message(self) -> pb.Sampler | None:
        message = self._base_sampler._get_message()
        if message is None or not message.HasField("grid"):
            return message
        grid = pb.Sampler.Grid(
            axes=[axis for axis in message.grid.axes if axis.name not in self._fixed_params]
        )
        return pb.Sampler(seed=message.seed if message.HasField("seed") else None, grid=grid)

    def infer_relative_search_space(
        self, study: Study, trial: FrozenTrial
    ) -> dict[str, BaseDistribution]:
        base = self._base_sampler
        if type(base) is RandomSampler:
            # RandomSampler infers an empty space, which would cost one RPC for each parameter.
            space = BuiltinSampler.infer_relative_search_space(base, study, trial)
        else:
            space = base.infer_relative_search_space(study, trial)
        return {name: d for name, d in space.items() if name not in self._fixed_params}

    def sample_relative(
        self, study: Study, trial: FrozenTrial, search_space: dict[str, BaseDistribution]
    ) -> dict[str, Any]:
        return self._base_sampler.sample_relative(study, trial, search_space)

    def sample_independent(
        self,
        study: Study,
        trial: FrozenTrial,
        param_name: str,
        param_distribution: BaseDistribution,
    ) -> Any:
        if param_name in self._fixed_params:
            warn_if_out_of_range(param_name, param_distribution, self._fixed_params[param_name])
            return self._fixed_params[param_name]
        return self._base_sampler.sample_independent(study, trial, param_name, param_distribution)

    def before_trial(self, study: Study, trial: FrozenTrial) -> None:
        self._base_sampler.before_trial(study, trial)

    def after_trial(
        self, study: Study, trial: FrozenTrial, state: TrialState, values: Sequence[float] | None
    ) -> None:
        self._base_sampler.after_trial(study, trial, state, values)

    def reseed_rng(self) -> None:
        self._base_sampler.reseed_rng()
