"""The arguments that the built-in tools accept. Codex is looser than its schemas: most tools drop unknown keys."""

from typing import Annotated, Any, Literal, TypeAlias, TypeVar

import msgspec
from msgspec import Struct

from inspector.errors import InspectorError
from inspector.timeline.text import JsonText

T = TypeVar("T")
Count: TypeAlias = Annotated[int, msgspec.Meta(ge=0)]


def parse(arguments: JsonText, shape: type[T]) -> T:
    try:
        return msgspec.json.decode(arguments, type=shape)
    except (msgspec.DecodeError, RecursionError) as error:
        raise InspectorError(f"wrong arguments: {error}") from None


class ExecCommand(Struct):
    cmd: str
    workdir: str | None = None
    shell: str | None = None
    login: bool | None = None
    tty: bool = False
    yield_time_ms: Count = 10_000
    max_output_tokens: Count | None = None
    sandbox_permissions: Literal["use_default", "require_escalated", "with_additional_permissions"] | None = None
    justification: str | None = None
    prefix_rule: list[str] | None = None


class WriteStdin(Struct):
    session_id: int
    chars: str = ""
    yield_time_ms: Count = 250
    max_output_tokens: Count | None = None


class ViewImage(Struct):
    path: str


class Step(Struct, forbid_unknown_fields=True):
    step: str
    status: Literal["pending", "in_progress", "completed"]


class UpdatePlan(Struct, forbid_unknown_fields=True):
    plan: list[Step]
    explanation: str | None = None


class ListResources(Struct):
    server: str | None = None
    cursor: str | None = None


class ReadResource(Struct):
    server: str
    uri: str


class Query(Struct, omit_defaults=True):
    q: str
    recency: Count | None = None
    domains: list[str] | None = None


class Open(Struct, omit_defaults=True):
    ref_id: str
    lineno: Count | None = None


class Click(Struct):
    ref_id: str
    id: Count


class Find(Struct):
    ref_id: str
    pattern: str


class Screenshot(Struct):
    ref_id: str
    pageno: Count


class Search(Struct, omit_defaults=True):
    search_query: list[Query] | None = None
    image_query: list[Query] | None = None
    open: list[Open] | None = None
    click: list[Click] | None = None
    find: list[Find] | None = None
    screenshot: list[Screenshot] | None = None
    response_length: Literal["short", "medium", "long"] | None = None
    # No longer declared, but still passed on.
    finance: list[dict[str, Any]] | None = None
    weather: list[dict[str, Any]] | None = None
    sports: list[dict[str, Any]] | None = None
    time: list[dict[str, Any]] | None = None
