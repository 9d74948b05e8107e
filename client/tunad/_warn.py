"""Warnings that are attributed to the first stack frame outside tunad."""

from __future__ import annotations

import sys
import warnings


def warn(message: str, category: type[Warning] = UserWarning) -> None:
    frame, level = sys._getframe(), 1
    while frame.f_back and frame.f_globals.get("__name__", "").startswith("tunad."):
        frame, level = frame.f_back, level + 1
    warnings.warn(message, category, stacklevel=level)
