"""A result is stored only in its own study, and only with the parameters that produced it."""

import pytest
import sqlalchemy as sa

from tests.harness.api import Api, build_float_space, decode_params
from tunad.v1 import tunad_pb2 as pb
from tunad_server.storage import schema
from tunad_server.storage.study_ids import draw_study_id, get_study_ordinal


@pytest.fixture
def back_up(database_url, embed):
    """A function that backs up the database, and returns one that restores and reopens it."""

    def create_backup():
        with embed(database_url).service.storage.connect() as connection:
            rows_by_table = {
                table: connection.execute(sa.select(table)).mappings().all()
                for table in schema.metadata.sorted_tables
            }

        def restore():
            with embed(database_url).service.storage.connect() as connection:
                for table, rows in rows_by_table.items():
                    connection.execute(sa.delete(table))
                    if rows:
                        connection.execute(sa.insert(table), [dict(row) for row in rows])
            return Api(embed(database_url).call)

        return restore

    return create_backup


def get_identity(trial):
    return {"trial_id": trial.id, "trial_start_time": trial.start_time}


def test_a_replaced_database_does_not_accept_the_old_trial_ids(
    database_url, embed, expect_error, postgres, tmp_path
):
    old_api = Api(embed(database_url).call)
    old_trial = old_api.ask(old_api.create_study(name="a"))
    is_sqlite = database_url.startswith("sqlite")
    api = Api(
        embed(f"sqlite:///{tmp_path}/new.db" if is_sqlite else postgres.create_database()).call
    )
    new_trial = api.ask(api.create_study(name="b"))
    with expect_error("STUDY_NOT_FOUND", "no study"):
        api.tell(old_trial, 1)
    assert api.GetTrial(trial_id=new_trial.id) == new_trial


@pytest.mark.parametrize("ordinal", [1, 2, 1000, 500_000, 1_800_000])
def test_study_ids_ascend_and_keep_trial_ids_exact_in_json(ordinal):
    study_id = draw_study_id(ordinal)
    assert get_study_ordinal(study_id) == ordinal
    assert ordinal <= study_id < draw_study_id(ordinal + 1)
    assert (study_id + 1) * 10**9 < 2**53


def test_a_study_id_varies_even_after_many_studies():
    assert len({draw_study_id(1000) for _ in range(100)}) > 50


@pytest.mark.parametrize("is_reissued", [False, True])
def test_a_rolled_back_trial_is_kept_once_with_its_own_params(
    database_url, embed, back_up, expect_error, is_reissued
):
    api = Api(embed(database_url).call)
    study = api.create_study(sampler={"random": {}})
    api.tell(api.ask(study), 5)
    restore = back_up()
    stale = api.ask(study)
    api = restore()
    if is_reissued:
        assert api.ask(study, space=build_float_space("x", low=2, high=3)).id == stale.id
    trials_before = api.list_trials(study)

    update = {**get_identity(stale), "user_attrs_json": '{"a": 1}', "constraints": {"c": 1}}
    assert api.Heartbeat(updates=[update]).lost_trial_ids == [stale.id]
    assert api.UpdateTrial(update=update).lost
    assert api.Report(update={**update, "reports": [{"step": 0, "values": [1]}]}).lost
    suggestion = api.Suggest(update=update, space=build_float_space("y"))
    assert (suggestion.lost, list(suggestion.params)) == (True, ["y"])
    with expect_error("TRIAL_NOT_FOUND", "restored"):
        api.UpdateTrial(update=get_identity(stale), excluded=True)
    with expect_error("TRIAL_NOT_FOUND", "restored"):
        api.tell(stale, -1, trial_start_time=stale.start_time)
    assert api.list_trials(study) == trials_before

    result = {**get_identity(stale), "params": stale.params, "space": stale.space}
    first = api.tell(stale, -1, self_contained=True, **result)
    api = Api(embed(database_url).call)
    second = api.tell(stale, -1, self_contained=True, **result)
    assert (first.repeat, second.repeat) == (False, True)
    assert first.late == second.late == pb.LATE_NEW_TRIAL
    assert api.list_trials(study) == [*trials_before, first.trial]
    assert decode_params(first.trial.params) == decode_params(stale.params)
    assert api.get_best_numbers(study) == [first.trial.number]
    with expect_error("TRIAL_FINISHED", "differs"):
        api.tell(stale, -2, self_contained=True, **result)


def test_a_rolled_back_batch_can_be_told_in_any_order(database_url, embed, back_up):
    api = Api(embed(database_url).call)
    study = api.create_study()
    restore = back_up()
    stale_trials = api.Ask(study_id=study, count=3).trials[::-1]
    api = restore()
    for trial in stale_trials * 2:
        result = {**get_identity(trial), "params": trial.params, "space": trial.space}
        api.tell(trial, decode_params(trial.params)["x"], self_contained=True, **result)
    assert [(decode_params(trial.params), trial.values) for trial in api.list_trials(study)] == [
        (decode_params(trial.params), [decode_params(trial.params)["x"]]) for trial in stale_trials
    ]


def test_a_trial_that_the_backup_holds_is_finished_normally(database_url, embed, back_up):
    api = Api(embed(database_url).call)
    trial = api.ask(api.create_study())
    restore = back_up()
    suggestion = api.Suggest(update=get_identity(trial), space=build_float_space("x", "y"))
    result = {
        **get_identity(trial),
        "params": suggestion.params,
        "space": build_float_space("x", "y"),
    }
    receipt = restore().tell(trial, 1, self_contained=True, **result)
    assert (receipt.trial_id, receipt.late) == (trial.id, pb.LATE_UNSPECIFIED)
    assert decode_params(receipt.trial.params) == decode_params(suggestion.params)
