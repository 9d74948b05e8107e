"""Creates many long-lived objects without the garbage collections that this would trigger."""

from __future__ import annotations

import gc
from collections.abc import Callable, Sequence
from typing import TypeVar

T = TypeVar("T")
R = TypeVar("R")

_MIN_ITEM_COUNT = 1000


def map_without_gc(function: Callable[[T], R], items: Sequence[T]) -> list[R]:
    """Apply `function`, which must create no cyclic garbage, with the collector paused.

    Each full collection traverses the program's whole heap, and would find nothing to free here.
    """
    if len(items) < _MIN_ITEM_COUNT or not gc.isenabled():
        return list(map(function, items))
    try:
        gc.disable()
        return list(map(function, items))
    finally:
        gc.enable()
