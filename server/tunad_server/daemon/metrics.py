"""Prometheus metrics. They name no study, so they need no token."""

from collections.abc import Iterator

from prometheus_client import REGISTRY, Counter, Histogram, start_http_server
from prometheus_client.core import CounterMetricFamily, GaugeMetricFamily, Metric

from tunad_server.daemon.maintenance import Maintenance
from tunad_server.service.dispatcher import Dispatcher
from tunad_server.transport.grpc import CallObserver

_BUCKET_SECONDS = (0.0005, 0.001, 0.002, 0.005, 0.01, 0.02, 0.05, 0.1, 0.25, 1, 5, 30)


class _StateCollector:
    def __init__(self, dispatcher: Dispatcher, maintenance: Maintenance) -> None:
        self._dispatcher = dispatcher
        self._maintenance = maintenance

    def collect(self) -> Iterator[Metric]:
        dispatcher = self._dispatcher
        study_count = len(set(dispatcher.service.executors.copy().values()))
        yield CounterMetricFamily(
            "tunad_batches",
            "Batches of one study's calls",
            dispatcher.scheduler.batch_count,
        )
        yield GaugeMetricFamily(
            "tunad_waiting_calls", "Calls in progress or queued", dispatcher.pending_request_count
        )
        yield GaugeMetricFamily("tunad_studies_in_memory", "Cached studies", study_count)
        yield GaugeMetricFamily(
            "tunad_database_up", "1 if the database is available", self._maintenance.is_database_up
        )


def serve_metrics(
    host: str, port: int, dispatcher: Dispatcher, maintenance: Maintenance
) -> tuple[int, CallObserver]:
    """Start the HTTP server. Return its port, and the function that records a call."""
    REGISTRY.register(_StateCollector(dispatcher, maintenance))
    calls = Counter("tunad_calls", "Finished calls", ["method", "outcome"])
    durations = Histogram(
        "tunad_call_seconds", "Call duration", ["method"], buckets=_BUCKET_SECONDS
    )

    def observe_call(method_name: str, outcome: str, seconds: float) -> None:
        calls.labels(method_name, outcome).inc()
        durations.labels(method_name).observe(seconds)

    return start_http_server(port, host)[0].server_port, observe_call
