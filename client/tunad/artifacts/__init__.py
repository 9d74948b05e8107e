"""Optuna's stores of files, for our studies and trials."""

from tunad.optuna._handover import attribute_of

__getattr__ = attribute_of("optuna.artifacts")
