"""Grid search: the points of a grid, their shuffled order, and which of them still need a trial."""

import hashlib
import heapq
import math
import random
from collections import Counter
from collections.abc import Mapping

from tunad.v1 import tunad_pb2 as pb
from tunad_server.domain import json_text, limits
from tunad_server.domain.errors import InvalidArgumentError
from tunad_server.domain.restrictions import Restrictions
from tunad_server.domain.search_space import Space
from tunad_server.domain.trial import RUNNING, Trial
from tunad_server.domain.values import Value, normalize_number


class Grid:
    """A Cartesian product of axes. A point's index is a mixed-radix number, one digit per axis."""

    def __init__(self, message: pb.Sampler.Grid) -> None:
        limits.SPACE.check(message.ByteSize(), "sampler.grid")
        if not message.axes:
            raise InvalidArgumentError("sampler.grid: give at least one axis")
        params = [
            pb.Param(name=axis.name, categorical=pb.Categorical(choices=axis.values))
            for axis in message.axes
        ]
        self.space = Space.from_message(pb.Space(params=params))
        # Axes and values are sorted, so that workers that list them in any order share one grid.
        self._axes: dict[str, list[Value]] = {}
        # By axis name: the digit of each value's JSON text.
        self._digits: dict[str, dict[str, int]] = {}
        for dimension in sorted(self.space.dimensions, key=lambda dimension: dimension.name):
            entries = sorted({json_text.dump(value): value for value in dimension.choices}.items())
            values = self._axes[dimension.name] = [value for _, value in entries]
            self._digits[dimension.name] = {
                **{json_text.dump(normalize_number(v)): digit for digit, v in enumerate(values)},
                **{text: digit for digit, (text, _) in enumerate(entries)},
            }
        self.key = hashlib.blake2b(json_text.dump(self._axes).encode(), digest_size=8).hexdigest()
        self.size = math.prod(map(len, self._axes.values()))

    def get_point(self, index: int) -> dict[str, Value]:
        point = {}
        for name, values in self._axes.items():
            index, digit = divmod(index, len(values))
            point[name] = values[digit]
        return point

    def drop_inactive_axes(
        self, point: dict[str, Value], restrictions: Restrictions
    ) -> dict[str, Value] | None:
        """Of the points that differ only on inactive axes, all but the first give None."""
        inactive_names = point.keys() & restrictions.find_inactive_names(point)
        if any(point[name] is not self._axes[name][0] for name in inactive_names):
            return None
        return {name: value for name, value in point.items() if name not in inactive_names}

    def fill_inactive_axes(self, params: dict[str, Value], restrictions: Restrictions) -> None:
        """The inverse of `drop_inactive_axes`."""
        for name in self._axes.keys() & restrictions.find_inactive_names(params):
            params[name] = self._axes[name][0]

    def find_index(self, params: Mapping[str, Value]) -> int | None:
        """Return the index of the point that `params` match on every axis, if there is one."""
        index = 0
        for name, digits in reversed(self._digits.items()):
            if name not in params:
                return None
            digit = digits.get(json_text.dump(params[name]))
            if digit is None:
                digit = digits.get(json_text.dump(normalize_number(params[name])))
            if digit is None:
                return None
            index = index * len(self._axes[name]) + digit
        return index


class GridSchedule:
    """Issues a grid's points in shuffled order, and skips those that a trial already covers.

    Any trial at a grid point covers it, whatever its origin, unless it was abandoned. A point
    that violates a parameter constraint is skipped.

    The shuffle is `index = (position * stride + offset) % size`, which is a permutation because the
    stride is coprime to the size. Trials store their position, so the formula must not change.
    """

    def __init__(self, grid: Grid, seed: int, restrictions: Restrictions | None) -> None:
        self._grid, self._seed, self._restrictions = grid, seed, restrictions
        # A stride near the golden section keeps consecutive positions far apart on every axis.
        self._stride = grid.size * 618_033_988_749 // 10**12
        while math.gcd(self._stride, grid.size) != 1:
            self._stride += 1
        self._inverse_stride = pow(self._stride, -1, grid.size)
        self._offset = random.Random(seed).randrange(grid.size)
        self._positions_by_number: dict[int, int] = {}
        self._trial_counts_by_position: Counter[int] = Counter()
        # Every uncovered position below the cursor is in the heap.
        self._cursor = 0
        self._reopened_heap: list[int] = []

    def add(self, trial: Trial) -> None:
        """Record the latest version of a trial."""
        counts = self._trial_counts_by_position
        previous = self._positions_by_number.pop(trial.number, None)
        is_reopened = trial.is_abandoned and not trial.is_cancelled
        if not is_reopened and (position := self._find_position(trial)) is not None:
            self._positions_by_number[trial.number] = position
            counts[position] += 1
        if previous is not None:
            counts[previous] -= 1
            if not counts[previous] and previous < self._cursor:
                heapq.heappush(self._reopened_heap, previous)

    def _find_position(self, trial: Trial) -> int | None:
        if trial.grid_cell:
            key, seed, position = trial.grid_cell
            if key == self._grid.key and seed == self._seed:
                return position
        params = {**trial.get_params(), **(trial.fixed_params or {})}
        if self._restrictions:
            self._grid.fill_inactive_axes(params, self._restrictions)
        index = self._grid.find_index(params)
        if index is None:
            return None
        return (index - self._offset) * self._inverse_stride % self._grid.size

    def find_next_position(self) -> int | None:
        """Return the first position that no trial covers, or None if the grid is exhausted."""
        counts, heap = self._trial_counts_by_position, self._reopened_heap
        while heap and (counts[heap[0]] or self._get_allowed_point(heap[0]) is None):
            heapq.heappop(heap)
        if heap:
            return heap[0]
        skipped_count = 0
        while self._cursor < self._grid.size:
            if not counts[self._cursor]:
                if not self._restrictions or self._get_allowed_point(self._cursor) is not None:
                    return self._cursor
                skipped_count += 1
                limits.GRID_SKIPS.check(skipped_count, "sampler.grid")
            self._cursor += 1
        return None

    def _get_allowed_point(self, position: int) -> dict[str, Value] | None:
        point = self._grid.get_point((position * self._stride + self._offset) % self._grid.size)
        restrictions = self._restrictions
        if restrictions is None:
            return point
        if not restrictions.can_complete(point):
            return None
        return self._grid.drop_inactive_axes(point, restrictions)

    def build_next_trial(self, number: int) -> Trial | None:
        position = self.find_next_position()
        if position is None:
            return None
        point = self._get_allowed_point(position)
        grid_cell = self._grid.key, self._seed, position
        return Trial(number, RUNNING, fixed_params=point, grid_cell=grid_cell)
