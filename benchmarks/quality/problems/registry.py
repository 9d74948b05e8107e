"""The registry of built-in problems. Importing a module registers the problems that it defines."""

from collections.abc import Callable
from typing import TypeVar

from ..problem import BuiltinProblem, Noise, Trial, Values

BUILTIN_PROBLEMS: dict[str, BuiltinProblem] = {}

Function = TypeVar("Function", bound=Callable[[Trial], float | Values])


def register_problem(
    classes: str,
    *,
    reference_point: Values | None = None,
    noise: Noise | None = None,
    is_holdout: bool = False,
) -> Callable[[Function], Function]:
    """Register a function under its own name. `classes` is a space-separated list."""

    def register_function(function: Function) -> Function:
        class_names = classes.split()
        if reference_point:
            class_names.append("2-objectives" if len(reference_point) == 2 else "3-to-5-objectives")
        BUILTIN_PROBLEMS[function.__name__] = BuiltinProblem(
            name=function.__name__,
            function=function,
            classes=tuple(class_names),
            reference_point=reference_point,
            noise=noise,
            is_holdout=is_holdout,
        )
        return function

    return register_function
