"""The search space of an Ask when neither the request nor the study declares one."""

from tunad_server.domain import limits
from tunad_server.domain.search_space import EMPTY_SPACE, Dimension, Space

_PERIOD_RESULT_COUNT = 8
# A parameter that n results had is dropped after `_IDLE_PERIOD_COUNTS[n - 1]` periods without it.
# So a rare branch's parameters stay, and a name that each trial invents is soon dropped.
_IDLE_PERIOD_COUNTS = (1, 3, 9, 32)


class InferredSearchSpace:
    """The parameters of recent results, each with its latest distribution, within the limits."""

    def __init__(self) -> None:
        self._dimensions: dict[str, Dimension] = {}
        self._byte_size = 0
        self._spaces_in_period: list[Space] = []
        self._period = 0
        # By name: how many results had it, and the last period in which one did.
        self._usage_by_name: dict[str, tuple[int, int]] = {}
        self._cached_space: Space | None = EMPTY_SPACE

    def add(self, space: Space) -> None:
        """Record the space of one result."""
        spaces = self._spaces_in_period
        if not spaces or space is not spaces[-1]:
            for dimension in space.dimensions:
                if self._dimensions.get(dimension.name) is not dimension:
                    self._set_dimension(dimension)
        spaces.append(space)
        if len(spaces) == _PERIOD_RESULT_COUNT:
            self._end_period()

    def _end_period(self) -> None:
        spaces, usage_by_name = self._spaces_in_period, self._usage_by_name
        self._spaces_in_period = []
        self._period += 1
        for space in set(spaces):
            result_count = spaces.count(space)
            for name in space.indices.keys() & self._dimensions.keys():
                usage_by_name[name] = usage_by_name.get(name, (0,))[0] + result_count, self._period
        for name, (result_count, last_period) in list(usage_by_name.items()):
            idle_count = self._period - last_period
            if idle_count and idle_count >= _IDLE_PERIOD_COUNTS[:result_count][-1]:
                del usage_by_name[name]
                self._byte_size -= self._dimensions.pop(name).byte_size
                self._cached_space = None

    def _set_dimension(self, dimension: Dimension) -> None:
        previous = self._dimensions.get(dimension.name)
        byte_size = self._byte_size + dimension.byte_size - (previous.byte_size if previous else 0)
        dimension_count = len(self._dimensions) + (previous is None)
        if byte_size <= limits.SPACE.maximum and dimension_count <= limits.PARAMS.maximum:
            self._dimensions[dimension.name] = dimension
            self._byte_size, self._cached_space = byte_size, None

    def get_space(self) -> Space:
        if self._cached_space is None:
            self._cached_space = Space.from_dimensions(self._dimensions.values())
        return self._cached_space
