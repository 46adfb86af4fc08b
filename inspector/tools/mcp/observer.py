"""What a server sends during a call besides its result, and who hears it. Nothing here imports the SDK."""

from collections.abc import Awaitable, Callable
from dataclasses import dataclass, field
from typing import Any, Literal, TypeAlias
from urllib.parse import urlsplit

from inspector.config.mcp.servers import is_http_url
from inspector.runtime.tool_source import Request
from inspector.timeline.text import JsonText


@dataclass(frozen=True, slots=True)
class Elicitation:
    """A server's question to the user: a form to fill in, or a page to open."""

    server: str
    message: str
    schema: JsonText | None = None
    url: str | None = None

    @property
    def host(self) -> str | None:
        """Of the page. None if the address is not the web's, and so must not be opened."""
        return urlsplit(self.url).hostname if self.url and is_http_url(self.url) else None


@dataclass(frozen=True, slots=True)
class ElicitationAnswer:
    """`cancel` means that the user made no choice, or that nobody could be asked."""

    action: Literal["accept", "decline", "cancel"]
    content: dict[str, Any] = field(default_factory=dict)


Elicit: TypeAlias = Callable[[Request, Elicitation], Awaitable[ElicitationAnswer]]


class CallObserver:
    """Hears of one call. This base class keeps nothing and answers no question."""

    def on_progress(self, progress: float, total: float | None, message: str | None) -> None:
        """The server has reported how far it is."""

    def on_log(self, level: str, text: str, is_certain: bool) -> None:
        """A log message names no call, so it is certain to be this one's only if no other was running."""

    def on_late_answer(self, result: JsonText) -> None:
        """The result has come after the call timed out."""

    async def elicit(self, elicitation: Elicitation) -> ElicitationAnswer:
        return ElicitationAnswer("cancel")
