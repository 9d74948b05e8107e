"""Optuna's test utilities. They use Optuna's types."""

from tunad._optuna_loader import require_module

require_module("optuna", "optuna>=5,<6")

import optuna.testing  # noqa: E402

__path__.extend(optuna.testing.__path__)
