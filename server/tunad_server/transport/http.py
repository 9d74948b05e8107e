"""The HTTP transport: each unary RPC in the Connect protocol's unary JSON form."""

import asyncio
import json
import time
from collections.abc import Callable
from typing import Any, TypeVar

from google.protobuf import json_format
from starlette.applications import Starlette
from starlette.requests import ClientDisconnect, Request
from starlette.responses import Response
from starlette.routing import Route

from tunad.v1 import tunad_pb2 as pb
from tunad_server.domain import limits
from tunad_server.domain.errors import InvalidArgumentError, ServiceError, format_value
from tunad_server.service.dispatcher import Dispatcher
from tunad_server.service.methods import METHODS
from tunad_server.transport.authentication import build_authentication_error, is_authorized
from tunad_server.transport.grpc import SERVICE, CallObserver
from tunad_server.transport.json_encoder import encode_json
from tunad_server.transport.status import STATUS_CODES, get_outcome_label

T = TypeVar("T")

# Connect's HTTP status for each error code.
_HTTP_STATUSES = {
    "invalid_argument": 400,
    "failed_precondition": 400,
    "unauthenticated": 401,
    "permission_denied": 403,
    "not_found": 404,
    "already_exists": 409,
    "resource_exhausted": 429,
    "canceled": 499,
    "internal": 500,
    "unimplemented": 501,
    "unavailable": 503,
}
_MEDIA_TYPE = "application/json"
_MAX_MESSAGE_LENGTH = 2000
# Converting a larger message would block the event loop for over a millisecond.
_MAX_INLINE_BYTES = 8192


class HttpTransport:
    def __init__(
        self, dispatcher: Dispatcher, observer: CallObserver | None, token: str | None
    ) -> None:
        self._dispatcher = dispatcher
        self._observer = observer
        self._token = token

    def build_application(self) -> Starlette:
        methods = ["POST", "GET", "PUT", "DELETE", "OPTIONS"]
        return Starlette(routes=[Route("/{path:path}", self._handle_request, methods=methods)])

    async def _handle_request(self, request: Request) -> Response:
        service_name, _, method_name = request.path_params["path"].partition("/")
        if service_name != SERVICE.full_name or method_name not in METHODS:
            message = f"expected /{SERVICE.full_name}/METHOD, with one of {', '.join(METHODS)}"
            return _build_error_response("unimplemented", message, http_status=404)
        if rejection := self._check_headers(request):
            return rejection
        start_time, outcome = time.perf_counter(), "internal"
        try:
            response = await self._call_method(method_name, request)
            outcome = "ok"
            return response
        except ServiceError as error:
            outcome = get_outcome_label(error)
            return _convert_error(error)
        except ClientDisconnect:
            outcome = "cancelled"
            return _build_error_response("canceled", "the client disconnected")
        finally:
            if self._observer:
                self._observer(method_name, outcome, time.perf_counter() - start_time)

    def _check_headers(self, request: Request) -> Response | None:
        """Return the rejection of a request whose body must not be read."""
        headers = request.headers
        # A browser adds Origin to every POST, also after DNS rebinding. This server has no pages,
        # so every such request comes from another site's page.
        if "origin" in headers:
            message = "requests from web pages are not allowed; omit the Origin header"
            return _build_error_response("permission_denied", message)
        if self._token and not is_authorized(headers.get("authorization", ""), self._token):
            return _convert_error(build_authentication_error())
        if request.method != "POST":
            message = f"the HTTP method must be POST, not {request.method}"
            return _build_error_response("unimplemented", message, 405, {"allow": "POST"})
        media_type = headers.get("content-type", "").partition(";")[0].strip().lower()
        if media_type != _MEDIA_TYPE:
            message = f"Content-Type must be {_MEDIA_TYPE}, not {format_value(media_type)}"
            extra_headers = {"accept-post": _MEDIA_TYPE}
            return _build_error_response("invalid_argument", message, 415, extra_headers)
        if (encoding := headers.get("content-encoding", "identity")) != "identity":
            message = f"Content-Encoding must be identity, not {format_value(encoding)}"
            return _build_error_response("unimplemented", message)
        return None

    async def _call_method(self, method_name: str, request: Request) -> Response:
        limits.MESSAGE.check(int(request.headers.get("content-length", 0)), "the request body")
        body = bytearray()
        async for chunk in request.stream():
            body += chunk
            limits.MESSAGE.check(len(body), "the request body")
        message = await _convert(lambda: _parse_request(method_name, body), len(body))
        response = await self._dispatcher.call(method_name, message, len(body))
        if type(response) is bytes:
            response = pb.AskResponse.FromString(response)
        text = await _convert(lambda: encode_json(response), response.ByteSize())
        return Response(text, media_type=_MEDIA_TYPE)


async def _convert(function: Callable[[], T], byte_count: int) -> T:
    return function() if byte_count <= _MAX_INLINE_BYTES else await asyncio.to_thread(function)


def _parse_request(method_name: str, body: bytearray) -> Any:
    """Unknown fields are errors: ignoring a misspelt `constraints` would store a wrong result."""
    message = METHODS[method_name].request_type()
    limits.JSON_CONTAINERS.check(body.count(b"{") + body.count(b"["), "the request body")
    try:
        return json_format.Parse(body.decode("utf-8-sig"), message)
    except (json_format.ParseError, UnicodeDecodeError) as error:
        name = message.DESCRIPTOR.name
        raise InvalidArgumentError(f"the body is not a valid {name}: {error}") from None


def _convert_error(error: ServiceError) -> Response:
    headers = {"tunad-reason": pb.Reason.Name(error.reason)}
    return _build_error_response(STATUS_CODES[error.reason].name.lower(), str(error), None, headers)


def _build_error_response(
    code: str, message: str, http_status: int | None = None, headers: dict[str, str] | None = None
) -> Response:
    body = json.dumps({"code": code, "message": message[:_MAX_MESSAGE_LENGTH]})
    return Response(body, http_status or _HTTP_STATUSES[code], headers, _MEDIA_TYPE)
