"""The cost of an operation does not grow with the study, or with the number of studies."""

import random

import pytest
import sqlalchemy as sa

from tests.harness.api import Api, build_float_space, encode_params
from tests.harness.cost import count_executed_lines
from tunad.v1 import tunad_pb2 as pb


def add_results(api, study, losses):
    trials = [
        {"state": pb.TRIAL_STATE_COMPLETE, "params": encode_params(x=loss), "values": [loss]}
        for loss in losses
    ]
    return api.AddTrials(study_id=study, trials=trials).trial_ids


def test_the_inferred_space_drops_single_use_names_and_keeps_rare_ones(embed):
    api = Api(embed(None).call)
    study = api.create_study(space=None, sampler={"random": {}})
    for number in range(300):
        trial = api.ask(study)
        assert len(trial.params) <= 18
        assert "rare" in trial.params or number == 0
        names = [f"unique_{number}"] + ["rare"] * (number < 4 or number % 100 == 0)
        api.tell(
            trial,
            1,
            space=build_float_space(*names),
            params=encode_params(**dict.fromkeys(names, 0.5)),
        )


def test_a_series_of_exclusions_reads_the_study_once(embed):
    def measure_cost(trial_count):
        api = Api(embed(None).call)
        trial_ids = add_results(
            api, api.create_study(), [i / trial_count for i in range(trial_count)]
        )

        def exclude_trials(trial_ids):
            for trial_id in trial_ids:
                api.UpdateTrial(update={"trial_id": trial_id}, excluded=True)

        exclude_trials(trial_ids[:1])
        return count_executed_lines(lambda: exclude_trials(trial_ids[1:20]))

    assert measure_cost(2000) < 1.5 * measure_cost(20)


@pytest.mark.parametrize("seed", range(2))
def test_exclusions_give_the_state_of_a_reloaded_study(embed, database_url, seed):
    api, rng = Api(embed(database_url).call), random.Random(seed)
    study = api.create_study()
    trial_ids = list(add_results(api, study, [rng.randrange(4) / 4 for _ in range(5)]))
    for _ in range(30):
        trial_id, is_excluded = rng.choice(trial_ids), rng.random() < 0.6
        api.UpdateTrial(update={"trial_id": trial_id}, excluded=is_excluded)
        keys = [
            (each.values[0], each.number) for each in api.list_trials(study) if not each.excluded
        ]
        best = api.GetStudy(study_id=study).progress.best
        assert (best.value, best.number) == min(keys, default=(0, 0))
        if rng.random() < 0.15:
            assert api.get_best_numbers(study) == [n for loss, n in keys if loss == best.value]
            trial_ids += add_results(api, study, [rng.randrange(4) / 4])


def test_the_leases_of_a_study_are_found_without_a_scan(embed, tmp_path):
    embedded = embed(f"sqlite:///{tmp_path}/t.db")
    api, storage = Api(embedded.call), embedded.service.storage
    study = api.create_study(sampler={"random": {}})
    api.ask(study, lease_seconds=1000)

    def count_sqlite_instructions():
        steps = []
        with storage.lock_study(study), storage.connect() as connection:
            driver = connection.connection.driver_connection
            driver.set_progress_handler(lambda: steps.append(1), 1)
            assert len(storage.find_expired_leases(2**62, study)) == 1
            driver.set_progress_handler(None, 1)
        return len(steps)

    initial_count = count_sqlite_instructions()
    add_results(api, study, [0.5] * 200)
    api.Ask(study_id=api.create_study(sampler={"random": {}}), count=200, lease_seconds=1000)
    assert count_sqlite_instructions() < 2 * initial_count


def test_running_trials_share_the_row_of_a_declared_space(embed, database_url):
    embedded = embed(database_url)
    api = Api(embedded.call)
    study = api.create_study()
    for _ in range(2):
        api.ask(study)
    with embedded.service.storage.connect() as connection:
        assert connection.scalars(sa.text("SELECT details FROM tunad_trials")).all() == ["{}"] * 2
