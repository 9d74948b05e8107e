from __future__ import annotations

import contextlib
import functools
import time
from collections.abc import Mapping, Sequence
from datetime import datetime
from typing import TYPE_CHECKING, Any

from tunad import _codec
from tunad._codec.restrictions import count_ancestors, is_inactive
from tunad._context import PrunerBinding, SamplerBinding, get_context
from tunad._optuna_loader import get_optuna_storage
from tunad._rpc.deferred_writes import TRIAL_ERRORS
from tunad._rpc.write_buffer import TrialWriteBuffer
from tunad._types.base_trial import (
    BaseTrial,
    Choice,
    as_constraint,
    as_float,
    warn_duplicate_constraint,
    warn_if_out_of_range,
)
from tunad._types.frozen_trial import deep_copy
from tunad._warn import warn
from tunad.distributions import (
    BaseDistribution,
    as_distribution,
    check_distribution_compatibility,
    contains_value,
)
from tunad.exceptions import StorageUnavailableError, UpdateFinishedTrialError
from tunad.v1 import tunad_pb2 as pb

if TYPE_CHECKING:
    from tunad.study import Study

# A write is deferred only if it is certain to be within the service's limits. Any other write is
# sent at once, so that an invalid one fails at the call that supplies it.
_MAX_DEFERRED_NAME_LENGTH = 256
_MAX_DEFERRED_ATTR_LENGTH = 4096
_MAX_DEFERRED_ATTR_COUNT = 200
_MAX_DEFERRED_ATTR_CONTAINERS = 60
_MAX_DEFERRED_CONSTRAINT_COUNT = 1000
_MAX_DEFERRED_SPACE_BYTES = 256 << 10
_MAX_DEFERRED_PARAM_COUNT = 10_000
_MAX_DEFERRED_REPORT_VALUES = 100_000
# A Suggest costs time in proportion to the trial's stored parameters. After this many, the rest are
# sampled without being stored, which keeps a trial with thousands of new parameters linear.
_MAX_STORING_SUGGEST_COUNT = 64

# The suggestion for a parameter that a condition deactivates. None is a valid choice.
_INACTIVE = object()


