"""Timestamps, as microseconds since the Unix epoch."""

from __future__ import annotations

from datetime import datetime, timedelta

_from_timestamp = datetime.fromtimestamp


def encode_time(time: datetime) -> int:
    # An integer number of seconds is exact in a float.
    return int(time.replace(microsecond=0).timestamp()) * 1_000_000 + time.microsecond


def decode_time(microseconds: int) -> datetime:
    """Return a naive local time, as Optuna does."""
    if 0 <= microseconds < 4 * 10**15:
        return _from_timestamp(microseconds / 1e6)
    seconds, remainder = divmod(microseconds, 1_000_000)
    return _from_timestamp(seconds) + timedelta(microseconds=remainder)
