"""PostgreSQL as it is deployed: with privileges, encodings, a standby and a pooler."""

import subprocess
import uuid
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, suppress

import psycopg
import pytest

import tunad
from tests.harness.api import Api
from tests.harness.polling import wait_until
from tests.harness.postgres import find_free_port
from tests.harness.requirements import find_program
from tests.reliability.probes import is_serving, open_channel
from tunad.v1 import tunad_pb2 as pb
from tunad_server.embedded import ServiceError, open_service


def test_a_permanent_error_is_reported_at_once_and_is_no_outage(postgres, start_server):
    url, role = postgres.create_database(), f"role_{uuid.uuid4().hex}"
    database = url.rpartition("/")[2]
    postgres.execute_sql(
        f"CREATE ROLE {role} LOGIN; GRANT ALL ON SCHEMA public TO {role}", database
    )
    for table in ("studies", "study_directions", "version_info"):
        postgres.execute_sql(f"CREATE TABLE {table} (study_name text)", database)
    server = start_server(url.replace("tunad@", f"{role}@"))
    api = Api.connect(server.address)
    study_id = api.CreateStudy(study={"name": "s"}, importing=True).id
    abandoned = api.ask(study_id, lease_seconds=0.2)

    def is_lost_despite_errors():
        with pytest.raises(ServiceError, match="permission denied for table studies") as caught:
            api.GetStudy(study_name="in Optuna's tables, perhaps")
        assert caught.value.reason == pb.REASON_INTERNAL
        assert is_serving(open_channel(server))
        return api.GetTrial(trial_id=abandoned.id).failure == pb.FAILURE_LOST

    wait_until(is_lost_despite_errors)


def test_the_encoding_is_checked_at_startup(postgres):
    def create_database(encoding):
        name = f"test_{uuid.uuid4().hex}"
        postgres.execute_sql(f"CREATE DATABASE {name} ENCODING '{encoding}' TEMPLATE template0")
        return postgres.get_url(name)

    with pytest.raises(ValueError, match="encoding is LATIN1"):
        tunad.create_study(storage=create_database("LATIN1"))
    url = create_database("SQL_ASCII")
    study = tunad.create_study(study_name="λ", storage=url)
    study.optimize(lambda trial: trial.suggest_float("λ\x01", 1, 1), n_trials=1)
    with closing(open_service(url)) as service:
        assert list(Api(service.call).ListTrials(study_name="λ").trials[0].params) == ["λ\x01"]


@pytest.mark.parametrize(
    "url_format",
    [
        "postgresql://tunad@127.0.0.1:{0},127.0.0.1:{1}/postgres",
        "postgresql://tunad@/postgres?host=127.0.0.1:{0}&host=127.0.0.1:{1}",
    ],
)
def test_connections_return_to_the_writable_host(dedicated_postgres, url_format):
    primary = dedicated_postgres
    standby = primary.create_standby()
    try:
        with closing(open_service(url_format.format(standby.port, primary.port))) as service:
            api = Api(service.call)
            trial = api.ask(api.create_study())
            primary.stop()
            with pytest.raises(ServiceError) as caught:
                api.ListStudies()
            assert caught.value.reason == pb.REASON_STORAGE_UNAVAILABLE
            primary.start()
            assert not api.tell(trial, 1.0).repeat
    finally:
        standby.remove()


@pytest.fixture
def pooler_url(postgres):
    """A new database behind PgBouncer in transaction mode, which rotates its sessions."""
    database, port = postgres.create_database().rpartition("/")[2], find_free_port()
    config_path = postgres.directory / "pgbouncer.ini"
    config_path.write_text(f"""[databases]
{database} = host=127.0.0.1 port={postgres.port} user=tunad
[pgbouncer]
listen_addr = 127.0.0.1
listen_port = {port}
unix_socket_dir =
auth_type = any
pool_mode = transaction
default_pool_size = 3
server_round_robin = 1
""")
    url = f"postgresql://tunad@127.0.0.1:{port}/{database}"

    def accepts_connections():
        with suppress(psycopg.OperationalError), psycopg.connect(url):
            return True

    command = [*postgres.run_as_owner, find_program("pgbouncer"), "--quiet", config_path]
    with subprocess.Popen(command) as pooler:
        try:
            wait_until(accepts_connections)
            yield url
        finally:
            pooler.kill()


def test_studies_run_through_a_transaction_pooler(pooler_url, start_server):
    api = Api.connect(start_server(f"{pooler_url}?prepare_threshold=0").address)

    def run_study(_):
        study_id = api.create_study(sampler={"random": {}})
        for value in range(15):
            api.tell(api.ask(study_id, lease_seconds=60), value)
        return [trial.values[0] for trial in api.list_trials(study_id)]

    with ThreadPoolExecutor(4) as threads:
        assert list(threads.map(run_study, range(4))) == [list(range(15))] * 4


@pytest.mark.parametrize("threshold", ["0", "none"])
def test_prepare_threshold_is_accepted(postgres, threshold):
    url = f"{postgres.create_database()}?prepare_threshold={threshold}"
    with closing(open_service(url)) as service:
        api = Api(service.call)
        study_id = api.create_study()
        assert [api.ask(study_id).number for _ in range(12)] == list(range(12))