class Trial(BaseTrial):
    """A running trial, from `Study.optimize` or `Study.ask`."""

    _should_prune = False
    # The pruner, if the last Report said that it is inactive and the study is in memory.
    _inactive_pruner: PrunerBinding | None = None
    _has_large_attr = False
    # Set once the service has replaced the values that Ask proposed.
    _is_proposal_outdated = False
    _unproposed_space_bytes = 0
    _suggest_count = 0
    # The proposed ranges and choices, for the fast paths of `suggest_*`.
    _floats: Mapping[str, tuple[Any, ...]] = {}
    _ints: Mapping[str, tuple[Any, ...]] = {}
    _choices: Mapping[str, tuple[Any, ...]] = {}
    _relative_params: dict[str, Any] | None = None
    _relative_space: dict[str, BaseDistribution] | None = None

    def __init__(self, study: Study, trial_id: int) -> None:
        message = get_context(study).connection.get_trial(pb.GetTrialRequest(trial_id=trial_id))
        self._initialize(study, TrialWriteBuffer(message, is_deferred=False))

    def _initialize(self, study: Study, buffer: TrialWriteBuffer) -> None:
        self.study = study
        self._context = context = get_context(study)
        self._trial_id = buffer.message.id
        self._sampler_binding = context.sampler_binding
        self._buffer = buffer
        self._params = buffer.params
        if not buffer.fixed_params:
            space = buffer.space
            self._proposal = buffer.proposal
            self._floats, self._ints, self._choices = space.floats, space.ints, space.choices

    # Parameters

    def suggest_float(
        self, name: str, low: float, high: float, *, step: float | None = None, log: bool = False
    ) -> float:
        """Return a float from `low` to `high`, inclusive."""
        if self._floats.get(name) == (low, high, step, log) and name not in self._params:
            value: float = self._proposal[name]
            self._params[name] = value
            if not self._buffer.is_deferred:
                self._store_proposed_param(name)
            return value
        return super().suggest_float(name, low, high, step=step, log=log)

    def suggest_int(
        self, name: str, low: int, high: int, *, step: int = 1, log: bool = False
    ) -> int:
        """Return an integer from `low` to `high`, inclusive."""
        if self._ints.get(name) == (low, high, step, log) and name not in self._params:
            value: int = self._proposal[name]
            self._params[name] = value
            if not self._buffer.is_deferred:
                self._store_proposed_param(name)
            return value
        return super().suggest_int(name, low, high, step=step, log=log)

    def suggest_categorical(self, name: str, choices: Sequence[Choice]) -> Choice:
        """Return one of `choices`."""
        proposed, choices = self._choices.get(name), tuple(choices)
        if (
            proposed
            and proposed[1] == tuple(map(type, choices))
            and proposed[0] == choices
            and name not in self._params
        ):
            value: Choice = self._proposal[name]
            self._params[name] = value
            if not self._buffer.is_deferred:
                self._store_proposed_param(name)
            return value
        return super().suggest_categorical(name, choices)

    def _store_proposed_param(self, name: str) -> None:
        if self._buffer.defers_proposed_params:
            self._context.connection.defer_writes(self._buffer)
        else:
            self._flush_or_roll_back(self._params, name)

    def _suggest(self, name: str, distribution: BaseDistribution) -> Any:
        # optuna-integration calls this with Optuna's distributions.
        buffer, distribution = self._buffer, as_distribution(distribution)
        if name in buffer.params:
            return self._get_repeated_value(name, distribution)
        self._check_running()
        if self._is_inactive(name):
            return _get_inactive_value(name, distribution)
        param = _codec.encode_param(name, distribution)
        self._context.trial_cache.register_choices(distribution)
        is_proposed = name in buffer.proposal and not self._is_proposal_outdated
        proposed = buffer.space.distributions[name] if is_proposed else None
        if name in buffer.fixed_params and self._can_use_fixed_value(name, distribution):
            value = _codec.coerce_value(distribution, buffer.fixed_params[name])
            warn_if_out_of_range(name, distribution, value)
        elif proposed is not None and _codec.is_same_distribution(proposed, distribution):
            value = _codec.coerce_value(distribution, buffer.proposal[name])
        else:
            buffer.differs_from_proposal = True
            # The service must see a value that can make its other proposals violate a constraint.
            if distribution.single() and (
                self._sampler_binding.in_worker or not self._context.has_parameter_constraints
            ):
                value = _get_first_value(distribution)
            elif self._sampler_binding.in_worker:
                value = self._sample_in_worker(name, distribution)
            elif self._should_store_suggestion():
                return self._sample_on_server(param, distribution)
            else:
                identity = pb.TrialUpdate(
                    trial_id=self._trial_id, trial_start_time=buffer.message.start_time
                )
                value = self._request_suggestion(identity, param, distribution, peek=1)
        buffer.distributions[name] = distribution
        buffer.params[name] = value
        can_defer = proposed is not None and proposed == distribution
        if not can_defer:
            self._unproposed_space_bytes += param.ByteSize()
            can_defer = (
                _is_plain_name(name)
                and self._unproposed_space_bytes <= _MAX_DEFERRED_SPACE_BYTES
                and len(buffer.distributions) + len(buffer.proposal) <= _MAX_DEFERRED_PARAM_COUNT
            )
        if not (buffer.is_deferred and can_defer):
            self._flush_or_roll_back(buffer.params, name)
        return value

    def _is_inactive(self, name: str) -> bool:
        conditions = self._context.conditions
        return name in conditions and is_inactive(name, conditions, self._params)

    def _can_use_fixed_value(self, name: str, distribution: BaseDistribution) -> bool:
        """An invalid enqueued value is an error, but a retry's is sampled again."""
        try:
            _codec.coerce_value(distribution, self._buffer.fixed_params[name])
        except ValueError as error:
            if self.retry_of is not None:
                return False
            raise ValueError(f"the value enqueued for {name!r} is invalid: {error}") from None
        return True

    def _check_distribution(self, name: str, distribution: BaseDistribution) -> None:
        """Compare `distribution` with the parameter's first one. OptunaHub problems call this."""
        first, distribution = self._buffer.get_distribution(name), as_distribution(distribution)
        if not _codec.is_same_distribution(first, distribution):
            check_distribution_compatibility(first, distribution)
            warn(
                f"Parameter {name!r} was sampled from {first}. It keeps that value, although it "
                f"is now requested with {distribution}.",
                RuntimeWarning,
            )

    def _get_repeated_value(self, name: str, distribution: BaseDistribution) -> Any:
        if _codec.is_same_distribution(self._buffer.get_distribution(name), distribution):
            return _codec.coerce_value(distribution, self._params[name])
        self._check_distribution(name, distribution)
        return self._params[name]

    def _should_store_suggestion(self) -> bool:
        # Only a storing Suggest checks a parameter against a grid or against declared constraints.
        return (
            self._suggest_count < _MAX_STORING_SUGGEST_COUNT
            or not self._buffer.is_deferred
            or bool(self._buffer.fixed_params or self._context.search_space)
        )

    def _sample_on_server(self, param: pb.Param, distribution: BaseDistribution) -> Any:
        buffer = self._buffer
        value = self._request_suggestion(buffer.build_update(), param, distribution, peek=0)
        if value is _INACTIVE:
            value = _get_inactive_value(param.name, distribution)
        else:
            buffer.distributions[param.name], buffer.params[param.name] = distribution, value
        buffer.mark_stored()
        self._suggest_count += 1
        return value

    def _request_suggestion(
        self, update: pb.TrialUpdate, param: pb.Param, distribution: BaseDistribution, peek: int
    ) -> Any:
        binding = self._sampler_binding
        binding.check_param(param.name)
        request = pb.SuggestRequest(
            update=update, space=pb.Space(params=[param]), sampler=binding.message, peek=peek
        )
        connection = self._context.connection
        response = (
            connection.suggest(request)
            if peek
            else self._buffer.send(connection, "Suggest", request)
        )
        if response.proposal_changed:
            self._is_proposal_outdated = True
            self._floats = self._ints = self._choices = {}
        if param.name not in response.params:
            return _INACTIVE
        return _codec.coerce_value(distribution, _codec.decode_value(response.params[param.name]))

    def _sample_in_worker(self, name: str, distribution: BaseDistribution) -> Any:
        relative = self.relative_params
        if name in relative:
            if name not in self.relative_search_space:
                raise ValueError(
                    f"sample_relative returned {name!r}, which is not in the relative search space"
                )
            # The objective may have changed the range or the choices since the earlier trials.
            try:
                if contains_value(
                    distribution, value := _codec.coerce_value(distribution, relative[name])
                ):
                    return value
            except ValueError:
                pass
        sampler = self._sampler_binding.sampler
        sampled = sampler.sample_independent(self.study, self._buffer.freeze(), name, distribution)
        return _codec.coerce_value(distribution, sampled)

    @property
    def relative_search_space(self) -> dict[str, BaseDistribution]:
        """The parameters that the sampler samples jointly."""
        if self._relative_space is None:
            if self._sampler_binding.in_worker:
                sampler = self._sampler_binding.sampler
                space = sampler.infer_relative_search_space(self.study, self._buffer.freeze())
                self._relative_space = {name: as_distribution(d) for name, d in space.items()}
            else:
                shared = self._buffer.space.distributions
                self._relative_space = {name: d.__copy__() for name, d in shared.items()}
        return self._relative_space

    @property
    def relative_params(self) -> dict[str, Any]:
        """The values that the sampler sampled jointly, whether the objective uses them or not."""
        if self._relative_params is None:
            buffer = self._buffer
            if self._sampler_binding.in_worker:
                self._relative_params = self._sampler_binding.sampler.sample_relative(
                    self.study, buffer.freeze(), self.relative_search_space
                )
                self._adopt_as_proposal(self._relative_params)
            else:
                self._relative_params = _codec.decode_point(buffer.message)[1]
        return self._relative_params

    def _adopt_as_proposal(self, params: Mapping[str, Any]) -> None:
        """Let the fast paths of `suggest_*` return the valid numbers of `sample_relative`."""
        buffer = self._buffer
        if buffer.space.names or buffer.fixed_params or buffer.is_finished:
            return
        space = _find_deferrable_ranges(self.relative_search_space)
        if space is None or self._context.conditions or not params:
            return
        proposal: dict[str, Any] = {}
        for name, (low, high, step, _) in space.floats.items():
            if isinstance(value := params.get(name), float) and low <= value <= high and not step:
                proposal[name] = float(value)
        for name, (low, high, step, _) in space.ints.items():
            if type(value := params.get(name)) is int and value in range(low, high + 1, step):
                proposal[name] = value
        buffer.space, buffer.proposal, buffer.differs_from_proposal = space, proposal, True
        self._unproposed_space_bytes += len(space.serialized)
        self._proposal, self._floats, self._ints = proposal, space.floats, space.ints
        if len(proposal) < len(space.names):
            self._floats = {name: space.floats[name] for name in space.floats.keys() & proposal}
            self._ints = {name: space.ints[name] for name in space.ints.keys() & proposal}

    # Constraints, attributes and reports

    def set_constraint(self, key: str, value: float) -> None:
        """Record a constraint, which is satisfied when `value` is 0 or less."""
        number, key, constraints = as_constraint(key, value), str(key), self._buffer.constraints
        self._check_running()
        if key in constraints:
            warn_duplicate_constraint(key)
            return
        constraints[key] = number
        if declared_names := self._context.constraint_names:
            can_defer = key in declared_names
        else:
            can_defer = _is_plain_name(key) and len(constraints) <= _MAX_DEFERRED_CONSTRAINT_COUNT
        if not (self._buffer.is_deferred and can_defer):
            self._flush_or_roll_back(constraints, key)

    def set_user_attr(self, key: str, value: Any) -> None:
        """Attach any value that has a JSON form, including NumPy's.

        Once the trial has run for 0.1 s, the attribute is durable when this returns.
        """
        self._check_running()
        buffer, key, context = self._buffer, str(key), self._context
        encoded = context.trial_cache.encode_attr(self._trial_id, key, value)
        buffer.pending_attrs[key] = encoded
        can_defer = (
            (context.connection.in_memory or not buffer.is_past_deferral_deadline())
            and not self._has_large_attr
            and len(key) + len(encoded) <= _MAX_DEFERRED_ATTR_LENGTH
            and len(buffer.attrs) < _MAX_DEFERRED_ATTR_COUNT
            and encoded.count("[") + encoded.count("{") <= _MAX_DEFERRED_ATTR_CONTAINERS
        )
        if not (buffer.is_deferred and can_defer):
            self._flush_or_roll_back(buffer.pending_attrs, key)
            self._has_large_attr |= len(encoded) > _MAX_DEFERRED_ATTR_LENGTH
        buffer.attrs[key], buffer.encoded_attrs[key] = value, encoded

    def report(self, value: float | Sequence[float], step: int) -> None:
        """Record an intermediate value, or one for each objective, for the pruner."""
        context, buffer = self._context, self._buffer
        objective_count = len(context.directions)
        report: Any
        if objective_count == 1:
            report = as_float(value, "the reported value")
        elif isinstance(value, str) or not hasattr(value, "__len__"):
            raise NotImplementedError(
                f"report a list of {objective_count} values, one per objective"
            )
        else:
            report = [as_float(item, "a reported value") for item in value]  # type: ignore[union-attr]
        try:
            step = int(step)
        except (TypeError, ValueError):
            raise TypeError(f"step must be an integer, not {step!r}") from None
        if step < 0:
            raise ValueError(f"step must be 0 or more, not {step}")
        if step in buffer.reports:
            warn(f"Step {step} is already reported, and keeps its first value.")
            return
        self._check_running()
        connection, binding = context.connection, context.pruner_binding
        if (
            self._inactive_pruner is binding
            # Any other request, which may have completed a trial, has removed the entry.
            and time.monotonic() < connection.deferred_writes.due_times.get(buffer, 0.0)
            and step < 2**63
            and (objective_count == 1 or len(report) == objective_count)
            and (len(buffer.reports) + 1) * objective_count <= _MAX_DEFERRED_REPORT_VALUES
        ):
            buffer.add_pending_report(step, report)
            connection.defer_writes(buffer)
            return
        request = pb.ReportRequest()
        if binding.message is not None:
            request.pruner.CopyFrom(binding.message)
        buffer.write_update(update := request.update)
        _codec.add_reports(update, ((step, report),))
        response = buffer.send(connection, "Report", request)
        self._should_prune = response.should_prune
        buffer.reports[step] = report
        buffer.mark_stored()
        if connection.in_memory and response.pruner_inactive:
            self._inactive_pruner = binding
            connection.defer_writes(buffer)

    def should_prune(self) -> bool:
        """Return whether, given its reports so far, the trial should raise `TrialPruned`."""
        binding = self._context.pruner_binding
        if binding.in_worker:
            should_prune: bool = binding.pruner.prune(self.study, self._buffer.freeze())
            return should_prune
        return self._should_prune

    def _check_running(self) -> None:
        if self._buffer.is_finished:
            raise UpdateFinishedTrialError(f"Trial {self.number} has finished and cannot change.")

    def _flush_or_roll_back(self, items: dict[str, Any], key: str) -> None:
        """Send the pending writes. If that fails, remove the latest one, `items[key]`."""
        try:
            self._buffer.flush(self._context.connection)
        except (ValueError, KeyError, UpdateFinishedTrialError, StorageUnavailableError):
            items.pop(key, None)
            raise

    # Reading

    @property
    def params(self) -> dict[str, Any]:
        return deep_copy(self._params)

    @property
    def distributions(self) -> dict[str, BaseDistribution]:
        return {name: self._buffer.get_distribution(name).__copy__() for name in self._params}

    @property
    def user_attrs(self) -> dict[str, Any]:
        return deep_copy(self._buffer.attrs)

    @property
    def constraints(self) -> dict[str, float]:
        return dict(self._buffer.constraints)

    @property
    def datetime_start(self) -> datetime | None:
        return self._buffer.get_start_time()

    @property
    def number(self) -> int:
        if self._buffer.defers_proposed_params:
            self._prepare_handover()
        return self._trial_id % _codec.IDS_PER_STUDY

    def _prepare_handover(self) -> None:
        """Stop deferring parameters, since another process may now tell the trial."""
        buffer = self._buffer
        if buffer.has_pending_params():
            with contextlib.suppress(*TRIAL_ERRORS):
                buffer.flush(self._context.connection)
        buffer.defers_proposed_params = False

    @property
    def retry_of(self) -> int | None:
        """The number of the lost or interrupted trial that this one retries, or None."""
        message = self._buffer.message
        return message.retry_of if message.HasField("retry_of") else None

    @property
    def storage(self) -> Any:
        """An Optuna storage, in which Optuna's integrations store the trial's attributes."""
        return get_optuna_storage(self.study)

    def __getstate__(self) -> dict[str, Any]:
        if self._buffer.defers_proposed_params:
            self._prepare_handover()
        fast_path_fields = ("_proposal", "_floats", "_ints", "_choices", "_inactive_pruner")
        return {name: value for name, value in vars(self).items() if name not in fast_path_fields}


