"""Study ids that ascend within a database, and are unlikely to repeat in any other.

A worker may outlive its database and send only a trial id, so a replaced or restored database must
not issue the same study ids again. The n-th study gets a random id from the n-th of a series of
consecutive intervals, whose length is about `_INTERVAL_SCALE / n`. Two databases therefore give
their n-th studies the same id with a probability of about n in 500,000. Trial ids stay below 2**53,
as JSON tools require, for the first 1.8 million studies.
"""

import math
import secrets
from bisect import bisect_right

_INTERVAL_SCALE = 500_000


def _get_interval_start(ordinal: int) -> int:
    return ordinal + int(_INTERVAL_SCALE * math.log(ordinal))


def draw_study_id(ordinal: int) -> int:
    """Return an id for the database's `ordinal`-th study, counted from 1."""
    start = _get_interval_start(ordinal)
    return start + secrets.randbelow(_get_interval_start(ordinal + 1) - start)


def get_study_ordinal(study_id: int) -> int:
    """Invert `draw_study_id`. The result for id 0 is 0."""
    return bisect_right(range(1, study_id + 1), study_id, key=_get_interval_start)
