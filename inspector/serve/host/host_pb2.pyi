from google.protobuf.internal import containers as _containers
from google.protobuf.internal import enum_type_wrapper as _enum_type_wrapper
from google.protobuf import descriptor as _descriptor
from google.protobuf import message as _message
from collections.abc import Iterable as _Iterable, Mapping as _Mapping
from typing import ClassVar as _ClassVar, Optional as _Optional, Union as _Union

DESCRIPTOR: _descriptor.FileDescriptor

class ToolKind(int, metaclass=_enum_type_wrapper.EnumTypeWrapper):
    __slots__ = ()
    TOOL_KIND_UNSPECIFIED: _ClassVar[ToolKind]
    TOOL_KIND_FUNCTION: _ClassVar[ToolKind]
    TOOL_KIND_FREEFORM: _ClassVar[ToolKind]

class ResultFormat(int, metaclass=_enum_type_wrapper.EnumTypeWrapper):
    __slots__ = ()
    RESULT_FORMAT_UNSPECIFIED: _ClassVar[ResultFormat]
    RESULT_FORMAT_TERSE: _ClassVar[ResultFormat]

class ImageDetail(int, metaclass=_enum_type_wrapper.EnumTypeWrapper):
    __slots__ = ()
    IMAGE_DETAIL_UNSPECIFIED: _ClassVar[ImageDetail]
    IMAGE_DETAIL_AUTO: _ClassVar[ImageDetail]
    IMAGE_DETAIL_LOW: _ClassVar[ImageDetail]
    IMAGE_DETAIL_HIGH: _ClassVar[ImageDetail]
    IMAGE_DETAIL_ORIGINAL: _ClassVar[ImageDetail]
TOOL_KIND_UNSPECIFIED: ToolKind
TOOL_KIND_FUNCTION: ToolKind
TOOL_KIND_FREEFORM: ToolKind
RESULT_FORMAT_UNSPECIFIED: ResultFormat
RESULT_FORMAT_TERSE: ResultFormat
IMAGE_DETAIL_UNSPECIFIED: ImageDetail
IMAGE_DETAIL_AUTO: ImageDetail
IMAGE_DETAIL_LOW: ImageDetail
IMAGE_DETAIL_HIGH: ImageDetail
IMAGE_DETAIL_ORIGINAL: ImageDetail

class Empty(_message.Message):
    __slots__ = ()
    def __init__(self) -> None: ...

class OpenSessionRequest(_message.Message):
    __slots__ = ("max_pending_delegate_calls",)
    MAX_PENDING_DELEGATE_CALLS_FIELD_NUMBER: _ClassVar[int]
    max_pending_delegate_calls: int
    def __init__(self, max_pending_delegate_calls: _Optional[int] = ...) -> None: ...

class SessionRequest(_message.Message):
    __slots__ = ("session_id",)
    SESSION_ID_FIELD_NUMBER: _ClassVar[int]
    session_id: str
    def __init__(self, session_id: _Optional[str] = ...) -> None: ...

class SessionEvent(_message.Message):
    __slots__ = ("opened", "tool_call_cancelled", "notification", "cell_closed")
    OPENED_FIELD_NUMBER: _ClassVar[int]
    TOOL_CALL_CANCELLED_FIELD_NUMBER: _ClassVar[int]
    NOTIFICATION_FIELD_NUMBER: _ClassVar[int]
    CELL_CLOSED_FIELD_NUMBER: _ClassVar[int]
    opened: SessionOpened
    tool_call_cancelled: ToolCallCancelled
    notification: Notification
    cell_closed: CellClosed
    def __init__(self, opened: _Optional[_Union[SessionOpened, _Mapping]] = ..., tool_call_cancelled: _Optional[_Union[ToolCallCancelled, _Mapping]] = ..., notification: _Optional[_Union[Notification, _Mapping]] = ..., cell_closed: _Optional[_Union[CellClosed, _Mapping]] = ...) -> None: ...

class SessionOpened(_message.Message):
    __slots__ = ("session_id", "supports_tool_catalog_signature")
    SESSION_ID_FIELD_NUMBER: _ClassVar[int]
    SUPPORTS_TOOL_CATALOG_SIGNATURE_FIELD_NUMBER: _ClassVar[int]
    session_id: str
    supports_tool_catalog_signature: bool
    def __init__(self, session_id: _Optional[str] = ..., supports_tool_catalog_signature: _Optional[bool] = ...) -> None: ...

class ToolCallCancelled(_message.Message):
    __slots__ = ("invocation_id",)
    INVOCATION_ID_FIELD_NUMBER: _ClassVar[int]
    invocation_id: str
    def __init__(self, invocation_id: _Optional[str] = ...) -> None: ...

