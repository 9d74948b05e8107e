"""tunad's client. In a script written for Optuna, `import tunad as optuna`."""

import importlib
from typing import Any

from tunad import (
    distributions,
    exceptions,
    logging,
    pruners,
    samplers,
    search_space,
    storages,
    study,
    trial,
    version,
)
from tunad.exceptions import TrialPruned
from tunad.study import (
    Study,
    copy_study,
    create_study,
    delete_study,
    get_all_study_names,
    get_all_study_summaries,
    load_study,
)
from tunad.trial import Trial, create_trial
from tunad.version import __version__

__all__ = [
    "Study",
    "Trial",
    "TrialPruned",
    "__version__",
    "copy_study",
    "create_study",
    "create_trial",
    "delete_study",
    "distributions",
    "exceptions",
    "get_all_study_names",
    "get_all_study_summaries",
    "load_study",
    "logging",
    "pruners",
    "samplers",
    "search_space",
    "storages",
    "study",
    "trial",
    "version",
]

# These import Optuna.
_LAZY_SUBMODULES = {
    "artifacts",
    "importance",
    "integration",
    "optuna",
    "progress_bar",
    "terminator",
    "visualization",
}


def __getattr__(name: str) -> Any:
    if name in _LAZY_SUBMODULES:
        return importlib.import_module(f"{__name__}.{name}")
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
