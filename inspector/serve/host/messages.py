"""Constants and helpers for the host protocol, whose messages are generated from host.proto."""

from google.protobuf.message import Message

from inspector.serve.host import host_pb2 as pb

FUNCTION = pb.TOOL_KIND_FUNCTION
FREEFORM = pb.TOOL_KIND_FREEFORM
TERSE = pb.RESULT_FORMAT_TERSE
MAX_BYTES = 63 << 20  # Codex drops the session over a message of 64 MiB
SERVICE = pb.DESCRIPTOR.services_by_name["CodeModeHost"]


def optional(message: Message, field: str) -> int | None:
    """A number that may not have been set, which is not the same as 0."""
    return int(getattr(message, field)) if message.HasField(field) else None


def classes_of(method: str) -> tuple[type[Message], type[Message]]:
    """The request and the response of one of the service's methods."""
    described = SERVICE.methods_by_name[method]
    return getattr(pb, described.input_type.name), getattr(pb, described.output_type.name)