class Notification(_message.Message):
    __slots__ = ("notification_id", "execution_id", "cell_id", "call_id", "text")
    NOTIFICATION_ID_FIELD_NUMBER: _ClassVar[int]
    EXECUTION_ID_FIELD_NUMBER: _ClassVar[int]
    CELL_ID_FIELD_NUMBER: _ClassVar[int]
    CALL_ID_FIELD_NUMBER: _ClassVar[int]
    TEXT_FIELD_NUMBER: _ClassVar[int]
    notification_id: str
    execution_id: str
    cell_id: str
    call_id: str
    text: str
    def __init__(self, notification_id: _Optional[str] = ..., execution_id: _Optional[str] = ..., cell_id: _Optional[str] = ..., call_id: _Optional[str] = ..., text: _Optional[str] = ...) -> None: ...

class CellClosed(_message.Message):
    __slots__ = ("execution_id", "cell_id", "final_tool_call_sequence")
    EXECUTION_ID_FIELD_NUMBER: _ClassVar[int]
    CELL_ID_FIELD_NUMBER: _ClassVar[int]
    FINAL_TOOL_CALL_SEQUENCE_FIELD_NUMBER: _ClassVar[int]
    execution_id: str
    cell_id: str
    final_tool_call_sequence: int
    def __init__(self, execution_id: _Optional[str] = ..., cell_id: _Optional[str] = ..., final_tool_call_sequence: _Optional[int] = ...) -> None: ...

class ToolName(_message.Message):
    __slots__ = ("name", "namespace")
    NAME_FIELD_NUMBER: _ClassVar[int]
    NAMESPACE_FIELD_NUMBER: _ClassVar[int]
    name: str
    namespace: str
    def __init__(self, name: _Optional[str] = ..., namespace: _Optional[str] = ...) -> None: ...

class ToolDefinition(_message.Message):
    __slots__ = ("name", "tool_name", "description", "kind", "signature")
    NAME_FIELD_NUMBER: _ClassVar[int]
    TOOL_NAME_FIELD_NUMBER: _ClassVar[int]
    DESCRIPTION_FIELD_NUMBER: _ClassVar[int]
    KIND_FIELD_NUMBER: _ClassVar[int]
    SIGNATURE_FIELD_NUMBER: _ClassVar[int]
    name: str
    tool_name: ToolName
    description: str
    kind: ToolKind
    signature: str
    def __init__(self, name: _Optional[str] = ..., tool_name: _Optional[_Union[ToolName, _Mapping]] = ..., description: _Optional[str] = ..., kind: _Optional[_Union[ToolKind, str]] = ..., signature: _Optional[str] = ...) -> None: ...

class SubscribeRequest(_message.Message):
    __slots__ = ("session_id", "tool_names")
    SESSION_ID_FIELD_NUMBER: _ClassVar[int]
    TOOL_NAMES_FIELD_NUMBER: _ClassVar[int]
    session_id: str
    tool_names: _containers.RepeatedCompositeFieldContainer[ToolName]
    def __init__(self, session_id: _Optional[str] = ..., tool_names: _Optional[_Iterable[_Union[ToolName, _Mapping]]] = ...) -> None: ...

class ToolCall(_message.Message):
    __slots__ = ("session_id", "execution_id", "cell_id", "invocation_id", "runtime_tool_call_id", "tool_name", "tool_kind", "input_json", "sequence")
    SESSION_ID_FIELD_NUMBER: _ClassVar[int]
    EXECUTION_ID_FIELD_NUMBER: _ClassVar[int]
    CELL_ID_FIELD_NUMBER: _ClassVar[int]
    INVOCATION_ID_FIELD_NUMBER: _ClassVar[int]
    RUNTIME_TOOL_CALL_ID_FIELD_NUMBER: _ClassVar[int]
    TOOL_NAME_FIELD_NUMBER: _ClassVar[int]
    TOOL_KIND_FIELD_NUMBER: _ClassVar[int]
    INPUT_JSON_FIELD_NUMBER: _ClassVar[int]
    SEQUENCE_FIELD_NUMBER: _ClassVar[int]
    session_id: str
    execution_id: str
    cell_id: str
    invocation_id: str
    runtime_tool_call_id: str
    tool_name: ToolName
    tool_kind: ToolKind
    input_json: bytes
    sequence: int
    def __init__(self, session_id: _Optional[str] = ..., execution_id: _Optional[str] = ..., cell_id: _Optional[str] = ..., invocation_id: _Optional[str] = ..., runtime_tool_call_id: _Optional[str] = ..., tool_name: _Optional[_Union[ToolName, _Mapping]] = ..., tool_kind: _Optional[_Union[ToolKind, str]] = ..., input_json: _Optional[bytes] = ..., sequence: _Optional[int] = ...) -> None: ...

