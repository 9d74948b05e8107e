from __future__ import annotations

from typing import Any

from tunad.samplers._base import ConstraintsFunc
from tunad.samplers._builtin import BuiltinSampler, check_at_least, reject_options


class NSGAIISampler(BuiltinSampler):
    """Constrained NSGA-II.

    An option that is None takes the service's default. `published=True` disables tunad's
    extensions to the published algorithm.
    """

    def __init__(
        self,
        *,
        population_size: int | None = None,
        mutation: Any = None,
        mutation_prob: float | None = None,
        crossover: Any = None,
        crossover_prob: float | None = None,
        swapping_prob: float | None = None,
        seed: int | None = None,
        constraints_func: ConstraintsFunc | None = None,
        elite_population_selection_strategy: Any = None,
        child_generation_strategy: Any = None,
        after_trial_strategy: Any = None,
        published: bool = False,
    ) -> None:
        reject_options(
            "NSGAIISampler",
            mutation=mutation,
            crossover=crossover,
            elite_population_selection_strategy=elite_population_selection_strategy,
            child_generation_strategy=child_generation_strategy,
            after_trial_strategy=after_trial_strategy,
        )
        check_at_least(2, population_size=population_size)
        for name, probability in (
            ("mutation_prob", mutation_prob),
            ("crossover_prob", crossover_prob),
            ("swapping_prob", swapping_prob),
        ):
            if probability is not None and not 0 <= probability <= 1:
                raise ValueError(f"{name} must be from 0 to 1, not {probability}")
        options = {
            "published": published or None,
            "population_size": population_size,
            "mutation_prob": mutation_prob,
            "crossover_prob": crossover_prob,
            "swapping_prob": swapping_prob,
        }
        super().__init__(seed, nsga2=options)
        self._constraints_func = constraints_func

    @property
    def population_size(self) -> int:
        return self._options.nsga2.population_size or 50
