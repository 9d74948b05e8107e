"""Value types that every layer shares. `tunad.trial` and `tunad.study` export them."""

from tunad._types.base_trial import BaseTrial
from tunad._types.direction import StudyDirection
from tunad._types.frozen_trial import FrozenTrial
from tunad._types.trial_state import TrialState

__all__ = ["BaseTrial", "FrozenTrial", "StudyDirection", "TrialState"]