class CompleteToolCallRequest(_message.Message):
    __slots__ = ("session_id", "invocation_id", "succeeded", "failed")
    SESSION_ID_FIELD_NUMBER: _ClassVar[int]
    INVOCATION_ID_FIELD_NUMBER: _ClassVar[int]
    SUCCEEDED_FIELD_NUMBER: _ClassVar[int]
    FAILED_FIELD_NUMBER: _ClassVar[int]
    session_id: str
    invocation_id: str
    succeeded: ToolResult
    failed: ToolFailure
    def __init__(self, session_id: _Optional[str] = ..., invocation_id: _Optional[str] = ..., succeeded: _Optional[_Union[ToolResult, _Mapping]] = ..., failed: _Optional[_Union[ToolFailure, _Mapping]] = ...) -> None: ...

class ToolResult(_message.Message):
    __slots__ = ("output_json", "result_format")
    OUTPUT_JSON_FIELD_NUMBER: _ClassVar[int]
    RESULT_FORMAT_FIELD_NUMBER: _ClassVar[int]
    output_json: bytes
    result_format: ResultFormat
    def __init__(self, output_json: _Optional[bytes] = ..., result_format: _Optional[_Union[ResultFormat, str]] = ...) -> None: ...

class ToolFailure(_message.Message):
    __slots__ = ("message",)
    MESSAGE_FIELD_NUMBER: _ClassVar[int]
    message: str
    def __init__(self, message: _Optional[str] = ...) -> None: ...

class ExecuteRequest(_message.Message):
    __slots__ = ("session_id", "execution_id", "tool_call_id", "source", "enabled_tools", "yield_time_ms", "max_output_tokens")
    SESSION_ID_FIELD_NUMBER: _ClassVar[int]
    EXECUTION_ID_FIELD_NUMBER: _ClassVar[int]
    TOOL_CALL_ID_FIELD_NUMBER: _ClassVar[int]
    SOURCE_FIELD_NUMBER: _ClassVar[int]
    ENABLED_TOOLS_FIELD_NUMBER: _ClassVar[int]
    YIELD_TIME_MS_FIELD_NUMBER: _ClassVar[int]
    MAX_OUTPUT_TOKENS_FIELD_NUMBER: _ClassVar[int]
    session_id: str
    execution_id: str
    tool_call_id: str
    source: str
    enabled_tools: _containers.RepeatedCompositeFieldContainer[ToolDefinition]
    yield_time_ms: int
    max_output_tokens: int
    def __init__(self, session_id: _Optional[str] = ..., execution_id: _Optional[str] = ..., tool_call_id: _Optional[str] = ..., source: _Optional[str] = ..., enabled_tools: _Optional[_Iterable[_Union[ToolDefinition, _Mapping]]] = ..., yield_time_ms: _Optional[int] = ..., max_output_tokens: _Optional[int] = ...) -> None: ...

class ExecuteEvent(_message.Message):
    __slots__ = ("started", "outcome")
    STARTED_FIELD_NUMBER: _ClassVar[int]
    OUTCOME_FIELD_NUMBER: _ClassVar[int]
    started: ExecutionStarted
    outcome: CellOutcome
    def __init__(self, started: _Optional[_Union[ExecutionStarted, _Mapping]] = ..., outcome: _Optional[_Union[CellOutcome, _Mapping]] = ...) -> None: ...

class ExecutionStarted(_message.Message):
    __slots__ = ("execution_id", "cell_id")
    EXECUTION_ID_FIELD_NUMBER: _ClassVar[int]
    CELL_ID_FIELD_NUMBER: _ClassVar[int]
    execution_id: str
    cell_id: str
    def __init__(self, execution_id: _Optional[str] = ..., cell_id: _Optional[str] = ...) -> None: ...

class WaitRequest(_message.Message):
    __slots__ = ("session_id", "cell_id", "wait_id", "yield_time_ms", "max_output_tokens")
    SESSION_ID_FIELD_NUMBER: _ClassVar[int]
    CELL_ID_FIELD_NUMBER: _ClassVar[int]
    WAIT_ID_FIELD_NUMBER: _ClassVar[int]
    YIELD_TIME_MS_FIELD_NUMBER: _ClassVar[int]
    MAX_OUTPUT_TOKENS_FIELD_NUMBER: _ClassVar[int]
    session_id: str
    cell_id: str
    wait_id: str
    yield_time_ms: int
    max_output_tokens: int
    def __init__(self, session_id: _Optional[str] = ..., cell_id: _Optional[str] = ..., wait_id: _Optional[str] = ..., yield_time_ms: _Optional[int] = ..., max_output_tokens: _Optional[int] = ...) -> None: ...

