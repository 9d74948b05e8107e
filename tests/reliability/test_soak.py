"""Many simulated workers, each with its own connection and heartbeats."""

import asyncio
import random
import resource
import time
from pathlib import Path

import grpc
import pytest

from tests.harness.api import CHANNEL_OPTIONS, Api, build_float_space
from tests.harness.size import select_size
from tunad.v1 import tunad_pb2 as pb
from tunad.v1.tunad_pb2_grpc import TunadStub

WORKER_COUNT = select_size(100, 1000)
RUN_SECONDS = select_size(3, 300)
LEASE_SECONDS = select_size(4, 20)
HEARTBEAT_SECONDS = LEASE_SECONDS / 4
# Then workers send only heartbeats, and memory must stay constant.
HOLD_SECONDS = select_size(2, 60)

BYTES_PER_TRIAL = 2000
# The allocator and SQLite's page caches grow in steps.
SLACK_BYTES = 8_000_000


def read_resident_bytes(server):
    pages = Path(f"/proc/{server.process.pid}/statm").read_text().split()[1]
    return int(pages) * resource.getpagesize()


class LoadGenerator:
    def __init__(self, server):
        self._server = server
        self.values_by_number = {}
        self.heartbeat_count = 0
        self.latencies = []
        self._is_holding = self._is_stopping = False

    async def _call(self, method, request):
        start = time.perf_counter()
        response = await method(request, timeout=60)
        self.latencies.append(time.perf_counter() - start)
        return response

    async def _run_worker(self, number):
        rng = random.Random(number)
        await asyncio.sleep(rng.uniform(0, HEARTBEAT_SECONDS))
        async with grpc.aio.insecure_channel(self._server.address, CHANNEL_OPTIONS) as channel:
            stub = TunadStub(channel)
            ask = pb.AskRequest(study_name="s", lease_seconds=LEASE_SECONDS, request_id=str(number))
            started = (await self._call(stub.Ask, ask)).trials
            while started:
                (trial,) = started
                # A third of the trials outlast their lease, and depend on heartbeats.
                await self._evaluate(stub, trial, rng.uniform(0, 1.5 * LEASE_SECONDS))
                point = [value.double_value for value in trial.params.values()]
                value = self.values_by_number[trial.number] = sum((x - 0.3) ** 2 for x in point)
                result = pb.Result(
                    trial_id=trial.id, values=[value], constraint_vector=[sum(point) - 2]
                )
                ask.request_id = f"{number}/{trial.number}"
                request = pb.TellRequest(results=[result], next=None if self._is_stopping else ask)
                response = await self._call(stub.Tell, request)
                assert not (response.receipts[0].late or response.HasField("next_refusal"))
                started = response.next.trials

    async def _evaluate(self, stub, trial, seconds):
        request = pb.HeartbeatRequest(updates=[pb.TrialUpdate(trial_id=trial.id)])
        while not self._is_stopping:
            if seconds < HEARTBEAT_SECONDS and not self._is_holding:
                await asyncio.sleep(max(seconds, 0))
                return
            await asyncio.sleep(HEARTBEAT_SECONDS)
            seconds -= HEARTBEAT_SECONDS
            lost = (await self._call(stub.Heartbeat, request)).lost_trial_ids
            assert not lost, f"the slowest call took {max(self.latencies)} s"
            self.heartbeat_count += 1

    async def run(self):
        """Return the trial count and memory after warm-up, before the hold, and after it."""
        workers = asyncio.gather(*map(self._run_worker, range(WORKER_COUNT)))
        samples = []
        for seconds in (RUN_SECONDS / 5 + HEARTBEAT_SECONDS, RUN_SECONDS * 4 / 5, HOLD_SECONDS):
            self._is_holding = len(samples) == 2
            await asyncio.wait([workers], timeout=seconds)
            samples.append((len(self.values_by_number), read_resident_bytes(self._server)))
        self._is_stopping = True
        await workers
        return samples


@pytest.mark.timeout(select_size(300, 900))
def test_many_workers_cause_no_error_false_loss_or_leak(database_url, start_server):
    max_file_count = resource.getrlimit(resource.RLIMIT_NOFILE)[1]
    # The server inherits a shell's limit on open files, which is below what many workers need.
    resource.setrlimit(resource.RLIMIT_NOFILE, (min(512, max_file_count), max_file_count))
    try:
        server = start_server(database_url)
    finally:
        resource.setrlimit(resource.RLIMIT_NOFILE, (max_file_count, max_file_count))
    assert resource.prlimit(server.process.pid, resource.RLIMIT_NOFILE)[0] == max_file_count
    api = Api.connect(server.address)
    study = api.create_study(name="s", space=build_float_space(*"abcdefghij"))
    load = LoadGenerator(server)
    after_warmup, after_run, after_hold = asyncio.run(load.run())

    latencies = sorted(load.latencies)
    print(
        f"\n{database_url.partition(':')[0]}, {WORKER_COUNT} workers:",
        f"{len(load.values_by_number)} trials,",
        f"{load.heartbeat_count} heartbeats;",
        f"(trials, bytes) {after_warmup} {after_run} {after_hold};",
        f"median call {latencies[len(latencies) // 2]:.4f} s, slowest {latencies[-1]:.3f} s",
    )
    stored = {trial.number: trial.values[:] for trial in api.list_trials(study)}
    assert stored == {number: [value] for number, value in load.values_by_number.items()}
    assert len(server.log.splitlines()) <= 2, server.log
    for (trials_before, before), (trials_after, after) in (
        (after_warmup, after_run),
        (after_run, after_hold),
    ):
        assert after - before <= (trials_after - trials_before) * BYTES_PER_TRIAL + SLACK_BYTES
