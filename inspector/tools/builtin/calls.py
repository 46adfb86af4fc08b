"""One session's calls of built-in tools. Each is first checked and weighed, and runs only once it has been allowed."""

import asyncio
import base64
import importlib
import re
from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from inspector.errors import InspectorError
from inspector.runtime.media import checked_media
from inspector.runtime.tool_source import Reply, Request
from inspector.timeline.text import dump_json
from inspector.timeline.values import Item
from inspector.tools.builtin import arguments as a
from inspector.tools.builtin.catalog import missing_tools
from inspector.tools.builtin.environment import shell_command
from inspector.tools.builtin.launcher import CallEnvironment, Launcher
from inspector.tools.builtin.network.proxy import NetworkObserver, Proxy
from inspector.tools.builtin.patch_text import BEGIN, END, parse_patch
from inspector.tools.builtin.resources import LISTS, list_resources, read_resource
from inspector.tools.builtin.shell import INTERRUPT, Shell
from inspector.tools.mcp.servers import McpServers

# Codex takes a command that only hands a here-document to apply_patch for a call of that tool.
_PATCH_COMMAND = re.compile(
    r"""(?:cd[ ]+(?P<q>['"]?)(?P<folder>[^\n'"$`\\;&|<>]+?)(?P=q)[ ]*&&\s*)?apply_?patch[ ]*
    <<-?[ ]*(?P<quote>['"]?)(?P<end>\w+)(?P=quote)[ ]*\n(?P<patch>.*)\n(?P=end)""",
    re.VERBOSE | re.DOTALL,
)


@dataclass(frozen=True, slots=True)
class BuiltInPlan:
    tool: str
    perform: Callable[[], Awaitable[object]]
    changes: bool = False  # it may change something
    warning: str | None = None  # why it runs outside the sandbox, which only the user may allow
    excerpt: str | None = None

    async def run(self) -> Reply:
        try:
            return Reply(dump_json(await self.perform()))
        except (InspectorError, OSError, ValueError) as error:
            return failure(self.tool, error)


def failure(tool: str, error: Exception) -> Reply:
    return Reply(error=f"{tool} failed: {getattr(error, 'strerror', None) or error}")


