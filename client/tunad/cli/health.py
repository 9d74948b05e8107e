"""Exit with 0 if the server and its database are up. Makes one attempt, and needs no token.

Without --server or TUNAD_URL it checks the local server at TUNAD_LISTEN, with or without TLS.
"""

from __future__ import annotations

import os

import grpc

from tunad._rpc.remote import connect_remote
from tunad.cli._arguments import create_parser, parse_duration
from tunad.cli._errors import CommandError
from tunad.cli._local_server import open_local_channel

# grpc.health.v1's HealthCheckResponse{status: SERVING}. The request for a whole server is empty.
_SERVING = b"\x08\x01"


def main(argv: list[str]) -> int:
    parser = create_parser("health", __doc__)
    parser.add_argument(
        "--timeout", metavar="TIME", type=parse_duration, default=3.0, help="default: 3 seconds"
    )
    parser.set_defaults(server=os.environ.get("TUNAD_URL", "").strip() or None)
    args = parser.parse_args(argv)
    if args.server is None:
        address, channel = open_local_channel(args.timeout)
    else:
        server = connect_remote(args.server)
        address, channel = server.address, server.open_channel()
    check: grpc.UnaryUnaryMultiCallable[bytes, bytes]
    check = channel.unary_unary("/grpc.health.v1.Health/Check")
    # Every failure exits with 1: Docker gives other statuses no meaning.
    try:
        reply = check(b"", args.timeout)
    except grpc.RpcError as error:
        raise CommandError(f"{address} does not answer: {error.details()}") from None
    if reply != _SERVING:
        raise CommandError(f"{address} is stopping, or cannot reach its database")
    print("serving")
    return 0
