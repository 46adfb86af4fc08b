"""The owner behind `inspector codex`: a helper process that is Codex's host, or follows its trace bundles."""

import asyncio
import contextlib
import gc
import os
import shutil
import socket
import uuid
from collections.abc import AsyncIterator
from pathlib import Path
from typing import Any

from inspector.config.sockets import socket_folder
from inspector.errors import InspectorError
from inspector.serve.codex.helper import report, report_warning, run_helper, until_launcher_ends
from inspector.serve.host.codex_host import CodexHost
from inspector.serve.host.grpc_session import PATIENT_YIELD_MS
from inspector.serve.host.service import serving
from inspector.workbench.live.agent_owner import agent_owner
from inspector.workbench.remote import wire

TRACE_ROOT = "CODEX_ROLLOUT_TRACE_ROOT"
_SCAN_SECONDS = 0.3


@contextlib.asynccontextmanager
async def _hosted(hosting: CodexHost, descriptor: int) -> AsyncIterator[dict[str, object]]:
    """Serves the launcher's listening socket. Gives what the app-server is to be started with."""
    database = hosting.database
    folder = socket_folder(database.path.parent)
    report("control_socket", str(folder / f"{database.owners.me[:12]}{wire.SUFFIX}"))
    # asyncio turns Nagle's algorithm off only where the protocol is named.
    with socket.socket(socket.AF_INET, socket.SOCK_STREAM, socket.IPPROTO_TCP, descriptor) as listener:
        listener.set_inheritable(False)
        async with serving(hosting, listener):
            yield {
                "socket": str(folder / f"{uuid.uuid4().hex[:12]}.codex"),
                "long_pause_settings": ["-c", f"features.code_mode.default_exec_yield_time_ms={PATIENT_YIELD_MS}"],
            }


@contextlib.asynccontextmanager
async def _traced(hosting: CodexHost) -> AsyncIterator[dict[str, object]]:
    """Follows the bundles that appear in a folder. Gives the environment that has Codex write them there."""
    database = hosting.database
    users_root = os.environ.get(TRACE_ROOT)
    root = Path(users_root or database.path.parent / f"traces-{database.owners.me[:12]}").absolute()
    try:
        root.mkdir(mode=0o700, parents=True, exist_ok=True)
    except OSError as error:
        raise InspectorError(f"{root}: {error.strerror}.") from None
    earlier = set(root.glob("*/trace.jsonl"))

    def scan() -> None:
        for trace in set(root.glob("*/trace.jsonl")) - earlier:
            hosting.follow(trace.parent, show=True)

    async def keep_scanning() -> None:
        while True:
            await asyncio.sleep(_SCAN_SECONDS)
            scan()

    scanning = asyncio.create_task(keep_scanning())
    try:
        yield {"traces": str(root), "environment": {TRACE_ROOT: str(root)}}
    finally:
        scanning.cancel()
        scan()
        if not await hosting.close():
            report_warning(f"The trace bundles in {root} could not all be imported. Try `inspector import` on it.")
        elif not users_root:  # or a deleted session would live on in them
            shutil.rmtree(root, ignore_errors=True)


async def _serve(request: dict[str, Any]) -> None:
    async with agent_owner("Codex", report_warning) as workbench:
        reported_window = False

        def report_first_window() -> None:
            nonlocal reported_window
            if workbench.questions.windows and not reported_window:
                reported_window = True
                report("window")

        workbench.subscribe(report_first_window)
        report("open")
        hosting = CodexHost(workbench, report_warning, request["wants_window"])
        descriptor = request["listener"]
        inspecting = _traced(hosting) if descriptor is None else _hosted(hosting, descriptor)
        async with inspecting as details:
            gc.freeze()
            report("ready", details)
            await until_launcher_ends()


def main() -> None:
    run_helper(_serve)
