"""Conversion between Python objects and protobuf messages."""

from tunad._codec.attrs import decode_attrs, encode_attr, encode_attrs, encode_json
from tunad._codec.constraints import decode_bounds, encode_constraints
from tunad._codec.ids import IDS_PER_STUDY, generate_request_id
from tunad._codec.spaces import (
    ParsedSpace,
    decode_distribution,
    decode_point,
    decode_space,
    drop_unconfirmed,
    encode_param,
    encode_space,
    is_same_distribution,
    parse_ranges,
    parse_space,
)
from tunad._codec.timestamps import decode_time, encode_time
from tunad._codec.trials import (
    FAILURE_FROM_PROTO,
    FAILURE_TO_PROTO,
    STATE_FROM_PROTO,
    STATE_TO_PROTO,
    add_reports,
    decode_reports,
    decode_trial,
    encode_report,
    encode_trial,
)
from tunad._codec.values import (
    coerce_value,
    decode_value,
    decode_values,
    encode_value,
    get_value_key,
)

__all__ = [
    "FAILURE_FROM_PROTO",
    "FAILURE_TO_PROTO",
    "IDS_PER_STUDY",
    "STATE_FROM_PROTO",
    "STATE_TO_PROTO",
    "ParsedSpace",
    "add_reports",
    "coerce_value",
    "decode_attrs",
    "decode_bounds",
    "decode_distribution",
    "decode_point",
    "decode_reports",
    "decode_space",
    "decode_time",
    "decode_trial",
    "decode_value",
    "decode_values",
    "drop_unconfirmed",
    "encode_attr",
    "encode_attrs",
    "encode_constraints",
    "encode_json",
    "encode_param",
    "encode_report",
    "encode_space",
    "encode_time",
    "encode_trial",
    "encode_value",
    "generate_request_id",
    "get_value_key",
    "is_same_distribution",
    "parse_ranges",
    "parse_space",
]
