"""Trial ids and request ids."""

import os

#: A trial's id is `study_id * IDS_PER_STUDY + number`.
IDS_PER_STUDY = 1_000_000_000


def generate_request_id() -> str:
    return os.urandom(12).hex()
