"""A minimal gRPC client for load generation: one small unary call at a time, over plain HTTP/2.

A call through grpcio costs its client about as much CPU as the server, which shares the processors.
"""

import asyncio
import struct
from typing import Any

_PREFACE = b"PRI * HTTP/2.0\r\n\r\nSM\r\n\r\n"
_DATA, _HEADERS, _RST_STREAM, _SETTINGS, _PING, _GOAWAY, _WINDOW_UPDATE = 0, 1, 3, 4, 6, 7, 8
_END_STREAM = _ACK = 1
_END_HEADERS = 4
_FRAME_HEADER_BYTES = 9
# A gRPC message starts with its compression flag and its length.
_MESSAGE_PREFIX = struct.Struct(">?I")


def _encode_frame(frame_type: int, flags: int, stream_id: int, payload: bytes = b"") -> bytes:
    return struct.pack(">IBI", len(payload) << 8 | frame_type, flags, stream_id) + payload


class LightClient(asyncio.Protocol):
    """Calls one method. A request must fit in one frame of 16 kB."""

    def __init__(self, address: str, method_name: str) -> None:
        headers = {
            ":method": "POST",
            ":scheme": "http",
            ":path": f"/tunad.v1.Tunad/{method_name}",
            ":authority": address,
            "content-type": "application/grpc",
            "te": "trailers",
        }
        # HPACK: the first call adds the headers to the dynamic table, and later ones refer to it.
        self._header_block = "".join(
            f"\x40{chr(len(name))}{name}{chr(len(value))}{value}" for name, value in headers.items()
        ).encode()
        self._indexed_header_block = bytes(0x80 | 61 + i for i in range(len(headers), 0, -1))
        self._stream_id = -1
        self._buffer = self._body = b""
        self._response: asyncio.Future[bytes] = asyncio.Future()

    @classmethod
    async def connect(cls, address: str, method_name: str) -> "LightClient":
        host, port = address.split(":")
        loop = asyncio.get_running_loop()
        return (await loop.create_connection(lambda: cls(address, method_name), host, int(port)))[1]

    def connection_made(self, transport: Any) -> None:
        self.transport = transport
        window_update = _encode_frame(_WINDOW_UPDATE, 0, 0, struct.pack(">I", 2**30))
        transport.write(_PREFACE + _encode_frame(_SETTINGS, 0, 0) + window_update)

    def connection_lost(self, error: Exception | None) -> None:
        self._response.cancel()

    def call(self, request: bytes) -> asyncio.Future[bytes]:
        self._stream_id += 2
        self._body, self._response = b"", asyncio.Future()
        message = _MESSAGE_PREFIX.pack(False, len(request)) + request
        self.transport.write(
            _encode_frame(_HEADERS, _END_HEADERS, self._stream_id, self._header_block)
            + _encode_frame(_DATA, _END_STREAM, self._stream_id, message)
        )
        self._header_block = self._indexed_header_block
        return self._response

    def data_received(self, data: bytes) -> None:
        buffer = self._buffer + data
        while len(buffer) >= (end := _FRAME_HEADER_BYTES + int.from_bytes(buffer[:3], "big")):
            self._handle_frame(buffer[3], buffer[4], buffer[_FRAME_HEADER_BYTES:end])
            buffer = buffer[end:]
        self._buffer = buffer

    def _handle_frame(self, frame_type: int, flags: int, payload: bytes) -> None:
        if frame_type == _DATA:
            self._body += payload
        elif frame_type in (_SETTINGS, _PING) and not flags & _ACK:
            echo = payload if frame_type == _PING else b""
            self.transport.write(_encode_frame(frame_type, _ACK, 0, echo))
        elif frame_type == _HEADERS and flags & _END_STREAM and self._body:
            self._response.set_result(self._body[_MESSAGE_PREFIX.size :])
        elif frame_type in (_RST_STREAM, _GOAWAY) or (
            frame_type == _HEADERS and flags & _END_STREAM
        ):
            self._response.set_exception(RuntimeError(f"the call failed: {payload!r}"))
