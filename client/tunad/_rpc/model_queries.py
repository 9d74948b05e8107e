"""Model queries that the Python API, the Optuna bridge and the command line share."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from tunad import _codec
from tunad._codec.estimates import decode_accuracy, decode_importances, decode_predictions
from tunad._rpc.connection import Connection
from tunad._rpc.paging import split_into_batches
from tunad._types.estimates import ModelAccuracy, Prediction
from tunad._warn import warn
from tunad.v1 import tunad_pb2 as pb


def fetch_predictions(
    connection: Connection, study_id: int, points: Iterable[Mapping[str, Any]]
) -> list[Prediction]:
    messages = (
        pb.Point(params={name: _codec.encode_value(value) for name, value in point.items()})
        for point in points
    )
    predictions = []
    for batch in split_into_batches(messages, pb.Point.ByteSize):
        response = connection.predict(pb.PredictRequest(study_id=study_id, points=batch))
        predictions += decode_predictions(response)
    return predictions


def fetch_recommendations(connection: Connection, study_id: int) -> pb.RecommendResponse:
    """Return all pages as one response."""
    request, response = pb.RecommendRequest(study_id=study_id), pb.RecommendResponse()
    while True:
        page = connection.recommend(request)
        response.MergeFrom(page)
        if not page.more:
            return response
        request.from_number = page.recommendations[-1].trial.number + 1


def fetch_param_importances(
    connection: Connection,
    study_id: int,
    params: Sequence[str] | None = None,
    target_values: Mapping[int, float] | None = None,
) -> dict[str, float]:
    """Return the importances of `params`, by default all, in descending order.

    They explain `target_values`, by trial number, or else are the mean over the objectives.
    """
    request = pb.GetImportancesRequest(study_id=study_id, skip_constraints=True)
    if target_values is not None:
        request.target.SetInParent()
        request.target.values.update(target_values)
    response = connection.get_importances(request)
    outputs = response.objectives or [response.target]
    mean = pb.Importances()
    for output in outputs:
        if output.params:
            warn_if_unreliable("the importances", decode_accuracy(output.accuracy))
        for name, importance in output.params.items():
            mean.params[name] += importance / len(outputs)
    importances = decode_importances(mean)
    if params is None:
        return importances
    if isinstance(params, str):
        raise TypeError(f"params must be a list of parameter names, not the string {params!r}")
    if unknown_names := [name for name in params if name not in importances]:
        raise ValueError(f"params: no complete trial has the parameters {unknown_names}")
    return {name: importance for name, importance in importances.items() if name in params}


def warn_if_unreliable(subject: str, accuracy: ModelAccuracy) -> None:
    if accuracy.warning:
        warn(f"{subject} may be wrong: {accuracy.warning}")
