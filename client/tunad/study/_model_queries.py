"""The methods of `Study` that query its model."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from typing import Any

from tunad._context import ContextOwner
from tunad._rpc.model_queries import fetch_predictions, fetch_recommendations, warn_if_unreliable
from tunad._types.estimates import Prediction, Recommendation


class ModelQueries(ContextOwner):
    def predict(self, points: Iterable[Mapping[str, Any]]) -> list[Prediction]:
        """Estimate the objectives and constraints at each of `points`, a dict of parameters each.

        Warns if there are too few trials, or if an objective's model is no better than a constant.
        """
        if isinstance(points, Mapping):
            raise TypeError("points must be a list of dicts; for one point, pass [params]")
        predictions = fetch_predictions(self._context.connection, self._context.study_id, points)
        for accuracy in predictions[0].accuracies if predictions else ():
            warn_if_unreliable("the predictions", accuracy)
        return predictions

    def recommend(self) -> list[Recommendation]:
        """Return the best feasible trial, or the Pareto front, by estimated value.

        If the results show no noise, the trials are those of `best_trials`.
        """
        response = fetch_recommendations(self._context.connection, self._context.study_id)
        return [
            Recommendation(
                self._context.trial_cache.decode_trial(message.trial),
                list(message.values),
                list(message.stddevs),
                message.repeat_count,
            )
            for message in response.recommendations
        ]
