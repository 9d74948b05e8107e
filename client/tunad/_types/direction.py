from __future__ import annotations

import enum
from typing import Any


class StudyDirection(enum.IntEnum):
    """The values match Optuna's and the protocol's."""

    NOT_SET = 0
    MINIMIZE = 1
    MAXIMIZE = 2


def as_direction(direction: Any) -> StudyDirection:
    # Optuna's members have the same names.
    name = direction.name.lower() if isinstance(direction, enum.IntEnum) else direction
    if name not in ("minimize", "maximize"):
        raise ValueError(f'a direction is "minimize" or "maximize", not {direction!r}')
    return StudyDirection[name.upper()]


def get_single_direction(directions: list[StudyDirection]) -> StudyDirection:
    if len(directions) > 1:
        raise RuntimeError("this study has several objectives; use `directions`")
    return directions[0]
