"""The seeded fault run: real workers under faults, and the database checked against their logs.

The seed fixes the faults, their order, their targets and their durations. The point in a call at
which each occurs is left to the scheduler.
"""

import json
import os
import random
from collections import Counter
from contextlib import ExitStack

import pytest

from tests.harness.api import Api, decode_params
from tests.harness.polling import wait_until
from tests.harness.postgres import Postgres
from tests.harness.size import select_size
from tests.reliability.faults import LEASE_SECONDS, FaultInjector
from tests.reliability.proxy import Proxy
from tests.reliability.worker_pool import WorkerPool
from tunad.v1 import tunad_pb2 as pb

SEED = int(os.environ.get("FAULT_SEED", "1"))
WORKER_COUNT = select_size(3, 16)
MIN_FAULT_COUNT = select_size(1, 100)


@pytest.mark.timeout(select_size(300, 3600))
@pytest.mark.parametrize(
    ("database", "replica_count"),
    [("sqlite", 1), *select_size([("postgresql", 2)], [("postgresql", 1), ("postgresql", 3)])],
)
def test_no_acknowledged_result_is_lost_duplicated_or_misattributed(
    disk, start_server, tmp_path, database, replica_count
):
    with ExitStack() as stack:
        postgres, url = None, f"sqlite:///{disk.path / 'tunad.db'}"
        if database == "postgresql":
            postgres = Postgres("max_wal_size=64MB", parent=disk.path)
            stack.callback(postgres.remove)
            url = postgres.get_url()
        servers = [start_server(url) for _ in range(replica_count)]
        proxies = [Proxy(server.address) for server in servers]
        for proxy in proxies:
            stack.callback(proxy.close)
        study_id = Api.connect(servers[0].address).create_study(name="s", space=None)
        addresses = ",".join(proxy.address for proxy in proxies)
        pool = WorkerPool(tmp_path, f"tunad://{addresses}", WORKER_COUNT, LEASE_SECONDS)
        stack.callback(pool.close)
        wait_until(lambda: all(worker.acknowledged_count for worker in pool.read_logs()), 120)

        injector = FaultInjector(random.Random(SEED), pool, servers, proxies, disk, postgres)
        faults = injector.plan_faults(MIN_FAULT_COUNT)
        for inject_fault in faults:
            inject_fault()
            target_count = pool.count_acknowledged() + WORKER_COUNT
            wait_until(lambda count=target_count: pool.count_acknowledged() >= count)
        pool.stop_workers()

        api = Api.connect(servers[0].address)
        wait_until(lambda: not api.GetStudy(study_id=study_id).progress.running)
        # The checked data comes from the disk, and from no cache.
        for server in servers:
            server.kill()
        if postgres:
            injector.crash_database()
        api = Api.connect(start_server(url).address)
        trials, progress = api.list_trials(study_id), api.GetStudy(study_id=study_id).progress

    results = pool.list_results()
    acknowledged = [result for result in results if "stored_as" in result]
    rolled_back_count = check_against_logs(trials, results, acknowledged)
    check_progress(trials, progress)
    for worker in pool.workers:
        assert len(worker.results) - worker.acknowledged_count <= worker.is_replaced
    print(
        f"\n{database}, {replica_count} servers, {WORKER_COUNT} workers, seed {SEED}:",
        f"{len(faults)} faults {dict(Counter(fault.__name__ for fault in faults))}",
        f"{sum(proxy.dropped_count for proxy in proxies)} responses dropped; {len(trials)} trials,",
        f"{len(acknowledged)} acknowledged, {rolled_back_count} rolled back by a restore,",
        f"{progress.lost} lost leases,",
        f"{sum(result['stored_as'] != result['number'] for result in acknowledged)} late results",
    )


def extract_result(trial):
    (value,) = trial.values
    return {
        "value": value,
        "params": decode_params(trial.params),
        "constraints": dict(trial.constraints),
        "reports": [report.values[0] for report in trial.reports],
        "attrs": json.loads(trial.user_attrs_json),
    }


def check_against_logs(trials, results, acknowledged):
    """Return the number of acknowledged results that a restore has rolled back."""
    issue_counts = Counter((result["number"], result["start_time"]) for result in results)
    assert max(issue_counts.values()) == 1, "a trial was issued to two workers"
    measured = {result["attrs"]["evaluation"]: result for result in results}
    stored_as = {}
    for trial in trials:
        if trial.state == pb.TRIAL_STATE_COMPLETE:
            stored = extract_result(trial)
            evaluation = stored["attrs"]["evaluation"]
            assert stored == {key: measured[evaluation][key] for key in stored}, "misattributed"
            assert stored_as.setdefault(evaluation, trial.number) == trial.number, "duplicated"
    rolled_back_count = 0
    for result in acknowledged:
        number = stored_as.get(result["attrs"]["evaluation"])
        if number is None and "may_be_rolled_back" in result:
            rolled_back_count += 1
        else:
            assert number == result["stored_as"], "lost"
    return rolled_back_count


def check_progress(trials, progress):
    assert [trial.number for trial in trials] == list(range(progress.trials))
    states = Counter(trial.state for trial in trials)
    assert states[pb.TRIAL_STATE_RUNNING] == 0
    assert states[pb.TRIAL_STATE_COMPLETE] == progress.complete
    assert states[pb.TRIAL_STATE_WAITING] == progress.waiting
    assert states[pb.TRIAL_STATE_FAILED] == progress.failed
    failures = {trial.failure for trial in trials if trial.state == pb.TRIAL_STATE_FAILED}
    assert failures <= {pb.FAILURE_LOST, pb.FAILURE_INTERRUPTED}
    lost = [trial for trial in trials if trial.failure == pb.FAILURE_LOST]
    assert len(lost) == progress.lost
    retried = {trial.retry_of for trial in trials if trial.HasField("retry_of")}
    assert all(trial.number in retried for trial in lost if not trial.HasField("retry_of"))
