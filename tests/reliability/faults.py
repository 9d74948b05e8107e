"""The faults of the fault run. Each method injects one, and returns when it has ended."""

import math
import signal
import time
from contextlib import closing

import psycopg

from tests.harness.api import Api
from tests.harness.polling import wait_until
from tests.reliability.backups import back_up_database, restore_database
from tests.reliability.probes import lock_database
from tunad.v1 import tunad_pb2 as pb
from tunad_server.embedded import open_service

LEASE_SECONDS = 2


class FaultInjector:
    def __init__(self, rng, pool, servers, proxies, disk, postgres):
        self._rng, self._pool, self._servers, self._proxies = rng, pool, servers, proxies
        self._disk, self._postgres = disk, postgres
        self._url = servers[0].database_url

    def plan_faults(self, min_count):
        kinds = [self.kill_worker, self.terminate_worker, self.freeze_worker]
        kinds += [self.kill_servers, self.stop_server, self.drop_responses]
        kinds += [self.fill_disk, self.hold_lock, self.restore_backup, self.replace_database]
        if self._postgres:
            kinds.append(self.crash_database)
        faults = kinds * math.ceil(min_count / len(kinds))
        self._rng.shuffle(faults)
        return faults

    def _replace_workers(self, workers):
        for worker in workers:
            self._pool.replace_worker(worker)
        # A worker that has never reached a server has a short timeout, by design.
        wait_until(lambda: all(worker.is_connected for worker in self._pool.read_logs()), 120)

    def _signal_worker(self, signal_number, expected_status):
        worker = self._rng.choice(self._pool.live_workers)
        worker.process.send_signal(signal_number)
        worker.wait_for_exit(expected_status)
        self._replace_workers([worker])

    def kill_worker(self):
        self._signal_worker(signal.SIGKILL, -signal.SIGKILL)

    def terminate_worker(self):
        """Its handler calls `sys.exit`."""
        self._signal_worker(signal.SIGTERM, 0)

    def freeze_worker(self):
        """It stays frozen until its trial is lost, so that its result is late."""
        worker = self._rng.choice(self._pool.live_workers)
        worker.process.send_signal(signal.SIGSTOP)
        api = Api.connect(self._servers[0].address)
        for trial in api.list_trials(api.GetStudy(study_name="s").id):
            if trial.state == pb.TRIAL_STATE_RUNNING:
                wait_until(lambda t=trial: api.GetTrial(trial_id=t.id).state != t.state)
        worker.process.send_signal(signal.SIGCONT)

    def kill_servers(self):
        """Any number of the replicas, up to all."""
        servers = self._rng.sample(self._servers, self._rng.randint(1, len(self._servers)))
        for server in servers:
            server.kill()
        time.sleep(self._rng.uniform(0, 0.5))
        for server in servers:
            server.start()

    def stop_server(self):
        server = self._rng.choice(self._servers)
        assert server.stop() == 0
        server.start()

    def crash_database(self):
        self._postgres.stop()
        time.sleep(0.2)
        self._postgres.start()

    def drop_responses(self):
        proxy = self._rng.choice(self._proxies)
        target_count = proxy.dropped_count + self._rng.randint(1, 2 * len(self._pool.live_workers))
        proxy.is_dropping = True
        # Workers that fail over to another replica may never return to this one.
        deadline = time.monotonic() + 5
        wait_until(lambda: proxy.dropped_count >= target_count or time.monotonic() > deadline)
        proxy.is_dropping = False

    def fill_disk(self):
        """It stays full until a worker logs that it is waiting for the database."""
        pattern = "Waiting for .* the database is unavailable"
        initial_count = self._pool.count_log_lines(pattern)
        with self._disk.fill() as refill:
            wait_until(lambda: refill() or self._pool.count_log_lines(pattern) > initial_count, 120)
        if self._postgres:
            try:
                self._postgres.execute_sql("SELECT 1")
            except psycopg.OperationalError:
                # PostgreSQL shuts down if it cannot extend its write-ahead log.
                self.crash_database()

    def hold_lock(self):
        with lock_database(self._url):
            time.sleep(self._rng.uniform(1, 2) * LEASE_SECONDS)

    def restore_backup(self):
        """The servers and workers keep running. Results since the backup may be rolled back."""
        pool, path = self._pool, self._disk.path / "backup"
        target_count = pool.count_acknowledged() + 2 * len(pool.live_workers)
        backed_up = {id(result) for result in pool.list_results() if "stored_as" in result}
        back_up_database(self._url, path)
        wait_until(lambda: pool.count_acknowledged() >= target_count)
        restore_database(self._url, path)
        pool.read_logs()
        for result in pool.list_results():
            if id(result) not in backed_up:
                result["may_be_rolled_back"] = True

    def replace_database(self):
        """One server restarts on another database, with a study of the same name and trial numbers.

        The workers must exit, and store nothing in it. Then the original database returns.
        """
        server = self._servers[0]
        trial_count = Api.connect(server.address).GetStudy(study_name="s").progress.trials + 200
        for replica in self._servers:
            replica.kill()
        other_path = self._disk.path / f"other-{self._rng.getrandbits(32)}.db"
        url = self._postgres.create_database() if self._postgres else f"sqlite:///{other_path}"
        with closing(open_service(url)) as service:
            api = Api(service.call)
            study_id = api.create_study(name="s", sampler={"random": {}})
            for _ in range(0, trial_count, 200):
                api.Ask(study_id=study_id, count=200)
            expected_revision = api.GetStudy(study_id=study_id).revision

        server.database_url = url
        server.start()
        workers = self._pool.live_workers
        for worker in workers:
            worker.wait_for_exit(1)
            assert any("there is no study" in line for line in worker.other_lines[-20:])
        assert Api.connect(server.address).GetStudy(study_name="s").revision == expected_revision

        server.kill()
        server.database_url = self._url
        for replica in self._servers:
            replica.start()
        self._replace_workers(workers)
