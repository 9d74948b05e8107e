"""Optuna's plots, drawn with Matplotlib, for our studies."""

from tunad.optuna._handover import attribute_of

__getattr__ = attribute_of("optuna.visualization.matplotlib")
