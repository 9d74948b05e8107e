"""Generated malformed and extreme requests, against a real server under a memory cap."""

import json
import math
import random
import re
import resource
from collections import Counter
from concurrent.futures import ThreadPoolExecutor, wait
from pathlib import Path

import grpc
import pytest
from google.protobuf.descriptor import FieldDescriptor as Field

from tests.harness.api import (
    CHANNEL_OPTIONS,
    METHODS,
    Api,
    build_float_space,
    encode_params,
    encode_value,
    get_request_type,
)
from tests.harness.size import select_size
from tunad.v1 import tunad_pb2 as pb
from tunad.v1.tunad_pb2_grpc import TunadStub

MEMORY_CAP = 2 * 2**30
MAX_RESIDENT_BYTES = 500 * 10**6
THREADS = 4
EXPECTED_CODES = {"OK", "INVALID_ARGUMENT", "NOT_FOUND", "ALREADY_EXISTS", "FAILED_PRECONDITION"}

DOUBLES = [0.0, -0.0, 5e-324, 1e-300, 1e308, -1.7976931348623157e308, math.inf, -math.inf, math.nan]
INTEGERS = [
    0,
    -1,
    255,
    4097,
    2**31 - 1,
    2**32 - 1,
    2**53,
    2**53 + 1,
    2**63 - 1,
    -(2**63),
    2**64 - 1,
]
STRINGS = ["", "\0", "🐟" * 700, "x" * 70_000, "'; --", "%s %(a)s ?", "\n\x1b[2J", "0"]
JSON = [
    *("{", "[]", "null", "{}", '{"\\ud800": 1}', '{"a": 1e999}', '{"\\u0000": [NaN, -Infinity]}'),
    *('{"a":' * 63 + "1" + "}" * 63, "[" * 5000, '{"a": ' + "9" * 5000 + "}", f"[{2**200}]"),
]
# Mostly calls that need earlier ones to have worked.
CALLS = [name for name in METHODS if name not in ("TellStream", "DeleteStudy")]
CALLS += ["Ask", "Ask", "Tell", "Tell", "Tell", "Suggest", "Report", "AddTrials"]


class Fuzzer:
    """Fills any message from its descriptor. A value is extreme with `extreme_probability`."""

    def __init__(self, seed, server):
        self.rng, self.api = random.Random(seed), Api.connect(server.address)
        self.channel = grpc.insecure_channel(server.address, CHANNEL_OPTIONS)
        self.study, self.trials, self.extreme_probability = 0, [0], 0.0

    def is_extreme(self):
        return self.rng.random() < self.extreme_probability

    def generate_scalar(self, field):
        rng, name, is_extreme = self.rng, field.name, self.is_extreme()
        if field.type == Field.TYPE_BOOL:
            return rng.random() < 0.3
        if field.type == Field.TYPE_BYTES:
            return rng.randbytes(rng.randrange(8))
        if field.type == Field.TYPE_ENUM:
            return (
                rng.choice([-1, 99]) if is_extreme else rng.randrange(len(field.enum_type.values))
            )
        if field.type == Field.TYPE_DOUBLE:
            typical = rng.random() + (name == "high") + 100 * (name == "lease_seconds")
            return (
                rng.choice(DOUBLES)
                if is_extreme or (name == "values" and rng.random() < 0.2)
                else typical
            )
        if field.type == Field.TYPE_STRING:
            if "json" in name:
                return (
                    rng.choice(JSON) if is_extreme else f'{{"{rng.choice("ab")}": {rng.random()}}}'
                )
            typical = str(rng.random()) if name == "request_id" else rng.choice("xyzuvw")
            return rng.choice(STRINGS) if is_extreme else typical
        if is_extreme:
            bits = 32 if field.type == Field.TYPE_UINT32 else 64
            valid_range = (
                range(-(2**63), 2**63) if field.type == Field.TYPE_INT64 else range(2**bits)
            )
            return rng.choice([number for number in INTEGERS if number in valid_range])
        ids = {"study_id": self.study, "trial_id": rng.choice(self.trials[-6:])}
        return ids.get(
            name.removesuffix("s"),
            rng.randint(1, 4) + 4 * (name == "high") + 500 * ("max_t" in name),
        )

    def fill_message(self, message, depth=0):
        rng, fields = self.rng, message.DESCRIPTOR
        chosen = {rng.choice(oneof.fields) for oneof in fields.oneofs if len(oneof.fields) > 1}
        for field in fields.fields:
            is_required = field.name in (
                "study_id",
                "trial_id",
                "trial_ids",
                "update",
                "results",
                "updates",
                "values",
            )
            is_required |= field.name in (
                "name",
                "low",
                "high",
                "choices",
                "trials",
                "axes",
                "study",
            )
            is_required |= field in chosen and field.name != "study_name"
            is_required |= fields.name == "Space"
            if depth > 8 or rng.random() > (
                1 - self.extreme_probability / 2 if is_required else 0.15
            ):
                continue
            target = getattr(message, field.name)
            if not field.is_repeated:
                if field.message_type:
                    target.SetInParent()
                    self.fill_message(target, depth + 1)
                else:
                    setattr(message, field.name, self.generate_scalar(field))
                continue
            is_long = depth < 2 and self.is_extreme() and rng.random() < 0.05
            for _ in range(rng.choice([70, 300]) if is_long else rng.choice([1, 1, 1, 2])):
                self.append_element(target, field, depth)

    def append_element(self, target, field, depth):
        if not field.message_type:
            target.append(self.generate_scalar(field))
        elif not field.message_type.GetOptions().map_entry:
            self.fill_message(target.add(), depth + 2)
        else:
            key, entry = field.message_type.fields
            if entry.message_type:
                self.fill_message(target[self.generate_scalar(key)], depth + 2)
            else:
                target[self.generate_scalar(key)] = self.generate_scalar(entry)

    def generate_request(self, method):
        rng, message = self.rng, get_request_type(method)()
        self.extreme_probability = rng.choice([0, 0.02, 0.1, 0.5])
        self.fill_message(message)
        data = bytearray(message.SerializeToString())
        if data and rng.random() < 0.1:
            for _ in range(rng.randint(1, 4)):
                data[rng.randrange(len(data))] = rng.randrange(256)
            del data[rng.randrange(len(data) * 2) :]
        return bytes(data)

    def run(self, count):
        codes = Counter()
        for iteration in range(count):
            if iteration % 400 == 0:
                sampler = {self.rng.choice(["tpe", "nsga2"]): {}}
                objectives = [{}] * self.rng.choice([1, 1, 2])
                self.study = self.api.create_study(
                    space=build_float_space(*"xy"), sampler=sampler, objectives=objectives
                )
            method = "DeleteStudy" if iteration % 400 > 390 else self.rng.choice(CALLS)
            data = self.generate_request(method)
            try:
                response = self.channel.unary_unary(f"/tunad.v1.Tunad/{method}")(data, timeout=60)
            except grpc.RpcError as error:
                if ("tunad-reason", "REASON_PAUSED") in error.trailing_metadata():
                    continue
                assert error.code().name in EXPECTED_CODES, (method, data[:2000], error.details())
                assert error.details()
                codes[error.code().name] += 1
            else:
                codes[f"{method} OK"] += 1
                if method == "Ask":
                    self.trials += [
                        trial.id for trial in pb.AskResponse.FromString(response).trials
                    ]
        return codes