def _is_plain_name(name: str) -> bool:
    return 0 < len(name) <= _MAX_DEFERRED_NAME_LENGTH and name.isprintable()


def _find_deferrable_ranges(space: Mapping[str, BaseDistribution]) -> _codec.ParsedSpace | None:
    """Return the numeric parameters of `space`, if the service is certain to accept them."""
    try:
        ranges = _codec.parse_ranges(space)
    except (TypeError, ValueError):
        return None
    return ranges if _is_deferrable_space(ranges) else None


@functools.lru_cache(maxsize=64)
def _is_deferrable_space(space: _codec.ParsedSpace) -> bool:
    return (
        len(space.serialized) <= _MAX_DEFERRED_SPACE_BYTES
        and len(space.names) <= _MAX_DEFERRED_PARAM_COUNT // 2
        and all(map(_is_plain_name, space.names))
    )


# The interface for `tunad.study`, which is not part of a trial's public API.


def build_trial(study: Study, buffer: TrialWriteBuffer) -> Trial:
    """Create the `Trial` for an Ask response, without the RPC that the constructor makes."""
    trial = Trial.__new__(Trial)
    trial._initialize(study, buffer)
    return trial


def get_buffer(trial: Trial) -> TrialWriteBuffer:
    return trial._buffer


def get_sampler_binding(trial: Trial) -> SamplerBinding:
    """Return the study's sampler binding as of the trial's start."""
    return trial._sampler_binding


