"""Programs written against release 0.1.0's proto or Python names keep working."""

import pkgutil
import subprocess
import uuid
from pathlib import Path

import grpc
import pytest
from google.protobuf import descriptor_pb2, message_factory

from tests.harness.api import CHANNEL_OPTIONS
from tests.harness.requirements import find_program
from tunad.v1 import tunad_pb2 as pb

RELEASE = Path(__file__).parent / "release_0_1_0"


@pytest.fixture(scope="module")
def released_proto(tmp_path_factory):
    """The compiled 0.1.0 proto, as a `FileDescriptorProto`."""
    path = tmp_path_factory.mktemp("proto") / "descriptors"
    flags = ["-import-path", RELEASE, "-proto", "tunad.proto", "-protoset-out", path]
    subprocess.run([find_program("grpcurl"), *flags, "list"], check=True, capture_output=True)
    return descriptor_pb2.FileDescriptorSet.FromString(path.read_bytes()).file[0]


def list_declarations(scope, path=""):
    """Every field, enum value and method under `scope`, with what fixes its wire and JSON form."""
    for name in ("message_type", "nested_type", "enum_type", "service"):
        for child in getattr(scope, name, ()):
            yield from list_declarations(child, f"{path}.{child.name}")
    for field in getattr(scope, "field", ()):
        oneof = field.HasField("oneof_index") and scope.oneof_decl[field.oneof_index].name
        yield path, field.name, field.number, field.type, field.type_name, field.label, oneof
    for value in getattr(scope, "value", ()):
        yield path, value.name, value.number
    for method in getattr(scope, "method", ()):
        yield path, method.name, method.input_type, method.output_type, method.client_streaming


def test_the_proto_keeps_every_declaration(released_proto):
    current = descriptor_pb2.FileDescriptorProto.FromString(pb.DESCRIPTOR.serialized_pb)
    released = set(list_declarations(released_proto))
    assert len(released) > 200
    assert released - set(list_declarations(current)) == set()


def test_a_worker_built_from_the_released_proto_runs(released_proto, server):
    classes = message_factory.GetMessages([released_proto])
    methods = {method.name: method for method in released_proto.service[0].method}
    channel = grpc.insecure_channel(server.address, CHANNEL_OPTIONS)

    def call(method, **fields):
        request = classes[methods[method].input_type[1:]](**fields)
        data = channel.unary_unary(f"/tunad.v1.Tunad/{method}")(request.SerializeToString(), 60)
        return classes[methods[method].output_type[1:]].FromString(data)

    name, space = uuid.uuid4().hex, {"params": [{"name": "x", "float_range": {"high": 1}}]}
    study = call("CreateStudy", study={"name": name, "space": space, "max_trials": 15})
    trials, feasible = call("Ask", study_name=name, lease_seconds=60).trials, []
    while trials:
        (trial,) = trials
        assert trial.id == study.id * 1_000_000_000 + trial.number
        x = trial.params["x"].double_value
        assert not call("Heartbeat", updates=[{"trial_id": trial.id}]).lost_trial_ids
        call("Report", update={"trial_id": trial.id, "reports": [{"values": [x]}]})
        result = {"trial_id": trial.id, "values": [x], "constraint_vector": [0.3 - x]}
        trials = call("Tell", results=[result], next={}).next.trials
        assert call("Tell", results=[result]).receipts[0].repeat
        feasible += [x] * (x >= 0.3)

    assert call("GetStudy", study_id=study.id).progress.complete == 15
    assert call("GetBestTrials", study_name=name).trials[0].values == [min(feasible)]


def test_every_public_python_name_resolves():
    for name in (RELEASE / "public_names.txt").read_text().split():
        pkgutil.resolve_name(name)
