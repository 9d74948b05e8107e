from __future__ import annotations

from typing import TYPE_CHECKING

from tunad._types import FrozenTrial
from tunad.distributions import BaseDistribution
from tunad.samplers._builtin import BuiltinSampler
from tunad.v1 import tunad_pb2 as pb

if TYPE_CHECKING:
    from tunad.study import Study


class RandomSampler(BuiltinSampler):
    """Samples each parameter uniformly or log-uniformly, independently of the history."""

    def __init__(self, seed: int | None = None) -> None:
        super().__init__(seed, random=pb.Sampler.Random())

    def infer_relative_search_space(
        self, study: Study, trial: FrozenTrial
    ) -> dict[str, BaseDistribution]:
        return {}
