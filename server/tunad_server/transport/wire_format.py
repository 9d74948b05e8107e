"""A check of a serialized request, before the parser allocates memory for it."""

from tunad_server.domain import limits

_VARINT, _LENGTH_DELIMITED = 0, 2
_FIXED_SIZES_BY_WIRE_TYPE = {1: 8, 5: 4}
_MAX_VARINT_BYTES = 10
# A one-byte tag and a zero length. A search for them finds fields at any depth without parsing.
_EMPTY_FIELD_ENCODINGS = [bytes([number << 3 | _LENGTH_DELIMITED, 0]) for number in range(1, 16)]
# A field takes at least two bytes.
_MAX_UNCHECKED_BYTES = 2 * limits.TOP_LEVEL_FIELDS.maximum


def check_parse_cost(data: bytes) -> None:
    """Reject a request whose parsed form would take too much memory.

    An empty message takes 2 bytes in `data`. Parsed, it takes about 200 for a trial or a result,
    which are top-level fields, and about 50 for a nested type. Malformed `data` is left to the
    parser.
    """
    if len(data) <= _MAX_UNCHECKED_BYTES:
        return
    if data.count(0) > limits.EMPTY_FIELDS.maximum:
        limits.EMPTY_FIELDS.check(sum(map(data.count, _EMPTY_FIELD_ENCODINGS)), "the request")
    offset = field_count = 0
    while offset < len(data):
        field_count += 1
        limits.TOP_LEVEL_FIELDS.check(field_count, "the request")
        tag, offset = _read_varint(data, offset)
        wire_type = tag & 7
        if wire_type == _VARINT:
            _, offset = _read_varint(data, offset)
        elif wire_type == _LENGTH_DELIMITED:
            length, offset = _read_varint(data, offset)
            offset += length
        else:
            offset += _FIXED_SIZES_BY_WIRE_TYPE.get(wire_type, 0)


def _read_varint(data: bytes, offset: int) -> tuple[int, int]:
    """Return the varint at `offset` and the offset after it, or the end of `data` if malformed."""
    value = 0
    for index, byte in enumerate(data[offset : offset + _MAX_VARINT_BYTES]):
        value |= (byte & 0x7F) << 7 * index
        if byte < 0x80:
            return value, offset + index + 1
    return 0, len(data)
