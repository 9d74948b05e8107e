"""The progress bar, trial lines and summary of a run."""

from __future__ import annotations

from collections import Counter

from tqdm import tqdm

from tunad.cli._tables import format_state, print_trial
from tunad.cli._terminal import print_stderr
from tunad.v1 import tunad_pb2 as pb

_MAX_STDERR_LINES = 5


class RunDisplay:
    def __init__(
        self, study: pb.Study, trial_count: int | None, *, quiet: bool, as_json: bool
    ) -> None:
        self._study, self._quiet, self._as_json = study, quiet, as_json
        self._state_counts: Counter[str] = Counter()
        self._failures: set[pb.Failure] = set()
        bounds = [trial_count] if trial_count else []
        if study.max_trials:
            bounds.append(max(0, study.max_trials - study.progress.counted))
        self._bar = tqdm(total=min(bounds, default=None), unit=" trials", leave=False, disable=None)

    def add_trial(self, trial: pb.Trial) -> None:
        self._state_counts[format_state(trial)] += 1
        self._failures.add(trial.failure)
        self._bar.set_postfix_str(self._format_counts(), refresh=False)
        self._bar.update(trial.failure != pb.FAILURE_INTERRUPTED)
        if self._quiet:
            return
        with tqdm.external_write_mode():
            print_trial(trial, self._study, as_json=self._as_json)
        if stderr_lines := trial.failure_message.splitlines()[1:][-_MAX_STDERR_LINES:]:
            print_stderr(*(f"  {line.expandtabs()}" for line in stderr_lines))

    @property
    def has_only_errors(self) -> bool:
        return self._failures - {pb.FAILURE_INTERRUPTED} == {pb.FAILURE_ERROR}

    def format_summary(self) -> str:
        if not self._state_counts:
            return "no trial was run"
        return f"ran {self._state_counts.total():,} trial(s): {self._format_counts()}"

    def _format_counts(self) -> str:
        return ", ".join(f"{count:,} {state}" for state, count in self._state_counts.most_common())

    def close(self) -> None:
        self._bar.close()
