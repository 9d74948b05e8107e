"""Tell: stores results, including duplicates and those of lost or rolled-back trials."""

from collections.abc import Collection

from tunad.v1 import tunad_pb2 as pb
from tunad_server.domain import json_text, limits
from tunad_server.domain.errors import (
    InvalidArgumentError,
    LimitExceededError,
    ServiceError,
    StudyPausedError,
)
from tunad_server.domain.trial import COMPLETE, RUNNING, WAITING, Trial
from tunad_server.handlers.ask import PartialResponse, build_partial_response, start_trials
from tunad_server.handlers.trial_updates import (
    build_rolled_back_error,
    build_state_error,
    check_trial_batch,
)
from tunad_server.study import trial_merge
from tunad_server.study.retries import queue_retry
from tunad_server.study.state import StudyState

# The names of the entries of a `constraint_vector`, in a study that declares none.
_DEFAULT_CONSTRAINT_NAMES = [str(index) for index in range(limits.CONSTRAINTS.maximum)]
# An upper bound for a receipt without a trial or warnings.
_RECEIPT_BYTES = 40


def tell(study: StudyState, request: pb.TellRequest) -> pb.TellResponse | PartialResponse:
    # A slice is much faster than protobuf's iterator.
    results, now = request.results[:], study.storage.now()
    if len(results) > 1:
        check_trial_batch(study, [result.trial_id for result in results], "results")
    outcomes, returned_bytes, return_trials = [], 0, request.return_trials
    vector_length = study.constraint_vector_length
    try:
        for result in results:
            warnings: list[str] = []
            trial, is_new = validate_result(study, result, now, warnings)
            outcomes.append((result, trial, is_new, warnings))
            if return_trials:
                returned_bytes += (
                    trial.space.byte_size + len(trial.user_attrs) + len(trial.system_attrs)
                )
                limits.RETURNED_TRIALS.check(returned_bytes, "return_trials")
    except ServiceError:
        study.constraint_vector_length = vector_length
        raise

    response, receipt_bytes = pb.TellResponse(), _RECEIPT_BYTES * len(outcomes)
    for result, trial, is_new, warnings in outcomes:
        if is_new:
            if trial.late == pb.LATE_NEW_TRIAL:
                trial.number = len(study.index.states)
            study.put_trial(trial, now)
            if trial.failure == pb.FAILURE_INTERRUPTED and result.retry:
                queue_retry(study, trial, now)
        receipt = response.receipts.add()
        receipt.trial_id = study.first_trial_id + trial.number
        receipt.state = trial.state
        receipt.finish_time = trial.finish_time or 0
        if trial.state == COMPLETE and study.config.constraints.is_infeasible(trial):
            receipt.infeasible = True
        if trial.failure or trial.late or not is_new:
            receipt.failure, receipt.late, receipt.repeat = trial.failure, trial.late, not is_new
        if warnings or return_trials:
            receipt.warnings.extend(warnings)
            if return_trials:
                constraints = study.config.constraints
                trial.write_message(study.id, receipt.trial, constraints, request.accept_packed)
            receipt_bytes += receipt.ByteSize()
    if best := study.index.best:
        response.best.number, response.best.value = best
    if request.HasField("next"):
        remainder = _serve_next_ask(study, request.next, response, now, receipt_bytes)
        if remainder is not None:
            return build_partial_response(response.next, remainder, response)
    return response


def _serve_next_ask(
    study: StudyState,
    request: pb.AskRequest,
    response: pb.TellResponse,
    now: int,
    receipt_bytes: int,
) -> pb.AskRequest | None:
    try:
        field = request.WhichOneof("study")
        if field and getattr(request, field) not in (study.id, study.config.message.name):
            raise InvalidArgumentError("next: names another study than the results; omit the study")
        return start_trials(study, request, response.next, now, receipt_bytes)
    except (InvalidArgumentError, LimitExceededError, StudyPausedError) as error:
        response.next_refusal.reason = error.reason
        response.next_refusal.message = error.message
        return None


def validate_result(
    study: StudyState, result: pb.Result, now: int, warnings: list[str]
) -> tuple[Trial, bool]:
    """Return the finished trial that holds `result`, and whether it has yet to be stored."""
    stored = study.find_issued_trial(result)
    if result.failure == pb.FAILURE_LOST:
        raise InvalidArgumentError("failure: only the server marks a trial lost; use interrupted")
    if result.failure == pb.FAILURE_CANCELLED:
        raise InvalidArgumentError("failure: only CancelTrials cancels a trial; use interrupted")
    if stored is None:
        stored = _get_replacement_trial(study, result)
    if stored.state == RUNNING:
        return build_finished_trial(study, stored, result, now, warnings), True
    if stored.state == WAITING:
        raise build_state_error(stored, "ask for it first")
    if stored.is_revoked:
        if (number := study.index.late_result_numbers.get(stored.number)) is not None:
            stored = study.get_trial(study.first_trial_id + number)
        elif result.failure == pb.FAILURE_INTERRUPTED and not result.values:
            # The interruption adds nothing to the loss, and must not consume the retry.
            return stored, False
        elif stored.is_cancelled and result.state == pb.TRIAL_STATE_PRUNED:
            # Report told the worker to stop.
            return stored, False
        else:
            return _build_late_trial(study, stored, result, now, warnings), True
    if not _is_duplicate_result(study, stored, result, warnings):
        raise build_state_error(stored, "this result differs from the stored one")
    return stored, False


