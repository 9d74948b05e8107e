"""The results of model queries, from their messages."""

from __future__ import annotations

from tunad._types.estimates import ModelAccuracy, Prediction
from tunad.v1 import tunad_pb2 as pb


def decode_accuracy(message: pb.Accuracy) -> ModelAccuracy:
    warning = None
    if message.status == pb.MODEL_STATUS_TOO_FEW_TRIALS:
        warning = f"too few trials for a reliable model ({message.trial_count})"
    elif message.status == pb.MODEL_STATUS_NO_BETTER_THAN_CONSTANT:
        warning = (
            "the model is no better than a constant "
            f"(cross-validated R² {message.r_squared:.2f} on {message.trial_count} trials)"
        )
    return ModelAccuracy(message.trial_count, message.r_squared, warning)


def decode_predictions(response: pb.PredictResponse) -> list[Prediction]:
    names = sorted(response.constraint_accuracies)
    accuracies = list(map(decode_accuracy, response.objective_accuracies))
    constraint_accuracies = {n: decode_accuracy(response.constraint_accuracies[n]) for n in names}
    return [
        Prediction(
            values=list(message.values),
            stddevs=list(message.stddevs),
            accuracies=accuracies,
            constraints={name: message.constraints[name] for name in names},
            constraint_stddevs={name: message.constraint_stddevs[name] for name in names},
            constraint_accuracies=constraint_accuracies,
            feasibility_probability=message.feasibility_probability,
        )
        for message in response.predictions
    ]


def decode_importances(message: pb.Importances) -> dict[str, float]:
    """Return the importances by parameter name, in descending order."""
    return dict(sorted(message.params.items(), key=lambda item: (-item[1], item[0])))


def format_accuracy(accuracy: ModelAccuracy) -> str:
    return accuracy.warning or f"cross-validated R² {accuracy.r_squared:.2f}"
