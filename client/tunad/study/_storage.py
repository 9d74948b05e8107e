"""`study._storage`, which is private in Optuna and yet used by many scripts and samplers."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

from tunad._context import get_context
from tunad._optuna_loader import get_optuna_storage
from tunad._rpc import connect
from tunad.storages import BaseStorage

if TYPE_CHECKING:
    from tunad.study import Study


class StudyStorage(BaseStorage):
    """A value for `storage=`. With Optuna installed, it has the methods of Optuna's storages."""

    def __init__(self, study: Study) -> None:
        self._study = study
        self.connection = get_context(study).connection

    def __getattr__(self, name: str) -> Any:
        if name.startswith("_"):
            raise AttributeError(f"a study's storage has no attribute {name!r}")
        return getattr(get_optuna_storage(self._study), name)

    def __reduce__(self) -> tuple[Any, ...]:
        # Omit the study, whose sampler may not be picklable.
        return connect, (self.connection,)
