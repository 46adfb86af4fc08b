"""Codex's hook: it announces a thread, and starts the receiver unless one is listening. It must be quick."""

import json
import os
import socket
import subprocess
import sys
import time
from collections.abc import Mapping
from pathlib import Path

import psutil

from inspector.config.locations import helper_command
from inspector.serve.record.state import LOOPBACK, THREAD_ID, Announcement, ProcessId, StateFolder

_GO_BETWEENS = ("sh", "bash", "dash", "zsh", "ksh", "fish", "csh", "tcsh", "nu", "cmd", "powershell", "pwsh", "python")
_PROXY_VARIABLES = ("HTTP_PROXY", "http_proxy", "ALL_PROXY", "all_proxy")


def listen(port: int) -> socket.socket:
    """Raises OSError if the port is taken."""
    return socket.create_server((LOOPBACK, port), backlog=512)


def start_receiver(state: StateFolder, port: int) -> None:
    """The port is opened here and handed on, so that nothing is refused while the receiver starts."""
    try:
        listener = listen(port)
    except OSError:  # by a receiver, or `record status` will say that it is another program
        return
    with listener:
        command = [*helper_command("inspector.serve.record.receiver"), str(state.path)]
        null = subprocess.DEVNULL
        if sys.platform == "win32":
            listener.close()
            flags = subprocess.DETACHED_PROCESS | subprocess.CREATE_NEW_PROCESS_GROUP
            child = psutil.Popen(command, cwd=state.path, stdin=null, stdout=null, stderr=null, creationflags=flags)
        else:
            child = psutil.Popen(
                [*command, str(listener.fileno())],
                cwd=state.path,
                stdin=null,
                stdout=null,
                stderr=null,
                pass_fds=[listener.fileno()],
                start_new_session=True,
            )
        for receiver in state.receivers():
            if not receiver.is_alive():
                state.remove_receiver(receiver.pid)
        state.add_receiver(ProcessId.of(child))


def is_proxied(environment: Mapping[str, str]) -> bool:
    """Whether a Codex with this environment sends its telemetry through a proxy."""
    exempt = environment.get("NO_PROXY", environment.get("no_proxy", ""))
    hosts = {host.strip() for host in exempt.split(",")}
    return any(map(environment.get, _PROXY_VARIABLES)) and LOOPBACK not in hosts


def _codex_process() -> psutil.Process:
    for process in psutil.Process().parents():
        if Path(process.name().lstrip("-")).stem.lower() not in _GO_BETWEENS:
            return process
    return psutil.Process(os.getppid())


def main() -> None:
    state = StateFolder(Path(sys.argv[1]))
    event = json.loads(sys.stdin.buffer.read())
    installation = state.installation()
    thread = event.get("agent_id") or event["session_id"]
    if not installation or not THREAD_ID.fullmatch(thread):
        return
    codex = ProcessId.of(_codex_process())
    try:
        state.announce(Announcement(thread, event["cwd"], event.get("transcript_path"), codex, time.time_ns() // 1000))
        state.note("proxied", is_proxied(os.environ) or None)
    finally:  # even on a full disk, since whoever holds the port gets the tool output
        start_receiver(state, installation.port)
