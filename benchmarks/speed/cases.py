"""The cases and their baselines.

Where Optuna runs a smaller study than tunad, this is to save time. Its cost per trial increases
with the study size, so the difference favours Optuna.
"""

from collections.abc import Iterator

from . import commands, features, interfaces, protocol, queries, replicas
from .case import Case, bind_call
from .systems import StorageKind
from .throughput import (
    measure_eight_workers,
    measure_history_growth,
    measure_published_tpe,
    measure_single_worker,
    measure_two_replicas,
)

_OPTUNA_ON_POSTGRESQL = bind_call(measure_eight_workers, "optuna", "postgresql", "TPE", 400)


def _generate_headline_cases() -> Iterator[Case]:
    name = "8 workers, TPE, PostgreSQL, 2,000 trials"
    measurement = bind_call(measure_eight_workers, "tunad", "server+postgresql", "TPE", 2000)
    yield Case(name, measurement, "Optuna on PostgreSQL (400)", _OPTUNA_ON_POSTGRESQL)
    journal = "Rustuna's journal file (8 workers, 2,000)"
    yield Case(
        name,
        measurement,
        journal,
        bind_call(measure_eight_workers, "rustuna", "journal", "TPE", 2000),
    )
    for workers, worker_count in (("8 workers", 8), ("one worker", 1)):
        yield Case(
            f"Batches of 256 over gRPC, {workers}, NSGA-II, SQLite, 51,200 trials",
            bind_call(protocol.measure_batches, 51_200, worker_count),
            journal,
            bind_call(measure_eight_workers, "rustuna", "journal", "NSGAII", 2000),
        )
    in_memory: list[tuple[StorageKind, str, int]] = [
        ("server", "sphere", 10_000),
        ("memory", "sphere", 1000),
        ("memory", "sphere", 10_000),
        ("memory", "3 objectives", 1000),
        ("memory", "Binh-Korn", 1000),
    ]
    for storage_kind, workload, trial_count in in_memory:
        path = "One remote worker, SQLite" if storage_kind == "server" else "In memory"
        yield Case(
            f"{path}, TPE, {workload}, {trial_count:,} trials",
            bind_call(measure_single_worker, "tunad", storage_kind, "TPE", workload, trial_count),
            "Rustuna in memory",
            bind_call(measure_single_worker, "rustuna", "memory", "TPE", workload, trial_count),
        )
    yield Case(
        "In memory, published TPE, sphere, 1,000 trials",
        bind_call(measure_published_tpe, 1000),
        "Rustuna in memory",
        bind_call(measure_single_worker, "rustuna", "memory", "TPE", "sphere", 1000),
    )
    yield Case(
        "In memory, NSGA-II, 10,000 trials",
        bind_call(measure_single_worker, "tunad", "memory", "NSGAII", "sphere", 10_000),
        "Optuna in memory",
        bind_call(measure_single_worker, "optuna", "memory", "NSGAII", "sphere", 10_000),
    )
    yield Case(
        "The core's published NSGA-II through its binding, 10,000 trials",
        bind_call(protocol.measure_core_binding, 10_000),
        "Rustuna in memory",
        bind_call(measure_single_worker, "rustuna", "memory", "NSGAII", "sphere", 10_000),
    )
    baseline = bind_call(commands.measure_import, "optuna")
    yield Case(
        "`import tunad`", bind_call(commands.measure_import, "tunad"), "`import optuna`", baseline
    )


