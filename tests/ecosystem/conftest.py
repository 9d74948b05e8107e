import uuid

import optuna
import pytest

import tunad
from tunad.distributions import FloatDistribution, IntDistribution


@pytest.fixture(autouse=True)
def suppress_info_logs():
    levels = [(library, library.logging.get_verbosity()) for library in (optuna, tunad)]
    for library, _ in levels:
        library.logging.set_verbosity(library.logging.WARNING)
    yield
    for library, level in levels:
        library.logging.set_verbosity(level)


@pytest.fixture
def study_name():
    return f"study-{uuid.uuid4()}"


def create_study(rows):
    """Create a maximised study from (values, constraint) rows, and exclude the last trial."""
    study = tunad.create_study(directions=["maximize"] * len(rows[0][0]))
    space = {"x": FloatDistribution(0, 10), "n": IntDistribution(0, 2)}
    for i, (values, constraint) in enumerate(rows):
        study.add_trial(
            tunad.create_trial(
                values=values,
                params={"x": float(i), "n": i % 3},
                distributions=space,
                constraints={"c": constraint},
                intermediate_values={0: 1.0} if len(values) == 1 else {},
            )
        )
    study.exclude_trial(len(rows) - 1)
    return study


@pytest.fixture
def single_objective_study():
    return create_study([([1], -1), ([9], 3), ([2], 0), ([0], -1), ([3], -1), ([99], -1)])


@pytest.fixture
def multi_objective_study():
    return create_study([([1, 4], 0), ([0, 0], -1), ([5, 5], 1), ([3, 2], -1), ([9, 9], -1)])
