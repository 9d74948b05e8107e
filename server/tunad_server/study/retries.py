"""Queues the point of a lost or interrupted trial again."""

from tunad_server.domain.trial import WAITING, Trial
from tunad_server.study.state import StudyState


def queue_retry(study: StudyState, attempt: Trial, now: int) -> Trial:
    """Add a waiting trial with the parameters and attributes of `attempt`, and return it."""
    retry = Trial(
        len(study.index.states),
        WAITING,
        fixed_params={**(attempt.fixed_params or {}), **attempt.get_params()},
        user_attrs=attempt.user_attrs,
        system_attrs=attempt.system_attrs,
        retry_of=attempt.number,
        follows_only_interruptions=not (attempt.is_lost or attempt.follows_loss),
        grid_cell=attempt.grid_cell,
    )
    study.put_trial(retry, now)
    return retry
