from __future__ import annotations

import os
import threading
from collections.abc import Iterable, Mapping, Sequence
from types import EllipsisType
from typing import Any

from tunad import _codec
from tunad._codec.constraints import DeclaredConstraints
from tunad._codec.restrictions import Conditions, encode_conditions, encode_parameter_constraints
from tunad._context import StudyContext
from tunad._rpc import Connection, connect
from tunad._rpc.paging import add_trials_in_batches
from tunad._rpc.worker import format_stop_reason, send_results
from tunad._signals import run_critical
from tunad._types.frozen_trial import validate_trial
from tunad.distributions import BaseDistribution, as_distribution
from tunad.exceptions import StudyExhaustedError, UpdateFinishedTrialError
from tunad.pruners import BasePruner
from tunad.pruners._binding import bind_pruner, bind_stored_pruner
from tunad.samplers import BaseSampler
from tunad.samplers._binding import bind_sampler, bind_stored_sampler
from tunad.study import _ask_tell
from tunad.study._ask_tell import TellArguments
from tunad.study._model_queries import ModelQueries
from tunad.study._optimize import run_workers
from tunad.study._progress import logger
from tunad.study._results import Constraints
from tunad.study._run import Callback, Objective, OptimizeRun, get_active_runs
from tunad.study._view import StudyView
from tunad.trial import FrozenTrial, Trial, TrialState
from tunad.v1 import tunad_pb2 as pb


