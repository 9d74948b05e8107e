import json

import optuna
import pytest
import sqlalchemy as sa
from alembic.autogenerate import compare_metadata
from alembic.migration import MigrationContext

from tests.harness.api import Api, decode_params
from tunad_server.embedded import ServiceError, open_service
from tunad_server.storage import schema


def execute_sql(embedded, text):
    with embedded.service.storage.connect() as connection:
        return connection.execute(sa.text(text)).all()


def test_the_migrations_end_at_the_schema(database_url, embed):
    storage = embed(database_url).service.storage
    storage.prepare_for_server()
    with storage.connect() as connection:
        context = MigrationContext.configure(
            connection, opts={"version_table": schema.VERSION_TABLE}
        )
        assert context.get_current_revision() == schema.VERSION
        assert compare_metadata(context, schema.metadata) == []
        inspector = sa.inspect(connection)
        assert all(name.startswith("tunad_") for name in inspector.get_table_names())
        # Trials are written by position.
        names = [column["name"] for column in inspector.get_columns("tunad_trials")]
        assert names == schema.trials.c.keys()


def test_a_trial_is_one_readable_row(database_url, embed):
    embedded = embed(database_url)
    api = Api(embedded.call)
    trial = api.ask(api.create_study())
    api.tell(trial, 1.5, constraints={"mass": -2})
    (row,) = execute_sql(
        embedded, "SELECT state, params, objective_values, constraints FROM tunad_trials"
    )
    assert row[0] == "complete"
    assert [json.loads(cell) for cell in row[1:]] == [
        decode_params(trial.params),
        [1.5],
        {"mass": -2},
    ]


def test_commits_are_synced_whatever_the_defaults(postgres, embed, tmp_path):
    sqlite_service = embed(f"sqlite:///{tmp_path}/t.db")
    assert execute_sql(sqlite_service, "PRAGMA journal_mode") + execute_sql(
        sqlite_service, "PRAGMA synchronous"
    ) == [("delete",), (3,)]
    url = postgres.create_database()
    postgres.execute_sql(f"ALTER DATABASE {url.rpartition('/')[2]} SET synchronous_commit = off")
    assert execute_sql(embed(url), "SHOW synchronous_commit") == [("on",)]


def test_an_optuna_study_in_the_same_database_is_not_shadowed(database_url, embed, expect_error):
    optuna_url = database_url.replace("postgresql:", "postgresql+psycopg:")
    optuna.create_study(study_name="old", storage=optuna_url).optimize(lambda _: 1.0, n_trials=2)
    api = Api(embed(database_url).call)
    with expect_error("OPTUNA_STUDY", "tunad import"):
        api.GetStudy(study_name="old")
    with expect_error("OPTUNA_STUDY", "tunad import"):
        api.CreateStudy(study={"name": "old"}, load_if_exists=True)
    assert not api.ListStudies().studies
    api.CreateStudy(study={"name": "old"}, importing=True)
    assert len(optuna.load_study(study_name="old", storage=optuna_url).trials) == 2


def test_request_ids_expire_after_a_day(database_url, embed):
    embedded = embed(database_url)
    Api(embedded.call).CreateStudy(study={"name": "s"}, request_id="r")
    for hours, remaining_count in [(23, 1), (2, 0)]:
        with embedded.service.storage.connect() as connection:
            connection.execute(sa.text(f"UPDATE tunad_requests SET time = time - {hours * 36}e8"))
        embed(database_url).sweep()
        assert len(execute_sql(embedded, "SELECT * FROM tunad_requests")) == remaining_count


@pytest.mark.parametrize(
    ("url", "pattern"),
    [
        ("mysql://me:hunter2@host/db", "expected sqlite"),
        ("hunter2", "expected sqlite"),
        ("postgresql://me:x@hunter2@host/db", "%40"),
        ("sqlite:///{tmp}/absent/t.db", "does not exist"),
        ("sqlite:///{tmp}/notes.txt", "not a database"),
    ],
)
def test_an_invalid_storage_url_is_reported_without_its_password(tmp_path, url, pattern):
    (tmp_path / "notes.txt").write_text("not SQLite " * 50)
    with pytest.raises(ServiceError, match=pattern) as caught:
        open_service(url.format(tmp=tmp_path))
    assert "hunter2" not in str(caught.value)
