"""A folder of scripts, each of which is a tool."""

import asyncio
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from inspector.errors import InspectorError
from inspector.script.files import read_script
from inspector.script.parameters.signature import Signature, read_signature
from inspector.script.parameters.tool_files import TOOL_SUFFIXES, tool_name
from inspector.script.pragma import PragmaError, read_pragma
from inspector.timeline.text import one_line
from inspector.workbench.control import Control
from inspector.workbench.control.authoring import Compile


@dataclass(frozen=True, slots=True)
class SavedScript:
    """A script file that is offered as a tool."""

    path: Path
    source: str
    signature: Signature


class ScriptFolder:
    """Reads a file again when it has changed. A broken one is reported once, and leaves the others on offer."""

    def __init__(self, path: Path, control: Control, warn: Callable[[str], None]) -> None:
        if not path.is_dir():
            raise InspectorError(f"--scripts {path}: there is no such folder. Name the folder that holds the scripts.")
        self.scripts: dict[str, SavedScript] = {}  # by tool name
        self.problems: dict[Path, str] = {}
        self._path = path
        self._control = control
        self._warn = warn
        self._stamps: dict[Path, tuple[int, ...]] = {}
        self._contents: dict[Path, SavedScript | str] = {}  # a script, or why the file is none
        self._reading = asyncio.Lock()

    async def refresh(self) -> None:
        async with self._reading:
            stamps = self._look()
            if stamps == self._stamps:
                return
            contents = {}
            for path, stamp in stamps.items():
                is_unchanged = self._stamps.get(path) == stamp
                contents[path] = self._contents[path] if is_unchanged else await self._read(path)
            self._stamps = stamps
            self._contents = contents
            self._name_tools()

    def _look(self) -> dict[Path, tuple[int, ...]]:
        """A file, or the folder, may be gone for a moment while an editor or git replaces it."""
        stamps: dict[Path, tuple[int, ...]] = {}
        with suppress(OSError):
            for path in sorted(self._path.iterdir()):
                with suppress(OSError):
                    if path.suffix.lower() in TOOL_SUFFIXES and not path.name.startswith(".") and path.is_file():
                        status = path.stat()
                        stamps[path] = status.st_mtime_ns, status.st_ctime_ns, status.st_size, status.st_ino
        return stamps

    async def _read(self, path: Path) -> SavedScript | str:
        try:
            tool_name(path)
            source = read_script(str(path))
            read_pragma(source)
            fault = await self._control.send(Compile(source))
            if fault:
                return f"{path}, line {fault.site.line}, column {fault.site.column}: {one_line(fault.message)}"
            return SavedScript(path, source, read_signature(source, str(path)))
        except PragmaError as error:
            return f"{path}, line 1: {error}"
        except InspectorError as error:
            return str(error)

    def _name_tools(self) -> None:
        scripts: dict[str, SavedScript] = {}
        problems = {}
        for path, content in self._contents.items():
            if isinstance(content, str):
                problems[path] = content
            elif tool_name(path) in scripts:
                problems[path] = f"{path} has the same tool name as {scripts[tool_name(path)].path.name}. Rename one."
            else:
                scripts[tool_name(path)] = content
        for path, problem in problems.items():
            if self.problems.get(path) != problem:
                self._warn(f"A script is not offered. {problem}")
        self.scripts = scripts
        self.problems = problems
