"""Optuna's plots, drawn with Plotly, for our studies."""

from tunad.optuna._handover import attribute_of
from tunad.visualization import matplotlib as matplotlib

__getattr__ = attribute_of("optuna.visualization")
