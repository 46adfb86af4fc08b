"""Codex's requests for approval, put to the user as our own approvals are."""

import itertools
from collections.abc import Awaitable, Callable
from dataclasses import replace

from inspector.gate.gate import Question
from inspector.runtime.tool_source import Request, Tool
from inspector.serve.codex.client import Params
from inspector.timeline.events import CallDecided, Emit, ProblemNoted
from inspector.timeline.json_text import parse_object
from inspector.timeline.text import dump_json
from inspector.timeline.values import Approval

_DECISIONS = {Approval.ONCE: "accept", Approval.SESSION: "acceptForSession", Approval.DECLINED: "decline"}


class CodexApprovals:
    """Answers the requests that an app-server makes of its client."""

    def __init__(
        self, ask: Callable[[Question], Awaitable[tuple[Approval, str]]], emit: Emit, open_calls: list[Request]
    ) -> None:
        self._ask_user = ask
        self._emit = emit
        self._open_calls = open_calls
        self._numbers = itertools.count(1)
        self._changes: dict[str, list[Params]] = {}  # of the patches under way, which their requests do not repeat

    def on_notification(self, method: str, params: Params) -> None:
        item = params.get("item") or {}
        if method == "item/started" and item.get("type") == "fileChange":
            self._changes[item["id"]] = item["changes"]
        elif method == "item/completed":
            self._changes.pop(item.get("id", ""), None)

    async def answer(self, method: str, params: Params) -> Params | None:
        reason = params.get("reason")
        match method:
            case "item/commandExecution/requestApproval":
                arguments = {"cmd": params.get("command"), "workdir": params.get("cwd")}
                wider = {name: params.get(name) for name in ("networkApprovalContext", "additionalPermissions")}
                arguments |= {name: value for name, value in wider.items() if value}
                once_only = "acceptForSession" not in (params.get("availableDecisions") or [])
                return {"decision": _DECISIONS[await self._ask("exec_command", arguments, reason, once_only)]}
            case "item/fileChange/requestApproval":
                changes = self._changes.get(params["itemId"], [])
                return {"decision": _DECISIONS[await self._ask("apply_patch", {"changes": changes}, reason)]}
            case "item/permissions/requestApproval":
                approval = await self._ask("request_permissions", params["permissions"], reason)
                wanted = {name: value for name, value in params["permissions"].items() if value}
                return {"permissions": {} if approval == Approval.DECLINED else wanted, "scope": "turn"}
            case "mcpServer/elicitation/request":
                return {"action": await self._elicit(params), "content": None}
            case "item/tool/requestUserInput":
                self._note_unanswered(" ".join(str(one.get("question")) for one in params["questions"]))
                return {"answers": {}}
        return None

    async def _elicit(self, params: Params) -> str:
        """A form without fields is a plain yes or no, which is how Codex asks about an MCP call."""
        message = str(params.get("message"))
        if params.get("mode") != "form" or params["requestedSchema"].get("properties"):
            self._note_unanswered(message)
            return "decline"
        arguments = (params.get("_meta") or {}).get("tool_params") or {}
        approval = await self._ask(f"mcp__{params['serverName']}", arguments, message)
        return "decline" if approval == Approval.DECLINED else "accept"

    async def _ask(self, tool: str, arguments: Params, reason: str | None, once_only: bool = True) -> Approval:
        """The user sees what Codex will run, which is not always what the script passed."""
        call = self._call_behind(tool, arguments)
        request = call or Request("", f"codex-approval-{next(self._numbers)}", Tool(tool, ""), "{}")
        request = replace(request, arguments=dump_json(arguments))
        question = Question(request, warning="Codex asks for your approval.", excerpt=reason, once_only=once_only)
        approval, why = await self._ask_user(question)
        if call:
            self._emit(CallDecided(call.cell, call.call, call.tool.name, approval, why))
        return approval

    def _call_behind(self, tool: str, arguments: Params) -> Request | None:
        """Codex does not say which of a script's calls it asks about, and a direct call is none of them."""
        calls = [call for call in self._open_calls if call.tool.name.startswith(tool)]
        if len(calls) > 1:
            command = str(arguments.get("cmd"))
            calls = [call for call in calls if str(parse_object(call.arguments).get("cmd")) in command]
        return calls[0] if len(calls) == 1 else None

    def _note_unanswered(self, question: str) -> None:
        text = f"Codex asked a question that cannot be answered here, and went on without an answer: {question}"
        self._emit(ProblemNoted(f"unanswered/{next(self._numbers)}", None, text))
