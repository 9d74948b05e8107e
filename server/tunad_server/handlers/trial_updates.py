"""Report, Heartbeat and UpdateTrial: changes to a trial between its Ask and its Tell."""

from contextlib import suppress

from tunad.v1 import tunad_pb2 as pb
from tunad_server.algorithms.pruners import is_pruner_inactive
from tunad_server.domain import limits
from tunad_server.domain.errors import (
    InvalidArgumentError,
    LimitExceededError,
    ServiceError,
    TrialFinishedError,
    TrialNotFoundError,
    TrialStateError,
)
from tunad_server.domain.trial import FAILED, IDS_PER_STUDY, RUNNING, WAITING, Trial
from tunad_server.study.state import StudyState
from tunad_server.study.trial_merge import merge_update

# How many of a trial's latest UpdateTrial requests are recognised when they are retried.
_UPDATE_REQUEST_ID_COUNT = 4


def build_state_error(trial: Trial, cause: str) -> ServiceError:
    if trial.state > RUNNING:
        message = f"trial {trial.number} has finished ({trial.state_label}); {cause}"
        return TrialFinishedError(message)
    return TrialStateError(f"trial {trial.number} is {trial.state_label}; {cause}")


def build_rolled_back_error(message: pb.Result | pb.TrialUpdate) -> ServiceError:
    return TrialNotFoundError(
        message.trial_id,
        f"and start time {message.trial_start_time}; the database may have been restored",
    )


def get_updated_trial(study: StudyState, update: pb.TrialUpdate) -> Trial:
    """Return the trial that `update` identifies, or a lost placeholder if it was rolled back."""
    return study.find_issued_trial(update) or Trial(
        update.trial_id - study.first_trial_id, FAILED, failure=pb.FAILURE_LOST
    )


def get_running_or_lost_trial(study: StudyState, update: pb.TrialUpdate) -> Trial:
    trial = get_updated_trial(study, update)
    if trial.state != RUNNING and not trial.is_revoked:
        raise build_state_error(trial, "this call needs a running trial")
    return trial


def check_trial_batch(study: StudyState, trial_ids: list[int], field: str) -> None:
    limits.BATCH.check(len(trial_ids), field)
    if not min(trial_ids) // IDS_PER_STUDY == max(trial_ids) // IDS_PER_STUDY == study.id:
        raise InvalidArgumentError(f"{field}: the trials must belong to one study")
    if len(set(trial_ids)) < len(trial_ids):
        raise InvalidArgumentError(f"{field}: a trial is listed twice")


def report(study: StudyState, request: pb.ReportRequest) -> pb.ReportResponse:
    update, index = request.update, study.index.reports
    trial = get_running_or_lost_trial(study, update).copy()
    merge_update(trial, update, study.config)
    (pruner, pruner_message), reports = study.config.get_pruner(request), trial.reports
    response = pb.ReportResponse()
    if reports and pruner(index, trial, reports, reports.last_step):
        response.should_prune = True
    if trial.is_revoked:
        response.lost = True
        response.should_prune |= trial.is_cancelled
    else:
        study.put_trial(trial, study.storage.now())
        response.pruner_inactive = is_pruner_inactive(pruner_message, index)
    return response


def heartbeat(study: StudyState, request: pb.HeartbeatRequest) -> pb.HeartbeatResponse:
    check_trial_batch(study, [update.trial_id for update in request.updates], "updates")
    stored_trials = [get_updated_trial(study, update) for update in request.updates]
    response, now = pb.HeartbeatResponse(), study.storage.now()
    for stored, update in zip(stored_trials, request.updates, strict=True):
        if stored.is_lost:
            response.lost_trial_ids.append(update.trial_id)
        elif stored.is_cancelled:
            response.cancelled_trial_ids.append(update.trial_id)
        elif stored.state == RUNNING:
            study.renew_lease(stored, now)
            with suppress(InvalidArgumentError, LimitExceededError):
                trial = stored.copy()
                merge_update(trial, update, study.config)
                if trial != stored:
                    study.put_trial(trial, now)
    return response


def update_trial(study: StudyState, request: pb.UpdateTrialRequest) -> pb.UpdateTrialResponse:
    limits.check_request_id(request.request_id)
    stored = get_updated_trial(study, request.update)
    if request.request_id in stored.update_request_ids:
        return pb.UpdateTrialResponse(claimed=request.claim, lost=stored.is_lost)
    trial, now = stored.copy(), study.storage.now()
    if request.request_id:
        request_ids = [*stored.update_request_ids, request.request_id]
        trial.update_request_ids = request_ids[-_UPDATE_REQUEST_ID_COUNT:]
    if request.HasField("excluded"):
        _set_excluded(study, trial, request)
        return pb.UpdateTrialResponse(lost=trial.is_lost)
    if stored.state > RUNNING and not stored.is_revoked:
        raise build_state_error(stored, "it cannot change")
    merge_update(trial, request.update, study.config)
    if stored.is_revoked:
        return pb.UpdateTrialResponse(lost=True)
    if request.claim:
        if stored.state != WAITING or study.get_stop_reason():
            return pb.UpdateTrialResponse()
        trial.state, trial.start_time = RUNNING, now
    study.put_trial(trial, now)
    return pb.UpdateTrialResponse(claimed=request.claim)


def _set_excluded(study: StudyState, trial: Trial, request: pb.UpdateTrialRequest) -> None:
    update_fields = {field.name for field, _ in request.update.ListFields()}
    if request.claim or update_fields - {"trial_id", "trial_start_time"}:
        raise InvalidArgumentError("excluded: cannot be combined with another change")
    if study.find_issued_trial(request.update) is None:
        raise build_rolled_back_error(request.update)
    if trial.state <= RUNNING:
        raise build_state_error(trial, "only a finished trial can be excluded")
    if trial.excluded != request.excluded:
        trial.excluded = request.excluded
        study.put_exclusion(trial)
