"""A trial's intermediate values, stored so that one more takes constant time."""

from __future__ import annotations

import math
from array import array
from bisect import bisect_left, bisect_right
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import chain, islice
from typing import TypeAlias

ValuesByStep: TypeAlias = Mapping[int, Sequence[float]]

# The fan-out of the tree that answers `get_min_loss`.
_BLOCK_SIZE = 16


class Reports(ValuesByStep):
    """An immutable mapping from steps to one value per objective.

    Like a dict, it iterates in insertion order. An index is a position in ascending step order.
    Successive versions share append-only arrays, of which each sees a prefix, as Go slices do.
    A change at or before the last step copies the arrays.
    """

    __slots__ = ("_count", "_insertion_order", "_min_loss_trees", "_steps", "_values", "_width")

    def __init__(self, objective_count: int) -> None:
        self._count, self._width = 0, objective_count
        self._steps, self._values = array("q"), array("d")
        # The steps, unless they were inserted in ascending order.
        self._insertion_order: array[int] | None = None
        # By sign: the losses, then level by level the minimum of each full block. Built lazily.
        self._min_loss_trees: dict[float, list[array[float]]] = {}

    @staticmethod
    def from_mapping(values_by_step: ValuesByStep) -> Reports:
        """`values_by_step` must not be empty."""
        return Reports(len(next(iter(values_by_step.values())))).merge(values_by_step)

    def __len__(self) -> int:
        return self._count

    def __iter__(self) -> Iterator[int]:
        return iter((self._insertion_order or self._steps)[: self._count])

    def __getitem__(self, step: int) -> list[float]:
        index = self.count_steps_before(step)
        if index == self._count or self._steps[index] != step:
            raise KeyError(step)
        return self.get_values(index)

    def __eq__(self, other: object) -> bool:
        """Compare bitwise, so that NaN equals itself."""
        if not isinstance(other, Reports) or self._count != other._count:
            return False
        return self._steps is other._steps or self._to_bytes() == other._to_bytes()

    def _to_bytes(self) -> bytes:
        count = self._count
        return self._steps[:count].tobytes() + self._values[: count * self._width].tobytes()

    def iter_items(self) -> Iterator[tuple[int, Sequence[float]]]:
        """Yield what `items` does, if possible without a search for each step."""
        if self._insertion_order:
            return iter(self.items())
        return zip(self, zip(*[iter(self._values)] * self._width, strict=False), strict=False)

    @property
    def last_step(self) -> int:
        return self._steps[self._count - 1]

    def get_step(self, index: int) -> int:
        return self._steps[index]

    def get_values(self, index: int) -> list[float]:
        return self._values[index * self._width : (index + 1) * self._width].tolist()

    def count_steps_before(self, step: int) -> int:
        return bisect_left(self._steps, step, 0, self._count)

    def find_changes(self, update: ValuesByStep) -> dict[int, Sequence[float]]:
        """Return the entries of `update` that are new or have other values."""
        last_step = self.last_step if self._count else -1
        if (
            len(update) >= self._count > 0
            and (new_steps := self._find_appended(update)) is not None
        ):
            return {step: update[step] for step in new_steps}
        return {
            step: values
            for step, values in update.items()
            if step > last_step
            or array("d", values).tobytes() != array("d", self.get(step, ())).tobytes()
        }

    def _find_appended(self, update: ValuesByStep) -> list[int] | None:
        """Return the other steps of `update` if it starts with these reports, as a result does."""
        steps, count = list(update), self._count
        if steps[:count] != self._steps[:count].tolist():
            return None
        values = array("d", chain.from_iterable(islice(update.values(), count)))
        is_same = values.tobytes() == self._values[: count * self._width].tobytes()
        return steps[count:] if is_same else None

    def merge(self, changes: ValuesByStep) -> Reports:
        """Return a version in which `changes` add or replace reports."""
        if not changes:
            return self
        steps, merged = sorted(changes), Reports(self._width)
        if self.count_steps_before(steps[0]) == len(self._steps) and steps == list(changes):
            merged._share_and_append(self, changes)
        else:
            merged._copy_and_insert(self, changes, steps)
        merged._count = len(merged._steps)
        return merged

    def _share_and_append(self, base: Reports, changes: ValuesByStep) -> None:
        self._steps, self._values = base._steps, base._values
        self._insertion_order, self._min_loss_trees = base._insertion_order, base._min_loss_trees
        self._steps.extend(changes)
        self._values.extend(chain.from_iterable(changes.values()))
        if self._insertion_order:
            self._insertion_order.extend(changes)

    def _copy_and_insert(self, base: Reports, changes: ValuesByStep, steps: list[int]) -> None:
        unchanged_count = base.count_steps_before(steps[0])
        self._min_loss_trees = {
            sign: [level[: unchanged_count // _BLOCK_SIZE**i] for i, level in enumerate(tree)]
            for sign, tree in base._min_loss_trees.items()
        }
        start, width = 0, self._width
        for step in steps:
            stop = base.count_steps_before(step)
            self._steps += base._steps[start:stop]
            self._steps.append(step)
            self._values += base._values[start * width : stop * width]
            self._values.extend(changes[step])
            start = bisect_right(base._steps, step, stop, base._count)
        self._steps += base._steps[start : base._count]
        self._values += base._values[start * width : base._count * width]
        order = (base._insertion_order or base._steps)[: base._count]
        order.extend([step for step in changes if step not in base])
        self._insertion_order = None if order == self._steps else order

    def get_min_loss(self, sign: float, start: int, stop: int) -> float:
        """Return the minimum of `sign` times the one value, over the indices `range(start, stop)`.

        It skips NaN, and returns NaN if nothing remains. It takes amortised logarithmic time.
        """
        if stop - start <= 2 * _BLOCK_SIZE:
            return _compute_nan_min([sign * value for value in self._values[start:stop]])
        candidates = array("d")
        for level in self._update_min_loss_tree(sign):
            first_block, end_block = -(-start // _BLOCK_SIZE), stop // _BLOCK_SIZE
            if first_block >= end_block:
                candidates += level[start:stop]
                break
            candidates += level[start : first_block * _BLOCK_SIZE]
            candidates += level[end_block * _BLOCK_SIZE : stop]
            start, stop = first_block, end_block
        return _compute_nan_min(candidates)

    def _update_min_loss_tree(self, sign: float) -> list[array[float]]:
        tree = self._min_loss_trees.setdefault(sign, [array("d")])
        tree[0].extend([sign * value for value in self._values[len(tree[0]) :]])
        depth = 0
        while block_count := len(children := tree[depth]) // _BLOCK_SIZE:
            depth += 1
            if depth == len(tree):
                tree.append(array("d"))
            for block in range(len(tree[depth]), block_count):
                start = block * _BLOCK_SIZE
                tree[depth].append(_compute_nan_min(children[start : start + _BLOCK_SIZE]))
        return tree


def _compute_nan_min(values: Iterable[float]) -> float:
    return min([value for value in values if value == value], default=math.nan)
