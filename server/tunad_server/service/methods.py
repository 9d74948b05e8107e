"""The method table: each unary RPC's request type, handler and study reference."""

from collections.abc import Callable
from typing import Any, NamedTuple

from google.protobuf.message import Message

from tunad.v1 import tunad_pb2 as pb
from tunad_server.domain.errors import InvalidArgumentError, TrialNotFoundError
from tunad_server.domain.trial import IDS_PER_STUDY
from tunad_server.handlers import (
    add_trials,
    ask,
    model_queries,
    queries,
    studies,
    suggest,
    tell,
    trial_updates,
)
from tunad_server.handlers.cancel_trials import cancel_trials
from tunad_server.handlers.record_results import record_results
from tunad_server.handlers.studies import get_study_reference


class Method(NamedTuple):
    request_type: type[Message]
    handler: Callable[[Any, Any], Any]
    # Returns the id or name of a request's study. The handler then runs in that study's executor
    # and receives its `StudyState`. If None, it runs on any thread and receives the `Storage`.
    get_study_reference: Callable[[Any], int | str] | None = None


def _get_study_id(trial_id: int) -> int:
    if trial_id < IDS_PER_STUDY:
        raise TrialNotFoundError(trial_id)
    return trial_id // IDS_PER_STUDY


def _get_tell_study(request: pb.TellRequest) -> int | str:
    if results := request.results:
        return _get_study_id(results[0].trial_id)
    if not request.next.WhichOneof("study"):
        raise InvalidArgumentError("results: give at least one, or name the study in next")
    return get_study_reference(request.next)


def _get_heartbeat_study(request: pb.HeartbeatRequest) -> int:
    if not request.updates:
        raise InvalidArgumentError("updates: give at least one")
    return _get_study_id(request.updates[0].trial_id)


def _get_cancel_study(request: pb.CancelTrialsRequest) -> int:
    if not request.trial_ids:
        raise InvalidArgumentError("trial_ids: give at least one")
    return _get_study_id(request.trial_ids[0])


def _get_update_study(request: pb.SuggestRequest | pb.ReportRequest | pb.UpdateTrialRequest) -> int:
    return _get_study_id(request.update.trial_id)


METHODS = {
    "CreateStudy": Method(pb.CreateStudyRequest, studies.create_study),
    "GetStudy": Method(pb.GetStudyRequest, studies.get_study),
    "GetWarmStartSnapshot": Method(pb.GetStudyRequest, studies.get_warm_start_snapshot),
    "ListStudies": Method(pb.ListStudiesRequest, studies.list_studies),
    "UpdateStudy": Method(pb.UpdateStudyRequest, studies.update_study, get_study_reference),
    "DeleteStudy": Method(pb.DeleteStudyRequest, studies.delete_study),
    "Ask": Method(pb.AskRequest, ask.ask, get_study_reference),
    "Tell": Method(pb.TellRequest, tell.tell, _get_tell_study),
    "Suggest": Method(pb.SuggestRequest, suggest.suggest, _get_update_study),
    "Report": Method(pb.ReportRequest, trial_updates.report, _get_update_study),
    "Heartbeat": Method(pb.HeartbeatRequest, trial_updates.heartbeat, _get_heartbeat_study),
    "AddTrials": Method(pb.AddTrialsRequest, add_trials.add_trials, get_study_reference),
    "UpdateTrial": Method(pb.UpdateTrialRequest, trial_updates.update_trial, _get_update_study),
    "CancelTrials": Method(pb.CancelTrialsRequest, cancel_trials, _get_cancel_study),
    "RecordResults": Method(pb.RecordResultsRequest, record_results, get_study_reference),
    "GetTrial": Method(pb.GetTrialRequest, queries.get_trial),
    "ListTrials": Method(pb.ListTrialsRequest, queries.list_trials),
    "GetBestTrials": Method(pb.GetBestTrialsRequest, queries.get_best_trials, get_study_reference),
    "Predict": Method(pb.PredictRequest, model_queries.predict, get_study_reference),
    "GetImportances": Method(
        pb.GetImportancesRequest, model_queries.get_importances, get_study_reference
    ),
    "Recommend": Method(pb.RecommendRequest, model_queries.recommend, get_study_reference),
}
