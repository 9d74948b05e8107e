"""Search spaces that are inferred from a study's trials, for custom samplers."""

import importlib
from typing import Any

from tunad.search_space.intersection import IntersectionSearchSpace, intersection_search_space

__all__ = ["IntersectionSearchSpace", "intersection_search_space"]


def __getattr__(name: str) -> Any:
    # Optuna exports these two from this package, despite their underscores.
    if name in ("_GroupDecomposedSearchSpace", "_SearchSpaceGroup"):
        return getattr(importlib.import_module(f"{__name__}.group_decomposed"), name)
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
