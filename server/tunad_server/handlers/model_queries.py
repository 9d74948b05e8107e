"""Predict, GetImportances and Recommend.

A handler only validates its request and captures the study's state. It returns a
`DeferredResponse`, so the models are fitted outside the study's executor and delay no other call.
"""

import math
from bisect import bisect_left
from collections.abc import Callable
from typing import NamedTuple

from google.protobuf.message import Message

from tunad.v1 import tunad_pb2 as pb
from tunad_server import _core
from tunad_server.domain import limits
from tunad_server.domain.errors import (
    InvalidArgumentError,
    ServiceError,
    StudyMismatchError,
    format_value,
)
from tunad_server.domain.values import read_value
from tunad_server.handlers.queries import fill_page, get_page_size
from tunad_server.study.model import StudyModel
from tunad_server.study.state import StudyState

# The thresholds of `ModelStatus`, which the proto documents.
_MIN_TRIAL_COUNT = 10
_MIN_TRIALS_PER_PARAMETER = 2
_MIN_R_SQUARED = 0.1
# An upper bound on the bytes of one value and its standard deviation, without a name.
_ESTIMATE_BYTES = 36


class DeferredResponse(NamedTuple):
    """A response that is computed on another thread, after the executor's commit."""

    compute: Callable[[], Message]


def predict(study: StudyState, request: pb.PredictRequest) -> DeferredResponse:
    model, constraints = _get_model(study), study.config.constraints
    limits.PREDICTED_POINTS.check(len(request.points), "points")
    estimate_bytes = sum(
        2 * len(name.encode()) + _ESTIMATE_BYTES for name in model.constraint_names
    )
    estimate_bytes += _ESTIMATE_BYTES * model.objective_count
    limits.PREDICTION_BYTES.check(len(request.points) * estimate_bytes, "points")

    def compute() -> pb.PredictResponse:
        objectives = [model.get_surrogate(index) for index in range(model.objective_count)]
        if not all(surrogate.observation_count for surrogate in objectives):
            raise StudyMismatchError("the study needs a complete trial with finite values")
        points = [_read_point(model, point, index) for index, point in enumerate(request.points)]
        response = pb.PredictResponse()
        predictions = [
            response.predictions.add(feasibility_probability=float(_is_allowed(model, point)))
            for point in request.points
        ]
        for surrogate in objectives:
            response.objective_accuracies.append(_get_accuracy(model, surrogate))
            for prediction, estimate in zip(predictions, _predict(surrogate, points), strict=True):
                prediction.values.append(estimate[0])
                prediction.stddevs.append(estimate[1])
        for name in model.constraint_names:
            surrogate = model.get_surrogate(name)
            response.constraint_accuracies[name].CopyFrom(_get_accuracy(model, surrogate))
            interval = constraints.get_interval(name)
            estimates = _predict(surrogate, points, interval.min_inequality)
            for prediction, estimate in zip(predictions, estimates, strict=True):
                prediction.constraints[name] = interval.to_measurement(estimate[0])
                prediction.constraint_stddevs[name] = estimate[1]
                prediction.feasibility_probability *= estimate[2]
        return response

    return DeferredResponse(compute)


def _is_allowed(model: StudyModel, point: pb.Point) -> bool:
    """Return whether `point` violates no parameter constraint."""
    if model.restrictions is None:
        return True
    params = {name: read_value(value, name) for name, value in point.params.items()}
    return not model.restrictions.find_violations_by_name(params)


def _predict(
    surrogate: _core.GlobalSurrogate, points: list[list[float]], min_value: float | None = None
) -> list[tuple[float, float, float]]:
    try:
        return surrogate.predict(points, min_value)
    except ValueError as error:
        raise InvalidArgumentError(str(error)) from None


