"""The state of a `Study` object that trials, samplers, pruners and the Optuna bridge share."""

from __future__ import annotations

import functools
import weakref
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, TypeVar

from tunad import _codec
from tunad._codec.restrictions import decode_conditions
from tunad._rpc import Connection
from tunad._rpc.paging import MAX_RESPONSE_BYTES
from tunad._rpc.trial_cache import TrialCache
from tunad._rpc.write_buffer import TrialWriteBuffer
from tunad._types import FrozenTrial, StudyDirection
from tunad.v1 import tunad_pb2 as pb

T = TypeVar("T")


@dataclass(frozen=True)
class SamplerBinding:
    """A sampler, and which of its parts run in the worker."""

    #: The object that the user passed, which may be an Optuna sampler.
    source: Any
    #: `source` as a `tunad.samplers.BaseSampler`.
    sampler: Any
    #: The sampler to name in requests. None selects the study's stored sampler.
    message: pb.Sampler | None
    #: Whether the worker samples the parameters.
    in_worker: bool
    has_before_trial: bool
    has_after_trial: bool
    #: Whether the worker calls any method of the sampler.
    has_hooks: bool
    constraints_func: Callable[[FrozenTrial], Sequence[float]] | None
    #: Raises ValueError if the sampler cannot sample the parameter with this name.
    check_param: Callable[[str], None]


@dataclass(frozen=True)
class PrunerBinding:
    """A pruner, and where it runs."""

    #: The object that the user passed, which may be an Optuna pruner.
    source: Any
    #: `source` as a `tunad.pruners.BasePruner`.
    pruner: Any
    #: The pruner to name in Report requests. None selects the study's stored pruner.
    message: pb.Pruner | None
    #: Whether `should_prune` calls the pruner, instead of returning the last Report's decision.
    in_worker: bool


class StudyContext:
    """The connection, configuration and caches of one `Study` object."""

    def __init__(
        self,
        connection: Connection,
        study: pb.Study,
        sampler_binding: SamplerBinding,
        pruner_binding: PrunerBinding,
    ) -> None:
        self.connection = connection
        self.study_id = study.id
        self.directions = decode_directions(study)
        self.metric_names = decode_metric_names(study)
        self.constraint_names = list(study.constraint_names)
        self.search_space = _codec.decode_space(study.space)
        #: False if `create_study` loaded the study with another space, which `ask` then uses.
        self.follows_stored_space = True
        self.read_restrictions(study)
        self.sampler_binding = sampler_binding
        self.pruner_binding = pruner_binding
        self.trial_cache = TrialCache(connection, study.id)
        #: The trials inside `optimize`, by id. Their buffers are ahead of the service.
        self.running_trials: dict[int, TrialWriteBuffer] = {}
        #: The trials from `ask` that this object has not told, by id, for a `tell` by number. An
        #: id has several if a restored database issued it again.
        self.asked_trials: dict[int, list[TrialWriteBuffer]] = {}
        #: Whether this object has told one of those trials. Until then, it may only hand them out.
        self.tells_own_trials = False
        self._extensions: dict[type, Any] = {}

    @functools.cached_property
    def sampler_trials(self) -> weakref.WeakValueDictionary[int, TrialWriteBuffer]:
        """The live trials, by id, to which a sampler in this worker may add system attributes."""
        return weakref.WeakValueDictionary()

    def get_extension(self, key: type[T], factory: Callable[[], T]) -> T:
        """Return the per-study object of a higher layer. `factory` creates it on first use."""
        extension: T = self._extensions.get(key) or self._extensions.setdefault(key, factory())
        return extension

    def fetch_study(self) -> pb.Study:
        return self.connection.get_study(pb.GetStudyRequest(study_id=self.study_id))

    def refresh_definition(self) -> None:
        """Read the constraint names and the search space, which any client may have updated."""
        study = self.fetch_study()
        self.constraint_names[:] = study.constraint_names
        self.read_restrictions(study)
        if self.follows_stored_space and study.space != _codec.encode_space(self.search_space):
            self.search_space = _codec.decode_space(study.space)

    def read_restrictions(self, study: pb.Study) -> None:
        self.has_parameter_constraints = bool(study.parameter_constraints)
        self.conditions = decode_conditions(study)

    def fetch_trial(self, trial_id: int) -> FrozenTrial:
        message = self.connection.get_trial(pb.GetTrialRequest(trial_id=trial_id))
        return self.trial_cache.decode_trial(message)

    def fill_ask_request(
        self, request: pb.AskRequest, lease_seconds: float, request_id: str
    ) -> None:
        request.study_id = self.study_id
        request.request_id = request_id
        request.lease_seconds = lease_seconds
        request.max_response_bytes = MAX_RESPONSE_BYTES
        request.accept_packed = True
        binding = self.sampler_binding
        if binding.message is not None:
            request.sampler.CopyFrom(binding.message)
        if binding.in_worker:
            request.space.SetInParent()
            if binding.message is None:
                # The stored sampler might be a grid, which would fix the parameter values.
                request.sampler.random.SetInParent()

    def __getstate__(self) -> dict[str, Any]:
        state: dict[str, Any] = vars(self) | {"running_trials": {}, "asked_trials": {}}
        state["tells_own_trials"] = False
        state.pop("sampler_trials", None)
        return state


class ContextOwner:
    """A base class for study objects. Other packages reach the context with `get_context`."""

    def __init__(self, context: StudyContext) -> None:
        self._context = context


def get_context(study: ContextOwner) -> StudyContext:
    return study._context


def decode_directions(study: pb.Study) -> list[StudyDirection]:
    return [
        StudyDirection(objective.direction or pb.DIRECTION_MINIMIZE)
        for objective in study.objectives
    ]


def decode_metric_names(study: pb.Study) -> list[str] | None:
    names = [objective.name for objective in study.objectives]
    return names if any(names) else None
