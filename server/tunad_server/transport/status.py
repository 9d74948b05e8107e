"""The status code of each error reason."""

import grpc

from tunad.v1 import tunad_pb2 as pb
from tunad_server.domain.errors import ServiceError

STATUS_CODES = {
    pb.REASON_INVALID: grpc.StatusCode.INVALID_ARGUMENT,
    pb.REASON_LIMIT: grpc.StatusCode.INVALID_ARGUMENT,
    pb.REASON_STUDY_NOT_FOUND: grpc.StatusCode.NOT_FOUND,
    pb.REASON_TRIAL_NOT_FOUND: grpc.StatusCode.NOT_FOUND,
    pb.REASON_STUDY_EXISTS: grpc.StatusCode.ALREADY_EXISTS,
    pb.REASON_STUDY_MISMATCH: grpc.StatusCode.FAILED_PRECONDITION,
    pb.REASON_OPTUNA_STUDY: grpc.StatusCode.FAILED_PRECONDITION,
    pb.REASON_TRIAL_FINISHED: grpc.StatusCode.FAILED_PRECONDITION,
    pb.REASON_TRIAL_STATE: grpc.StatusCode.FAILED_PRECONDITION,
    pb.REASON_BUSY: grpc.StatusCode.RESOURCE_EXHAUSTED,
    pb.REASON_STORAGE_UNAVAILABLE: grpc.StatusCode.UNAVAILABLE,
    pb.REASON_PAUSED: grpc.StatusCode.UNAVAILABLE,
    pb.REASON_UNAUTHENTICATED: grpc.StatusCode.UNAUTHENTICATED,
    pb.REASON_INTERNAL: grpc.StatusCode.INTERNAL,
}


def get_outcome_label(error: ServiceError) -> str:
    """Return the `outcome` label of the call metrics."""
    return pb.Reason.Name(error.reason).removeprefix("REASON_").lower()