def _generate_scale_cases() -> Iterator[Case]:
    for sampler in ("TPE", "NSGAII"):
        for workload in ("sphere", "2 objectives", "3 objectives"):
            yield Case(
                f"A trial after 100,000: {sampler.replace('II', '-II')}, {workload}",
                bind_call(measure_history_growth, sampler, workload, key="late"),
                "after 1,000",
                bind_call(measure_history_growth, sampler, workload, key="early"),
            )
    for name, key, unit in (
        ("server memory per trial", "memory", "B"),
        ("from restart to first ask", "first ask", "s"),
        ("another study's ask and tell during the reload, median", "other study, median", "s"),
        ("another study's ask and tell during the reload, maximum", "other study, maximum", "s"),
    ):
        measurement = bind_call(protocol.measure_large_study, 1_000_000, "sqlite", key=key)
        yield Case(f"1,000,000 trials, SQLite: {name}", measurement, unit=unit)
    yield Case(
        "1,000,000 trials, PostgreSQL: from restart to first ask",
        bind_call(protocol.measure_large_study, 1_000_000, "postgresql", key="first ask"),
    )
    databases: dict[str, StorageKind] = {"SQLite": "server", "PostgreSQL": "server+postgresql"}
    for database, storage_kind in databases.items():
        name = f"256 workers with 1 s trials, {database}: 99th percentile of asks"
        yield Case(
            name, bind_call(protocol.measure_ask_latency, storage_kind, 256, 1, 15, key="all")
        )
        name = f"1,000 workers with 1 s trials on 1,000 studies, {database}"
        for key in ("all", "warm"):
            arguments = storage_kind, 1000, 1000, 15
            measurement = bind_call(protocol.measure_ask_latency, *arguments, key=key)
            yield Case(f"{name}: 99th percentile of {key} asks", measurement)
    for name, call_count, batch_size in (("one trial", 2000, 1), ("256 trials", 40, 256)):
        yield Case(
            f"JSON over HTTP, TPE, SQLite, {name} in each call",
            bind_call(interfaces.measure_http, call_count, batch_size),
            "Unary gRPC",
            bind_call(interfaces.measure_grpc, call_count, batch_size),
        )
    yield Case(
        "8 workers on two listed replicas, TPE, 2,000 trials",
        bind_call(replicas.measure_listed_replicas, 2000),
        "One replica",
        bind_call(measure_eight_workers, "tunad", "server+postgresql", "TPE", 2000),
    )
    yield Case(
        "Failover between two listed replicas, 2,000 trials",
        bind_call(replicas.measure_failover, 2000),
    )


# Each of tunad's paths, and Optuna's with the same durability.
_PATHS: list[tuple[str, StorageKind, StorageKind]] = [
    ("in memory", "memory", "memory"),
    ("remote", "server", "sqlite"),
]


def _generate_space_cases() -> Iterator[Case]:
    for workload, small_trial_count, large_trial_count in (
        ("20 categorical", 50, 2000),
        ("conditional", 50, 2000),
        ("200 parameters", 15, 500),
        ("50 constraints", 30, 2000),
        ("9 objectives", 25, 2000),
        ("all on the front", 50, 10_000),
        ("20 reports", 20, 500),
        ("2,000 reports", 1, 5),
    ):
        for path, tunad_storage, optuna_storage in _PATHS:
            optuna = bind_call(
                measure_single_worker, "optuna", optuna_storage, "TPE", workload, small_trial_count
            )
            for trial_count in (small_trial_count, large_trial_count):
                yield Case(
                    f"TPE, {workload}, {path}, {trial_count:,} trials",
                    bind_call(
                        measure_single_worker, "tunad", tunad_storage, "TPE", workload, trial_count
                    ),
                    f"Optuna, {optuna_storage} ({small_trial_count})",
                    optuna,
                )


