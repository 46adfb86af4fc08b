"""The owner behind `inspector codex`, in a process that the terminal cannot suspend or interrupt.

It reads its order from stdin, reports as lines of JSON, and cleans up when stdin closes, however the launcher ended.
"""

import asyncio
import contextlib
import gc
import json
import os
import shutil
import sys
import threading
from collections.abc import AsyncIterator
from pathlib import Path
from typing import Any

from inspector.config.sockets import socket_folder
from inspector.errors import InspectorError
from inspector.serve.codex.app_server import app_server
from inspector.serve.codex.planning import Plan, Way
from inspector.serve.host.service import listen, serving, url_of
from inspector.serve.host.session import PATIENT_YIELD_MS
from inspector.serve.stopping import until_stopped
from inspector.workbench.agent_owner import agent_owner
from inspector.workbench.hosting import Hosting

TRACE_ROOT = "CODEX_ROLLOUT_TRACE_ROOT"
_LOOK_SECONDS = 0.3


def _say(kind: str, content: object = None) -> None:
    with contextlib.suppress(OSError):
        os.write(1, json.dumps([kind, content]).encode() + b"\n")


def _warn(message: str) -> None:
    _say("warning", message)


@contextlib.asynccontextmanager
async def _hosted(hosting: Hosting, codex: str, plan: Plan, long_pauses: bool) -> AsyncIterator[dict[str, object]]:
    database = hosting.workbench.owner.database
    socket = socket_folder(database.path.parent) / f"{database.owners.me[:12]}.codex"
    settings = plan.server + ["-c", f"features.code_mode.default_exec_yield_time_ms={PATIENT_YIELD_MS}"] * long_pauses
    with contextlib.closing(listen("grpc://127.0.0.1:0")) as listener:
        async with serving(hosting, listener), app_server(codex, settings, plan.directory, url_of(listener), socket):
            yield {"socket": str(socket)}


@contextlib.asynccontextmanager
async def _traced(hosting: Hosting) -> AsyncIterator[dict[str, object]]:
    database, users_own = hosting.workbench.owner.database, os.environ.get(TRACE_ROOT)
    root = Path(users_own or database.path.parent / f"traces-{database.owners.me[:12]}").absolute()
    try:
        root.mkdir(mode=0o700, parents=True, exist_ok=True)
    except OSError as error:
        raise InspectorError(f"{root}: {error.strerror}.") from None
    earlier = set(root.glob("*/trace.jsonl"))

    def look() -> None:
        for trace in set(root.glob("*/trace.jsonl")) - earlier:
            hosting.follow(trace.parent, show=True)

    async def keep_looking() -> None:
        while True:
            await asyncio.sleep(_LOOK_SECONDS)
            look()

    looking = asyncio.create_task(keep_looking())
    try:
        yield {"environment": {TRACE_ROOT: str(root)}}
    finally:
        looking.cancel()
        look()
        if not await hosting.close():
            _warn(f"The trace bundles in {root} could not all be imported. Try `inspector import` on that folder.")
        elif not users_own:  # or a deleted session would live on in them
            shutil.rmtree(root, ignore_errors=True)


async def _own(order: dict[str, Any]) -> None:
    loop, plan = asyncio.get_running_loop(), Plan(**order["plan"])
    dismissed: asyncio.Future[None] = loop.create_future()

    def wait_for_launcher() -> None:
        os.read(0, 1)
        with contextlib.suppress(RuntimeError):
            loop.call_soon_threadsafe(dismissed.set_result, None)

    threading.Thread(target=wait_for_launcher, daemon=True).start()
    async with agent_owner("Codex", _warn) as workbench:
        windows = 0

        def tell_of_windows() -> None:
            nonlocal windows
            if windows < (windows := workbench.live.questions.windows):
                _say("window")

        workbench.subscribe(tell_of_windows)
        _say("open")
        hosting = Hosting(workbench, _warn, order["wants_window"])
        hosted = plan.way == Way.HOSTED
        async with _hosted(hosting, order["codex"], plan, order["long_pauses"]) if hosted else _traced(hosting) as how:
            gc.freeze()
            _say("ready", how)
            await until_stopped(dismissed)


def main() -> None:
    try:
        asyncio.run(_own(json.loads(sys.stdin.readline())))
    except InspectorError as error:
        _warn(str(error))
