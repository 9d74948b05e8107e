"""The reports of many trials by step, in memory that does not depend on how the steps coincide."""

from array import array
from bisect import bisect_left, bisect_right
from collections import defaultdict
from collections.abc import Sequence

from tunad_server.domain.reports import Reports

# A prime, so that steps at a regular interval spread over all buckets.
_BUCKET_COUNT = 4093


class _Bucket:
    __slots__ = ("steps", "values")

    def __init__(self) -> None:
        # Ascending, with one entry per report. The reports at a step are in insertion order.
        self.steps = array("q")
        self.values = array("d")


_EMPTY_BUCKET = _Bucket()


class StepTable:
    """A hash multimap whose buckets are sorted arrays. An object per step would be 20x larger."""

    def __init__(self, objective_count: int, max_count_per_step: int | None) -> None:
        self._width = objective_count
        self._max_count_per_step = max_count_per_step
        self._buckets: defaultdict[int, _Bucket] = defaultdict(_Bucket)

    def add(self, reports: Reports) -> None:
        width, max_count = self._width, self._max_count_per_step
        for step, values in reports.iter_items():
            bucket = self._buckets[step % _BUCKET_COUNT]
            index = bisect_right(bucket.steps, step)
            bucket.steps.insert(index, step)
            for offset, value in enumerate(values, index * width):
                bucket.values.insert(offset, value)
            if max_count and (oldest := index - max_count) >= 0 and bucket.steps[oldest] == step:
                del bucket.steps[oldest], bucket.values[oldest * width : (oldest + 1) * width]

    def count_reports(self, step: int) -> int:
        steps = self._buckets.get(step % _BUCKET_COUNT, _EMPTY_BUCKET).steps
        return bisect_right(steps, step) - bisect_left(steps, step)

    def get_latest_values(self, step: int, max_count: int) -> Sequence[float]:
        """Return the values of the last `max_count` reports at `step`, concatenated."""
        bucket = self._buckets.get(step % _BUCKET_COUNT, _EMPTY_BUCKET)
        stop = bisect_right(bucket.steps, step)
        start = max(bisect_left(bucket.steps, step), stop - max_count)
        return bucket.values[start * self._width : stop * self._width]
