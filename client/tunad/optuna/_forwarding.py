"""Forwards a tunad module's attributes to an Optuna module, and converts function arguments."""

from __future__ import annotations

import functools
import importlib
import inspect
from collections.abc import Callable
from typing import Any

import optuna

from tunad._rpc import Connection
from tunad.distributions import BaseDistribution
from tunad.optuna import conversion
from tunad.optuna._bound_storage import get_bound_storage
from tunad.optuna._importance import ModelImportanceEvaluator
from tunad.optuna._storage import Storage
from tunad.optuna._study import to_optuna
from tunad.storages import BaseStorage
from tunad.study import Study
from tunad.trial import FrozenTrial, Trial


def convert_argument(argument: Any) -> Any:
    """Return Optuna's equivalent of a tunad object, and any other object unchanged."""
    if isinstance(argument, Study):
        return to_optuna(argument)
    if isinstance(argument, Trial):
        # The constructor calls the sampler's `before_trial`, which is a no-op in RandomSampler.
        storage, sampler = get_bound_storage(argument.study), optuna.samplers.RandomSampler()
        study = optuna.Study(argument.study.study_name, storage, sampler)
        return optuna.Trial(study, argument._trial_id)
    if isinstance(argument, FrozenTrial):
        return conversion.convert_trial(argument)
    if isinstance(argument, BaseDistribution):
        return conversion.convert_distribution(argument)
    if isinstance(argument, BaseStorage | Connection):
        return Storage(argument)
    if type(argument) in (list, tuple):
        return type(argument)(map(convert_argument, argument))
    return argument


def build_module_getattr(module_name: str) -> Callable[[str], Any]:
    """Return a `__getattr__` for the module `tunad.X` that forwards to `optuna.X`."""
    relative_name = module_name.removeprefix("tunad.")
    module = importlib.import_module(f"optuna.{relative_name}")

    @functools.cache
    def get_attribute(name: str) -> Any:
        if name.startswith("__") and name != "__all__":
            raise AttributeError(f"module {module_name!r} has no attribute {name!r}")
        value = getattr(module, name)
        is_submodule = inspect.ismodule(value) and value.__name__ == f"{module.__name__}.{name}"
        if is_submodule and not name.startswith("_"):
            return importlib.import_module(f"{module_name}.{name}")
        if name == "plot_param_importances":
            value = _with_default_evaluator(value)
        return _wrap_function(value) if inspect.isfunction(value) else value

    return get_attribute


def _with_default_evaluator(plot: Callable[..., Any]) -> Callable[..., Any]:
    @functools.wraps(plot)
    def wrapper(study: Any, evaluator: Any = None, *args: Any, **kwargs: Any) -> Any:
        return plot(study, evaluator or ModelImportanceEvaluator(), *args, **kwargs)

    return wrapper


def _wrap_function(function: Callable[..., Any]) -> Callable[..., Any]:
    @functools.wraps(function)
    def wrapper(*args: Any, **kwargs: Any) -> Any:
        if isinstance(kwargs.get("storage"), str):
            kwargs["storage"] = Storage(kwargs["storage"])
        kwargs = {name: convert_argument(value) for name, value in kwargs.items()}
        return function(*convert_argument(args), **kwargs)

    return wrapper
