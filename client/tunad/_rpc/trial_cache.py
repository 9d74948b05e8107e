"""An incrementally updated copy of a study's trials."""

from __future__ import annotations

from collections.abc import Container, Sequence
from itertools import chain
from typing import Any, NamedTuple

from tunad import _codec
from tunad._bulk import map_without_gc
from tunad._rpc.connection import Connection
from tunad._types import FrozenTrial
from tunad._types.frozen_trial import get_shared_distributions, set_shared_distributions
from tunad.distributions import BaseDistribution, CategoricalDistribution
from tunad.v1 import tunad_pb2 as pb

_ROUND_TRIP_TYPES = {float, str, bool, type(None)}
_UNFINISHED_STATES = (pb.TRIAL_STATE_WAITING, pb.TRIAL_STATE_RUNNING)
# With more changes than this since the last finished trial, try the latest change as anchor first.
_MAX_REFETCH_COUNT = 16


class _Change(NamedTuple):
    """One version of a trial."""

    number: int
    revision: int
    is_finished: bool
    serialized: bytes


class TrialList(NamedTuple):
    """A study's trials by number, and which of them changed since the previous list."""

    trials: list[FrozenTrial]
    #: These identify this list and the previous one, without keeping either alive.
    version: object = None
    base_version: object = None
    changed_numbers: Sequence[int] = ()


NO_TRIALS = TrialList([])


class _Snapshot(NamedTuple):
    trial_list: TrialList
    revision: int
    #: The last change to a finished trial, if there is one, and all later changes, oldest first.
    recent_changes: list[_Change]
    #: Identifies the bounds with which the trials were read.
    constraints_fingerprint: int = 0


class _BoundsChangedError(Exception):
    """The argument is the new `constraints_fingerprint`."""


_EMPTY_SNAPSHOT = _Snapshot(NO_TRIALS, 0, [])


