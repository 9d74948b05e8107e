"""The optimisers under comparison. Each runs one seed and returns its outcomes in order."""

from collections.abc import Callable
from functools import partial

from ..problem import Outcome
from .ask_tell import run_study
from .config import RunConfig
from .specialists import run_cma_es, run_pymoo_nsga2, run_scipy

RELEASE = "tunad-0.1.0"

# Variants of the installed tunad. Their results are written to the output directory.
TUNAD_OPTIMIZERS: dict[str, Callable[[RunConfig], list[Outcome]]] = {
    "tunad": partial(run_study, "tunad"),
    "tunad-published": partial(run_study, "tunad", published=True),
    "tunad-median-pruner": partial(run_study, "tunad", pruner_class="MedianPruner"),
    "tunad-no-pruner": partial(run_study, "tunad", pruner_class="NopPruner"),
}
# Their results are cached in the repository.
BASELINE_OPTIMIZERS: dict[str, Callable[[RunConfig], list[Outcome]]] = {
    RELEASE: partial(run_study, "tunad"),  # The command line puts that release first in sys.path.
    "cobyqa": partial(run_scipy, "COBYQA"),
    "slsqp": partial(run_scipy, "SLSQP"),
    "lq-cma-es": partial(run_cma_es, use_surrogate=True),
    "cma-es": partial(run_cma_es, use_surrogate=False),
    "optuna-gp": partial(run_study, "optuna", sampler_class="GPSampler"),
    "optuna": partial(run_study, "optuna"),
    "pymoo": run_pymoo_nsga2,
}
OPTIMIZERS = TUNAD_OPTIMIZERS | BASELINE_OPTIMIZERS
