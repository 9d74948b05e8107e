"""One distribution per parameter, for code that is written for Optuna.

tunad lets a parameter's choices change between trials. Optuna assumes that they never do: its
tools drop such a parameter, and its samplers raise.
"""

from __future__ import annotations

import copy
import dataclasses
import operator
from collections.abc import Iterable, Mapping, Sequence
from itertools import chain, compress, count, repeat
from typing import Any, NamedTuple

from tunad import _codec
from tunad._rpc.trial_cache import NO_TRIALS, TrialList
from tunad._types import FrozenTrial
from tunad._types.frozen_trial import get_shared_distributions, set_shared_distributions
from tunad.distributions import (
    BaseDistribution,
    CategoricalDistribution,
    FloatDistribution,
    IntDistribution,
)

#: A distribution's class name, and whether its scale is logarithmic.
Kind = tuple[str, bool]


@dataclasses.dataclass(frozen=True)
class _Distributions:
    """What the distributions of all trials so far have in common."""

    kinds: dict[str, frozenset[Kind]] = dataclasses.field(default_factory=dict)
    latest_choices: dict[str, CategoricalDistribution] = dataclasses.field(default_factory=dict)
    #: The union of all choices, only for the parameters whose choices have changed.
    unions: dict[str, CategoricalDistribution] = dataclasses.field(default_factory=dict)


class _Snapshot(NamedTuple):
    source: TrialList
    #: The same object as `source.trials`, until a trial needs other distributions.
    unified_trials: list[FrozenTrial]
    distributions: _Distributions
    #: The last dictionary recorded. Trials with the same search space share one.
    last_space: Mapping[str, BaseDistribution] | None


class DistributionUnifier:
    """Gives each categorical parameter of a study the union of its choices in all trials."""

    def __init__(self) -> None:
        # Replaced atomically and never mutated, so threads need no lock.
        self._snapshot = _Snapshot(NO_TRIALS, NO_TRIALS.trials, _Distributions(), None)

    def unify_trials(
        self, source: TrialList, running_trials: Sequence[FrozenTrial] = ()
    ) -> list[FrozenTrial]:
        """Return the trials with unified distributions. The caller must not mutate the list.

        The unions also cover `running_trials`. Only trials that are not the same object as in the
        previous call are processed again.
        """
        old, trials = self._snapshot, source.trials
        numbers = _find_changed_numbers(old.source, source)
        changed = {number: widen_log_ranges(trials[number]) for number in numbers}
        distributions, last_space = old.distributions, old.last_space
        for trial in (*changed.values(), *map(widen_log_ranges, running_trials)):
            if (space := get_shared_distributions(trial)) and space is not last_space:
                if distributions is old.distributions:
                    distributions = _Distributions(*map(dict, vars(distributions).values()))
                _record_distributions(distributions, last_space := space)
        unions, old_unions = distributions.unions, old.distributions.unions
        if unions and any(union is not old_unions.get(name) for name, union in unions.items()):
            changed = dict(enumerate(map(widen_log_ranges, trials)))
        unified: list[FrozenTrial]
        if trials is old.source.trials and not changed:
            unified = old.unified_trials
        elif (
            old.unified_trials is old.source.trials
            and not unions
            and all(trial is trials[number] for number, trial in changed.items())
        ):
            unified = trials
        else:
            unified = old.unified_trials[: len(trials)]
            for number, trial in changed.items():
                unified[number : number + 1] = (_apply_unions(trial, unions),)
        self._snapshot = _Snapshot(source, unified, distributions, last_space)
        return unified

    def unify_running_trial(self, trial: FrozenTrial) -> FrozenTrial:
        """Return one of the `running_trials` of `unify_trials` with unified distributions."""
        return _apply_unions(widen_log_ranges(trial), self._snapshot.distributions.unions)

    def get_changed_names(self) -> set[str]:
        """Return the parameters whose choices, class or scale differ between trials."""
        known = self._snapshot.distributions
        return {*known.unions, *(n for n, kinds in known.kinds.items() if len(kinds) > 1)}

    def has_conflict(self, name: str, distribution: BaseDistribution) -> bool:
        """Return whether a unified trial differs from `distribution` in class, scale or choices."""
        known = self._snapshot.distributions
        if name not in known.kinds:
            return False
        if known.kinds[name] != {get_kind(distribution)}:
            return True
        unified = known.unions.get(name) or known.latest_choices.get(name)
        return unified is not None and not _codec.is_same_distribution(unified, distribution)

    def lacks_latest_choices(self, name: str, distribution: BaseDistribution) -> bool:
        """Return whether the parameter's latest trial has a choice that `distribution` lacks."""
        known = self._snapshot.distributions
        return (
            name in known.unions
            and isinstance(distribution, CategoricalDistribution)
            and not index_choices(known.latest_choices[name]).keys()
            <= index_choices(distribution).keys()
        )

    def __reduce__(self) -> tuple[Any, ...]:
        return DistributionUnifier, ()


