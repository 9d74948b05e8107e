"""Imports from Optuna, with Optuna's private_server reading of the source as the oracle."""

import json
import math
import sqlite3
from pathlib import Path

import optuna
import pytest
import sqlalchemy as sa
from optuna.storages.journal import JournalFileBackend

import tunad as client

pytestmark = pytest.mark.filterwarnings("ignore::optuna.exceptions.ExperimentalWarning")


def objective(trial):
    x = trial.suggest_float("x", -1, 1)
    if trial.suggest_categorical("kind", ["a", None, 2.5]) == "a":
        trial.suggest_int("depth", 1, 64, log=True)
    trial.set_user_attr("tags", {"n": [trial.number, "é"]})
    trial.report(math.nan, 0)
    trial.report(x, 3)
    trial.set_constraint("size", x)
    if trial.number % 5 == 1:
        raise optuna.TrialPruned
    if trial.number % 5 == 2:
        raise ArithmeticError
    return math.inf if trial.number == 3 else x


def create_optuna_study(storage, name):
    sampler = optuna.samplers.RandomSampler(0)
    study = optuna.create_study(
        storage=storage, study_name=name, direction="maximize", sampler=sampler
    )
    study.set_user_attr("owner", "me")
    study.set_metric_names(["score"])
    study.enqueue_trial({"x": -0.25})
    study.optimize(objective, 10, catch=[ArithmeticError])
    study.ask().suggest_float("x", -1, 1)
    study.enqueue_trial({"x": -0.5})
    return study


def describe_trial(trial, times=True):
    spaces = {name: vars(each) for name, each in trial.distributions.items()}
    timestamps = (trial.datetime_start, trial.datetime_complete) if times else ()
    fields = trial.state.name, trial.params, trial.values, trial.user_attrs, trial.constraints
    return repr((fields, sorted(trial.intermediate_values.items()), timestamps)), spaces


def assert_copied(source, storage, times=True):
    copy = client.load_study(study_name=source.study_name, storage=storage)
    assert [describe_trial(t, times) for t in copy.trials] == [
        describe_trial(t, times) for t in source.trials
    ]
    assert (copy.user_attrs, copy.metric_names) == (source.user_attrs, source.metric_names)
    assert [d.name for d in copy.directions] == [d.name for d in source.directions]
    return copy


@pytest.mark.parametrize("source", ["sqlite:///a b%25.db", "a b%.db", "journal.log"])
def test_import_copies_everything_and_does_not_modify_the_source(
    tunad, tmp_path, source, monkeypatch
):
    monkeypatch.setattr("tunad.cli._optuna_source._PAGE_SIZE", 5)
    journal = source.endswith(".log")
    storage = optuna.storages.JournalStorage(JournalFileBackend(source)) if journal else None
    study = create_optuna_study(storage or "sqlite:///a b%25.db", tunad.generate_name())
    files = {file: file.read_bytes() for file in tmp_path.iterdir()}
    assert "1 trial(s) of" in tunad("import", "--from", source).err
    assert "0 trial(s) added, 12 already stored" in tunad("import", "--from", source).out
    assert {file: file.read_bytes() for file in tmp_path.iterdir()} == files
    copy = assert_copied(study, tunad.connection)
    assert copy.best_trial.number == study.best_trial.number
    assert copy.trials[-1].system_attrs["fixed_params"] == {"x": -0.5}


def test_import_into_the_source_database(tunad, database_url):
    study = create_optuna_study(database_url, "shared")
    before = list(map(describe_trial, study.trials))
    assert "tunad import" in tunad("trials", "shared", "--server", database_url, status=1).err
    tunad("import", "--from", database_url, "--server", database_url)
    assert_copied(study, database_url)
    repeated = optuna.load_study(study_name="shared", storage=database_url)
    assert list(map(describe_trial, repeated.trials)) == before


def test_repeated_import_adds_new_and_newly_finished_trials(tunad):
    study = create_optuna_study("sqlite:///o.db", tunad.generate_name())
    tunad("import", "--from", "o.db")
    study.tell(10, 0.5)
    study.optimize(objective, 3, catch=[ArithmeticError])
    (report,) = tunad("import", "--from", "o.db", "--json").records
    assert (report["added"], report["present"], report["finished"]) == (2, 12, 2)
    assert_copied(study, tunad.connection, times=False)


def test_diverged_study_is_a_conflict(tunad):
    name = tunad.generate_name()
    study = optuna.create_study(storage="sqlite:///o.db", study_name=name)
    study.optimize(lambda trial: trial.suggest_float("x", 0, 1), 2)
    tunad("import", "--from", "o.db")
    tunad("run", name, "-n", 1, "--", "echo", "{x}")
    assert "0 trial(s) added" in tunad("import", "--from", "o.db").out
    study.optimize(lambda trial: trial.suggest_float("x", 0, 1), 2)
    before, other = tunad.serialize_study(name), tunad.generate_name()
    optuna.create_study(storage="sqlite:///o.db", study_name=other)
    outcome = tunad("import", "--from", "o.db", status=4)
    assert "a different trial 2" in outcome.err and other in outcome.out
    assert tunad.serialize_study(name) == before


