"""The flags of `tunad serve`. Each is also an environment variable: --tls-key is TUNAD_TLS_KEY."""

import argparse
import ipaddress
import os
import socket
import ssl
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

_BOOLEANS = dict.fromkeys(("1", "true", "yes", "on"), True) | dict.fromkeys(
    ("0", "false", "no", "off"), False
)


class Address(NamedTuple):
    host: str
    port: int

    def __str__(self) -> str:
        return f"[{self.host}]:{self.port}" if ":" in self.host else f"{self.host}:{self.port}"


class TlsFiles(NamedTuple):
    """A PEM private key and its certificate chain."""

    key_path: Path
    certificate_path: Path


@dataclass(frozen=True, repr=False)
class Settings:
    storage: str
    listen: Address
    token: str | None
    tls: TlsFiles | None
    http: Address | None
    metrics: Address | None
    log_level: str

    @property
    def public_addresses(self) -> list[Address]:
        addresses = filter(None, (self.listen, self.http))
        return [each for each in addresses if not ipaddress.ip_address(each.host).is_loopback]


def _parse_address(text: str) -> Address:
    host, _, port = text.rpartition(":")
    if not (host and port.isdecimal() and int(port) < 65536):
        raise argparse.ArgumentTypeError(f"expected HOST:PORT, as in 127.0.0.1:13100, not {text!r}")
    # For a host name, gRPC succeeds if any one address binds, and would miss a port in use.
    try:
        resolved = min(socket.getaddrinfo(host.strip("[]"), None), key=lambda entry: entry[0])
    except (OSError, UnicodeError) as error:
        raise argparse.ArgumentTypeError(f"cannot resolve {host!r}: {error}") from None
    return Address(str(resolved[4][0]), int(port))


def _parse_boolean(text: str) -> bool:
    if text.lower() not in _BOOLEANS:
        raise argparse.ArgumentTypeError(f"expected true or false, not {text!r}")
    return _BOOLEANS[text.lower()]


def _parse_log_level(text: str) -> str:
    if text.lower() not in ("debug", "info", "warning", "error"):
        raise argparse.ArgumentTypeError(f"expected debug, info, warning or error, not {text!r}")
    return text.upper()


def _build_parser() -> argparse.ArgumentParser:
    # The error for an ambiguous abbreviation would echo its value, which may be a secret.
    parser = argparse.ArgumentParser(
        prog="tunad serve", description="Run the tunad server.", allow_abbrev=False
    )

    def add_flag(
        name: str, metavar: str, summary: str, default: str | None = None, **options: Any
    ) -> None:
        variable = f"TUNAD_{name.upper().replace('-', '_')}"
        origin = f"{variable}; default {default}" if default else variable
        value = os.environ.get(variable) or default
        parser.add_argument(
            f"--{name}", metavar=metavar, default=value, help=f"{summary} ({origin})", **options
        )

    add_flag("storage", "URL", "sqlite:///FILE or postgresql://…", "sqlite:///tunad.db")
    add_flag(
        "listen", "HOST:PORT", "port 0 selects a free one", "127.0.0.1:13100", type=_parse_address
    )
    add_flag("token", "TOKEN", "the secret that every call but health must carry")
    add_flag("token-file", "FILE", "read the token from a file", type=Path)
    add_flag(
        "trusted-network",
        "BOOL",
        "listen beyond loopback with no token",
        type=_parse_boolean,
        nargs="?",
        const=True,
    )
    add_flag("tls-cert", "FILE", "a PEM certificate chain", type=Path)
    add_flag("tls-key", "FILE", "its PEM private key", type=Path)
    add_flag("http", "HOST:PORT", "also serve the API as JSON over HTTP", type=_parse_address)
    add_flag("metrics", "HOST:PORT", "serve Prometheus metrics over HTTP", type=_parse_address)
    add_flag("log-level", "LEVEL", "debug, info, warning or error", "info", type=_parse_log_level)
    return parser


def read_settings(argv: Sequence[str] | None) -> Settings:
    parser = _build_parser()
    args, unknown_args = parser.parse_known_args(argv)
    if unknown_args:
        # Their values may be secrets.
        names = " ".join(arg.partition("=")[0] for arg in unknown_args if arg.startswith("--"))
        parser.error(f"unrecognised arguments {names}".strip())
    try:
        token = _read_token(args.token, args.token_file)
        tls = _check_tls_files(args.tls_key, args.tls_cert)
    except (OSError, ValueError) as error:
        parser.error(str(error))
    settings = Settings(
        args.storage, args.listen, token, tls, args.http, args.metrics, args.log_level
    )
    if settings.public_addresses and not (token or args.trusted_network):
        parser.error(
            f"anyone who can reach {settings.public_addresses[0]} could read and delete studies; "
            "set TUNAD_TOKEN, or pass --trusted-network"
        )
    return settings


def _read_token(token: str | None, file: Path | None) -> str | None:
    if file is not None:
        if token is not None:
            raise ValueError("give a token or a token file, not both")
        token = file.read_text("utf-8-sig", errors="replace")
    if token is None:
        return None
    token = token.strip()
    if not (token and token.isascii() and token.isprintable()):
        raise ValueError("the token must be one line of printable ASCII, and its file UTF-8")
    return token


def _check_tls_files(key: Path | None, cert: Path | None) -> TlsFiles | None:
    if key is None and cert is None:
        return None
    if key is None or cert is None:
        raise ValueError("TLS needs both --tls-cert and --tls-key")
    for path in (key, cert):
        path.open().close()  # Unlike `load_cert_chain`, this names the file in its error.
    # gRPC would only say that it cannot bind.
    try:
        ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER).load_cert_chain(cert, key, password="")
    except ssl.SSLError:
        raise ValueError(
            f"{cert} and {key} are not a PEM certificate and its unencrypted key"
        ) from None
    return TlsFiles(key, cert)
