"""GetTrial, ListTrials and GetBestTrials. Only the last needs the study in memory."""

from bisect import bisect_left
from collections.abc import Iterable

from tunad.v1 import tunad_pb2 as pb
from tunad_server.domain import limits
from tunad_server.domain.constraints import ConstraintSet, get_excess_rules
from tunad_server.domain.errors import InvalidArgumentError, TrialNotFoundError
from tunad_server.domain.search_space import Space
from tunad_server.domain.trial import IDS_PER_STUDY, Trial
from tunad_server.handlers.studies import find_study, get_study_reference
from tunad_server.storage import Storage
from tunad_server.study.state import StudyState


def get_trial(storage: Storage, request: pb.GetTrialRequest) -> pb.Trial:
    study_id, number = divmod(request.trial_id, IDS_PER_STUDY)
    trial = next(storage.iter_trials_by_number(study_id, [number]), None)
    if trial is None:
        raise TrialNotFoundError(request.trial_id)
    response = pb.Trial()
    trial.write_message(study_id, response, get_excess_rules(find_study(storage, study_id).message))
    return response


def list_trials(storage: Storage, request: pb.ListTrialsRequest) -> pb.ListTrialsResponse:
    if min(request.from_number, request.after_revision) < 0:
        raise InvalidArgumentError("from_number and after_revision must be 0 or more")
    row = find_study(storage, get_study_reference(request))
    study_id, constraints = row.id, get_excess_rules(row.message)
    page_size = get_page_size(request.page_size)
    if request.HasField("after_revision"):
        trials = storage.iter_trials_after_revision(study_id, request.after_revision, page_size + 1)
    else:
        first_number = min(request.from_number, IDS_PER_STUDY)
        trials = storage.iter_trials_from_number(study_id, first_number, page_size + 1)
    response = pb.ListTrialsResponse(constraints_fingerprint=constraints.fingerprint)
    fill_page(study_id, constraints, trials, page_size, response, pack=request.accept_packed)
    return response


def get_best_trials(
    study: StudyState, request: pb.GetBestTrialsRequest
) -> pb.GetBestTrialsResponse:
    history, page_size = study.index.history, get_page_size(request.page_size)
    response, config = pb.GetBestTrialsResponse(), study.config
    if best_numbers := history.get_best_trial_numbers():
        start = bisect_left(best_numbers, request.from_number)
        trials = study.iter_trials(best_numbers[start : start + page_size + 1])
        fill_page(study.id, config.constraints, trials, page_size, response, config.space)
    elif (number := history.get_least_violating_trial_number()) is not None:
        trial = study.get_trial(study.first_trial_id + number)
        trial.write_message(study.id, response.least_violating, config.constraints)
    return response


def get_page_size(requested_size: int) -> int:
    return min(requested_size or limits.PAGE_TRIALS, limits.PAGE_TRIALS)


def fill_page(
    study_id: int,
    constraints: ConstraintSet,
    trials: Iterable[Trial],
    page_size: int,
    response: pb.ListTrialsResponse | pb.GetBestTrialsResponse,
    space: Space | None = None,
    pack: bool = False,
) -> None:
    """With `space`, mark the parameters whose values are outside it."""
    page, remaining_bytes = response.trials, limits.PAGE_BYTES
    for count, trial in enumerate(trials):
        if count == page_size:
            response.more = True
            return
        message = page.add()
        trial.write_message(study_id, message, constraints, pack)
        if space is not None and trial.params:
            message.out_of_range_params.extend(space.find_out_of_range(trial.get_params()))
        remaining_bytes -= message.ByteSize()
        if remaining_bytes < 0 and count:
            del page[-1]
            response.more = True
            return
