"""A channel to the server that runs with this environment, for a container's health check.

Its certificate names a public host and may come from a private authority, so the channel trusts
whichever certificate the server presents. Nothing but a health check may be sent over it.
"""

from __future__ import annotations

import os
import socket
import ssl
from typing import Any

import grpc

from tunad._rpc.address import DEFAULT_PORT, Address

_LOOPBACK_BY_WILDCARD = {"0.0.0.0": "127.0.0.1", "::": "::1"}


def open_local_channel(timeout: float) -> tuple[str, grpc.Channel]:
    """Return the server's URL and a channel to it, with TLS if the server uses it."""
    listen = os.environ.get("TUNAD_LISTEN") or f"127.0.0.1:{DEFAULT_PORT}"
    host, port = Address.parse(f"tunad://{listen}").hosts[0]
    host = _LOOPBACK_BY_WILDCARD.get(host, host)
    target = f"[{host}]:{port}" if ":" in host else f"{host}:{port}"
    options: list[tuple[str, Any]] = [("grpc.enable_http_proxy", 0)]
    try:
        certificate, name = _fetch_certificate((host, port), timeout)
    except OSError:
        return f"tunad://{target}", grpc.insecure_channel(target, options)
    options.append(("grpc.ssl_target_name_override", name))
    credentials = grpc.ssl_channel_credentials(certificate.encode())
    return f"tunads://{target}", grpc.secure_channel(target, credentials, options)


def _fetch_certificate(address: tuple[str, int], timeout: float) -> tuple[str, str]:
    """Return the server's certificate in PEM form, and a name for which it is valid."""
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
    context.set_alpn_protocols(["h2"])
    context.check_hostname, context.verify_mode = False, ssl.CERT_NONE
    with context.wrap_socket(socket.create_connection(address, timeout)) as connection:
        certificate = ssl.DER_cert_to_PEM_cert(connection.getpeercert(binary_form=True) or b"")
    # The ssl module decodes a certificate only after it has verified it.
    context.load_verify_locations(cadata=certificate)
    context.verify_mode = ssl.CERT_REQUIRED
    context.verify_flags |= ssl.VERIFY_X509_PARTIAL_CHAIN
    with context.wrap_socket(socket.create_connection(address, timeout)) as connection:
        fields: Any = connection.getpeercert()
    names = [*fields.get("subjectAltName", ()), *(pair for (pair, *_) in fields["subject"])]
    host_names = (name for kind, name in names if kind in ("DNS", "IP Address", "commonName"))
    return certificate, next(host_names, address[0]).replace("*", "health")
