"""The documented limits. docs/deployment.md lists them."""

from dataclasses import dataclass

from tunad_server.domain.errors import InvalidArgumentError, LimitExceededError

MIB = 1 << 20


@dataclass(frozen=True, slots=True)
class Limit:
    maximum: int
    unit: str

    def check(self, amount: float, field: str) -> None:
        if amount > self.maximum:
            message = f"{field}: {amount:,} exceeds the limit of {self.maximum:,} {self.unit}"
            raise LimitExceededError(message)


MESSAGE = Limit(16 * MIB, "bytes in a request")
JSON_CONTAINERS = Limit(500_000, "opening braces and brackets in a JSON request")
TOP_LEVEL_FIELDS = Limit(100_000, "top-level fields and list elements in a request")
EMPTY_FIELDS = Limit(1_000_000, "empty messages and strings in a request")
BATCH = Limit(4096, "trials in a request")
ASK_RESPONSE = Limit(32 * MIB, "bytes in the response to an ask")
RETURNED_TRIALS = Limit(24 * MIB, "bytes of spaces and attributes that a tell returns")
UPLOAD_RESULTS = Limit(250_000, "results in an upload")
UPLOAD_BYTES = Limit(128 * MIB, "bytes in an upload")
UPLOAD_PARTS = Limit(1000, "parts in an upload")
TRIALS = Limit(999_999_999, "trials in a study")
PARAMS = Limit(10_000, "parameters")
CHOICES = Limit(100_000, "choices")
SPACE = Limit(8 * MIB, "bytes in a space, a grid or a set of fixed values")
CANDIDATE_VALUES = Limit(5_000_000, "candidate values (n_ei_candidates times parameters)")
OBJECTIVES = Limit(64, "objectives")
CONSTRAINTS = Limit(1000, "constraints")
PARAMETER_CONSTRAINTS = Limit(200, "parameter constraints")
CONDITIONS = Limit(2000, "conditions")
CONDITION_VALUES = Limit(1000, "values in a condition")
GRID_SKIPS = Limit(250_000, "consecutive grid points that violate a parameter constraint")
REPORTS = Limit(100_000, "reported numbers in a trial")
# A PostgreSQL index entry holds about 2,700 bytes.
NAME = Limit(2560, "bytes in a name")
REQUEST_ID = Limit(128, "characters in a request id")
ATTRS = Limit(4 * MIB, "bytes of attributes")
NESTING = Limit(64, "levels of nesting")
PRUNER_NESTING = Limit(4, "pruners inside one another")
WARM_START_SOURCES = Limit(32, "warm-start sources")
WARM_START_TRIALS = Limit(128, "trials of a warm-start source")
WARM_START_SNAPSHOT = Limit(3 * MIB, "bytes in a warm-start snapshot")
LEASE = Limit(30 * 86_400, "seconds of lease")
MODEL_PARAMS = Limit(500, "parameters in a model query")
MODEL_OUTPUTS = Limit(128, "objectives and constraints in a model query")
PREDICTED_POINTS = Limit(4096, "points in a prediction")
PREDICTION_BYTES = Limit(4_000_000, "bytes in the response to a prediction")

# Longer failure messages are truncated, since rejecting one would lose the result.
FAILURE_MESSAGE_CHARACTERS = 16_384
# The receive limit of a gRPC client with default settings.
DEFAULT_RESPONSE_BYTES = 4 * MIB
PAGE_TRIALS = 2000
PAGE_STUDIES = 1000
PAGE_BYTES = 3_000_000
WAITING_PER_STUDY = 4096
WAITING = 16_384
WAITING_BYTES = 512 * MIB

# The timestamps, in microseconds, that every client can convert to a date in any time zone.
_TIMESTAMP_RANGE = range(-62_000_000_000_000_000, 253_400_000_000_000_001)


def check_name(name: str, field: str) -> None:
    NAME.check(len(name.encode()), field)


def check_request_id(request_id: str) -> None:
    REQUEST_ID.check(len(request_id), "request_id")
    if "\0" in request_id:
        raise InvalidArgumentError("request_id: must not contain NUL")


def check_timestamp(microseconds: int, field: str) -> None:
    if microseconds not in _TIMESTAMP_RANGE:
        raise InvalidArgumentError(
            f"{field}: must be microseconds since 1970, before the year 9999"
        )
