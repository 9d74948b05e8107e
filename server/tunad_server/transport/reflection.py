"""gRPC server reflection, versions v1 and v1alpha.

grpcio-reflection implements only v1alpha. Version v1 has the same messages in another package.
"""

from collections.abc import Sequence

import grpc
from google.protobuf import descriptor_pb2, descriptor_pool, text_format
from grpc_reflection.v1alpha import reflection, reflection_pb2

_SERVICE_NAMES = ("grpc.reflection.v1.ServerReflection", reflection.SERVICE_NAME)


def enable_reflection(server: grpc.aio.Server, service_names: Sequence[str]) -> None:
    descriptor = descriptor_pb2.FileDescriptorProto()
    reflection_pb2.DESCRIPTOR.CopyToProto(descriptor)
    v1_text = text_format.MessageToString(descriptor).replace("v1alpha", "v1")
    descriptor_pool.Default().Add(text_format.Parse(v1_text, type(descriptor)()))

    servicer = reflection.aio.ReflectionServicer([*service_names, *_SERVICE_NAMES])
    handler = grpc.stream_stream_rpc_method_handler(
        servicer.ServerReflectionInfo,
        reflection_pb2.ServerReflectionRequest.FromString,
        reflection_pb2.ServerReflectionResponse.SerializeToString,
    )
    server.add_generic_rpc_handlers(
        [
            grpc.method_handlers_generic_handler(name, {"ServerReflectionInfo": handler})
            for name in _SERVICE_NAMES
        ]
    )
