"""One typed method for each unary RPC. The proto documents the messages."""

from __future__ import annotations

import abc
from typing import Any

from tunad.v1 import tunad_pb2 as pb


class RpcMethods(abc.ABC):
    @abc.abstractmethod
    def call(self, method: str, request: Any, retry_timeout: float | None = None) -> Any:
        """Send `request` to the RPC called `method` and return the response."""

    def create_study(
        self, request: pb.CreateStudyRequest, retry_timeout: float | None = None
    ) -> pb.Study:
        response: pb.Study = self.call("CreateStudy", request, retry_timeout)
        return response

    def get_study(
        self, request: pb.GetStudyRequest, retry_timeout: float | None = None
    ) -> pb.Study:
        response: pb.Study = self.call("GetStudy", request, retry_timeout)
        return response

    def get_warm_start_snapshot(
        self, request: pb.GetStudyRequest, retry_timeout: float | None = None
    ) -> pb.WarmStartSnapshot:
        response: pb.WarmStartSnapshot = self.call("GetWarmStartSnapshot", request, retry_timeout)
        return response

    def list_studies(
        self, request: pb.ListStudiesRequest, retry_timeout: float | None = None
    ) -> pb.ListStudiesResponse:
        response: pb.ListStudiesResponse = self.call("ListStudies", request, retry_timeout)
        return response

    def update_study(
        self, request: pb.UpdateStudyRequest, retry_timeout: float | None = None
    ) -> pb.Study:
        response: pb.Study = self.call("UpdateStudy", request, retry_timeout)
        return response

    def delete_study(
        self, request: pb.DeleteStudyRequest, retry_timeout: float | None = None
    ) -> pb.DeleteStudyResponse:
        response: pb.DeleteStudyResponse = self.call("DeleteStudy", request, retry_timeout)
        return response

    def ask(self, request: pb.AskRequest, retry_timeout: float | None = None) -> pb.AskResponse:
        response: pb.AskResponse = self.call("Ask", request, retry_timeout)
        return response

    def tell(self, request: pb.TellRequest, retry_timeout: float | None = None) -> pb.TellResponse:
        response: pb.TellResponse = self.call("Tell", request, retry_timeout)
        return response

    def suggest(
        self, request: pb.SuggestRequest, retry_timeout: float | None = None
    ) -> pb.SuggestResponse:
        response: pb.SuggestResponse = self.call("Suggest", request, retry_timeout)
        return response

    def report(
        self, request: pb.ReportRequest, retry_timeout: float | None = None
    ) -> pb.ReportResponse:
        response: pb.ReportResponse = self.call("Report", request, retry_timeout)
        return response

    def heartbeat(
        self, request: pb.HeartbeatRequest, retry_timeout: float | None = None
    ) -> pb.HeartbeatResponse:
        response: pb.HeartbeatResponse = self.call("Heartbeat", request, retry_timeout)
        return response

    def add_trials(
        self, request: pb.AddTrialsRequest, retry_timeout: float | None = None
    ) -> pb.AddTrialsResponse:
        response: pb.AddTrialsResponse = self.call("AddTrials", request, retry_timeout)
        return response

    def update_trial(
        self, request: pb.UpdateTrialRequest, retry_timeout: float | None = None
    ) -> pb.UpdateTrialResponse:
        response: pb.UpdateTrialResponse = self.call("UpdateTrial", request, retry_timeout)
        return response

    def cancel_trials(
        self, request: pb.CancelTrialsRequest, retry_timeout: float | None = None
    ) -> pb.CancelTrialsResponse:
        response: pb.CancelTrialsResponse = self.call("CancelTrials", request, retry_timeout)
        return response

    def record_results(
        self, request: pb.RecordResultsRequest, retry_timeout: float | None = None
    ) -> pb.RecordResultsResponse:
        response: pb.RecordResultsResponse = self.call("RecordResults", request, retry_timeout)
        return response

    def get_trial(
        self, request: pb.GetTrialRequest, retry_timeout: float | None = None
    ) -> pb.Trial:
        response: pb.Trial = self.call("GetTrial", request, retry_timeout)
        return response

    def list_trials(
        self, request: pb.ListTrialsRequest, retry_timeout: float | None = None
    ) -> pb.ListTrialsResponse:
        response: pb.ListTrialsResponse = self.call("ListTrials", request, retry_timeout)
        return response

    def get_best_trials(
        self, request: pb.GetBestTrialsRequest, retry_timeout: float | None = None
    ) -> pb.GetBestTrialsResponse:
        response: pb.GetBestTrialsResponse = self.call("GetBestTrials", request, retry_timeout)
        return response

    def predict(
        self, request: pb.PredictRequest, retry_timeout: float | None = None
    ) -> pb.PredictResponse:
        response: pb.PredictResponse = self.call("Predict", request, retry_timeout)
        return response

    def get_importances(
        self, request: pb.GetImportancesRequest, retry_timeout: float | None = None
    ) -> pb.GetImportancesResponse:
        response: pb.GetImportancesResponse = self.call("GetImportances", request, retry_timeout)
        return response

    def recommend(
        self, request: pb.RecommendRequest, retry_timeout: float | None = None
    ) -> pb.RecommendResponse:
        response: pb.RecommendResponse = self.call("Recommend", request, retry_timeout)
        return response
