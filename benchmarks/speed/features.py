"""The same script on tunad and on Optuna, for features other than plain `optimize`."""

import asyncio
import random
import threading
import time
from collections.abc import Callable
from contextlib import ExitStack
from typing import Any
from urllib.parse import urlsplit

from .systems import Library, StorageKind, create_storage, import_library, open_study, start_server
from .throughput import measure_parallel_workers, measure_trial_time
from .workloads import HIGH, LOW, PARAM_NAMES, WORKLOADS, evaluate_sphere


def measure_seconds(action: Callable[[], object]) -> float:
    start = time.perf_counter()
    action()
    return time.perf_counter() - start


def measure_custom_sampler(library: Library, storage_kind: StorageKind, trial_count: int) -> float:
    """A random-walk sampler that reads the history once per trial."""

    class RandomWalkSampler(import_library(library).samplers.BaseSampler):  # type: ignore[misc]
        def infer_relative_search_space(self, study: Any, trial: Any) -> Any:
            last = study.get_trials(deepcopy=False)[-2:-1]
            self.start = last[0].params if last else {}
            return last[0].distributions if last else {}

        def sample_relative(self, study: Any, trial: Any, space: Any) -> Any:
            return {name: self.start[name] * 0.9 + random.uniform(-1, 1) for name in space}

        def sample_independent(self, study: Any, trial: Any, name: str, distribution: Any) -> Any:
            return random.uniform(distribution.low, distribution.high)

    with create_storage(storage_kind) as storage:
        return measure_trial_time(
            open_study(library, storage, RandomWalkSampler()), "sphere", trial_count
        )


def measure_callback(library: Library, storage_kind: StorageKind, trial_count: int) -> float:
    """The callback reads the best value, as early stopping does."""

    def read_best_value(study: Any, trial: Any) -> None:
        if trial.number > 30:
            _ = study.best_value

    with create_storage(storage_kind) as storage:
        study = open_study(library, storage, "Random")
        return measure_trial_time(study, "sphere", trial_count, callbacks=[read_best_value])


def measure_ask_and_tell(library: Library, storage_kind: StorageKind, trial_count: int) -> float:
    """Each trial is an `ask`, ten suggestions, a constraint and a `tell`."""
    with create_storage(storage_kind) as storage:
        study = open_study(library, storage, "Random")
        start = time.perf_counter()
        for _ in range(trial_count):
            trial = study.ask()
            study.tell(trial, WORKLOADS["sphere"].objective(trial))
        return (time.perf_counter() - start) / trial_count


def measure_remote_loops(sampler: str, trial_count: int) -> dict[str, float]:
    """Return the seconds per trial of `optimize` and of two manual loops, each on a new study."""

    def tell_constraint(study: Any) -> None:
        trial = study.ask()
        point = [trial.suggest_float(name, LOW, HIGH) for name in PARAM_NAMES[:10]]
        value, constraint = evaluate_sphere(point)
        study.tell(trial, value, constraints={"sum": constraint})

    def set_constraint(study: Any) -> None:
        trial = study.ask()
        study.tell(trial, WORKLOADS["sphere"].objective(trial))

    with create_storage("server") as url:
        study = open_study("tunad", url, sampler, name="optimize")
        costs = {"optimize": measure_trial_time(study, "sphere", trial_count)}
        for run_trial in (tell_constraint, set_constraint):
            study = open_study("tunad", url, sampler, name=run_trial.__name__)
            start = time.perf_counter()
            for _ in range(trial_count):
                run_trial(study)
            costs[run_trial.__name__] = (time.perf_counter() - start) / trial_count
        return costs


def create_populated_study(
    library: Library, storage: Any, trial_count: int, objective_count: int = 1
) -> Any:
    """With two objectives, one trial in ten is on the Pareto front."""
    module, rng = import_library(library), random.Random(0)
    study = open_study(
        library, storage, "Random", "sphere" if objective_count == 1 else "2 objectives"
    )
    space = dict.fromkeys(PARAM_NAMES[:10], module.distributions.FloatDistribution(LOW, HIGH))

    def build_trial(number: int) -> Any:
        params = {name: rng.uniform(LOW, HIGH) for name in space}
        value = evaluate_sphere(list(params.values()))[0]
        values = [value, 1000 * (number % 10) - value][:objective_count]
        return module.trial.create_trial(params=params, distributions=space, values=values)

    study.add_trials(map(build_trial, range(trial_count)))
    return study


def measure_reads(
    library: Library, storage_kind: StorageKind, trial_count: int
) -> dict[str, float]:
    """Each read is the first on a newly loaded study, except for "cached trials"."""
    import pandas  # noqa: F401

    with create_storage(storage_kind) as storage:
        storage = storage or import_library(library).storages.InMemoryStorage()
        create_populated_study(library, storage, trial_count, 2)
        studies = [open_study(library, storage, "Random", "2 objectives") for _ in range(3)]
        return {
            "trials": measure_seconds(lambda: studies[0].trials),
            "cached trials": measure_seconds(lambda: studies[0].trials),
            "best_trials": measure_seconds(lambda: studies[1].best_trials),
            "trials_dataframe": measure_seconds(studies[2].trials_dataframe),
        }


def measure_storage_adapter(trial_count: int) -> float:
    """Optuna's study and sampler, with a tunad server as their storage."""
    from tunad.optuna import Storage

    with create_storage("server") as url:
        return measure_trial_time(
            open_study("optuna", Storage(url), "Random"), "sphere", trial_count
        )


def measure_many_studies(library: Library, storage_kind: StorageKind, study_count: int) -> float:
    """Return the seconds per trial of three rounds, each with one trial per study."""
    with create_storage(storage_kind) as storage:
        if library == "optuna":
            storage = import_library(library).storages.RDBStorage(storage)
        studies = [
            open_study(library, storage, "TPE", name=str(name)) for name in range(study_count)
        ]
        return sum(measure_trial_time(study, "sphere", 1) for study in studies * 3) / (
            3 * study_count
        )


def _start_delay_proxy(port: int, latency_seconds: float) -> int:
    """Start a TCP proxy that adds `latency_seconds` to each round trip. Return its port."""

    async def forward_data(source: Any, sink: Any, delay_seconds: float) -> None:
        while data := await source.read(1 << 20):
            if delay_seconds:
                await asyncio.sleep(delay_seconds)
            sink.write(data)
        sink.close()

    async def handle_connection(reader: Any, writer: Any) -> None:
        upstream_reader, upstream_writer = await asyncio.open_connection("127.0.0.1", port)
        transfers = (
            forward_data(reader, upstream_writer, latency_seconds),
            forward_data(upstream_reader, writer, 0),
        )
        await asyncio.gather(*transfers, return_exceptions=True)

    loop = asyncio.new_event_loop()
    server = loop.run_until_complete(asyncio.start_server(handle_connection, "127.0.0.1", 0))
    threading.Thread(target=loop.run_forever, daemon=True).start()
    return int(server.sockets[0].getsockname()[1])


def measure_database_latency(library: Library, trial_count: int) -> float:
    with create_storage("postgresql") as direct_url, ExitStack() as stack:
        port = urlsplit(str(direct_url)).port or 0
        proxy_url = str(direct_url).replace(f":{port}/", f":{_start_delay_proxy(port, 0.001)}/")
        storage = start_server(stack, proxy_url).url if library == "tunad" else proxy_url
        return measure_parallel_workers(library, [storage] * 8, "TPE", trial_count)
