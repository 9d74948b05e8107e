"""One study behind two replicas, whose addresses the workers have as a list."""

import time
from contextlib import ExitStack

from .systems import create_storage, open_study, start_server
from .throughput import measure_parallel_workers, measure_trial_time


def measure_listed_replicas(trial_count: int) -> float:
    with create_storage("postgresql") as database, ExitStack() as stack:
        addresses = [start_server(stack, database).address for _ in range(2)]
        url = f"tunad://{','.join(addresses)}"
        return measure_parallel_workers("tunad", [url] * 8, "TPE", trial_count)


def measure_failover(trial_count: int) -> float:
    """Return the seconds from SIGKILL of the study's replica to the end of the next trial."""
    with create_storage("postgresql") as database, ExitStack() as stack:
        servers = [start_server(stack, database) for _ in range(2)]
        study = open_study("tunad", f"tunad://{servers[0].address},{servers[1].address}", "TPE")
        measure_trial_time(study, "sphere", trial_count)
        seconds = []
        # The study is on one of the two, so one of these kills is a failover.
        for server in servers:
            server.kill()
            start = time.perf_counter()
            measure_trial_time(study, "sphere", 1)
            seconds.append(time.perf_counter() - start)
            server.start()
        return max(seconds)
