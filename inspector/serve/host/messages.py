"""The host protocol's messages, with the fields that we read or write. Protobuf skips the others.

A field is `number name type`. `*` repeats it. Every other field knows whether it was set, so alternatives need no
`oneof`: on the wire they are the same.
"""

from typing import Any, TypeAlias

from google.protobuf import descriptor_pb2, descriptor_pool, message_factory

Message: TypeAlias = Any
"""An instance of one of the classes that are built here."""

FUNCTION, FREEFORM = 1, 2
TERSE = 1  # a result format
MAX_BYTES = 63 << 20  # Codex drops the session over a message of 64 MiB

_MESSAGES = {
    "Empty": "",
    "Open": "3 max_pending_delegate_calls uint64",
    "SessionEvent": "1 opened Opened, 2 tool_call_cancelled Cancelled, 3 notification Notification,"
    "5 cell_closed Closed",
    "Opened": "1 session_id string, 4 supports_tool_catalog_signature bool",
    "Cancelled": "1 invocation_id string",
    "Notification": "1 notification_id string, 2 execution_id string, 3 cell_id string, 4 call_id string,5 text string",
    "Closed": "1 execution_id string, 2 cell_id string, 3 final_tool_call_sequence uint64",
    "InSession": "1 session_id string",
    "Subscribe": "1 session_id string, 2 tool_names ToolName*",
    "ToolName": "1 name string, 2 namespace string",
    "ToolCall": "1 session_id string, 2 execution_id string, 3 cell_id string, 4 invocation_id string,"
    "5 runtime_tool_call_id string, 6 tool_name ToolName, 7 tool_kind int32, 8 input_json bytes, 9 sequence uint64",
    "Complete": "1 session_id string, 2 invocation_id string, 3 succeeded Succeeded, 4 failed Failed",
    "Succeeded": "1 output_json bytes, 2 result_format int32",
    "Failed": "1 message string",
    "Execute": "1 session_id string, 2 execution_id string, 3 tool_call_id string, 4 source string,"
    "5 enabled_tools ToolDefinition*, 6 yield_time_ms uint64, 7 max_output_tokens uint64",
    "ToolDefinition": "1 name string, 2 tool_name ToolName, 3 description string, 4 kind int32, 8 signature string",
    "ExecuteEvent": "1 started Started, 2 outcome Outcome",
    "Started": "1 execution_id string, 2 cell_id string",
    "Outcome": "1 cell_id string, 2 content_items ContentItem*, 3 yielded Empty, 4 terminated Empty,"
    "5 completed Completed, 6 code_mode_host_duration_ns uint64",
    "Completed": "1 error_text string",
    "ContentItem": "1 text Content, 2 image Content, 3 audio Content",
    "Content": "1 value string",
    "Wait": "1 session_id string, 2 cell_id string, 3 wait_id string, 4 yield_time_ms uint64,"
    "5 max_output_tokens uint64",
    "Terminate": "1 session_id string, 2 cell_id string, 3 max_output_tokens uint64",
    "Waited": "1 live_cell Outcome, 2 missing_cell Outcome",
    "Yield": "1 session_id string, 2 execution_id string, 3 wait_id string",
    "CancelWait": "1 session_id string, 2 wait_id string",
}


def _build() -> dict[str, Any]:
    described = descriptor_pb2.FieldDescriptorProto
    file = descriptor_pb2.FileDescriptorProto(name="host.proto", syntax="proto2")
    for name, fields in _MESSAGES.items():
        message = file.message_type.add(name=name)
        for number, field_name, kind in (field.split() for field in fields.split(",") if field):
            label = described.LABEL_REPEATED if kind.endswith("*") else described.LABEL_OPTIONAL
            field = message.field.add(name=field_name, number=int(number), label=label)
            if kind.islower():
                field.type = described.Type.Value(f"TYPE_{kind.upper()}")
            else:
                field.type, field.type_name = described.TYPE_MESSAGE, "." + kind.rstrip("*")
    pool = descriptor_pool.DescriptorPool()
    pool.Add(file)
    return {name: message_factory.GetMessageClass(pool.FindMessageTypeByName(name)) for name in _MESSAGES}


CLASSES = _build()


def make(name: str, /, **fields: object) -> Message:
    return CLASSES[name](**fields)


def optional(message: Message, field: str) -> int | None:
    return int(getattr(message, field)) if message.HasField(field) else None
