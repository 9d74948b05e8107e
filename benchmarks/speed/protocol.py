"""Measurements below the client: the gRPC calls themselves, and the core's binding."""

import asyncio
import itertools
import random
import statistics
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from pathlib import Path
from typing import Any

import uvloop

from tests.harness.api import Api, build_float_space
from tunad.v1 import tunad_pb2 as pb

from .light_client import LightClient
from .systems import StorageKind, create_storage, start_server
from .workloads import HIGH, LOW, PARAM_NAMES, evaluate_sphere

_SPHERE_PARAM_NAMES = PARAM_NAMES[:10]
_SPACE = build_float_space(*_SPHERE_PARAM_NAMES, low=LOW, high=HIGH)
_BATCH_SIZE = 256


def _connect_api(url: Any) -> Any:
    return Api.connect(url.removeprefix("tunad://"))


def _build_tell_request(trials: Any) -> pb.TellRequest:
    request = pb.TellRequest()
    for trial in trials:
        params = trial.params
        value, constraint = evaluate_sphere(
            [params[name].double_value for name in _SPHERE_PARAM_NAMES]
        )
        request.results.add(trial_id=trial.id, values=[value], constraint_vector=[constraint])
    return request


def _run_batches(api: Any, study_id: int, batch_count: int, **ask_options: Any) -> None:
    trials = api.Ask(study_id=study_id, count=_BATCH_SIZE, **ask_options).trials
    for remaining_count in reversed(range(batch_count)):
        request = _build_tell_request(trials)
        if remaining_count:
            request_id = str(trials[0].id)
            request.next.MergeFrom(
                pb.AskRequest(count=_BATCH_SIZE, request_id=request_id, **ask_options)
            )
        trials = api.call("Tell", request).next.trials


def measure_batches(trial_count: int, worker_count: int) -> float:
    """Each call tells 256 results and asks for 256 more. A worker is a thread and a connection."""
    with create_storage("server") as url:
        api = _connect_api(url)
        study_id = api.create_study(space=_SPACE, sampler={"nsga2": {}})
        apis = [_connect_api(url) for _ in range(worker_count)]
        batch_count = trial_count // _BATCH_SIZE // worker_count
        start = time.perf_counter()
        with ThreadPoolExecutor(worker_count) as pool:
            list(pool.map(lambda worker_api: _run_batches(worker_api, study_id, batch_count), apis))
        seconds = time.perf_counter() - start
        return seconds / int(api.GetStudy(study_id=study_id).progress.complete)


def measure_core_binding(trial_count: int) -> float:
    from tunad_server import _core

    space = _core.Space(
        [_core.Param.real(name, LOW, HIGH, False, None) for name in _SPHERE_PARAM_NAMES]
    )
    history, sampler = _core.History([False]), _core.Sampler.nsga2(0, published=True)
    start = time.perf_counter()
    for number in range(trial_count):
        point, prediction = history.propose(sampler, space, number, None)
        history.set_pending(number, space, point)
        value, constraint = evaluate_sphere(point)
        history.add_observation(
            number, space, point, _core.COMPLETE, [value], {"sum": constraint}, 0, prediction
        )
    return (time.perf_counter() - start) / trial_count


def _get_resident_bytes(server: Any) -> int:
    status = Path(f"/proc/{server.process.pid}/status").read_text()
    return int(status.partition("VmRSS:")[2].split()[0]) * 1024


def measure_large_study(trial_count: int, storage_kind: StorageKind) -> dict[str, float]:
    """Reload a large TPE study after SIGKILL, while a small study keeps running."""
    with create_storage(storage_kind) as database, ExitStack() as stack:
        server = start_server(stack, database)
        api, initial_bytes = _connect_api(server.url), _get_resident_bytes(server)
        large_study, small_study = api.create_study(space=_SPACE), api.create_study(space=_SPACE)
        _run_batches(api, large_study, -(-trial_count // _BATCH_SIZE), sampler={"nsga2": {}})
        loaded_bytes = _get_resident_bytes(server)
        server.kill()
        start = time.perf_counter()
        server.start()
        api, latencies = _connect_api(server.url), []
        first_ask = threading.Thread(target=api.ask, args=(large_study,))
        first_ask.start()
        while first_ask.is_alive() or not latencies:
            ask_start = time.perf_counter()
            api.tell(api.ask(small_study), 0.0)
            latencies.append(time.perf_counter() - ask_start)
            first_ask.join(0.1)
        return {
            "first ask": time.perf_counter() - start,
            "other study, median": statistics.median(latencies),
            "other study, maximum": max(latencies),
            "memory": (max(loaded_bytes, _get_resident_bytes(server)) - initial_bytes)
            / trial_count,
        }


def measure_ask_latency(
    storage_kind: StorageKind, worker_count: int, study_count: int, duration_seconds: float
) -> dict[str, float]:
    """Return the 99th percentile of "all" asks, and of the "warm" ones after three per worker.

    Each worker has its own connection. Their first asks, which load the studies, come within 1 s.
    """
    latencies: list[float] = []

    async def run_worker(address: str, study_id: int, deadline: float) -> None:
        client, request = await LightClient.connect(address, "Tell"), pb.TellRequest()
        await asyncio.sleep(1 + random.random())
        while (start := time.perf_counter()) < deadline:
            ask = request.next
            ask.study_id, ask.lease_seconds, ask.request_id = study_id, 60, str(random.random())
            response = pb.TellResponse.FromString(await client.call(request.SerializeToString()))
            latencies.append(time.perf_counter() - start)
            (trial,) = response.next.trials
            request = _build_tell_request([trial])
            await asyncio.sleep(1)
        client.transport.close()

    async def run_workers(address: str, study_ids: list[int]) -> None:
        deadline = time.perf_counter() + duration_seconds
        study_id_cycle = itertools.cycle(study_ids)
        await asyncio.gather(
            *[run_worker(address, next(study_id_cycle), deadline) for _ in range(worker_count)]
        )

    with create_storage(storage_kind) as url:
        api = _connect_api(url)
        study_ids = [api.create_study(space=_SPACE) for _ in range(study_count)]
        uvloop.run(run_workers(str(url).removeprefix("tunad://"), study_ids))
    samples = {"all": latencies, "warm": latencies[3 * worker_count :]}
    return {key: statistics.quantiles(sample, n=100)[-1] for key, sample in samples.items()}
