"""CancelTrials: dequeues waiting trials and ends running ones."""

from tunad.v1 import tunad_pb2 as pb
from tunad_server.domain.trial import FAILED, RUNNING
from tunad_server.handlers.trial_updates import build_state_error, check_trial_batch
from tunad_server.study.state import StudyState


def cancel_trials(study: StudyState, request: pb.CancelTrialsRequest) -> pb.CancelTrialsResponse:
    check_trial_batch(study, request.trial_ids[:], "trial_ids")
    trials = [study.get_trial(trial_id) for trial_id in request.trial_ids]
    for trial in trials:
        if trial.state > RUNNING and not trial.is_cancelled:
            raise build_state_error(trial, "exclude it to discard its result")
    now = study.storage.now()
    for trial in trials:
        if not trial.is_cancelled:
            cancelled = trial.copy()
            cancelled.state, cancelled.failure = FAILED, pb.FAILURE_CANCELLED
            cancelled.start_time = now if trial.start_time is None else trial.start_time
            cancelled.finish_time, cancelled.lease_seconds = now, 0.0
            study.put_trial(cancelled, now)
    return pb.CancelTrialsResponse()