def _read_point(model: StudyModel, point: pb.Point, index: int) -> list[float]:
    """Return the point as the core takes it, with NaN for an unused parameter."""
    params, names = point.params, model.space.names
    try:
        if unknown_names := set(params).difference(names):
            raise InvalidArgumentError(
                f"no finished trial has the parameter {format_value(min(unknown_names))}; "
                f"the parameters are {format_value(names)}"
            )
        if missing_names := model.required_names.difference(params):
            raise InvalidArgumentError(f"parameter {format_value(min(missing_names))} is missing")
        return [
            dimension.encode_value(dimension.coerce_value(read_value(params[name], name)))
            if name in params
            else math.nan
            for name, dimension in zip(names, model.space.dimensions, strict=True)
        ]
    except ServiceError as error:
        raise type(error)(f"points[{index}]: {error}") from None


def get_importances(study: StudyState, request: pb.GetImportancesRequest) -> DeferredResponse:
    model = _get_model(study)

    def compute() -> pb.GetImportancesResponse:
        params = [dimension.message for dimension in model.space.dimensions]
        response = pb.GetImportancesResponse(space=pb.Space(params=params))
        if request.HasField("target"):
            # No trial has a negative number, and the core's numbers are unsigned.
            values = {key: value for key, value in request.target.values.items() if key >= 0}
            surrogate = model.fit_surrogate(values)
            _write_importances(model, surrogate, response.target)
            return response
        for index in range(model.objective_count):
            _write_importances(model, model.get_surrogate(index), response.objectives.add())
        for name in () if request.skip_constraints else model.constraint_names:
            _write_importances(model, model.get_surrogate(name), response.constraints[name])
        return response

    return DeferredResponse(compute)


def _write_importances(
    model: StudyModel, surrogate: _core.GlobalSurrogate, message: pb.Importances
) -> None:
    message.accuracy.CopyFrom(_get_accuracy(model, surrogate))
    if surrogate.observation_count:
        message.params.update(
            dict(zip(model.space.names, surrogate.estimate_importances(), strict=True))
        )


def recommend(study: StudyState, request: pb.RecommendRequest) -> DeferredResponse:
    model, page_size = _get_model(study), get_page_size(request.page_size)
    storage, study_id, best_numbers = (
        study.storage,
        study.id,
        study.index.history.get_best_trial_numbers(),
    )
    config = study.config

    def compute() -> pb.RecommendResponse:
        estimates = {number: rest for number, *rest in model.recommendations or ()}
        numbers = sorted(estimates) or best_numbers
        start = bisect_left(numbers, request.from_number)
        trials = storage.iter_trials_by_number(study_id, numbers[start : start + page_size + 1])
        page = pb.GetBestTrialsResponse()
        fill_page(study_id, config.constraints, trials, page_size, page, config.space)
        response = pb.RecommendResponse(more=page.more, noisy=bool(estimates))
        for trial in page.trials:
            measured = trial.values, [0.0] * len(trial.values), 1
            values, stddevs, repeat_count = estimates.get(trial.number, measured)
            response.recommendations.add(
                trial=trial, values=values, stddevs=stddevs, repeat_count=repeat_count
            )
        return response

    return DeferredResponse(compute)


def _get_model(study: StudyState) -> StudyModel:
    model = study.index.get_model(study.config)
    limits.MODEL_PARAMS.check(len(model.space.names), "the study")
    limits.MODEL_OUTPUTS.check(model.output_count, "the study")
    return model


def _get_accuracy(model: StudyModel, surrogate: _core.GlobalSurrogate) -> pb.Accuracy:
    trial_count, r_squared = surrogate.observation_count, surrogate.r_squared
    if trial_count < max(_MIN_TRIAL_COUNT, _MIN_TRIALS_PER_PARAMETER * len(model.space.names)):
        status = pb.MODEL_STATUS_TOO_FEW_TRIALS
    elif r_squared < _MIN_R_SQUARED:
        status = pb.MODEL_STATUS_NO_BETTER_THAN_CONSTANT
    else:
        status = pb.MODEL_STATUS_OK
    return pb.Accuracy(trial_count=trial_count, r_squared=r_squared, status=status)
