"""The types that the readers of `tunad import` return and raise."""

from __future__ import annotations

from collections.abc import Iterator
from typing import NamedTuple

from tunad.v1 import tunad_pb2 as pb


class FormatError(Exception):
    """A file is malformed. The message names the location."""


class SourceTrial(NamedTuple):
    #: The file and line, or the study and trial number, for messages.
    location: str
    trial: pb.Trial


class SourceStudy(NamedTuple):
    study: pb.Study
    #: None if the source does not state it.
    trial_count: int | None
    #: Must be consumed before the reader advances to the next study.
    trials: Iterator[SourceTrial]
    warm_start_snapshot: pb.WarmStartSnapshot | None = None
