"""The same loop of tells and asks, through JSON over HTTP and through unary gRPC calls."""

import http.client
import json
import re
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from typing import Any

from tests.harness.api import Api, build_float_space

from .systems import create_storage, start_server
from .workloads import HIGH, LOW, PARAM_NAMES, evaluate_sphere

_PARAM_NAMES = PARAM_NAMES[:10]


@contextmanager
def _start_study() -> Iterator[tuple[Any, int]]:
    with create_storage("sqlite") as database, ExitStack() as stack:
        server = start_server(stack, database, "--http", "127.0.0.1:0")
        space = build_float_space(*_PARAM_NAMES, low=LOW, high=HIGH)
        api: Any = Api.connect(server.address)  # type: ignore[no-untyped-call]
        yield server, api.create_study(space=space)


def _build_result(trial_id: object, point: list[float]) -> dict[str, object]:
    value, constraint = evaluate_sphere(point)
    return {"trial_id": trial_id, "values": [value], "constraint_vector": [constraint]}


def measure_http(call_count: int, batch_size: int) -> float:
    with _start_study() as (server, study_id):
        connection = http.client.HTTPConnection(re.findall(r"HTTP on http://(\S+)", server.log)[0])
        headers, results = {"Content-Type": "application/json"}, list[object]()
        start = time.perf_counter()
        for _ in range(call_count):
            request = {"results": results, "next": {"study_id": study_id, "count": batch_size}}
            connection.request(
                "POST", "/tunad.v1.Tunad/Tell", json.dumps(request).encode(), headers
            )
            results = [
                _build_result(each["id"], [each["params"][n]["doubleValue"] for n in _PARAM_NAMES])
                for each in json.load(connection.getresponse())["next"]["trials"]
            ]
        return (time.perf_counter() - start) / call_count / batch_size


def measure_grpc(call_count: int, batch_size: int) -> float:
    with _start_study() as (server, study_id):
        api: Any = Api.connect(server.address)  # type: ignore[no-untyped-call]
        results = list[object]()
        start = time.perf_counter()
        for _ in range(call_count):
            response = api.Tell(results=results, next={"study_id": study_id, "count": batch_size})
            results = [
                _build_result(each.id, [each.params[name].double_value for name in _PARAM_NAMES])
                for each in response.next.trials
            ]
        return (time.perf_counter() - start) / call_count / batch_size
