"""Results on disk: one JSON Lines file per optimiser, mode and suite, with a line per problem."""

import json
import math
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from .jobs import Job
from .metrics import Array, Result

CACHE_DIRECTORY = Path(__file__).with_name("cache")


def _encode_values(values: Array) -> Any:
    """JSON has no infinity, so "no feasible result yet" is null."""
    return np.where(np.isinf(values), np.array(None), values).tolist()


def _decode_values(encoded: Any) -> Array:
    return np.nan_to_num(np.array(encoded, float), nan=math.inf)


def _compute_key(job: Job) -> str:
    return f"{job.problem.fingerprint}-{replace(job, max_budget=None).checkpoints[-1]}"


class ResultStore:
    def __init__(self, directory: Path) -> None:
        self._directory = directory
        self._records_by_path: dict[Path, dict[str, Any]] = {}

    def load(self, job: Job) -> Result | None:
        """Return the stored result, with any seed count, unless it is stale or too short."""
        record = self._read_records(job).get(job.problem_name)
        if record is None or record["key"] != _compute_key(job):
            return None
        values = _decode_values(record["values"])
        if values.shape[1] < len(job.checkpoints):
            return None
        median_curve = None
        if "median" in record:
            median_curve = np.repeat(_decode_values(record["median"]), record["run_lengths"])
        return Result(values[:, : len(job.checkpoints)], median_curve)

    def save(self, job: Job, result: Result) -> None:
        record = {
            "problem": job.problem_name,
            "key": _compute_key(job),
            "values": _encode_values(result.checkpoint_values),
        }
        if (curve := result.median_curve) is not None:
            starts = np.flatnonzero(np.r_[True, curve[1:] != curve[:-1]])
            record["median"] = _encode_values(curve[starts])
            record["run_lengths"] = np.diff(starts, append=len(curve)).tolist()
        records = self._read_records(job)
        records[job.problem_name] = record
        lines = (json.dumps(records[name], separators=(",", ":")) for name in sorted(records))
        self._directory.mkdir(parents=True, exist_ok=True)
        # An atomic rename, so that an interruption never leaves a partial file.
        temporary_path = self._get_path(job).with_suffix(".tmp")
        temporary_path.write_text("\n".join(lines) + "\n")
        temporary_path.replace(self._get_path(job))

    def _get_path(self, job: Job) -> Path:
        return self._directory / f"{job.optimizer}.{job.mode}.{job.suite_name}.jsonl"

    def _read_records(self, job: Job) -> dict[str, Any]:
        path = self._get_path(job)
        if path not in self._records_by_path:
            lines = path.read_text().splitlines() if path.exists() else []
            self._records_by_path[path] = {
                record["problem"]: record for record in map(json.loads, lines)
            }
        return self._records_by_path[path]
