"""Selection within a Pareto front."""

from __future__ import annotations

import math
from collections.abc import Sequence


def find_knee_index(front: Sequence[Sequence[float]], maximize: Sequence[bool]) -> int | None:
    """Return the index of the knee point, or None if `front` has fewer than 3 finite points.

    With each objective scaled from 0 (its best on the front) to 1 (its worst), the knee has the
    lowest sum. In two dimensions it is the point farthest from the line between the extremes.
    """
    losses = {
        index: [-x if is_maximized else x for x, is_maximized in zip(point, maximize, strict=True)]
        for index, point in enumerate(front)
        if all(map(math.isfinite, point))
    }
    if len(losses) < 3:
        return None
    extents = [max(column) - min(column) or 1.0 for column in zip(*losses.values(), strict=True)]
    return min(
        losses, key=lambda index: sum(x / e for x, e in zip(losses[index], extents, strict=True))
    )
