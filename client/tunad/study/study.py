"""The module in which Optuna defines these, so editors auto-import them from here."""

from tunad.study._catalog import (
    copy_study,
    create_study,
    delete_study,
    get_all_study_names,
    get_all_study_summaries,
    load_study,
)
from tunad.study._run import Objective as ObjectiveFuncType
from tunad.study._study import Study

__all__ = [
    "ObjectiveFuncType",
    "Study",
    "copy_study",
    "create_study",
    "delete_study",
    "get_all_study_names",
    "get_all_study_summaries",
    "load_study",
]
