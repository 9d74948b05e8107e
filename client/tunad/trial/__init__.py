"""Trials: running, frozen and fixed."""

from tunad._types.base_trial import BaseTrial
from tunad._types.frozen_trial import FrozenTrial, create_trial
from tunad._types.trial_state import TrialState
from tunad.trial._fixed import FixedTrial
from tunad.trial._trial import Trial

__all__ = ["BaseTrial", "FixedTrial", "FrozenTrial", "Trial", "TrialState", "create_trial"]
