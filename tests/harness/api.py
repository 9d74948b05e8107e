"""The protocol with no client in between: `api.Ask(study_id=1)`, over a socket or in process."""

import uuid

import grpc

from tunad.v1 import tunad_pb2 as pb
from tunad.v1.tunad_pb2_grpc import TunadStub
from tunad_server.domain.errors import ServiceError

METHODS = pb.DESCRIPTOR.services_by_name["Tunad"].methods_by_name
CHANNEL_OPTIONS = [
    ("grpc.enable_http_proxy", 0),
    ("grpc.use_local_subchannel_pool", 1),
    ("grpc.max_receive_message_length", -1),
]


def get_request_type(method):
    return getattr(pb, METHODS[method].input_type.name)


class Api:
    def __init__(self, call):
        self.call = call

    @classmethod
    def connect(cls, address):
        stub = TunadStub(grpc.insecure_channel(address, CHANNEL_OPTIONS))

        def call(method, request):
            try:
                return getattr(stub, method)(request, timeout=60)
            except grpc.RpcError as error:
                reason = dict(error.trailing_metadata() or ()).get("tunad-reason")
                if reason is None:
                    raise
                service_error = ServiceError(error.details())
                service_error.reason = pb.Reason.Value(reason)
                raise service_error from error

        return cls(call)

    def __getattr__(self, method):
        if method not in METHODS:
            raise AttributeError(method)
        return lambda **fields: self.call(method, get_request_type(method)(**fields))

    def create_study(self, **fields):
        """Create a study, by default of one float parameter, and return its id."""
        fields = {"name": uuid.uuid4().hex, "space": build_float_space("x")} | fields
        return self.CreateStudy(study=fields).id

    def ask(self, study, **fields):
        (trial,) = self.Ask(study_id=study, **fields).trials
        return trial

    def tell(self, trial, *values, **fields):
        result = {"trial_id": trial.id, "values": values, **fields}
        return self.Tell(results=[result], return_trials=True).receipts[0]

    def list_trials(self, study):
        trials, more = [], True
        while more:
            page = self.ListTrials(study_id=study, from_number=len(trials))
            trials += page.trials
            more = page.more
        return trials

    def get_best_numbers(self, study):
        return [trial.number for trial in self.GetBestTrials(study_id=study).trials]


def build_float_space(*names, low=0, high=1):
    return {"params": [{"name": n, "float_range": {"low": low, "high": high}} for n in names]}


def encode_value(scalar):
    kinds = {float: "double_value", int: "int_value", str: "string_value", bool: "bool_value"}
    return (
        pb.Value(null_value=True) if scalar is None else pb.Value(**{kinds[type(scalar)]: scalar})
    )


def encode_params(**scalars):
    return {name: encode_value(scalar) for name, scalar in scalars.items()}


def decode_params(messages):
    kinds = {name: message.WhichOneof("kind") for name, message in sorted(messages.items())}
    return {n: None if k == "null_value" else getattr(messages[n], k) for n, k in kinds.items()}