def get_kind(distribution: Any) -> Kind:
    """Return the kind of a tunad or Optuna distribution."""
    return type(distribution).__name__, getattr(distribution, "log", False)


def index_choices(distribution: CategoricalDistribution) -> dict[tuple[str, Any], Any]:
    """Return the choices by a key that distinguishes 1, 1.0 and True."""
    return {_codec.get_value_key(choice): choice for choice in distribution.choices}


def widen_log_ranges(trial: FrozenTrial) -> FrozenTrial:
    """Give an enqueued value of 0 or less a linear range: a log range cannot represent it."""
    if "fixed_params" not in trial.system_attrs:
        return trial
    linear_ranges = {
        name: type(distribution)(trial.params[name], distribution.high)  # type: ignore[arg-type]
        for name, distribution in get_shared_distributions(trial).items()
        if isinstance(distribution, FloatDistribution | IntDistribution)
        and distribution.log
        and trial.params[name] <= 0
    }
    return _replace_distributions(trial, linear_ranges)


def _find_changed_numbers(old: TrialList, new: TrialList) -> Iterable[int]:
    if new is old:
        return ()
    if new.base_version is old.version:
        return new.changed_numbers
    return compress(count(), map(operator.is_not, new.trials, chain(old.trials, repeat(None))))


def _record_distributions(
    known: _Distributions, distributions: Mapping[str, BaseDistribution]
) -> None:
    for name, distribution in distributions.items():
        if (kind := get_kind(distribution)) not in (kinds := known.kinds.get(name, ())):
            known.kinds[name] = frozenset((*kinds, kind))
        if not isinstance(distribution, CategoricalDistribution):
            continue
        latest = known.latest_choices.get(name, distribution)
        known.latest_choices[name] = distribution
        if latest is not distribution and not _codec.is_same_distribution(latest, distribution):
            known.unions[name] = _merge_choices(known.unions.get(name, latest), distribution)


def _merge_choices(
    union: CategoricalDistribution, distribution: CategoricalDistribution
) -> CategoricalDistribution:
    """Return the union of both. It has the order of `distribution` if that has every choice."""
    old_choices, new_choices = index_choices(union), index_choices(distribution)
    if old_choices.keys() <= new_choices.keys():
        return distribution
    if new_choices.keys() <= old_choices.keys():
        return union
    return CategoricalDistribution(list((old_choices | new_choices).values()))


def _apply_unions(trial: FrozenTrial, unions: Mapping[str, CategoricalDistribution]) -> FrozenTrial:
    if not unions:
        return trial
    distributions = get_shared_distributions(trial)
    replacements = {
        name: union
        for name, union in unions.items()
        if isinstance(distributions.get(name), CategoricalDistribution)
    }
    return _replace_distributions(trial, replacements)


def _replace_distributions(
    trial: FrozenTrial, replacements: Mapping[str, BaseDistribution]
) -> FrozenTrial:
    if not replacements:
        return trial
    result = copy.copy(trial)
    set_shared_distributions(result, {**get_shared_distributions(trial), **replacements})
    return result
