"""optuna-dashboard, serving tunad studies."""

from tunad._optuna_loader import require_module

require_module("optuna_dashboard", "optuna-dashboard>=0.21,<0.22")

from tunad.optuna.dashboard._server import serve  # noqa: E402

__all__ = ["serve"]
