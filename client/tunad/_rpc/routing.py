"""Selects the replica for a request, so that all workers of a study use the same one.

Any replica can serve any request, but two that share a study must read each other's commits.
"""

from __future__ import annotations

import functools
import hashlib
from typing import Any

from tunad._codec import IDS_PER_STUDY


def get_study_id(method: str, request: Any) -> int:
    """Return the id of the study that `request` refers to, or 0 if it has none."""
    if method == "Tell" and not request.results:
        return int(request.next.study_id)
    if method == "Tell":
        trial_id = request.results[0].trial_id
    elif method == "Heartbeat" and request.updates:
        trial_id = request.updates[0].trial_id
    elif method == "CancelTrials" and request.trial_ids:
        trial_id = request.trial_ids[0]
    elif method in ("Suggest", "Report", "UpdateTrial"):
        trial_id = request.update.trial_id
    else:
        return getattr(request, "study_id", 0)
    return int(trial_id // IDS_PER_STUDY)


@functools.lru_cache(maxsize=4096)
def select_host_index(hosts: tuple[tuple[str, int], ...], study_id: int) -> int:
    """Return an index into `sorted(hosts)`, by rendezvous hashing.

    Adding or removing a host moves only the studies that it gains or loses.
    """
    scores = [
        hashlib.blake2b(f"{host}:{port}/{study_id}".encode()).digest()
        for host, port in sorted(hosts)
    ]
    return scores.index(max(scores))