class Study(StudyView, ModelQueries):
    """A handle to a stored study. Get one from `create_study` or `load_study`.

    It may be shared between threads, pickled, and used after a fork.
    """

    def __init__(
        self,
        study_name: str,
        storage: Any,
        sampler: BaseSampler | None = None,
        pruner: BasePruner | None = None,
    ) -> None:
        connection = connect(storage)
        self._initialize(
            connection, connection.get_study(pb.GetStudyRequest(study_name=study_name))
        )
        if sampler is not None:
            self.sampler = sampler
        if pruner is not None:
            self.pruner = pruner

    @classmethod
    def _from_message(cls, connection: Connection, stored: pb.Study) -> Study:
        study = cls.__new__(cls)
        study._initialize(connection, stored)
        return study

    def _initialize(self, connection: Connection, stored: pb.Study) -> None:
        bindings = bind_stored_sampler(stored.sampler), bind_stored_pruner(stored.pruner)
        super().__init__(stored.name, StudyContext(connection, stored, *bindings))

    # Settings

    @property
    def sampler(self) -> BaseSampler:
        """Assigning it affects only this object, from its next trial on."""
        sampler: BaseSampler = self._context.sampler_binding.source
        return sampler

    @sampler.setter
    def sampler(self, sampler: BaseSampler) -> None:
        self._context.sampler_binding = bind_sampler(sampler)

    @property
    def pruner(self) -> BasePruner:
        """Assigning it affects only this object."""
        pruner: BasePruner = self._context.pruner_binding.source
        return pruner

    @pruner.setter
    def pruner(self, pruner: BasePruner) -> None:
        self._context.pruner_binding = bind_pruner(pruner)

    def set_user_attr(self, key: str, value: Any) -> None:
        """Attach any value that has a JSON form, including NumPy's."""
        encoded = self._context.trial_cache.encode_attr(self._study_id, str(key), value)
        self._update(user_attrs_json=f"{{{_codec.encode_json(str(key))}:{encoded}}}")

    def set_metric_names(self, metric_names: list[str]) -> None:
        """Name the objectives, for logs, tables and plots."""
        if isinstance(metric_names, str) or len(metric_names) != len(self._context.directions):
            raise ValueError(
                f"metric_names must list {len(self._context.directions)} name(s), one per objective"
            )
        self._update(objective_names=metric_names)
        self._context.metric_names = list(metric_names)

    @property
    def max_trials(self) -> int | None:
        """The limit on started trials, over all workers. Assigning it changes the stored study."""
        return self._context.fetch_study().max_trials or None

    @max_trials.setter
    def max_trials(self, max_trials: int | None) -> None:
        self.update(max_trials=max_trials)

    @property
    def paused(self) -> bool:
        return self._context.fetch_study().paused

    def update(
        self,
        *,
        search_space: Mapping[str, BaseDistribution] | None = None,
        constraints: DeclaredConstraints | None = None,
        parameter_constraints: Sequence[str] | None = None,
        conditions: Conditions | None = None,
        paused: bool | None = None,
        max_trials: int | EllipsisType | None = ...,
        max_stagnation_trials: int | EllipsisType | None = ...,
    ) -> None:
        """Change the stored study for all workers, atomically. An omitted argument is unchanged.

        `search_space` replaces the declared space. `constraints` changes the bounds of those that
        it names, for finished trials too, and adds the new ones. A limit of None is no limit.
        `parameter_constraints` and `conditions` replace the stored ones.
        """
        changes = _codec.encode_constraints(constraints or ())
        if search_space is not None:
            changes["space"] = _codec.encode_space(search_space)
        if parameter_constraints is not None:
            expressions = encode_parameter_constraints(parameter_constraints)
            changes["parameter_constraint_list"] = {"expressions": expressions}
        if conditions is not None:
            changes["condition_list"] = {"conditions": encode_conditions(conditions)}
        limits = {"max_trials": max_trials, "max_stagnation_trials": max_stagnation_trials}
        for name, limit in limits.items():
            if limit is not ...:
                changes[name] = encode_trial_limit(name, limit)
        stored = self._update(paused=paused, **changes)
        context = self._context
        context.constraint_names[:] = stored.constraint_names
        context.read_restrictions(stored)
        if search_space is not None:
            context.search_space = {name: as_distribution(d) for name, d in search_space.items()}
            context.follows_stored_space = True

    def _update(self, **changes: Any) -> pb.Study:
        request = pb.UpdateStudyRequest(
            study_id=self._study_id, request_id=_codec.generate_request_id(), **changes
        )
        stored: pb.Study = self._context.connection.update_study(request)
        return stored

    # Running trials

    def optimize(
        self,
        func: Objective,
        n_trials: int | None = None,
        timeout: float | None = None,
        n_jobs: int = 1,
        catch: Iterable[type[Exception]] | type[Exception] = (),
        callbacks: Iterable[Callback] | None = None,
        gc_after_trial: bool = False,
        show_progress_bar: bool = False,
    ) -> None:
        """Evaluate `func` until `n_trials`, `timeout` seconds, `stop()` or the study's limit.

        An exception in `func` fails its trial, and is re-raised unless `catch` lists its type.
        `n_jobs` is a number of threads; -1 is one for each processor.
        """
        if any(threading.get_ident() in run.thread_ids for run in get_active_runs(self)):
            raise RuntimeError("optimize cannot be called from inside the same study's optimize")
        if n_jobs < 1 and n_jobs != -1:
            raise ValueError(f"n_jobs must be -1, or 1 or more, not {n_jobs}")
        exception_types = tuple(catch) if isinstance(catch, Iterable) else (catch,)
        if not all(isinstance(item, type) for item in exception_types):
            raise TypeError(f"catch must name exception types, not {catch!r}")
        run = OptimizeRun(
            self,
            func,
            n_trials,
            timeout,
            exception_types,
            list(callbacks or ()),
            gc_after_trial,
            show_progress_bar,
        )
        run_workers(run, (os.cpu_count() or 1) if n_jobs == -1 else n_jobs)
        if run.stop_reason:
            logger.info("Stopped: %s.", format_stop_reason(self.study_name, run.stop_reason))

    def stop(self) -> None:
        """End `optimize` once its running trials finish. For objectives and callbacks."""
        runs = get_active_runs(self)
        if not runs:
            raise RuntimeError("stop() works only while optimize is running")
        for run in runs:
            run.is_stopped = True

    def ask(
        self,
        fixed_distributions: dict[str, BaseDistribution] | None = None,
        *,
        lease_seconds: float | None = None,
    ) -> Trial:
        """Start a trial, which runs until it is told, or has no write for `lease_seconds`.

        Its `params` cover `fixed_distributions`, or else the study's declared search space.
        """
        trials, reason = _ask_tell.ask_trials(self, 1, fixed_distributions, lease_seconds or 0.0)
        if not trials:
            raise StudyExhaustedError(format_stop_reason(self.study_name, reason))
        return trials[0]

    def ask_batch(
        self,
        n_trials: int,
        fixed_distributions: dict[str, BaseDistribution] | None = None,
        *,
        lease_seconds: float | None = None,
    ) -> list[Trial]:
        """Start `n_trials` trials in one call, or fewer if the study is exhausted."""
        if n_trials < 0:
            raise ValueError(f"n_trials must be 0 or more, not {n_trials}")
        return _ask_tell.ask_trials(self, n_trials, fixed_distributions, lease_seconds or 0.0)[0]

    def tell(
        self,
        trial: Trial | int,
        values: float | Sequence[float] | None = None,
        state: TrialState | None = None,
        skip_if_finished: bool = False,
        *,
        constraints: Constraints | None = None,
    ) -> FrozenTrial:
        """Finish a trial. A rejected `tell` leaves it running, and a duplicate one succeeds.

        `constraints` is a dict, or a list in the declared order. If one is violated, `values` may
        be omitted, and the trial fails as infeasible.
        """
        try:
            if skip_if_finished:
                stored = _ask_tell.fetch_current_trial(self, trial)
                if stored.state.is_finished() and stored.failure not in _ask_tell.REVOKED_FAILURES:
                    return stored
            batch = [TellArguments(trial, values, state, constraints)]
            (receipt,) = run_critical(_ask_tell.tell_trials, self, batch, True)
        except (UpdateFinishedTrialError, KeyError) as error:
            if skip_if_finished and isinstance(error, UpdateFinishedTrialError):
                return self._context.fetch_trial(_ask_tell.get_trial_id(self, trial))
            raise _ask_tell.translate_tell_error(error) from None
        return self._context.trial_cache.decode_trial(receipt.trial)

    def tell_batch(
        self,
        trials: Sequence[Trial | int],
        values: Sequence[float | Sequence[float] | None],
        states: Sequence[TrialState | None] | None = None,
        *,
        constraints: Sequence[Constraints | None] | None = None,
    ) -> list[TrialState]:
        """Finish many trials atomically in one call, and return their states."""
        defaults = [None] * len(trials)
        columns = (trials, values, *(defaults if c is None else c for c in (states, constraints)))
        if any(len(column) != len(trials) for column in columns):
            raise ValueError("values, states and constraints need one entry for each trial")
        if not len(trials):
            return []
        try:
            batch = list(map(TellArguments._make, zip(*columns, strict=True)))
            receipts = run_critical(_ask_tell.tell_trials, self, batch, False)
        except (UpdateFinishedTrialError, KeyError) as error:
            raise _ask_tell.translate_tell_error(error) from None
        return [_codec.STATE_FROM_PROTO[receipt.state] for receipt in receipts]

    def retell(self, untold: pb.TellRequest) -> None:
        """Send the `untold` results of a `StorageUnavailableError` again."""
        send_results(self._context.connection, untold)

    # Adding and excluding trials

    def enqueue_trial(
        self,
        params: dict[str, Any],
        user_attrs: dict[str, Any] | None = None,
        skip_if_exists: bool = False,
    ) -> None:
        """Enqueue a point for exactly one worker. Parameters that it omits are sampled."""
        if not isinstance(params, Mapping):
            raise TypeError(f"params must be a dict, not {params!r:.80}")
        trial = pb.Trial(
            fixed_params={name: _codec.encode_value(value) for name, value in params.items()},
            user_attrs_json=_codec.encode_attrs(user_attrs),
        )
        request = pb.AddTrialsRequest(
            study_id=self._study_id,
            trials=[trial],
            skip_if_exists=skip_if_exists,
            request_id=_codec.generate_request_id(),
        )
        self._context.connection.add_trials(request)

    def add_trial(self, trial: FrozenTrial) -> None:
        """Add a trial from `create_trial` or from another study, under the next number."""
        self.add_trials([trial])

    def add_trials(self, trials: Iterable[FrozenTrial]) -> None:
        messages = []
        for trial in trials:
            validate_trial(trial)
            if trial.values is not None and len(trial.values) != len(self._context.directions):
                raise ValueError(
                    f"the study has {len(self._context.directions)} objective(s), "
                    f"but a trial has {len(trial.values)} value(s)"
                )
            messages.append(_codec.encode_trial(trial))
        add_trials_in_batches(self._context.connection, self._study_id, messages)

    def exclude_trial(self, trial: FrozenTrial | Trial | int, excluded: bool = True) -> None:
        """Exclude a finished trial from sampling, pruning and the best trials, or undo that."""
        request = pb.UpdateTrialRequest(
            update=pb.TrialUpdate(trial_id=_ask_tell.get_trial_id(self, trial)),
            excluded=excluded,
            request_id=_codec.generate_request_id(),
        )
        self._context.connection.update_trial(request)


def encode_trial_limit(name: str, limit: int | None) -> int:
    if limit is not None and limit < 1:
        raise ValueError(f"{name} must be 1 or more, or None for no limit, not {limit}")
    return limit or 0
