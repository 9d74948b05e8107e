"""One trial, as the service and the storage represent it."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, fields
from operator import attrgetter

from tunad.v1 import tunad_pb2 as pb
from tunad_server.domain.constraints import ConstraintSet
from tunad_server.domain.reports import Reports, ValuesByStep
from tunad_server.domain.search_space import EMPTY_SPACE, Space
from tunad_server.domain.values import Value, write_value

IDS_PER_STUDY = 1_000_000_000

WAITING = pb.TRIAL_STATE_WAITING
RUNNING = pb.TRIAL_STATE_RUNNING
COMPLETE = pb.TRIAL_STATE_COMPLETE
PRUNED = pb.TRIAL_STATE_PRUNED
FAILED = pb.TRIAL_STATE_FAILED

_REVOKED_FAILURES = (pb.FAILURE_LOST, pb.FAILURE_CANCELLED)
_STOPPED_FAILURES = (pb.FAILURE_INTERRUPTED, pb.FAILURE_CANCELLED)


@dataclass(slots=True)
class Trial:
    """One version of a trial. It is immutable, as are its fields, once it is in a study.

    A handler modifies a copy and replaces whole fields, so a rejected request needs no rollback.
    """

    number: int
    state: pb.TrialState
    space: Space = EMPTY_SPACE
    # One value for each dimension of the space.
    params: Sequence[Value] = ()
    unconfirmed: int = 0
    # The sampler's prediction for this point. Only the core interprets it.
    prediction: Sequence[float] | None = None
    # With the number, this identifies the Ask, even across a restore that reuses the number.
    start_time: int | None = None
    # Of the Ask that started the trial.
    request_id: str = ""
    lease_seconds: float = 0.0
    # A heartbeat updates only the stored value, so only the storage knows if a lease has expired.
    lease_expires: int | None = None
    revision: int = 0
    finish_time: int | None = None
    values: Sequence[float] = ()
    constraints: Mapping[str, float] | None = None
    reports: Reports | None = None
    user_attrs: str = ""
    system_attrs: str = ""
    failure: pb.Failure = pb.FAILURE_UNSPECIFIED
    failure_message: str = ""
    excluded: bool = False
    retry_of: int | None = None
    # Of a retry: no earlier attempt at its point was lost.
    follows_only_interruptions: bool = False
    fixed_params: Mapping[str, Value] | None = None
    late: pb.Late = pb.LATE_UNSPECIFIED
    # Successive halving: the bracket (-1 outside Hyperband), the value at each rung reached, and
    # the step at which the pruner rejected the trial.
    bracket: int = -1
    rung_values: Sequence[float] = ()
    pruned_at_step: int | None = None
    # The grid's key, the seed of its shuffle, and the position in that shuffle.
    grid_cell: tuple[str, int, int] | None = None
    # Of the latest UpdateTrial requests.
    update_request_ids: Sequence[str] = ()
    # Of a handler's copy: the reports that it has added or replaced. `put_trial` takes them.
    changed_reports: ValuesByStep | None = None
    historic: bool = False
    amendment_of: int | None = None

    def copy(self) -> Trial:
        return Trial(*_get_all_fields(self))

    def get_params(self) -> dict[str, Value]:
        return dict(zip(self.space.names, self.params, strict=True))

    @property
    def confirmed_count(self) -> int:
        return len(self.params) - self.unconfirmed

    @property
    def is_lost(self) -> bool:
        return self.failure == pb.FAILURE_LOST

    @property
    def is_cancelled(self) -> bool:
        return self.failure == pb.FAILURE_CANCELLED

    @property
    def is_revoked(self) -> bool:
        """Whether the service ended the trial while its worker may still be evaluating it."""
        return self.failure in _REVOKED_FAILURES

    @property
    def follows_loss(self) -> bool:
        """Whether an earlier attempt at this trial's point was lost."""
        return self.retry_of is not None and not self.follows_only_interruptions

    @property
    def is_abandoned(self) -> bool:
        """Whether the trial failed for a reason that carries no information about its point.

        Samplers, grids and `max_trials` ignore such a trial. A second loss is not one: the point
        itself has probably killed the worker.
        """
        return self.failure in _STOPPED_FAILURES or (self.is_lost and not self.follows_loss)

    @property
    def state_label(self) -> str:
        if self.is_lost:
            return "lost"
        return pb.TrialState.Name(self.state).removeprefix("TRIAL_STATE_").lower()

    def write_message(
        self, study_id: int, message: pb.Trial, constraint_set: ConstraintSet, pack: bool = False
    ) -> None:
        if pack:
            self.space.write_packed_params(self.params, message)
        else:
            self.space.write_params(self.params, message)
        message.id = study_id * IDS_PER_STUDY + self.number
        message.number = self.number
        message.state = self.state
        message.revision = self.revision
        if self.unconfirmed:
            message.unconfirmed = self.unconfirmed
        if self.start_time is not None:
            message.start_time = self.start_time
        if self.finish_time is not None:
            message.finish_time = self.finish_time
        if self.values:
            message.values.extend(self.values)
        if self.constraints:
            constraints = message.constraints
            for name, value in self.constraints.items():
                constraints[name] = value
        if constraint_set.fingerprint:
            constraint_set.write_excess(self, message)
        if self.reports:
            add = message.reports.add
            for step, values in self.reports.iter_items():
                add(step=step, values=values)
        if self.fixed_params:
            for name, value in self.fixed_params.items():
                write_value(value, message.fixed_params[name])
        if self.user_attrs:
            message.user_attrs_json = self.user_attrs
        if self.system_attrs:
            message.system_attrs_json = self.system_attrs
        if self.failure:
            message.failure = self.failure
            message.failure_message = self.failure_message
        if self.excluded:
            message.excluded = True
        if self.retry_of is not None:
            message.retry_of = self.retry_of
        if self.historic:
            message.historic = True
        if self.amendment_of is not None:
            message.amendment_of = self.amendment_of


_get_all_fields = attrgetter(*(field.name for field in fields(Trial)))