def finish_trial(trial: Trial) -> None:
    """Make further changes to `trial` raise UpdateFinishedTrialError."""
    trial._buffer.mark_finished()
    trial._floats = trial._ints = trial._choices = {}


def call_before_trial(trial: Trial) -> None:
    trial._context.sampler_trials[trial._trial_id] = trial._buffer
    if trial._sampler_binding.has_before_trial:
        trial._sampler_binding.sampler.before_trial(trial.study, trial._buffer.freeze())


def _get_first_value(distribution: BaseDistribution) -> Any:
    fields = vars(distribution)
    return fields["choices"][0] if "choices" in fields else fields["low"]


def _get_inactive_value(name: str, distribution: BaseDistribution) -> Any:
    """Return a constant for an objective that requests a parameter whatever its condition."""
    value = _get_first_value(distribution)
    warn(
        f"Parameter {name!r} was requested in a trial in which its condition does not hold. "
        f"It gets the value {value!r}, which the trial does not record."
    )
    return value


def suggest_all(trial: Trial, distributions: Mapping[str, BaseDistribution]) -> None:
    """Sample every active parameter of `distributions`, and store them together."""
    buffer = trial._buffer
    for name in buffer.space.categorical_names:
        if name in buffer.params and name in distributions:
            buffer.params[name] = _codec.coerce_value(distributions[name], buffer.params[name])
    if buffer.fixed_params:
        for name in buffer.fixed_params.keys() & distributions.keys() & buffer.params.keys():
            warn_if_out_of_range(name, distributions[name], buffer.params[name])
    if distributions.keys() <= buffer.params.keys():
        return
    trial._buffer.is_deferred = True
    try:
        # A parent precedes its children, since its value determines whether they are active.
        conditions = trial._context.conditions
        for name in sorted(distributions, key=lambda name: count_ancestors(name, conditions)):
            if not trial._is_inactive(name):
                trial._suggest(name, distributions[name])
    finally:
        trial._buffer.is_deferred = False
    trial._buffer.flush(trial._context.connection)
