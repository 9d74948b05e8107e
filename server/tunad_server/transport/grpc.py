"""The gRPC transport: decodes requests, dispatches them, and converts errors to statuses."""

import asyncio
import time
from collections.abc import Awaitable, Callable
from typing import Any, NoReturn

import grpc
from google.protobuf.message import DecodeError

from tunad.v1 import tunad_pb2 as pb
from tunad_server.domain.errors import InvalidArgumentError, ServiceError
from tunad_server.service.dispatcher import Dispatcher
from tunad_server.service.methods import METHODS
from tunad_server.transport.authentication import build_authentication_error, is_authorized
from tunad_server.transport.status import STATUS_CODES, get_outcome_label
from tunad_server.transport.wire_format import check_parse_cost

SERVICE = pb.DESCRIPTOR.services_by_name["Tunad"]

# Clients reject trailers over 8 KiB, in which a non-ASCII byte is escaped as three.
_MAX_MESSAGE_BYTES = 2000

# Receives a call's method name, its outcome (ok, cancelled or an error reason) and its seconds.
CallObserver = Callable[[str, str, float], None]


async def _abort_call(context: Any, error: ServiceError) -> NoReturn:
    message = error.message.encode()[:_MAX_MESSAGE_BYTES].decode(errors="ignore")
    trailer = (("tunad-reason", pb.Reason.Name(error.reason)),)
    await context.abort(STATUS_CODES[error.reason], message, trailer)
    raise AssertionError("abort returned")


class GrpcTransport:
    def __init__(self, dispatcher: Dispatcher, observer: CallObserver | None) -> None:
        self._dispatcher = dispatcher
        self._observer = observer
        self.is_draining = False

    def build_handler(self) -> grpc.GenericRpcHandler:
        handlers: dict[str, grpc.RpcMethodHandler[Any, Any]] = {
            name: grpc.unary_unary_rpc_method_handler(self._build_unary_handler(name))
            for name in METHODS
        }
        stream_handler = self._build_stream_handler("Tell")
        handlers["TellStream"] = grpc.stream_stream_rpc_method_handler(stream_handler)
        return grpc.method_handlers_generic_handler(SERVICE.full_name, handlers)

    def _build_unary_handler(self, method_name: str) -> Callable[[bytes, Any], Awaitable[bytes]]:
        request_type = METHODS[method_name].request_type
        call, observer = self._dispatcher.call, self._observer

        async def handle_request(data: bytes, context: Any) -> bytes:
            start_time, outcome = time.perf_counter(), "internal"
            try:
                check_parse_cost(data)
                try:
                    request = request_type.FromString(data)
                except DecodeError:
                    message = f"the request is not a valid {request_type.__name__}"
                    raise InvalidArgumentError(message) from None
                result = await call(method_name, request, len(data))
                response: bytes = result if type(result) is bytes else result.SerializeToString()
                outcome = "ok"
                return response
            except ServiceError as error:
                outcome = get_outcome_label(error)
                await _abort_call(context, error)
            except asyncio.CancelledError:
                outcome = "cancelled"
                raise
            finally:
                if observer:
                    observer(method_name, outcome, time.perf_counter() - start_time)

        return handle_request

    def _build_stream_handler(self, method_name: str) -> Callable[[Any, Any], Awaitable[None]]:
        handle_request = self._build_unary_handler(method_name)

        async def handle_stream(_: Any, context: Any) -> None:
            while (data := await context.read()) is not grpc.aio.EOF:
                if self.is_draining:
                    await context.abort(grpc.StatusCode.UNAVAILABLE, "the server is stopping")
                await context.write(await handle_request(data, context))

        return handle_stream


class AuthenticationInterceptor(grpc.aio.ServerInterceptor):
    """Rejects a call without the token before its request is read. Health checks are exempt."""

    def __init__(self, token: str) -> None:
        self._token = token
        self._rejecting_handler: Any = grpc.stream_stream_rpc_method_handler(self._reject_call)

    async def intercept_service(self, continuation: Any, handler_call_details: Any) -> Any:
        authorization = dict(handler_call_details.invocation_metadata).get("authorization", "")
        is_health_check = handler_call_details.method.startswith("/grpc.health.v1.Health/")
        if is_health_check or is_authorized(authorization, self._token):
            return await continuation(handler_call_details)
        return self._rejecting_handler

    @staticmethod
    async def _reject_call(_: Any, context: Any) -> None:
        await _abort_call(context, build_authentication_error())
