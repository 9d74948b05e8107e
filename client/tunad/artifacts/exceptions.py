"""The errors of Optuna's stores of files."""

from tunad.optuna._handover import attribute_of

__getattr__ = attribute_of("optuna.artifacts.exceptions")
