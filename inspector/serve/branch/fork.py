"""The fork of Codex's thread in which a branch runs, and its turn."""

import asyncio
import contextlib
from pathlib import Path

from inspector.errors import InspectorError
from inspector.importers.codex.shapes import nested, records
from inspector.importers.codex.turn_history import HistoryItem
from inspector.serve.branch.origin import TOO_OLD, BranchPoint
from inspector.serve.codex.client import AppServerClient, Params

# Each of these can start a program or an MCP server outside the sandbox.
_UNSANDBOXED_FEATURES = ("apps", "plugins", "hooks", "skill_mcp_dependency_install")
READ_ONLY_OPTIONS = [
    *(word for name in _UNSANDBOXED_FEATURES for word in ("-c", f"features.{name}=false")),
    *("-c", "notify=[]"),
]
"""For the app-server of a branch that may not write."""

_PROFILE = "inspector-branch"
_INTERRUPT_SECONDS = 10
_NOT_THE_MODELS = ("userMessage", "hookPrompt", "contextCompaction")


class ThreadFork:
    """A new thread that has the origin's history up to the cell's turn."""

    def __init__(self, client: AppServerClient, started: Params) -> None:
        self.id: str = started["thread"]["id"]
        self.rollout = Path(started["thread"]["path"])
        self.is_read_only: bool = started["sandbox"]["type"] == "readOnly"
        self._client = client
        self._turn_id: str | None = None
        self._has_responded = False
        self._ended: asyncio.Future[Params] = asyncio.get_running_loop().create_future()

    async def start_turn(self, items: list[HistoryItem], message: str | None, write: bool) -> str:
        """Gives the turn's id."""
        await self._client.call("thread/inject_items", threadId=self.id, items=items)
        said = [{"type": "text", "text": message}] if message else []
        widened = {"sandboxPolicy": {"type": "workspaceWrite"}} if write and self.is_read_only else {}
        started = await self._client.call("turn/start", threadId=self.id, input=said, **widened)
        self._turn_id = str(started["turn"]["id"])
        return self._turn_id

    async def wait_for_turn(self) -> str | None:
        """Gives the model service's complaint, if it refused the first request as invalid."""
        turn = await self._client.wait_for(self._ended)
        error = turn.get("error") or {}
        message = str(error.get("message"))
        is_invalid = error.get("codexErrorInfo") == "badRequest" or "invalid_request_error" in message
        return message if is_invalid and not self._has_responded else None

    async def interrupt(self) -> None:
        if not self._turn_id or self._ended.done():
            return
        with contextlib.suppress(InspectorError, TimeoutError):  # the server is stopped next, in any case
            async with asyncio.timeout(_INTERRUPT_SECONDS):
                await self._client.call("turn/interrupt", threadId=self.id, turnId=self._turn_id)
                await self._client.wait_for(self._ended)

    async def forget_profile(self) -> None:
        """Our profile is in no file, so `codex resume` would refuse a thread that names it."""
        with contextlib.suppress(InspectorError):
            await self._client.call("thread/settings/update", threadId=self.id, permissions=":read-only")

    async def set_name(self, name: str) -> None:
        """Codex would list it under the origin's first prompt."""
        with contextlib.suppress(InspectorError):
            await self._client.call("thread/name/set", threadId=self.id, name=name)

    async def delete(self) -> None:
        with contextlib.suppress(InspectorError):
            await self._client.call("thread/delete", threadId=self.id)

    def on_notification(self, method: str, params: Params) -> None:
        if params.get("threadId") != self.id:
            return
        if method == "item/started":
            self._has_responded |= params["item"]["type"] not in _NOT_THE_MODELS
        elif method == "thread/tokenUsage/updated":  # a script that calls no tool starts no item
            self._has_responded |= params.get("turnId") == self._turn_id
        elif method == "turn/completed" and not self._ended.done():
            self._ended.set_result(params["turn"])


async def fork_thread(client: AppServerClient, point: BranchPoint, write: bool, database: Path) -> ThreadFork:
    history = point.history
    before = history.turn_id
    if history.is_compacted:
        before = await _turn_at_end(client, history.thread_id, "asc")
    effort = history.context.get("effort")
    config: Params = {"model_reasoning_effort": effort} if effort else {}
    restrictions = {}
    if not write:
        configured = await client.call("config/read", cwd=point.plan.cwd)
        config["mcp_servers"] = {name: {"enabled": False} for name in configured["config"].get("mcp_servers") or {}}
        config["permissions"] = {_PROFILE: _read_only_profile(history.context, database)}
        restrictions = {"permissions": _PROFILE, "approvalPolicy": "never"}
    started = await client.call(
        "thread/fork",
        threadId=history.thread_id,
        beforeTurnId=before,
        excludeTurns=True,
        cwd=point.plan.cwd,
        model=point.plan.model,
        modelProvider=history.meta.get("model_provider"),
        config=config,
        **restrictions,
    )
    fork = ThreadFork(client, started)
    problem = None
    if await _turn_at_end(client, fork.id, "desc") == await _turn_at_end(client, history.thread_id, "desc"):
        problem = TOO_OLD  # it does not know `beforeTurnId`, and has forked everything
    elif not write and (not fork.is_read_only or started["approvalPolicy"] != "never"):
        problem = "Codex's managed settings do not allow a read-only thread that asks for nothing."
    if problem:
        await fork.delete()
        raise InspectorError(problem)
    return fork


def _read_only_profile(turn_context: Params, database: Path) -> Params:
    """What the origin could not read stays denied, and so does our database.

    Some path must be: otherwise Codex runs a command that the user's rules allow outside the sandbox.
    """
    denied = [str(database)]
    for entry in records(nested(turn_context, "permission_profile", "file_system").get("entries")):
        place = nested(entry, "path")
        if entry.get("access") in ("deny", "none"):
            denied.append(place.get("path") or place.get("pattern") or "")
    return {"extends": ":read-only", "filesystem": dict.fromkeys(filter(None, denied), "deny")}


async def _turn_at_end(client: AppServerClient, thread_id: str, direction: str) -> str | None:
    """The id of a thread's first turn ("asc") or its last ("desc")."""
    page = await client.call("thread/turns/list", threadId=thread_id, limit=1, sortDirection=direction)
    return next((str(turn["id"]) for turn in page["data"]), None)
