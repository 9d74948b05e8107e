"""The base class and option validation of the samplers that run in the service."""

from __future__ import annotations

import operator
import os
from typing import TYPE_CHECKING, Any

from tunad import _codec
from tunad._context import get_context
from tunad._types import FrozenTrial
from tunad.distributions import BaseDistribution, as_distribution
from tunad.samplers._base import BaseSampler
from tunad.search_space import IntersectionSearchSpace
from tunad.v1 import tunad_pb2 as pb

if TYPE_CHECKING:
    from tunad.study import Study


class BuiltinSampler(BaseSampler):
    """The options of a sampler that the service implements.

    A study calls the three sampling methods only if a subclass overrides one of them. They let a
    custom sampler delegate to the service, with Suggest requests that store no value (`peek`).
    """

    def __init__(self, seed: int | None, **kind: Any) -> None:
        if seed is not None and not 0 <= operator.index(seed) < 2**64:
            raise ValueError(f"seed must be from 0 to 2**64 - 1, not {seed}")
        self._options = pb.Sampler(seed=seed, **kind)
        # The latest trial's id and its number of Suggest requests, which seeds the next one.
        self._request_counter = (-1, 0)

    def _get_message(self) -> pb.Sampler:
        return self._options

    def infer_relative_search_space(
        self, study: Study, trial: FrozenTrial
    ) -> dict[str, BaseDistribution]:
        intersection = get_context(study).get_extension(
            IntersectionSearchSpace, IntersectionSearchSpace
        )
        space = intersection.calculate(study)
        return {name: d for name, d in space.items() if not d.single()}

    def sample_relative(
        self, study: Study, trial: FrozenTrial, search_space: dict[str, BaseDistribution]
    ) -> dict[str, Any]:
        return self._request_values(study, trial, search_space) if search_space else {}

    def sample_independent(
        self,
        study: Study,
        trial: FrozenTrial,
        param_name: str,
        param_distribution: BaseDistribution,
    ) -> Any:
        return self._request_values(study, trial, {param_name: param_distribution})[param_name]

    def _request_values(
        self, study: Study, trial: FrozenTrial, space: dict[str, BaseDistribution]
    ) -> dict[str, Any]:
        space = {name: as_distribution(distribution) for name, distribution in space.items()}
        if self._options.HasField("seed"):
            latest_trial_id, count = self._request_counter
            peek = count + 1 if latest_trial_id == trial._trial_id else 1
            self._request_counter = trial._trial_id, peek
        else:
            peek = int.from_bytes(os.urandom(7), "little") + 1
        context = get_context(study)
        buffer = context.running_trials.get(trial._trial_id)
        request = pb.SuggestRequest(
            update=buffer.build_update() if buffer else {"trial_id": trial._trial_id},
            space=_codec.encode_space(space),
            sampler=self._options,
            peek=peek,
        )
        values = context.connection.suggest(request).params
        return {
            name: _codec.coerce_value(distribution, _codec.decode_value(values[name]))
            for name, distribution in space.items()
        }


def reject_options(class_name: str, **options: object) -> None:
    """Raise a ValueError that names each option whose value in `options` is true."""
    if names := [name for name, value in options.items() if value]:
        raise ValueError(
            f"tunad's {class_name} does not support {', '.join(names)}. Omit it, or pass "
            f"optuna.samplers.{class_name}, which then runs in the worker."
        )


def check_at_least(minimum: float, **options: float | None) -> None:
    for name, value in options.items():
        if value is not None and not value >= minimum:
            raise ValueError(f"{name} must be {minimum} or more, not {value}")