def _get_replacement_trial(study: StudyState, result: pb.Result) -> Trial:
    """Return the trial that stands in for one that the study no longer has.

    It is new and unstored, unless an earlier attempt of this request has stored it.
    """
    if not result.self_contained:
        raise build_rolled_back_error(result)
    limits.check_timestamp(result.trial_start_time, "trial_start_time")
    request_id = f"rolled-back/{result.trial_id}/{result.trial_start_time}"
    number = study.index.trial_numbers_by_request_id.get(request_id)
    if isinstance(number, int):
        return study.get_trial(study.first_trial_id + number)
    start_time = result.trial_start_time
    return Trial(0, RUNNING, start_time=start_time, request_id=request_id, late=pb.LATE_NEW_TRIAL)


def build_finished_trial(
    study: StudyState, stored: Trial, result: pb.Result, now: int, warnings: list[str] | None = None
) -> Trial:
    trial, config = stored.copy(), study.config
    if trial_merge.merge_update(trial, result, config, warnings):
        trial_merge.drop_unconfirmed_params(trial)
    trial.unconfirmed = 0
    if result.constraint_vector:
        if result.constraints:
            raise InvalidArgumentError("give constraints by name or as constraint_vector, not both")
        constraints = _name_constraints(study, trial, result.constraint_vector[:])
        trial_merge.merge_constraints(trial, constraints, config)
    trial_merge.apply_final_state(trial, result, config)
    trial.finish_time = now
    return trial


def _name_constraints(study: StudyState, trial: Trial, vector: list[float]) -> dict[str, float]:
    names: Collection[str] = study.config.constraints.names
    if len(vector) != len(names):
        # The worker may not know the constraints that were added after its Ask.
        required_names = study.config.constraints.get_required_names(trial)
        if len(vector) > len(names) or len(vector) < len(required_names):
            names = required_names
        else:
            names = list(names)[: len(vector)]
    if not names:
        limits.CONSTRAINTS.check(len(vector), "constraint_vector")
        study.constraint_vector_length = study.constraint_vector_length or len(vector)
    expected_length = len(names) or study.constraint_vector_length
    if len(vector) != expected_length:
        source = "the study declares" if names else "earlier results had"
        raise InvalidArgumentError(
            f"constraint_vector: {len(vector)} given, but {source} {expected_length}"
        )
    return dict(zip(names or _DEFAULT_CONSTRAINT_NAMES, vector, strict=False))


def _build_late_trial(
    study: StudyState, lost: Trial, result: pb.Result, now: int, warnings: list[str]
) -> Trial:
    """Return the trial for a lost trial's result: its retry if that is waiting, else a new one."""
    attempt = lost.copy()
    attempt.failure, attempt.failure_message = pb.FAILURE_UNSPECIFIED, ""
    trial = build_finished_trial(study, attempt, result, now, warnings)
    trial.retry_of, trial.follows_only_interruptions = lost.number, False
    trial.request_id, trial.rung_values, trial.excluded = "", (), False
    index = study.index
    retry = index.unfinished_trials.get(index.retry_numbers.get(lost.number, -1))
    if retry is not None and retry.state == WAITING:
        trial.number, trial.late = retry.number, pb.LATE_COMPLETED_RETRY
    else:
        trial.late = pb.LATE_NEW_TRIAL
    return trial


def _is_duplicate_result(
    study: StudyState, stored: Trial, result: pb.Result, warnings: list[str]
) -> bool:
    """Merging is idempotent, so a duplicate is a result that would change nothing."""
    vector_length = study.constraint_vector_length
    try:
        merged = build_finished_trial(study, stored, result, 0, warnings)
    except (InvalidArgumentError, LimitExceededError):
        return False
    finally:
        study.constraint_vector_length = vector_length
    return _get_comparison_key(merged) == _get_comparison_key(stored)


def _get_comparison_key(trial: Trial) -> tuple[object, ...]:
    # JSON text makes NaN equal to itself.
    numbers = trial.params, trial.values, trial.constraints or None
    texts = json_text.dump(numbers), trial.user_attrs, trial.system_attrs
    return trial.state, trial.failure, trial.space, trial.reports, texts
