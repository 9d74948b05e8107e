"""Objectives and utilities that the client's tests share."""

import tunad


def identity_objective(trial):
    return trial.suggest_float("x", 0, 1)


def reload_study(study, **options):
    """Return another `Study` object for the same stored study, with empty caches."""
    return tunad.load_study(study_name=study.study_name, storage=study._storage, **options)
