"""Decides when a sequence of failed trials stops the run."""

from __future__ import annotations

from tunad.cli._errors import CommandError
from tunad.cli._runner.evaluator import SetupFault
from tunad.v1 import tunad_pb2 as pb

DEFAULT_MAX_FAILURES = 20
# Once the program has given a valid result, an unreadable one may be specific to its point.
_DEFAULT_MAX_UNREADABLE_OUTPUTS = 3


class FailurePolicy:
    def __init__(self, max_failures: int | None, study: pb.Study) -> None:
        """An explicit `max_failures` also applies to unreadable output."""
        self._max_failures = max_failures
        self._has_valid_result = study.progress.complete > 0
        self._failure_count = self._unreadable_count = 0

    def record_trial(self, trial: pb.Trial, setup_fault: SetupFault | None) -> None:
        """Raise CommandError if no further trial should start."""
        cause = trial.failure_message.partition("\n")[0]
        if setup_fault is SetupFault.CANNOT_START:
            raise CommandError(cause)
        if trial.failure in (pb.FAILURE_UNSPECIFIED, pb.FAILURE_INFEASIBLE):
            self._failure_count = self._unreadable_count = 0
            self._has_valid_result = True
        self._failure_count += trial.failure == pb.FAILURE_ERROR
        self._unreadable_count += setup_fault is SetupFault.UNREADABLE_OUTPUT
        max_unreadable_count = self._max_failures or (
            _DEFAULT_MAX_UNREADABLE_OUTPUTS if self._has_valid_result else 1
        )
        if self._unreadable_count >= max_unreadable_count:
            raise CommandError(
                f"stopped at trial {trial.number}: {cause}. Print the result as the last line, or "
                "write it to the file named by TUNAD_RESULT_FILE; --max-failures N tolerates this"
            )
        if self._failure_count >= (self._max_failures or DEFAULT_MAX_FAILURES):
            raise CommandError(
                f"stopped after {self._failure_count} failures in a row (--max-failures); "
                f"the last: {cause}"
            )
