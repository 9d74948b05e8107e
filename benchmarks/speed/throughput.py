"""Seconds per trial of `optimize`, in one process or in several."""

import time
from collections.abc import Sequence
from contextlib import ExitStack
from typing import Any

from .case import SPAWN_CONTEXT
from .systems import Library, StorageKind, create_storage, import_library, open_study, start_server
from .workloads import WORKLOADS


def measure_trial_time(study: Any, workload: str, trial_count: int, **options: Any) -> float:
    start = time.perf_counter()
    study.optimize(WORKLOADS[workload].objective, n_trials=trial_count, **options)
    return (time.perf_counter() - start) / trial_count


def measure_single_worker(
    library: Library, storage_kind: StorageKind, sampler: str, workload: str, trial_count: int
) -> float:
    with create_storage(storage_kind) as storage:
        return measure_trial_time(
            open_study(library, storage, sampler, workload), workload, trial_count
        )


def measure_published_tpe(trial_count: int) -> float:
    """The algorithm of Rustuna's TPE, without the default sampler's models."""
    sampler = import_library("tunad").samplers.TPESampler(published=True)
    return measure_trial_time(open_study("tunad", None, sampler), "sphere", trial_count)


def _run_worker(
    library: Library, storage: str, sampler: str, trial_count: int, barrier: Any
) -> None:
    study = open_study(library, storage, sampler)
    barrier.wait()
    measure_trial_time(study, "sphere", trial_count)
    barrier.wait()


def measure_parallel_workers(
    library: Library, storages: Sequence[Any], sampler: str, trial_count: int
) -> float:
    """Run one process per storage. Timing starts when all have loaded the study."""
    study = open_study(library, storages[0], sampler)
    barrier = SPAWN_CONTEXT.Barrier(len(storages) + 1, timeout=900)
    workers = [
        SPAWN_CONTEXT.Process(
            target=_run_worker, args=(library, each, sampler, trial_count // len(storages), barrier)
        )
        for each in storages
    ]
    for worker in workers:
        worker.start()
    barrier.wait()
    start = time.perf_counter()
    barrier.wait()
    seconds = time.perf_counter() - start
    for worker in workers:
        worker.join()
    if sum(trial.values is not None for trial in study.get_trials()) != trial_count:
        raise RuntimeError(f"{library} did not store {trial_count} results")
    return seconds / trial_count


def measure_eight_workers(
    library: Library, storage_kind: StorageKind, sampler: str, trial_count: int
) -> float:
    with create_storage(storage_kind) as storage:
        return measure_parallel_workers(library, [storage] * 8, sampler, trial_count)


def measure_two_replicas(trial_count: int) -> float:
    with create_storage("postgresql") as database, ExitStack() as stack:
        urls = [start_server(stack, database).url for _ in range(2)]
        return measure_parallel_workers("tunad", urls * 4, "TPE", trial_count)


def measure_history_growth(sampler: str, workload: str) -> dict[str, float]:
    """Time the 1,000 trials after trial 1,000 ("early") and after trial 100,000 ("late")."""
    study = open_study("tunad", None, sampler, workload)
    costs = [
        measure_trial_time(study, workload, trial_count)
        for trial_count in (1000, 1000, 98_000, 1000)
    ]
    return {"early": costs[1], "late": costs[3]}
