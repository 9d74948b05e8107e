"""Serve optuna-dashboard, to view studies in a browser.

The dashboard has no authentication: anyone who can connect can read, change and delete studies.
"""

from __future__ import annotations

import argparse
import contextlib
import re
import signal

from tunad.cli._arguments import create_parser


def main(argv: list[str]) -> int:
    parser = create_parser("dashboard", __doc__)
    parser.add_argument(
        "--listen",
        metavar="HOST:PORT",
        type=_parse_address,
        default="127.0.0.1:13101",
        help="where to listen (default %(default)s)",
    )
    parser.add_argument(
        "--trusted-network",
        action="store_true",
        help="allow an address other than loopback",
    )
    parser.add_argument(
        "--allow-host",
        metavar="NAME",
        action="append",
        default=[],
        help="a host name that browsers may use, besides localhost and IP addresses; repeatable",
    )
    args = parser.parse_args(argv)

    from tunad.optuna.dashboard import serve

    # A container's first process would otherwise ignore SIGTERM.
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    with contextlib.suppress(KeyboardInterrupt):
        serve(
            args.server,
            *args.listen,
            trusted_network=args.trusted_network,
            allowed_hosts=args.allow_host,
        )
    return 0


def _parse_address(argument: str) -> tuple[str, int]:
    match = re.fullmatch(r"(?:\[([0-9a-fA-F:.]+)\]|([\w.-]+)):([0-9]{1,5})", argument.strip())
    if not match or int(match[3]) > 65535:
        raise argparse.ArgumentTypeError(
            f"expected HOST:PORT, such as 127.0.0.1:13101 or [::1]:13101, not {argument!r}"
        )
    return match[1] or match[2], int(match[3])
