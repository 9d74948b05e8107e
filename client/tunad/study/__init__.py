"""Studies."""

from typing import TYPE_CHECKING, Any

from tunad.study._catalog import (
    copy_study,
    create_study,
    delete_study,
    get_all_study_names,
    get_all_study_summaries,
    load_study,
)
from tunad.study._max_trials import MaxTrialsCallback
from tunad.study._optuna_interop import get_direction_class
from tunad.study._study import Study
from tunad.study._summary import StudySummary

if TYPE_CHECKING:
    from tunad._types import StudyDirection

__all__ = [
    "MaxTrialsCallback",
    "Study",
    "StudyDirection",
    "StudySummary",
    "copy_study",
    "create_study",
    "delete_study",
    "get_all_study_names",
    "get_all_study_summaries",
    "load_study",
]


def __getattr__(name: str) -> Any:
    if name == "StudyDirection":
        return get_direction_class()
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
