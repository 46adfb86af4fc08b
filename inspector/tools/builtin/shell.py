"""One session's running commands, and the results of exec_command and write_stdin."""

import asyncio
import random
import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass

from inspector.errors import InspectorError
from inspector.tasks import TaskSet
from inspector.timeline.truncation import fit_command_output, tokens
from inspector.tools.builtin.arguments import ExecCommand, WriteStdin
from inspector.tools.builtin.network.proxy import Proxy
from inspector.tools.builtin.process import Launch, Output, Process
from inspector.tools.credentials import CredentialMasker

INTERRUPT = "\x03"
_MOST_PROCESSES = 64  # being waited for, and as many again in the background


@dataclass(slots=True)
class RunningCommand:
    id: int
    line: str
    process: Process
    masker: CredentialMasker
    waiting: int = 0  # the calls that wait for it
    proxy: Proxy | None = None


class Shell:
    def __init__(self, changed: Callable[[], None]) -> None:
        self._changed = changed
        self._commands: dict[int, RunningCommand] = {}  # the least recently used first
        self._proxies = TaskSet()
        self._starts = asyncio.Semaphore(_MOST_PROCESSES)

    @property
    def running(self) -> list[RunningCommand]:
        return [command for command in self._commands.values() if not command.process.ended.is_set()]

    def find(self, session_id: int) -> RunningCommand:
        if session_id not in self._commands:
            raise InspectorError(f"no running command has the session_id {session_id}")
        return self._commands[session_id]

    async def start(
        self, call: ExecCommand, launch: Callable[[], Launch], masker: CredentialMasker, proxy: Proxy | None = None
    ) -> dict[str, object]:
        async with self._starts:
            self._make_room()
            while (number := random.randrange(1000, 100_000)) in self._commands:
                pass
            process = Process(launch(), call.tty, self._changed)
            command = self._commands[number] = RunningCommand(number, call.cmd, process, masker, proxy=proxy)
            if proxy:
                self._proxies.start(proxy.serve_until(process.ended))
            self._changed()
            return await self._collect(command, min(max(call.yield_time_ms, 250), 30_000), call.max_output_tokens)

    async def write(self, call: WriteStdin) -> dict[str, object]:
        command = self.find(call.session_id)
        self._commands[command.id] = self._commands.pop(command.id)
        if command.process.tty:
            await command.process.type(call.chars.encode())
        elif call.chars == INTERRUPT:
            command.process.interrupt()
        elif call.chars:
            raise InspectorError("its stdin is closed; start the command with tty: true to type into it")
        least, most = (250, 30_000) if call.chars else (5000, 300_000)
        return await self._collect(command, min(max(call.yield_time_ms, least), most), call.max_output_tokens)

    async def stop(self, session_id: int | None = None) -> None:
        """One command, or all. A script can still collect its last output."""
        stopping = [command.process for command in self.running if session_id in (None, command.id)]
        for process in stopping:
            process.kill()
        with suppress(TimeoutError):  # a program of another user, or one stuck in the kernel
            await asyncio.wait_for(asyncio.gather(*(process.ended.wait() for process in stopping)), 5)

    async def close(self) -> None:
        await self.stop()
        await self._proxies.close()

    def _make_room(self) -> None:
        background = [command for command in self._commands.values() if not command.waiting]
        background.sort(key=lambda command: not command.process.ended.is_set())
        for command in background[: max(0, len(background) - _MOST_PROCESSES + 1)]:
            self._commands.pop(command.id).process.kill()

    async def _collect(self, command: RunningCommand, milliseconds: int, budget: int | None) -> dict[str, object]:
        process = command.process
        began = time.monotonic()
        command.waiting += 1
        try:
            await _wait(command, milliseconds / 1000)
        finally:
            command.waiting -= 1
        if process.ended.is_set():
            self._commands.pop(command.id, None)
        output = process.take_output()
        size = len(output.head) + output.omitted + len(output.tail)
        return {
            "chunk_id": random.randbytes(3).hex(),
            "wall_time_seconds": round(time.monotonic() - began, 9),
            **({"exit_code": process.exit_code} if process.ended.is_set() else {"session_id": command.id}),
            "original_token_count": tokens(size),
            "output": _with_notes(_shown(output, size, budget, command.masker), command.proxy),
        }


async def _wait(command: RunningCommand, seconds: float) -> None:
    """If the time runs out while the user is asked about a host, it starts anew with their answer."""
    ended = command.process.ended
    with suppress(TimeoutError):
        await asyncio.wait_for(ended.wait(), seconds)
    if not command.proxy:
        return
    if await command.proxy.wait_for_user():
        await _wait(command, seconds)
    elif ended.is_set():
        await command.proxy.closed.wait()  # then all its connections are on record


def _with_notes(output: str, proxy: Proxy | None) -> str:
    """Many programs hide a block, or call it something else, so the script is told here."""
    notes = proxy.take_notes() if proxy else []
    if not notes:
        return output
    line_break = "\n" if output and not output.endswith("\n") else ""
    return output + line_break + "".join(f"[sandbox] {note}\n" for note in notes)


def _shown(output: Output, size: int, budget: int | None, masker: CredentialMasker) -> str:
    gap = f"\n... {output.omitted} bytes omitted ...\n" if output.omitted else ""
    text = masker.mask((output.head + gap.encode() + output.tail).decode(errors="replace"))
    return text if budget is None else fit_command_output(text, tokens(size), budget)
