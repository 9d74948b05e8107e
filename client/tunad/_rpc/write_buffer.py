"""A worker's copy of a running trial, and the messages that store its writes."""

from __future__ import annotations

import time
from collections.abc import Iterable, Mapping
from contextlib import AbstractContextManager, nullcontext
from datetime import datetime
from itertools import islice
from typing import Any

from tunad import _codec
from tunad._rpc.connection import Connection
from tunad._types.frozen_trial import (
    FrozenTrial,
    build_shared_trial,
    constraints_to_system_attrs,
    deep_copy,
)
from tunad._types.trial_state import TrialState
from tunad.distributions import BaseDistribution
from tunad.v1 import tunad_pb2 as pb

# Writes to a younger trial may be deferred: a crash loses little, and an RPC is relatively slow.
_MAX_DEFERRAL_SECONDS = 0.1


class TrialWriteBuffer:
    """Parameters and constraints are append-only, so a count identifies the stored ones.

    The heartbeat thread reads a buffer while the objective writes it.
    """

    fixed_params: Mapping[str, Any] = {}
    #: System attributes that Optuna's code wrote after the trial was lost.
    late_system_attrs: Mapping[str, Any] = {}
    #: Whether a value differs from the proposal's, even if its distribution does not.
    differs_from_proposal = False
    is_finished = False
    #: Of a trial from `ask`: whether the use of a proposed value is one of the `DeferredWrites`.
    defers_proposed_params = False
    #: Held while a heartbeat that carries this buffer's writes is in flight.
    heartbeat_lock: AbstractContextManager[Any] = nullcontext()
    _has_sent_heartbeat = False
    _pending_reports: list[tuple[int, Any]] | None = None
    _stored_param_count = 0
    _stored_constraint_count = 0
    _start_time: datetime | None = None

    def __init__(self, message: pb.Trial, is_deferred: bool) -> None:
        #: Whether writes wait for the next RPC, as in `optimize`, instead of being sent at once.
        self.is_deferred = is_deferred
        self._deferral_deadline = time.monotonic() + _MAX_DEFERRAL_SECONDS
        #: The trial as Ask returned it.
        self.message = message
        #: The values from the service's sampler, or from the worker's `sample_relative`.
        self.space, self.proposal = _codec.decode_point(message)
        self.params: dict[str, Any] = {}
        #: The distributions that the objective passed. Other parameters use the proposal's.
        self.distributions: dict[str, BaseDistribution] = {}
        self.constraints: dict[str, float] = {}
        self.reports: dict[int, Any] = {}
        self.attrs: dict[str, Any] = {}
        self.encoded_attrs: dict[str, str] = {}
        self.pending_attrs: dict[str, str] = {}
        if message.unconfirmed < len(self.proposal):
            self.params = _codec.drop_unconfirmed(self.proposal, message.unconfirmed)
            self._stored_param_count = len(self.params)
        if message.fixed_params:
            self.fixed_params = _codec.decode_values(message.fixed_params)
        if message.user_attrs_json:
            self.attrs = _codec.decode_attrs(message.user_attrs_json)
        if message.constraints or message.reports:
            self.constraints = dict(message.constraints)
            self._stored_constraint_count = len(self.constraints)
            self.reports = _codec.decode_reports(message)

    def get_distribution(self, name: str) -> BaseDistribution:
        return self.distributions.get(name) or self.space.distributions[name]

    def get_start_time(self) -> datetime | None:
        if self._start_time is None and self.message.HasField("start_time"):
            self._start_time = _codec.decode_time(self.message.start_time)
        return self._start_time

    def is_past_deferral_deadline(self) -> bool:
        return time.monotonic() >= self._deferral_deadline

    def has_pending_params(self) -> bool:
        return len(self.params) > self._stored_param_count

    def needs_heartbeat(self) -> bool:
        """Return whether early attributes or worker-sampled values exist only in this process."""
        has_pending_params = self.differs_from_proposal and self.has_pending_params()
        return (
            not self._has_sent_heartbeat
            and (has_pending_params or bool(self.pending_attrs))
            and self.is_past_deferral_deadline()
        )

    def build_heartbeat_update(self) -> pb.TrialUpdate:
        self._has_sent_heartbeat = self._has_sent_heartbeat or self.needs_heartbeat()
        return self.build_update()

    def build_update(self) -> pb.TrialUpdate:
        update = pb.TrialUpdate()
        self.write_update(update)
        return update

    def write_update(self, update: pb.TrialUpdate) -> None:
        """Add the pending writes to `update`. Call `mark_stored` once the service has them."""
        update.trial_id, update.trial_start_time = self.message.id, self.message.start_time
        if self.has_pending_params():
            self._write_params(
                update, islice(self.params.copy().items(), self._stored_param_count, None)
            )
        if len(self.constraints) > self._stored_constraint_count:
            update.constraints.update(self.constraints.copy())
        if self.pending_attrs:
            update.user_attrs_json = _build_json_object(self.pending_attrs.copy())
        if self._pending_reports:
            _codec.add_reports(update, self._pending_reports.copy())

    def add_pending_report(self, step: int, report: Any) -> None:
        if self._pending_reports is None:
            self._pending_reports = []
        self._pending_reports.append((step, report))
        self.reports[step] = report

    def count_writes(self) -> int:
        return len(self.params) + len(self.reports)

    def send(self, connection: Connection, method: str, request: Any) -> Any:
        """Send a request that has the pending writes, so that they need no flush before it."""
        was_deferred = connection.deferred_writes.remove(self)
        try:
            return connection.call(method, request)
        except BaseException:
            if was_deferred:
                connection.defer_writes(self)
            raise

    def mark_stored(self) -> None:
        self._stored_param_count = len(self.params)
        self._stored_constraint_count = len(self.constraints)
        self.pending_attrs, self._pending_reports = {}, None

    def flush(self, connection: Connection) -> None:
        """Send the pending writes."""
        request = pb.UpdateTrialRequest()
        self.write_update(request.update)
        if self.pending_attrs:
            # A heartbeat with an older value of an attribute must not arrive after this request.
            with self.heartbeat_lock:
                pass
        self.send(connection, "UpdateTrial", request)
        self.mark_stored()

    def stop_deferring(self) -> None:
        """Send each later write at once. For a copy of the buffer, which no Tell will read."""
        self.is_deferred, self.heartbeat_lock = False, nullcontext()
        self.defers_proposed_params = False

    def mark_finished(self) -> None:
        self.is_finished, self.is_deferred, self.defers_proposed_params = True, False, False

    def write_result(self, result: pb.Result) -> None:
        """Add every write, stored or not: the trial may have been lost, or rolled back."""
        result.trial_id, result.trial_start_time = self.message.id, self.message.start_time
        params = self.params
        if self.fixed_params or not params or list(params) != self.space.names:
            self._write_params(result, params.items())
        elif self.differs_from_proposal:
            if self.space.has_only_floats and self._has_proposed_distributions():
                self.space.write_floats(params.values(), result)
            else:
                self._write_params(result, params.items())
        if self.constraints:
            constraints = result.constraints
            for name, value in self.constraints.items():
                constraints[name] = value
        if self.reports:
            _codec.add_reports(result, self.reports.items())
        if self.encoded_attrs:
            result.user_attrs_json = _build_json_object(self.encoded_attrs)
        if self.late_system_attrs:
            result.system_attrs_json = _codec.encode_attrs(self.late_system_attrs)

    def _has_proposed_distributions(self) -> bool:
        return not self.distributions or all(
            d == self.space.distributions[name] for name, d in self.distributions.items()
        )

    def _write_params(
        self, target: pb.TrialUpdate | pb.Result, params: Iterable[tuple[str, Any]]
    ) -> None:
        target.space.SetInParent()
        add, values = target.space.params.append, target.params
        for name, value in params:
            distribution = self.distributions.get(name)
            add(
                self.space.params[name]
                if distribution is None
                else _codec.encode_param(name, distribution)
            )
            if type(value) is float:
                values[name].double_value = value
            else:
                _codec.encode_value(value, values[name])

    def freeze(self) -> FrozenTrial:
        system_attrs = _codec.decode_attrs(self.message.system_attrs_json)
        if self.fixed_params:
            system_attrs["fixed_params"] = dict(self.fixed_params)
        if self.constraints:
            system_attrs.update(constraints_to_system_attrs(self.constraints.copy()))
        params, distributions = self.params.copy(), {}
        if params:
            known = self.space.distributions | self.distributions
            distributions = {name: known[name] for name in params}
        trial = build_shared_trial(
            self.message.id,
            self.message.number,
            TrialState.RUNNING,
            None,
            self._start_time or self.get_start_time(),
            None,
            params,
            distributions,
            self.attrs.copy(),
            system_attrs,
            deep_copy(self.reports) if self.reports else {},
        )
        if self.message.HasField("retry_of"):
            trial.retry_of = self.message.retry_of
        return trial

    def __getstate__(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if name != "heartbeat_lock"}

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state)
        self.stop_deferring()


def _build_json_object(encoded_values: Mapping[str, str]) -> str:
    return (
        "{"
        + ",".join(f"{_codec.encode_json(key)}:{value}" for key, value in encoded_values.items())
        + "}"
    )
