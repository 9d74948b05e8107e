"""The points that a study has queued or evaluated, for `skip_if_exists`."""

import hashlib
from collections.abc import Iterable, Mapping
from itertools import islice

from tunad_server.domain import json_text
from tunad_server.domain.trial import RUNNING, Trial
from tunad_server.domain.values import Value, normalize_number


def compute_point_key(point: Mapping[str, Value]) -> bytes:
    """Return a hash that is the same for points that are equal up to rounding error."""
    items = [(name, normalize_number(point[name])) for name in sorted(point)]
    return hashlib.blake2b(json_text.dump(items).encode(), digest_size=16).digest()


class PointIndex:
    """Built on first use, then updated with the trials that changed after `revision`."""

    def __init__(self) -> None:
        self.revision = 0
        self._final_keys: set[bytes] = set()
        # Of trials whose parameters may still change, by number.
        self._provisional_keys: dict[int, bytes] = {}

    def add(self, trials: Iterable[Trial]) -> None:
        for trial in trials:
            self._provisional_keys.pop(trial.number, None)
            confirmed_params = islice(trial.get_params().items(), trial.confirmed_count)
            key = compute_point_key(trial.fixed_params or dict(confirmed_params))
            if trial.fixed_params or trial.state > RUNNING:
                self._final_keys.add(key)
            else:
                self._provisional_keys[trial.number] = key
            self.revision = trial.revision

    def __contains__(self, key: bytes) -> bool:
        return key in self._final_keys or key in self._provisional_keys.values()
