"""Backups of a running server's database, restored elsewhere or under that server."""

from contextlib import closing

import pytest

from tests.harness.api import Api, build_float_space
from tests.reliability.backups import back_up_database, restore_database
from tunad_server.embedded import open_service


def run_trials(api, study_id, trial_count, value, **ask_fields):
    for _ in range(trial_count):
        api.tell(api.ask(study_id, **ask_fields), value)


def test_a_study_continues_from_its_backup(request, database_url, start_server, tmp_path):
    api = Api.connect(start_server(database_url).address)
    study_id = api.create_study(name="s", sampler={"seed": 1})
    for _ in range(15):
        trial = api.ask(study_id)
        api.tell(trial, trial.params["x"].double_value)
    running, expected_trials = api.ask(study_id), api.list_trials(study_id)
    back_up_database(database_url, tmp_path / "backup")

    restored_url = f"sqlite:///{tmp_path}/restored.db"
    if not database_url.startswith("sqlite"):
        restored_url = request.getfixturevalue("postgres").create_database()
    restore_database(restored_url, tmp_path / "backup")
    with closing(open_service(restored_url)) as service:
        restored_api = Api(service.call)
        assert restored_api.list_trials(study_id) == expected_trials
        for either_api in (api, restored_api):
            assert not either_api.tell(running, 0.5).repeat
        assert restored_api.ask(study_id).params == api.ask(study_id).params
        assert restored_api.create_study() > study_id


@pytest.fixture
def server_api(database_url):
    """A service that stays open, configured as a server's is."""
    with closing(open_service(database_url)) as service:
        service.service.storage.prepare_for_server()
        yield Api(service.call)


@pytest.mark.parametrize("other_trial_count", [0, 2, 6, 9], ids=["0", "behind", "equal", "ahead"])
def test_no_cache_survives_a_restore(database_url, server_api, tmp_path, other_trial_count):
    """After the restore, another writer takes the study to a lower, equal or higher revision."""
    study_id, later_space = server_api.create_study(), build_float_space("x", high=7)
    run_trials(server_api, study_id, 2, 5.0)
    back_up_database(database_url, tmp_path / "backup")
    run_trials(server_api, study_id, 6, 1.0, space=later_space)
    restore_database(database_url, tmp_path / "backup")
    with closing(open_service(database_url)) as other_service:
        run_trials(Api(other_service.call), study_id, other_trial_count, 4.0)

    run_trials(server_api, study_id, 1, 3.0, space=later_space)
    assert server_api.get_best_numbers(study_id) == [2 + other_trial_count]
    with closing(open_service(database_url)) as restarted_service:
        trials = Api(restarted_service.call).list_trials(study_id)
    assert [trial.values[0] for trial in trials] == [5.0] * 2 + [4.0] * other_trial_count + [3.0]
    assert trials[-1].space.params[0].float_range.high == 7


def test_a_query_notices_a_restore_to_the_same_revision(database_url, server_api, tmp_path):
    study_id = server_api.create_study()
    back_up_database(database_url, tmp_path / "empty")
    with closing(open_service(database_url)) as other_service:
        for value in (1.0, 2.0, 3.0, 4.0, 5.0):
            run_trials(Api(other_service.call), study_id, 1, value)
    back_up_database(database_url, tmp_path / "ascending")
    restore_database(database_url, tmp_path / "empty")
    for value in (5.0, 4.0, 3.0, 2.0, 1.0):
        run_trials(server_api, study_id, 1, value)
    assert server_api.get_best_numbers(study_id) == [4]
    restore_database(database_url, tmp_path / "ascending")
    assert server_api.get_best_numbers(study_id) == [0]
