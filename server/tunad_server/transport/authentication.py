"""The bearer token check."""

import hmac

from tunad_server.domain.errors import UnauthenticatedError


def is_authorized(authorization: str, token: str) -> bool:
    """Compare the value of an `authorization` header with `token`, in constant time."""
    return hmac.compare_digest(authorization.encode(), f"Bearer {token}".encode())


def build_authentication_error() -> UnauthenticatedError:
    return UnauthenticatedError(
        "the token is missing or wrong; set TUNAD_TOKEN, or send `authorization: Bearer …`"
    )
