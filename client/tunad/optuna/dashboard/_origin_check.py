"""Rejects cross-site requests: any web page can make the browser send requests to loopback."""

from __future__ import annotations

import ipaddress
import re
from collections.abc import Callable, Iterable
from typing import Any

_HOST_PATTERN = re.compile(r"(?:\[([0-9a-f:.]+)\]|([\w.-]+))(?::[0-9]+)?")

Application = Callable[[dict[str, Any], Any], Iterable[bytes]]


class OriginCheckMiddleware:
    """WSGI middleware that checks the Host, Origin and Sec-Fetch-* headers."""

    def __init__(self, app: Application, allowed_hosts: Iterable[str]) -> None:
        self._app = app
        self._allowed_hosts = {"localhost", *map(_parse_host_name, allowed_hosts)} - {""}

    def __call__(self, environ: dict[str, Any], start_response: Any) -> Iterable[bytes]:
        if reason := self._get_rejection_reason(environ):
            start_response("403 Forbidden", [("Content-Type", "text/plain")])
            return [reason.encode()]

        def start_with_headers(status: str, headers: list[tuple[str, str]], *args: Any) -> Any:
            # X-Frame-Options prevents clickjacking.
            security_headers = [
                ("X-Frame-Options", "SAMEORIGIN"),
                ("X-Content-Type-Options", "nosniff"),
            ]
            return start_response(status, headers + security_headers, *args)

        # The dashboard fails without this header, which curl and health checks omit.
        environ.setdefault("HTTP_ACCEPT_ENCODING", "")
        return self._app(environ, start_with_headers)

    def _get_rejection_reason(self, environ: dict[str, Any]) -> str:
        host = environ.get("HTTP_HOST", "").lower()
        # DNS rebinding needs a host name, so an IP address is always allowed.
        if (name := _parse_host_name(host)) not in self._allowed_hosts and not _is_ip_address(name):
            return "Unknown host name. Use the IP address, or start with --allow-host NAME.\n"
        origin = environ.get("HTTP_ORIGIN")
        is_cross_site = environ.get("HTTP_SEC_FETCH_SITE", "none") not in (
            "same-origin",
            "none",
        ) or (origin is not None and origin.lower().partition("://")[2] != host)
        is_top_level_navigation = (
            environ["REQUEST_METHOD"] == "GET"
            and environ.get("HTTP_SEC_FETCH_MODE") == "navigate"
            and environ.get("HTTP_SEC_FETCH_DEST") == "document"
        )
        return (
            "Requests from other sites are rejected.\n"
            if is_cross_site and not is_top_level_navigation
            else ""
        )


def _parse_host_name(host: str) -> str:
    match = _HOST_PATTERN.fullmatch(host.lower())
    return (match[1] or match[2]).rstrip(".") if match else ""


def _is_ip_address(name: str) -> bool:
    try:
        ipaddress.ip_address(name)
    except ValueError:
        return False
    return True