def _generate_feature_cases() -> Iterator[Case]:
    scripts = {
        "A custom sampler": features.measure_custom_sampler,
        "A callback that reads `best_value`": features.measure_callback,
        "`ask` and `tell`": features.measure_ask_and_tell,
    }
    for path, tunad_storage, optuna_storage in _PATHS:
        for name, script in scripts.items():
            for trial_count in (100, 3000):
                optuna_trial_count = trial_count if optuna_storage == "memory" else 100
                yield Case(
                    f"{name}, {path}, {trial_count:,} trials",
                    bind_call(script, "tunad", tunad_storage, trial_count),
                    f"Optuna, {optuna_storage} ({optuna_trial_count:,})",
                    bind_call(script, "optuna", optuna_storage, optuna_trial_count),
                )
        for trial_count in (100, 10_000) if optuna_storage == "memory" else (100, 1000):
            for key in ("trials", "cached trials", "best_trials", "trials_dataframe"):
                name = "`trials`, cached" if key == "cached trials" else f"`{key}`"
                yield Case(
                    f"{name}, {path}, {trial_count:,} trials",
                    bind_call(features.measure_reads, "tunad", tunad_storage, trial_count, key=key),
                    f"Optuna, {optuna_storage}",
                    bind_call(
                        features.measure_reads, "optuna", optuna_storage, trial_count, key=key
                    ),
                )
    for key, name in (
        ("tell_constraint", "`ask`, ten suggestions and `tell`"),
        ("set_constraint", "`ask`, ten suggestions, `set_constraint` and `tell`"),
    ):
        yield Case(
            f"{name}, remote, TPE, 1,000 trials",
            bind_call(features.measure_remote_loops, "TPE", 1000, key=key),
            "A trial of `optimize`",
            bind_call(features.measure_remote_loops, "TPE", 1000, key="optimize"),
        )
    optuna = (
        "Optuna, sqlite (100)",
        bind_call(measure_single_worker, "optuna", "sqlite", "Random", "sphere", 100),
    )
    for trial_count in (100, 1000):
        yield Case(
            f"The storage adapter, {trial_count:,} trials",
            bind_call(features.measure_storage_adapter, trial_count),
            *optuna,
        )
    embedded = bind_call(measure_single_worker, "tunad", "sqlite", "TPE", "sphere", 3000)
    yield Case("Embedded on SQLite, TPE, 3,000 trials", embedded, *optuna)
    yield Case(
        "1,000 studies, round-robin, remote",
        bind_call(features.measure_many_studies, "tunad", "server", 1000),
        "Optuna, sqlite (30)",
        bind_call(features.measure_many_studies, "optuna", "sqlite", 30),
    )
    yield Case(
        "8 workers on two replicas, TPE, 2,000 trials",
        bind_call(measure_two_replicas, 2000),
        "Optuna, postgresql (400)",
        _OPTUNA_ON_POSTGRESQL,
    )
    yield Case(
        "8 workers, PostgreSQL with 1 ms latency, 2,000 trials",
        bind_call(features.measure_database_latency, "tunad", 2000),
        "Optuna, postgresql (200)",
        bind_call(features.measure_database_latency, "optuna", 200),
    )


def _generate_command_cases() -> Iterator[Case]:
    common_commands = ("studies", "trials", "best", "ask", "tell", "delete")
    for trial_count in (1000, 100_000):
        for key in (*common_commands, "export", "import", "run"):
            name = f"`tunad {key}`{', per trial' * (key == 'run')}, {trial_count:,} trials"
            case = Case(name, bind_call(commands.measure_tunad_commands, trial_count, key=key))
            if key in common_commands and trial_count == 1000:
                baseline = bind_call(commands.measure_optuna_commands, trial_count, key=key)
                case = case._replace(baseline_name="Optuna, sqlite", baseline=baseline)
            yield case


def _generate_query_cases() -> Iterator[Case]:
    for name, key, unit in (
        ("`predict`", "predict", "s"),
        ("`get_param_importances`", "importances", "s"),
        ("`recommend`", "recommend", "s"),
        ("the slowest write to the study during these queries", "slowest write", "s"),
        ("`tunad report`", "report", "s"),
        ("the size of the report", "report size", "B"),
    ):
        measurement = bind_call(queries.measure_model_queries, 100_000, key=key)
        yield Case(f"100,000 trials, remote: {name}", measurement, unit=unit)


GROUPS = {
    "headline": list(_generate_headline_cases()),
    "scale": list(_generate_scale_cases()),
    "spaces": list(_generate_space_cases()),
    "features": list(_generate_feature_cases()),
    "queries": list(_generate_query_cases()),
    "commands": list(_generate_command_cases()),
}
