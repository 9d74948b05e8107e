"""`tunad://` and `tunads://` URLs."""

from __future__ import annotations

import contextlib
import ipaddress
import os
import re
import socket
from dataclasses import dataclass

DEFAULT_PORT = 13100

# The variables from which gRPC reads its proxy.
_PROXY_VARIABLES = ("grpc_proxy", "https_proxy", "http_proxy")
_HOST = re.compile(r"(?:\[([0-9a-fA-F:.]+)\]|([\w.-]+))(?::([0-9]{1,5}))?")


@dataclass(frozen=True)
class Address:
    tls: bool
    hosts: tuple[tuple[str, int], ...]

    @classmethod
    def parse(cls, url: str) -> Address:
        scheme, _, rest = url.strip().partition("://")
        parts = [_HOST.fullmatch(part.strip()) for part in rest.rstrip("/").split(",")]
        hosts = tuple((part[1] or part[2], int(part[3] or DEFAULT_PORT)) for part in parts if part)
        if (
            scheme.lower() not in ("tunad", "tunads")
            or len(hosts) < len(parts)
            or not all(0 < port < 65536 for _, port in hosts)
        ):
            # The invalid part of the URL may be a secret, so the message omits it.
            raise ValueError(
                "a server's URL is tunad://HOST:PORT, or tunads://HOST:PORT for TLS, with commas "
                "between replicas and nothing else; put a token in TUNAD_TOKEN"
            )
        return cls(scheme.lower() == "tunads", hosts)

    def __str__(self) -> str:
        hosts = ",".join(_format_endpoint(host, port) for host, port in self.hosts)
        return f"{'tunads' if self.tls else 'tunad'}://{hosts}"

    def resolve_target(self, host_index: int) -> tuple[str, bool]:
        """Return the gRPC target, and whether it may be reached through an HTTP proxy.

        `host_index` selects one of the sorted hosts, the only one that a proxy tunnel reaches.
        Without a proxy the target lists every replica, starting from that one; raise
        `socket.gaierror` if none of their names resolves.
        """
        uses_proxy = any(map(os.environ.get, _PROXY_VARIABLES)) and not all(
            _is_loopback(host) for host, _ in self.hosts
        )
        hosts, start = sorted(self.hosts), host_index % len(self.hosts)
        if uses_proxy or len(hosts) == 1:
            host, port = hosts[start]
            return f"dns:///{_format_endpoint(host, port)}", not _is_loopback(host)
        # gRPC accepts a list only as numeric addresses of one family.
        endpoints: dict[tuple[str, int], None] = {}
        for host, port in hosts[start:] + hosts[:start]:
            with contextlib.suppress(socket.gaierror):
                for *_, address in socket.getaddrinfo(host, port, type=socket.SOCK_STREAM):
                    endpoints[str(address[0]), port] = None
        if not endpoints:
            raise socket.gaierror("none of the host names resolves")
        if not any(":" in ip for ip, _ in endpoints):
            return "ipv4:" + ",".join(_format_endpoint(ip, port) for ip, port in endpoints), False
        mapped = (
            _format_endpoint(ip if ":" in ip else f"::ffff:{ip}", port) for ip, port in endpoints
        )
        return "ipv6:" + ",".join(mapped), False


def _format_endpoint(host: str, port: int) -> str:
    return f"[{host}]:{port}" if ":" in host else f"{host}:{port}"


def _is_loopback(host: str) -> bool:
    try:
        address = ipaddress.ip_address(host)
    except ValueError:
        return host.lower() == "localhost"
    return address.is_loopback or address.is_unspecified
