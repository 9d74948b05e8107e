"""The models that answer queries about one state of a study."""

from __future__ import annotations

from functools import cached_property

from tunad_server import _core
from tunad_server.domain.restrictions import Restrictions
from tunad_server.domain.search_space import Space


class StudyModel:
    """Fits each model on first use, to the first `observation_count` rows of `history`.

    Those rows never change, so any thread may use this while the study continues.
    """

    def __init__(
        self,
        history: _core.History,
        observation_count: int,
        space: Space,
        required_names: frozenset[str],
        objective_count: int,
        constraint_names: list[str],
        restrictions: Restrictions | None,
    ) -> None:
        self.history = history
        self.observation_count = observation_count
        self.space = space
        self.required_names = required_names
        self.objective_count = objective_count
        self.constraint_names = constraint_names
        self.restrictions = restrictions
        self._core_space = space.core
        if restrictions:
            # A constraint on a parameter that no trial has used cannot restrict the models' space.
            extended_space, core_space = restrictions.get_sampling_space(space)
            self._core_space = core_space if extended_space is space else space.core
        self._surrogates: dict[int | str, _core.GlobalSurrogate] = {}

    @property
    def output_count(self) -> int:
        return self.objective_count + len(self.constraint_names)

    def get_surrogate(self, output: int | str) -> _core.GlobalSurrogate:
        """Return the model of the objective with this index, or the constraint with this name."""
        if output not in self._surrogates:
            self._surrogates[output] = self.fit_surrogate(output)
        return self._surrogates[output]

    def fit_surrogate(self, output: int | str | dict[int, float]) -> _core.GlobalSurrogate:
        """Fit a model without caching it. A dict holds the values to fit, by trial number."""
        return self.history.fit_surrogate(
            self._core_space, output, self.observation_count, self.output_count
        )

    @cached_property
    def recommendations(self) -> list[tuple[int, list[float], list[float], int]] | None:
        """The result of `History.recommend`: None if the results show no noise."""
        return self.history.recommend(self.space.core, self.observation_count)
