"""A wire format template that the client and the server share."""

from struct import Struct
from typing import Any

from tunad.v1 import tunad_pb2 as pb


def build_float_layout(message_type: Any, space: pb.Space) -> tuple[Struct, list[Any]]:
    """Return the wire format of a message with `space` and one double for each of its `params`.

    The list has the arguments of `pack`, of which those at odd indices are the doubles. Parsing
    these bytes is faster than filling a map.
    """
    zero, suffix = pb.Value(double_value=0), message_type(space=space).SerializeToString()
    # A map entry ends with its 8-byte double.
    prefixes = [
        message_type(params={param.name: zero}).SerializeToString()[:-8] for param in space.params
    ]
    layout = "".join(f"{len(prefix)}sd" for prefix in prefixes) + f"{len(suffix)}s"
    template = [part for prefix in prefixes for part in (prefix, 0)]
    return Struct(f"<{layout}"), [*template, suffix]
