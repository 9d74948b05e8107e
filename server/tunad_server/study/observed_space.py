"""The smallest search space that covers every distribution that a study has used."""

from __future__ import annotations

from tunad.v1 import tunad_pb2 as pb
from tunad_server.domain import limits
from tunad_server.domain.search_space import Dimension, Space

# Merging distributions in batches keeps the cost off each Tell.
_MAX_UNMERGED_SPACE_COUNT = 256


class ObservedSpace:
    """Each parameter has the union of its choices, or the hull of its ranges.

    If a name changed between a number and a category, its latest kind applies.
    """

    def __init__(self) -> None:
        self._dimensions: dict[str, Dimension] = {}
        # An ordered set.
        self._unmerged_spaces: dict[Space, None] = {}
        self._required_names: set[str] | None = None

    def add(self, space: Space) -> None:
        self._unmerged_spaces[space] = None
        if len(self._unmerged_spaces) > _MAX_UNMERGED_SPACE_COUNT:
            self._merge_spaces()

    def get_space(self, declared_space: Space | None) -> Space:
        """Return the observed parameters, widened to cover `declared_space` too."""
        self._merge_spaces()
        dimensions = self._dimensions.copy()
        for dimension in declared_space.dimensions if declared_space else ():
            if observed := dimensions.get(dimension.name):
                dimensions[dimension.name] = _compute_hull([observed, dimension])
        return Space.from_dimensions(dimensions.values())

    def get_required_names(self) -> frozenset[str]:
        """Return the names of the parameters that every observation has."""
        self._merge_spaces()
        return frozenset(self._required_names or ())

    def _merge_spaces(self) -> None:
        versions: dict[str, dict[Dimension, None]] = {}
        for space in self._unmerged_spaces:
            if self._required_names is None:
                self._required_names = set(space.names)
            self._required_names.intersection_update(space.names)
            for dimension in space.dimensions:
                versions.setdefault(dimension.name, {})[dimension] = None
        self._unmerged_spaces.clear()
        for name, dimensions in versions.items():
            if known := self._dimensions.get(name):
                self._dimensions[name] = _compute_hull([known, *dimensions])
            elif len(self._dimensions) < limits.PARAMS.maximum:
                self._dimensions[name] = _compute_hull(list(dimensions))


def _compute_hull(dimensions: list[Dimension]) -> Dimension:
    """Return a dimension that covers `dimensions`, which share a name. The last is the latest."""
    latest = dimensions[-1]
    if all(dimension is latest for dimension in dimensions):
        return latest
    hull = pb.Param(name=latest.name)
    if latest.choices:
        choices = {
            choice.SerializeToString(): choice
            for dimension in reversed(dimensions)
            for choice in dimension.message.categorical.choices
        }
        hull.categorical.choices.extend(list(choices.values())[: limits.CHOICES.maximum])
        return Dimension.from_message(hull)
    numeric = [dimension for dimension in dimensions if not dimension.choices]
    ranges = [d.message.float_range if d.is_float else d.message.int_range for d in numeric]
    low, high = min(r.low for r in ranges), max(r.high for r in ranges)
    log = ranges[-1].log and low > 0
    if any(dimension.is_float for dimension in numeric):
        hull.float_range.CopyFrom(pb.FloatRange(low=low, high=high, log=log))
    else:
        hull.int_range.CopyFrom(pb.IntRange(low=int(low), high=int(high), log=log))
    return Dimension.from_message(hull)