class TrialCache:
    """Fetches only the trials that changed, and restores the objects that JSON cannot represent.

    A database that is restored from a backup issues the same revisions again. So each refresh
    starts at an anchor, a change that is already cached. If the service returns the anchor
    unchanged, both histories agree up to it. Otherwise the cache is reloaded.
    """

    def __init__(self, connection: Connection, study_id: int) -> None:
        self._connection = connection
        self._study_id = study_id
        # Replaced and never mutated, so it needs no lock that a fork could leave held.
        self._snapshot = _EMPTY_SNAPSHOT
        self._read_revision = 0
        # The user's choices that do not survive encoding, by their value key.
        self._choices: dict[tuple[str, Any], Any] = {}
        # In memory only: attributes with no JSON form, by the id of their trial or study.
        self._attrs: dict[int, dict[str, Any]] = {}

    @property
    def has_bounds(self) -> bool:
        """Whether the study had bounds or added constraints at the last `get_trials`."""
        return self._snapshot.constraints_fingerprint != 0

    def get_trials(self) -> list[FrozenTrial]:
        """Return the current trials in order of number. The caller must not mutate the list."""
        return self.get_trial_list().trials

    def get_trial_list(self) -> TrialList:
        snapshot = self._snapshot
        if snapshot.revision == self._connection.peek_revision(self._study_id):
            self._read_revision = snapshot.revision
            return snapshot.trial_list
        while True:
            try:
                trials = self._refresh_trials(snapshot)
            except _BoundsChangedError as error:
                snapshot = _Snapshot(NO_TRIALS, 0, [], *error.args)
            else:
                self._read_revision = self._snapshot.revision
                return trials

    def was_read_at(self, revision: int) -> bool:
        """Return whether the study is in memory, and the last `get_trials` saw this revision."""
        return self._read_revision == revision and self._connection.in_memory

    def add_changes(self, messages: list[pb.Trial]) -> None:
        """Apply the trials in a write's response, if no other change precedes them."""
        snapshot = self._snapshot
        if all(m.revision == snapshot.revision + n for n, m in enumerate(messages, 1)):
            self._apply_changes(snapshot, messages)

    def _refresh_trials(self, snapshot: _Snapshot) -> TrialList:
        changes = snapshot.recent_changes
        if not changes:
            return self._apply_changes(snapshot, self._fetch_changes(snapshot, snapshot.revision))
        if len(changes) > _MAX_REFETCH_COUNT:
            messages = self._fetch_changes(snapshot, changes[-1].revision - 1)
            if messages and _build_change(messages[0]) == changes[-1]:
                return self._apply_changes(snapshot, messages[1:])
        anchor = changes[0]
        messages = self._fetch_changes(snapshot, anchor.revision - 1 if anchor.is_finished else 0)
        if not anchor.is_finished or (messages and _build_change(messages[0]) == anchor):
            numbers = {message.number for message in messages}
            if all(change.number in numbers for change in changes):
                cached = set(changes)
                return self._apply_changes(
                    snapshot,
                    messages,
                    {m.number for m in messages[: len(changes)] if _build_change(m) in cached},
                )
        snapshot = _Snapshot(NO_TRIALS, 0, [], snapshot.constraints_fingerprint)
        return self._apply_changes(snapshot, self._fetch_changes(snapshot, 0))

    def _fetch_changes(self, snapshot: _Snapshot, after_revision: int) -> list[pb.Trial]:
        """Return the trials that changed after this revision, in order of change."""
        request = pb.ListTrialsRequest()
        request.study_id, request.after_revision = self._study_id, after_revision
        request.accept_packed = True
        messages: list[pb.Trial] = []
        while True:
            page = self._connection.list_trials(request)
            if page.constraints_fingerprint != snapshot.constraints_fingerprint:
                raise _BoundsChangedError(page.constraints_fingerprint)
            messages += page.trials[:]
            if not page.more:
                return messages
            request.after_revision = messages[-1].revision

    def _apply_changes(
        self, snapshot: _Snapshot, messages: list[pb.Trial], unchanged: Container[int] = ()
    ) -> TrialList:
        """Store and return the trials of `snapshot`, updated with `messages`."""
        changed = {m.number: m for m in messages if m.number not in unchanged}
        if changed:
            base, numbers = snapshot.trial_list, sorted(changed)
            trials = base.trials.copy()
            decode = self.decode_trial if self._attrs or self._choices else _codec.decode_trial
            decoded = map_without_gc(decode, [changed[number] for number in numbers])
            for number, trial in zip(numbers, decoded, strict=True):
                if number < len(trials):
                    trials[number] = trial
                else:
                    trials.append(trial)
            # Memory cannot be restored from a backup, so it needs no anchor.
            changes = [] if self._connection.in_memory else _list_recent_changes(snapshot, messages)
            trial_list = TrialList(trials, object(), base.version, numbers)
            snapshot = _Snapshot(
                trial_list, messages[-1].revision, changes, snapshot.constraints_fingerprint
            )
        self._snapshot = snapshot
        return snapshot.trial_list

    def decode_trial(self, message: pb.Trial) -> FrozenTrial:
        trial = _codec.decode_trial(message)
        if self._attrs:
            trial.user_attrs.update(self.get_local_attrs(message.id))
        if self._choices:
            distributions = dict(get_shared_distributions(trial))
            for name, distribution in distributions.items():
                if isinstance(distribution, CategoricalDistribution):
                    trial.params[name] = self._restore_choice(trial.params[name])
                    distributions[name] = CategoricalDistribution(
                        [self._restore_choice(choice) for choice in distribution.choices]
                    )
            set_shared_distributions(trial, distributions)
        return trial

    def _restore_choice(self, value: Any) -> Any:
        return self._choices.get(_codec.get_value_key(value), value)

    def register_choices(self, distribution: BaseDistribution) -> None:
        """Keep the choices that encoding would alter, so that decoded trials have the originals."""
        if isinstance(distribution, CategoricalDistribution):
            for choice in distribution.choices:
                if not _survives_round_trip(choice):
                    self._choices[_codec.get_value_key(choice)] = choice

    def encode_attr(self, owner_id: int, key: str, value: Any) -> str:
        """Return `value` as JSON. As in Optuna, an in-memory study accepts any object."""
        try:
            encoded = _codec.encode_attr(key, value)
        except TypeError as error:
            if not self._connection.in_memory:
                raise TypeError(f"attribute {key!r}: {error}") from None
            encoded = _codec.encode_attr(key, f"<{type(value).__name__}>")
            self._attrs.setdefault(owner_id, {})[key] = value
            return encoded
        if owner_id in self._attrs:
            self._attrs[owner_id].pop(key, None)
        return encoded

    def get_local_attrs(self, owner_id: int) -> dict[str, Any]:
        """Return the attributes with no JSON form of the trial or study with this id."""
        return self._attrs.get(owner_id, {})

    def __getstate__(self) -> dict[str, Any]:
        return vars(self) | {"_snapshot": _EMPTY_SNAPSHOT}


def _build_change(message: pb.Trial) -> _Change:
    is_finished = message.state not in _UNFINISHED_STATES
    serialized = message.SerializeToString(deterministic=True)
    return _Change(message.number, message.revision, is_finished, serialized)


def _list_recent_changes(snapshot: _Snapshot, messages: list[pb.Trial]) -> list[_Change]:
    """Return the value of `recent_changes` once `messages` are applied to `snapshot`."""
    latest: dict[int, _Change] = {}
    for change in chain(map(_build_change, reversed(messages)), reversed(snapshot.recent_changes)):
        if latest.setdefault(change.number, change).is_finished:
            break
    return list(reversed(latest.values()))


def _survives_round_trip(choice: Any) -> bool:
    """Return whether decoding gives the same value, or a NumPy scalar's built-in equivalent."""
    if type(choice) is tuple:
        return all(map(_survives_round_trip, choice))
    if type(choice) is int:
        return choice.bit_length() < 64
    return type(choice) in _ROUND_TRIP_TYPES or getattr(choice, "shape", None) == ()