@pytest.mark.timeout(3000)
def test_no_request_breaks_the_server(database_url, start_server):
    server = start_server(database_url)
    resource.prlimit(server.process.pid, resource.RLIMIT_DATA, (MEMORY_CAP, MEMORY_CAP))
    count_per_thread = select_size(6000, 100_000) // THREADS
    with ThreadPoolExecutor(THREADS) as pool:
        codes = sum(
            pool.map(lambda seed: Fuzzer(seed, server).run(count_per_thread), range(THREADS)),
            Counter(),
        )
    print(sorted(codes.items()))
    assert all(codes[f"{method} OK"] for method in CALLS), "too few requests got past the checks"

    # Whatever was accepted can be read back by a server that starts from the rows alone.
    server.kill()
    server.start()
    api = Api.connect(server.address)
    for study in api.ListStudies().studies:
        assert len(api.list_trials(study.id)) == study.progress.trials
        api.GetBestTrials(study_id=study.id)
    assert api.ask(api.create_study()).number == 0


@pytest.fixture
def capped_server(database_url, start_server):
    """A server whose peak memory and log are checked after the test."""
    server = start_server(database_url)
    resource.prlimit(server.process.pid, resource.RLIMIT_DATA, (MEMORY_CAP, MEMORY_CAP))
    yield server
    status = Path(f"/proc/{server.process.pid}/status").read_text()
    peak_bytes = int(re.search(r"VmHWM:\s*(\d+) kB", status)[1]) * 1024
    print(f"peak resident memory: {peak_bytes // 10**6} MB")
    assert peak_bytes < MAX_RESIDENT_BYTES
    assert "ERROR" not in server.log


