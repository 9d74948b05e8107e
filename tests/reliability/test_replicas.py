"""Several servers on one database."""

import random
from concurrent.futures import ThreadPoolExecutor

import psycopg
import pytest
import sqlalchemy as sa

import tunad
from tests.harness.api import Api, build_float_space, encode_params
from tests.harness.polling import wait_until
from tunad._rpc import remote, routing
from tunad._rpc.address import Address
from tunad.v1 import tunad_pb2 as pb
from tunad_server.domain.errors import ServiceError


@pytest.fixture
def replicas(postgres, start_server):
    url = postgres.create_database()
    with ThreadPoolExecutor() as threads:
        return list(threads.map(start_server, [url] * 3))


def test_any_call_may_reach_any_replica(replicas):
    assert sum("migrated" in server.log for server in replicas) == 1
    apis, rng = [Api.connect(server.address) for server in replicas], random.Random(0)
    any_replica = Api(lambda method, request: rng.choice(apis).call(method, request))
    study = any_replica.create_study(name="s", max_trials=120)
    any_replica.AddTrials(study_id=study, trials=[{"fixed_params": encode_params(x=0.25)}])

    def run_worker(worker):
        finished = {}
        for iteration in range(1000):
            ask = {"study_name": "s", "lease_seconds": 600, "request_id": f"{worker}/{iteration}"}
            started = any_replica.Ask(**ask).trials
            assert any_replica.Ask(**ask).trials == started
            if not started:
                return finished
            (trial,) = started
            update = {"trial_id": trial.id}
            y = (
                any_replica.Suggest(update=update, space=build_float_space("y"))
                .params["y"]
                .double_value
            )
            any_replica.Report(update={**update, "reports": [{"step": 0, "values": [y]}]})
            any_replica.UpdateTrial(update={**update, "user_attrs_json": f'{{"by": {worker}}}'})
            assert not any_replica.Heartbeat(updates=[update]).lost_trial_ids
            assert [any_replica.tell(trial, y).repeat for _ in range(2)] == [False, True]
            finished[trial.number] = any_replica.GetTrial(trial_id=trial.id)
            assert finished[trial.number].reports[0].values == finished[trial.number].values == [y]
        raise AssertionError("the cap was never reached")

    with ThreadPoolExecutor(6) as threads:
        finished = [item for result in threads.map(run_worker, range(6)) for item in result.items()]
    trials = [trial for _, trial in sorted(finished, key=lambda item: item[0])]
    assert [trial.number for trial in trials] == list(range(120))
    assert [trial.number for trial in trials if trial.fixed_params] == [0]
    best_value = min(trial.values[0] for trial in trials)
    for api in apis:
        assert api.list_trials(study) == trials
        assert api.get_best_numbers(study) == [
            trial.number for trial in trials if trial.values[0] == best_value
        ]

    # Replicas that have cached a deleted study see a new study of the same name.
    apis[0].DeleteStudy(study_name="s")
    with pytest.raises(ServiceError, match="no study"):
        apis[1].Ask(study_name="s")
    apis[0].create_study(name="s")
    assert [api.Ask(study_name="s").trials[0].number for api in apis] == [0, 1, 2]


def test_removing_a_host_moves_only_its_own_studies():
    hosts = (("a", 1), ("b", 1), ("c", 1))
    before = [routing.select_host_index(hosts[::-1], study_id) for study_id in range(300)]
    after = [routing.select_host_index(hosts[:2], study_id) for study_id in range(300)]
    assert all(70 < before.count(index) < 130 for index in range(3))
    assert all(old in (new, 2) for old, new in zip(before, after, strict=True))


def test_the_workers_of_a_study_share_a_replica_and_return_to_it(replicas, monkeypatch):
    # Every call opens a new channel, whose first connection attempt may be slow under load.
    monkeypatch.setattr(remote, "_FAILBACK_SECONDS", 0)
    delay_option = ("grpc.happy_eyeballs_connection_attempt_delay_ms", 2000)
    monkeypatch.setattr(remote, "_CHANNEL_OPTIONS", [*remote._CHANNEL_OPTIONS, delay_option])
    replicas.sort(key=lambda server: Address.parse(server.url).hosts)
    addresses = [server.address for server in replicas]
    urls = ["tunad://" + ",".join(order) for order in (addresses, addresses[::-1])]
    study_id = Api.connect(addresses[0]).create_study(name="s")
    own_replica = replicas[routing.select_host_index(Address.parse(urls[0]).hosts, study_id)]
    studies = [tunad.load_study(study_name="s", storage=url) for url in urls]

    def objective(trial):
        trial.report(trial.suggest_float("y", 0, 1), 0)
        return trial.should_prune()

    def run_trials_and_count_writers():
        for study in studies * 2:
            study.optimize(objective, n_trials=1)
        with psycopg.connect(own_replica.database_url) as connection:
            return connection.execute("SELECT count(*) FROM tunad_writers").fetchone()[0]

    assert run_trials_and_count_writers() == 1
    own_replica.kill()
    assert run_trials_and_count_writers() == 2
    own_replica.start()
    assert run_trials_and_count_writers() == 3


def test_a_worker_fails_over_and_a_lease_is_lost_once(replicas):
    url = "tunad://" + ",".join(server.address for server in replicas)
    api = Api.connect(replicas[2].address)
    abandoned = api.create_study()
    api.ask(abandoned, lease_seconds=0.5)
    wait_until(lambda: api.GetStudy(study_id=abandoned).progress.lost)

    def objective(trial):
        if trial.number in (5, 10):
            replicas[trial.number // 10].kill()
        return trial.suggest_float("x", 0, 1)

    study = tunad.create_study(storage=url)
    study.optimize(objective, n_trials=20)
    assert [(t.number, t.value) for t in study.trials] == [
        (number, trial.params["x"]) for number, trial in enumerate(study.trials)
    ]
    assert len(study.trials) == 20
    states = [trial.state for trial in api.list_trials(abandoned)]
    assert states == [pb.TRIAL_STATE_FAILED, pb.TRIAL_STATE_WAITING]
    assert sum(server.log.count("is lost") for server in replicas) == 1


def test_a_database_of_a_newer_release_is_rejected_and_unchanged(database_url, start_server):
    server = start_server(database_url)
    api = Api.connect(server.address)
    api.ask(api.create_study(), lease_seconds=60)
    server.stop()
    engine = sa.create_engine(
        database_url.replace("postgresql:", "postgresql+psycopg:"), poolclass=sa.NullPool
    )
    with engine.begin() as connection:
        connection.execute(sa.text("UPDATE tunad_version SET version_num = '999'"))

    def read_tables():
        metadata = sa.MetaData()
        with engine.connect() as connection:
            metadata.reflect(connection)
            return {
                name: connection.execute(t.select()).all() for name, t in metadata.tables.items()
            }

    before = read_tables()
    with pytest.raises(RuntimeError, match="version 999, from a newer release"):
        server.start()
    assert server.process.returncode == 1
    assert read_tables() == before