class BuiltInCalls:
    def __init__(self, session: str, changed: Callable[[], None]) -> None:
        self.shell = Shell(changed)
        self._session = session
        self._launcher = Launcher()

    async def plan(
        self, request: Request, place: CallEnvironment, servers: McpServers, network: NetworkObserver | None = None
    ) -> BuiltInPlan:
        """Raises InspectorError for a call that cannot run, so that nobody is asked about it."""
        name = request.tool.name
        given = request.arguments
        if advice := missing_tools(place.settings).get(name):
            raise InspectorError(advice)
        match name:
            case "exec_command":
                lists = place.settings.sandbox.allow_lists
                proxy = Proxy(request, lists, network, place.masker) if lists and network else None
                return await self._exec_command(a.parse(given, a.ExecCommand), place, proxy)
            case "write_stdin":
                return self._write_stdin(a.parse(given, a.WriteStdin), place)
            case "apply_patch":
                return await self._patch(name, a.parse(given, str), place, place.sandbox.workspace)
            case "view_image":
                return BuiltInPlan(name, partial(self._view_image, a.parse(given, a.ViewImage).path, place))
            case "update_plan":
                a.parse(given, a.UpdatePlan)
                return BuiltInPlan(name, partial(asyncio.sleep, 0, {}))
            case "web__run":
                return BuiltInPlan(name, partial(self._search, a.parse(given, a.Search), place))
            case "read_mcp_resource":
                return BuiltInPlan(name, partial(read_resource, servers, a.parse(given, a.ReadResource)))
            case _ if name in LISTS:
                return BuiltInPlan(name, partial(list_resources, servers, name, a.parse(given, a.ListResources)))
        raise InspectorError("there is no such tool")

    async def close(self) -> None:
        await asyncio.gather(self._launcher.close(), self.shell.close())

    async def _exec_command(self, call: a.ExecCommand, place: CallEnvironment, proxy: Proxy | None) -> BuiltInPlan:
        settings = place.settings
        cwd = place.sandbox.workspace / (call.workdir or "")
        wider = call.sandbox_permissions not in (None, "use_default")
        if call.login and not settings.shell.allow_login:
            raise InspectorError("login shells are switched off by allow_login_shell; leave out `login`")
        if call.justification is not None and call.sandbox_permissions is None:
            raise InspectorError('`justification` needs sandbox_permissions: "require_escalated"')
        if wider and not settings.ask_approval:
            raise InspectorError('wider permissions need the user\'s approval, and approval_policy is "never"')
        if wider and not settings.may_escalate:
            raise InspectorError("approval_policy does not let a command ask for wider permissions")
        if call.tty and not settings.shell.allow_tty:
            raise InspectorError("terminals are switched off by features.unified_exec_tty; leave out `tty`")
        script = call.cmd.strip()
        if script.startswith(BEGIN) and script.endswith(END):
            raise InspectorError("this is a patch, not a command; pass it to apply_patch")
        if not wider and (patch := _PATCH_COMMAND.fullmatch(script)) and patch["end"] not in patch["patch"].split("\n"):
            return await self._patch("exec_command", patch["patch"], place, cwd / (patch["folder"] or ""))
        warning = await _unsandboxed(place, "This command")
        if wider and place.sandbox.wanted:
            warning = "This command asks to run outside the sandbox, with all your permissions."
        if warning and settings.sandbox.denied:
            raise InspectorError(f"default_permissions denies paths, which only the sandbox can enforce. {warning}")
        sandboxed = place.sandbox.wanted and not warning
        command = shell_command(call.cmd, call.shell, settings.shell.allow_login and call.login is not False)
        proxy = proxy if sandboxed else None
        launch = partial(self._launcher.launch, place, command, cwd, sandboxed, proxy)
        run = partial(self.shell.start, call, launch, place.masker, proxy)
        return BuiltInPlan("exec_command", run, True, warning, call.justification if warning else None)

    def _write_stdin(self, call: a.WriteStdin, place: CallEnvironment) -> BuiltInPlan:
        command = self.shell.find(call.session_id)
        types = command.process.tty and call.chars not in ("", INTERRUPT)
        outside = types and place.sandbox.wanted and not command.process.sandboxed
        if outside and place.settings.sandbox.denied:
            raise InspectorError("default_permissions denies paths, and this command runs outside the sandbox")
        warning = "This types into a command that runs outside the sandbox." if outside else None
        return BuiltInPlan(
            "write_stdin", partial(self.shell.write, call), types, warning, command.line if outside else None
        )

    async def _patch(self, tool: str, patch: str, place: CallEnvironment, cwd: Path) -> BuiltInPlan:
        parse_patch(patch)
        warning = await _unsandboxed(place, "This patch")

        async def apply() -> object:
            summary = await self._launcher.run_helper(place, "patch", patch, cwd, place.sandbox.wanted and not warning)
            output = f"Exit code: 0\nWall time: 0 seconds\nOutput:\n{summary.decode()}"
            return {} if tool == "apply_patch" else {"wall_time_seconds": 0, "output": output}

        return BuiltInPlan(tool, apply, True, warning)

    async def _view_image(self, path: str, place: CallEnvironment) -> object:
        sandbox = place.sandbox
        sandboxed = sandbox.wanted and not await sandbox.problem()
        data = await self._launcher.run_helper(place, "read", path, sandbox.workspace, sandboxed)
        url = "data:application/octet-stream;base64," + base64.b64encode(data).decode()
        if (await asyncio.to_thread(checked_media, Item("image", url))).kind != "image":
            raise InspectorError(f"{path} is no PNG, JPEG, GIF or WebP image")
        return {"image_url": url}

    async def _search(self, commands: a.Search, place: CallEnvironment) -> object:
        module = await asyncio.to_thread(importlib.import_module, "inspector.tools.builtin.search")
        return await module.search(place.settings.search, self._session, commands)


async def _unsandboxed(place: CallEnvironment, subject: str) -> str | None:
    problem = await place.sandbox.problem()
    return problem and f"{subject} would run with all your permissions. No sandbox can start: {problem}."
