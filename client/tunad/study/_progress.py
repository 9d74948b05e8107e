"""The output of `optimize`: a log line for each trial, and the progress bar."""

from __future__ import annotations

import time
from typing import Any

from tunad import _codec
from tunad._context import get_context
from tunad._warn import warn
from tunad.logging import get_logger
from tunad.trial import Trial
from tunad.trial._trial import get_buffer
from tunad.v1 import tunad_pb2 as pb

logger = get_logger("tunad.study")


def log_result(
    trial: Trial, result: pb.Result, response: pb.TellResponse, error: Exception | None
) -> None:
    receipt, params = response.receipts[0], get_buffer(trial).params
    subject = f"Trial {trial.number}"
    if receipt.late:
        subject += f" (late, so stored as trial {receipt.trial_id % _codec.IDS_PER_STUDY})"
    if receipt.state == pb.TRIAL_STATE_PRUNED:
        logger.info("%s pruned.", subject)
    elif receipt.failure == pb.FAILURE_INFEASIBLE and error is None:
        logger.info("%s is infeasible, and has no value, with parameters: %s.", subject, params)
    elif receipt.state == pb.TRIAL_STATE_FAILED:
        cause = result.failure_message or "another client finished it"
        logger.warning("%s failed with parameters: %s: %s.", subject, params, cause, exc_info=error)
    else:
        values: Any = list(result.values)
        if names := get_context(trial.study).metric_names:
            values = dict(zip(names, values, strict=False))
        elif len(values) == 1:
            values = values[0]
        noun = "value" if len(result.values) == 1 else "values"
        line = f"{subject} finished with {noun}: {values} and parameters: {params}."
        if receipt.infeasible:
            line += " It is infeasible."
        if response.HasField("best"):
            line += f" Best is trial {response.best.number} with value: {response.best.value}."
        logger.info(line)


class ProgressBar:
    """Counts trials, or seconds if only `timeout` is set."""

    def __init__(self, n_trials: int | None, timeout: float | None) -> None:
        from tqdm.auto import tqdm

        self._start = time.monotonic() if n_trials is None else None
        if n_trials is None:
            self._bar = tqdm(total=timeout, bar_format="{l_bar}{bar}| {elapsed} of {total:.0f} s")
        else:
            self._bar = tqdm(total=n_trials)

    @classmethod
    def create(cls, n_trials: int | None, timeout: float | None) -> ProgressBar | None:
        if n_trials is None and timeout is None:
            warn("show_progress_bar has no effect without n_trials or timeout.")
            return None
        return cls(n_trials, timeout)

    def update(self, response: pb.TellResponse) -> None:
        if response.HasField("best"):
            best = f"Best trial: {response.best.number}. Best value: {response.best.value:.6g}"
            self._bar.set_description(best, refresh=False)
        if self._start is None:
            self._bar.update()
        else:
            self._bar.update(
                min(time.monotonic() - self._start, self._bar.total or 0) - self._bar.n
            )

    def close(self) -> None:
        self._bar.close()
