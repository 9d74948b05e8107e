"""AddTrials: enqueues points and imports trials."""

from tunad.v1 import tunad_pb2 as pb
from tunad_server.domain import json_text, limits
from tunad_server.domain.errors import InvalidArgumentError, LimitExceededError, StudyMismatchError
from tunad_server.domain.trial import RUNNING, WAITING, Trial
from tunad_server.domain.values import read_fixed_params
from tunad_server.study import trial_merge
from tunad_server.study.config import StudyConfig
from tunad_server.study.point_index import compute_point_key
from tunad_server.study.state import StudyState


def add_trials(study: StudyState, request: pb.AddTrialsRequest) -> pb.AddTrialsResponse:
    limits.check_request_id(request.request_id)
    if (record := study.get_idempotency_record(request.request_id)) is not None:
        return _build_response(study, *json_text.parse(record, "request_id"))
    first_number, now = len(study.index.states), study.storage.now()
    limits.BATCH.check(len(request.trials), "trials")
    limits.TRIALS.check(first_number + len(request.trials), "trials")
    if request.HasField("expected_trials") and request.expected_trials != first_number:
        raise StudyMismatchError(
            f"the study has {first_number} trials, not the {request.expected_trials} expected"
        )

    trials = []
    for index, message in enumerate(request.trials):
        try:
            trials.append(build_trial(message, study.config, now))
            if message.HasField("amendment_of") and (
                request.skip_if_exists or not 0 <= message.amendment_of < first_number + index
            ):
                raise InvalidArgumentError("amendment_of: must be an earlier trial's number")
        except (InvalidArgumentError, LimitExceededError) as error:
            raise type(error)(f"trials[{index}]: {error}") from None
    if request.skip_if_exists:
        trials = _drop_existing_points(study, trials)
    for number, trial in enumerate(trials, first_number):
        trial.number = number
        study.put_trial(trial, now)
    if request.request_id:
        record = json_text.dump([first_number, len(trials)])
        study.changes.idempotency_records[request.request_id] = record
    return _build_response(study, first_number, len(trials))


def _build_response(study: StudyState, first_number: int, count: int) -> pb.AddTrialsResponse:
    first_id = study.first_trial_id + first_number
    return pb.AddTrialsResponse(trial_ids=range(first_id, first_id + count))


def build_trial(message: pb.Trial, config: StudyConfig, now: int) -> Trial:
    """Validate `message`, and return it as a trial that has no number yet."""
    trial = Trial(0, message.state or WAITING)
    trial_merge.merge_update(trial, message, config)
    if message.fixed_params:
        trial.fixed_params = fixed_params = read_fixed_params(message.fixed_params)
        if config.space and trial.state == WAITING:
            for dimension in config.space.dimensions:
                if dimension.name in fixed_params:
                    dimension.coerce_value(fixed_params[dimension.name])
    if message.HasField("retry_of"):
        if not 0 <= message.retry_of <= limits.TRIALS.maximum:
            raise InvalidArgumentError("retry_of: must be a trial's number")
        trial.retry_of = message.retry_of
    if message.HasField("start_time"):
        limits.check_timestamp(message.start_time, "start_time")
        trial.start_time = message.start_time
    elif trial.state != WAITING:
        trial.start_time = now
    has_finish_time = message.HasField("finish_time")
    if trial.state in (WAITING, RUNNING):
        if message.values or message.failure or message.excluded or has_finish_time:
            raise InvalidArgumentError(
                "values, failure, excluded and finish_time need a finished state"
            )
    else:
        trial_merge.apply_final_state(trial, message, config)
        limits.check_timestamp(message.finish_time, "finish_time")
        trial.finish_time = message.finish_time if has_finish_time else now
        trial.excluded = message.excluded
    if message.historic or message.HasField("amendment_of"):
        if trial.state <= RUNNING:
            raise InvalidArgumentError("historic and amendment_of need a finished state")
        trial.historic = message.historic
        trial.amendment_of = message.amendment_of if message.HasField("amendment_of") else None
    if message.unconfirmed:
        if message.unconfirmed > len(trial.params) or (
            trial.state > RUNNING and not trial.is_revoked
        ):
            raise InvalidArgumentError(
                "unconfirmed: must count parameters of an unfinished or lost trial"
            )
        trial.unconfirmed = message.unconfirmed
    return trial


def _drop_existing_points(study: StudyState, trials: list[Trial]) -> list[Trial]:
    study.points.add(study.iter_trials_after_revision(study.points.revision))
    new_trials, new_keys = [], set()
    for trial in trials:
        if trial.state == WAITING:
            key = compute_point_key(trial.fixed_params or {})
            if key in new_keys or key in study.points:
                continue
            new_keys.add(key)
        new_trials.append(trial)
    return new_trials
