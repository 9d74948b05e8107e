"""Progress on standard error: a bar on a terminal, and a periodic line otherwise."""

from __future__ import annotations

import sys
import time
from collections.abc import Iterable, Iterator
from typing import TypeVar

from tunad._formats.text import escape_controls
from tunad.cli._terminal import print_stderr

T = TypeVar("T")

_BAR_DELAY_SECONDS = 0.5
_FIRST_LOG_DELAY_SECONDS = 1.0
_LOG_INTERVAL_SECONDS = 5.0


def track_progress(
    items: Iterable[T], label: str, total: int | None, unit: str = "trials"
) -> Iterator[T]:
    if sys.stderr.isatty():
        from tqdm import tqdm

        description = escape_controls(label)
        yield from tqdm(
            items, description, total, leave=False, unit=f" {unit}", delay=_BAR_DELAY_SECONDS
        )
        return
    next_log_time = time.monotonic() + min(_FIRST_LOG_DELAY_SECONDS, _LOG_INTERVAL_SECONDS)
    for done_count, item in enumerate(items):
        if time.monotonic() > next_log_time:
            print_stderr(f"{label}: {done_count:,}{f' of {total:,}' if total else ''} {unit}")
            next_log_time = time.monotonic() + _LOG_INTERVAL_SECONDS
        yield item


def track_output_progress(items: Iterable[T], label: str, total: int) -> Iterable[T]:
    """Track progress only if standard output is redirected; a bar would garble a listing."""
    return items if sys.stdout.isatty() else track_progress(items, label, total)