@pytest.mark.filterwarnings("ignore::FutureWarning")
def test_a_front_with_a_constraint_vector_is_continued_by_a_script(tunad):
    def beam(trial):
        w, h = trial.suggest_float("width", 10, 80), trial.suggest_float("height", 10, 120)
        trial.set_user_attr("excess", 6e6 / (w * h * h) - 150)
        return 7.85e-3 * w * h, 2e7 / (w * h**3)

    name, unselected = tunad.generate_name(), tunad.generate_name()
    sampler = optuna.samplers.NSGAIISampler(
        seed=1, constraints_func=lambda trial: [trial.user_attrs["excess"]]
    )
    study = optuna.create_study(
        storage="sqlite:///o.db", study_name=name, directions=["minimize"] * 2, sampler=sampler
    )
    study.optimize(beam, 20)
    optuna.create_study(storage="sqlite:///o.db", study_name=unselected)
    tunad("import", "--from", "sqlite:///o.db", name)
    tunad("trials", unselected, status=3)
    assert not all(trial["feasible"] for trial in tunad.list_trials(name))
    front = {trial["number"] for trial in tunad("best", name, "--json").records}
    assert front == {trial.number for trial in study.best_trials}
    tunad("run", name, "-n", 5, "--", tunad.examples / "workers/beam.sh", "{width}", "{height}")
    assert [trial["state"] for trial in tunad.list_trials(name)] == ["complete"] * 25
    assert "did you mean" in tunad("import", "--from", "o.db", name[:-1], status=3).err


def test_invalid_source_is_neither_created_nor_modified(tunad, tmp_path):
    tunad("import", "--from", "sqlite:///typo.db", status=3)
    tunad("import", "--from", "typo.log", status=3)
    assert not list(tmp_path.iterdir())
    Path("empty.db").touch()
    assert "no tables" in tunad("import", "--from", "sqlite:///empty.db", status=1).err
    assert Path("empty.db").read_bytes() == b""

    optuna.create_study(storage="sqlite:///old.db")
    with sqlite3.connect("old.db") as database:
        database.execute("UPDATE alembic_version SET version_num = 'v2.6.0.a'")
    before = Path("old.db").read_bytes()
    assert "optuna storage upgrade" in tunad("import", "--from", "old.db", status=1).err
    assert Path("old.db").read_bytes() == before


@pytest.mark.parametrize("statement", ["DROP TABLE alembic_version", "DELETE FROM alembic_version"])
def test_unversioned_database_names_the_upgrade_command(tunad, statement):
    optuna.create_study(storage="sqlite:///old.db")
    with sqlite3.connect("old.db") as database:
        database.execute(statement)
    assert "optuna storage upgrade" in tunad("import", "--from", "old.db", status=1).err


def test_journal_skips_empty_lines_and_names_an_invalid_one(tunad):
    storage = optuna.storages.JournalStorage(JournalFileBackend("journal.log"))
    study = create_optuna_study(storage, tunad.generate_name())
    lines = Path("journal.log").read_text().splitlines(keepends=True)
    Path("invalid.log").write_text("".join([*lines[:7], "{\n", *lines[7:]]))
    assert "invalid.log, line 8" in tunad("import", "--from", "invalid.log", status=1).err
    Path("spaced.log").write_text("".join(["\n", *lines[:7], " \r\n", *lines[7:], '{"op_co']))
    tunad("import", "--from", "spaced.log")
    assert_copied(study, tunad.connection)


@pytest.mark.filterwarnings("ignore::UserWarning")
@pytest.mark.parametrize("source", ["o.db", "journal.log"])
def test_oversize_or_invalid_trial_keeps_its_value_and_the_study(tunad, source):
    def objective(trial):
        trial.set_user_attr("kept", trial.number)
        if trial.number == 1:
            trial.set_user_attr("weights", "w" * (5 << 20))
        elif trial.number == 2:
            trial.set_user_attr("file", "caf\udce9")
        elif trial.number == 3:
            trial.suggest_categorical("path", ["caf\udce9"])
        elif trial.number == 4:
            trial.suggest_categorical("row", range(100_001))
        elif trial.number == 5:
            trial.report(0.5, 2**63 - 1)
            trial.set_user_attr("tree", json.loads("[" * 100 + "]" * 100))
        return trial.suggest_float("x", 0, 1)

    is_journal = source.endswith(".log")
    storage = optuna.storages.JournalStorage(JournalFileBackend(source)) if is_journal else None
    study = optuna.create_study(
        storage=storage or "sqlite:///o.db",
        study_name=tunad.generate_name(),
        sampler=optuna.samplers.RandomSampler(0),
    )
    study.optimize(objective, 7)
    assert "trial 1: imported without large attributes" in tunad("import", "--from", source).err
    assert [
        (trial["values"], trial["params"]["x"], trial["user_attrs"]["kept"])
        for trial in tunad.list_trials(study.study_name)
    ] == [(trial.values, trial.params["x"], trial.number) for trial in study.trials]
    assert "0 trial(s) added, 7 already stored" in tunad("import", "--from", source).out


def test_import_prints_no_password_and_creates_no_table(tunad, postgres):
    url = sa.make_url(postgres.create_database())
    text = url.set(password="sesame", database="absent").render_as_string(hide_password=False)
    in_query = url.set(database="absent").update_query_dict({"password": "sesame"})
    for source in (
        text,
        text.replace("://", ":/"),
        text.replace("+psycopg", "").replace("postgresql", "nosuch"),
        str(in_query),
    ):
        outcome = tunad("import", "--from", source, status=None)
        assert outcome.status and "sesame" not in outcome.out + outcome.err
    valid = url.render_as_string(hide_password=False)
    assert "no tables" in tunad("import", "--from", valid, status=1).err
    assert sa.inspect(sa.create_engine(valid, poolclass=sa.NullPool)).get_table_names() == []
