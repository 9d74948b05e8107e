"""What a server does while its database is unavailable, and afterwards."""

import json
import os
import signal
import time
from contextlib import contextmanager, suppress

import pytest

import tunad
from tests.harness.api import Api
from tests.harness.polling import wait_until
from tests.reliability.probes import WITH_METRICS, fetch_metric, is_serving, open_channel
from tunad.v1 import tunad_pb2 as pb
from tunad_server.domain.errors import ServiceError

LEASE_SECONDS = 2


def select_connections(url):
    database = url.rpartition("/")[2]
    return f"pg_stat_activity WHERE datname = '{database}' AND application_name = 'tunad'"


def test_health_follows_the_database(dedicated_postgres, start_server):
    server = start_server(dedicated_postgres.get_url(), *WITH_METRICS)
    channel, api = open_channel(server), Api.connect(server.address)
    study = api.create_study()
    trial = api.ask(study)
    assert is_serving(channel) and is_serving(channel, "tunad.v1.Tunad")

    dedicated_postgres.stop()
    wait_until(lambda: not is_serving(channel) and not is_serving(channel, "tunad.v1.Tunad"))
    with pytest.raises(ServiceError) as error:
        api.tell(trial, 1.0)
    assert error.value.reason == pb.REASON_STORAGE_UNAVAILABLE
    assert fetch_metric(server, "tunad_database_up") == 0

    dedicated_postgres.start()
    wait_until(lambda: is_serving(channel) and is_serving(channel, "tunad.v1.Tunad"))
    assert not api.tell(trial, 1.0).repeat
    assert server.log.count("ERROR the database is unavailable") == 1
    assert server.log.count("the database has recovered") == 1


def test_health_follows_a_database_that_hangs(postgres, start_server):
    url = postgres.create_database()
    server = start_server(url)
    channel = open_channel(server)
    backends = postgres.execute_sql(f"SELECT pid FROM {select_connections(url)}")
    try:
        for (pid,) in backends:
            os.kill(pid, signal.SIGSTOP)
        wait_until(lambda: not is_serving(channel))
    finally:
        for (pid,) in backends:
            os.kill(pid, signal.SIGCONT)
    wait_until(lambda: is_serving(channel))


def test_health_and_the_log_show_a_full_disk(disk, start_server):
    server = start_server(f"sqlite:///{disk.path}/tunad.db")
    channel, api = open_channel(server), Api.connect(server.address)
    trial = api.ask(api.create_study())

    def is_rejecting_and_unhealthy():
        with pytest.raises(ServiceError, match="disk is full"):
            # It is larger than the write-ahead log, whose space a checkpoint makes reusable.
            api.tell(trial, 1.0, user_attrs_json=json.dumps({"padding": "x" * 10**6}))
        return not is_serving(channel)

    with disk.fill():
        wait_until(is_rejecting_and_unhealthy)
    wait_until(lambda: is_serving(channel))
    assert not api.tell(trial, 1.0).repeat
    assert "disk is full" in server.log


@pytest.mark.parametrize("outage", ["server killed", "server frozen", "database down", "disk full"])
def test_leases_get_a_grace_period_after_an_outage(request, disk, start_server, outage):
    postgres = request.getfixturevalue("dedicated_postgres") if outage == "database down" else None
    server = start_server(postgres.get_url() if postgres else f"sqlite:///{disk.path}/tunad.db")
    api = Api.connect(server.address)
    study = api.create_study()
    live_trial = api.ask(study, lease_seconds=LEASE_SECONDS)

    @contextmanager
    def bracket(begin, end):
        begin()
        yield
        end()

    def make_signal_sender(number):
        return lambda: server.process.send_signal(number)

    outages = {
        "server killed": lambda: bracket(server.kill, server.start),
        "server frozen": lambda: bracket(
            make_signal_sender(signal.SIGSTOP), make_signal_sender(signal.SIGCONT)
        ),
        "database down": lambda: bracket(postgres.stop, postgres.start),
        "disk full": disk.fill,
    }
    with outages[outage]():
        end = time.monotonic() + LEASE_SECONDS + 1
        while time.monotonic() < end:
            time.sleep(0.1)
            if outage == "disk full":
                with suppress(ServiceError):
                    api.Heartbeat(updates=[{"trial_id": live_trial.id}])

    # The worker is slow to reconnect: the server has swept by then.
    wait_until(lambda: is_serving(open_channel(server)))
    time.sleep(2)
    api = Api.connect(server.address)
    assert not api.tell(live_trial, 1.0).late
    abandoned_trial = api.ask(study, lease_seconds=0.1)
    wait_until(lambda: api.GetTrial(trial_id=abandoned_trial.id).failure == pb.FAILURE_LOST)


def test_a_tell_is_stored_after_the_database_dropped_idle_connections(postgres, start_server):
    url = postgres.create_database()
    server = start_server(url)
    study = tunad.create_study(storage=server.url)

    def objective(trial):
        x = trial.suggest_float("x", 0, 1)
        dropped = postgres.execute_sql(
            f"SELECT pg_terminate_backend(pid, 9000) FROM {select_connections(url)}"
        )
        assert dropped
        time.sleep(0.2 * (trial.number % 2))
        return x

    study.optimize(objective, n_trials=4)
    stored = Api.connect(server.address).list_trials(study._study_id)
    assert [trial.values[:] for trial in stored] == [[t.params["x"].double_value] for t in stored]
    assert len(stored) == 4