def test_the_largest_requests_are_served_or_rejected_in_bounded_memory(capped_server, expect_error):
    api = Api.connect(capped_server.address)

    axes = [
        {"name": "long", "values": [encode_value("x" * 900_000)]},
        {"name": "index", "values": list(map(encode_value, range(4096)))},
    ]
    study = api.create_study(space=None, sampler={"grid": {"axes": axes}})
    response = api.Ask(study_id=study, count=4096, max_response_bytes=32 * 2**20)
    assert (len(response.trials), response.truncated) == (12, True)

    choices = {"choices": list(map(encode_value, range(20_000)))}
    studies = [
        api.create_study(space={"params": [{"name": "x", "categorical": choices}]})
        for _ in range(8)
    ]
    with ThreadPoolExecutor(len(studies)) as pool:
        trial_counts = pool.map(lambda id: len(api.Ask(study_id=id, count=320).trials), studies)
        assert list(trial_counts) == [40] * 8
        fields = {"count": 320, "max_response_bytes": 32 * 2**20}
        trial_counts = pool.map(lambda id: len(api.Ask(study_id=id, **fields).trials), studies)
        assert list(trial_counts) == [320] * 8

    study = api.create_study(
        space=build_float_space(*map(str, range(1000))),
        sampler={"tpe": {"n_ei_candidates": 10_000}},
    )
    with expect_error("LIMIT", "n_ei_candidates times parameters"):
        api.ask(study)

    empty_trial = pb.AddTrialsRequest(trials=[{}]).SerializeToString()
    small_trial = pb.AddTrialsRequest(trials=[{"number": 1}]).SerializeToString()
    # The field `space` of an AskRequest, with 8,000,000 empty parameters.
    space_field = pb.AskRequest(space={"params": [{"name": "x" * 15_999_990}]}).SerializeToString()
    empty_params = space_field[:-16_000_000] + pb.Space(params=[{}]).SerializeToString() * 8_000_000
    with grpc.insecure_channel(capped_server.address, CHANNEL_OPTIONS) as channel:
        for method, data, limit in [
            ("AddTrials", empty_trial * 8_000_000, "empty messages"),
            ("AddTrials", small_trial * 4_000_000, "top-level fields"),
            ("Ask", empty_params, "empty messages"),
        ]:
            with pytest.raises(grpc.RpcError, match=limit):
                channel.unary_unary(f"/tunad.v1.Tunad/{method}")(data, timeout=60)


def test_long_trials_and_wide_spaces_are_served_in_bounded_memory(capped_server):
    api = Api.connect(capped_server.address)

    study = api.create_study()
    trial = api.ask(study)
    for steps in (range(99_000), *([step] for step in range(99_000, 99_050))):
        reports = [{"step": step, "values": [1]} for step in steps]
        api.Report(update={"trial_id": trial.id, "reports": reports})
    for index in range(select_size(30, 300)):
        reports = [{"step": step * 1000 + index, "values": [1]} for step in range(1000)]
        api.tell(api.ask(study), 1, reports=reports)
    api.tell(trial, 1, user_attrs_json=json.dumps({"curve": [math.pi] * 100_000}))

    study = api.create_study(space=None)
    trial = api.ask(study)
    for index in range(select_size(200, 2000)):
        api.Suggest(update={"trial_id": trial.id}, space=build_float_space(str(index)))
    study = api.create_study(space=None)
    for name in map(str, range(300)):
        params = encode_params(**{name: 0.5})
        api.tell(api.ask(study), 1, space=build_float_space(name), params=params)

    choices = {"choices": [encode_value(False), encode_value(True)]}
    params = [{"name": str(index), "categorical": choices} for index in range(3000)]
    study = api.create_study(space={"params": params})
    for value in range(15):
        api.tell(api.ask(study), value)


def test_cancelled_asks_and_a_large_upload_starve_no_heartbeat(capped_server):
    api = Api.connect(capped_server.address)
    other_study, study = api.create_study(), api.create_study()
    other_trial = api.ask(other_study, lease_seconds=3)

    def upload_and_exclude_results():
        part_count = select_size(5, 61)
        for part_index in range(part_count):
            values = [random.random() for _ in range(4096)]
            response = api.RecordResults(
                study_id=study,
                results=[{"params": encode_params(x=x), "values": [x]} for x in values],
                upload_id="u",
                part_index=part_index,
                more=part_index < part_count - 1,
            )
        for trial_id in response.trial_ids[:20]:
            api.UpdateTrial(update={"trial_id": trial_id}, excluded=True)
        api.ask(study)

    def cancel_long_asks():
        space = build_float_space(*map(str, range(300)))
        sampler = {"tpe": {"n_ei_candidates": 10_000, "n_startup_trials": 1}}
        studies = [api.create_study(space=space, sampler=sampler) for _ in range(12)]
        for study in studies:
            api.tell(api.ask(study), 1)
        with grpc.insecure_channel(capped_server.address, CHANNEL_OPTIONS) as channel:
            ask = TunadStub(channel).Ask.future
            calls = [ask(pb.AskRequest(study_id=each, count=4096), timeout=3) for each in studies]
            assert {call.code() for call in calls} == {grpc.StatusCode.DEADLINE_EXCEEDED}

    with ThreadPoolExecutor(1) as pool:
        for future in map(pool.submit, (upload_and_exclude_results, cancel_long_asks)):
            while not wait([future], timeout=0.2).done:
                api.Heartbeat(updates=[{"trial_id": other_trial.id}])
            future.result()
    assert api.GetTrial(trial_id=other_trial.id).state == pb.TRIAL_STATE_RUNNING


def test_an_oversized_request_is_rejected_with_the_limit(server):
    channel = grpc.insecure_channel(server.address, CHANNEL_OPTIONS)
    with channel, pytest.raises(grpc.RpcError) as caught:
        channel.unary_unary("/tunad.v1.Tunad/Tell")(bytes(17 * 2**20))
    assert caught.value.code() == grpc.StatusCode.RESOURCE_EXHAUSTED
    assert str(16 * 2**20) in caught.value.details()