class TerminateRequest(_message.Message):
    __slots__ = ("session_id", "cell_id", "max_output_tokens")
    SESSION_ID_FIELD_NUMBER: _ClassVar[int]
    CELL_ID_FIELD_NUMBER: _ClassVar[int]
    MAX_OUTPUT_TOKENS_FIELD_NUMBER: _ClassVar[int]
    session_id: str
    cell_id: str
    max_output_tokens: int
    def __init__(self, session_id: _Optional[str] = ..., cell_id: _Optional[str] = ..., max_output_tokens: _Optional[int] = ...) -> None: ...

class WaitResponse(_message.Message):
    __slots__ = ("live_cell", "missing_cell")
    LIVE_CELL_FIELD_NUMBER: _ClassVar[int]
    MISSING_CELL_FIELD_NUMBER: _ClassVar[int]
    live_cell: CellOutcome
    missing_cell: CellOutcome
    def __init__(self, live_cell: _Optional[_Union[CellOutcome, _Mapping]] = ..., missing_cell: _Optional[_Union[CellOutcome, _Mapping]] = ...) -> None: ...

class YieldRequest(_message.Message):
    __slots__ = ("session_id", "execution_id", "wait_id")
    SESSION_ID_FIELD_NUMBER: _ClassVar[int]
    EXECUTION_ID_FIELD_NUMBER: _ClassVar[int]
    WAIT_ID_FIELD_NUMBER: _ClassVar[int]
    session_id: str
    execution_id: str
    wait_id: str
    def __init__(self, session_id: _Optional[str] = ..., execution_id: _Optional[str] = ..., wait_id: _Optional[str] = ...) -> None: ...

class CancelWaitRequest(_message.Message):
    __slots__ = ("session_id", "wait_id")
    SESSION_ID_FIELD_NUMBER: _ClassVar[int]
    WAIT_ID_FIELD_NUMBER: _ClassVar[int]
    session_id: str
    wait_id: str
    def __init__(self, session_id: _Optional[str] = ..., wait_id: _Optional[str] = ...) -> None: ...

class CellOutcome(_message.Message):
    __slots__ = ("cell_id", "content_items", "yielded", "terminated", "completed", "code_mode_host_duration_ns")
    CELL_ID_FIELD_NUMBER: _ClassVar[int]
    CONTENT_ITEMS_FIELD_NUMBER: _ClassVar[int]
    YIELDED_FIELD_NUMBER: _ClassVar[int]
    TERMINATED_FIELD_NUMBER: _ClassVar[int]
    COMPLETED_FIELD_NUMBER: _ClassVar[int]
    CODE_MODE_HOST_DURATION_NS_FIELD_NUMBER: _ClassVar[int]
    cell_id: str
    content_items: _containers.RepeatedCompositeFieldContainer[ContentItem]
    yielded: Empty
    terminated: Empty
    completed: Completed
    code_mode_host_duration_ns: int
    def __init__(self, cell_id: _Optional[str] = ..., content_items: _Optional[_Iterable[_Union[ContentItem, _Mapping]]] = ..., yielded: _Optional[_Union[Empty, _Mapping]] = ..., terminated: _Optional[_Union[Empty, _Mapping]] = ..., completed: _Optional[_Union[Completed, _Mapping]] = ..., code_mode_host_duration_ns: _Optional[int] = ...) -> None: ...

class Completed(_message.Message):
    __slots__ = ("error_text",)
    ERROR_TEXT_FIELD_NUMBER: _ClassVar[int]
    error_text: str
    def __init__(self, error_text: _Optional[str] = ...) -> None: ...

class ContentItem(_message.Message):
    __slots__ = ("text", "image", "audio")
    TEXT_FIELD_NUMBER: _ClassVar[int]
    IMAGE_FIELD_NUMBER: _ClassVar[int]
    AUDIO_FIELD_NUMBER: _ClassVar[int]
    text: Content
    image: Content
    audio: Content
    def __init__(self, text: _Optional[_Union[Content, _Mapping]] = ..., image: _Optional[_Union[Content, _Mapping]] = ..., audio: _Optional[_Union[Content, _Mapping]] = ...) -> None: ...

class Content(_message.Message):
    __slots__ = ("value", "detail")
    VALUE_FIELD_NUMBER: _ClassVar[int]
    DETAIL_FIELD_NUMBER: _ClassVar[int]
    value: str
    detail: ImageDetail
    def __init__(self, value: _Optional[str] = ..., detail: _Optional[_Union[ImageDetail, str]] = ...) -> None: ...
