"""The call stack of a pause: V8's places, each paired with the frame that holds its variables."""

from typing import NamedTuple

from inspector.runtime.stepping import LiveFrame, Paused
from inspector.script.statements import Program, Scope
from inspector.script.syntax import call_span
from inspector.timeline.debugging import Frame, Span
from inspector.timeline.values import Site


class StackFrame(NamedTuple):
    shown: Frame
    live: LiveFrame | None


def call_stack(program: Program, pause: Paused) -> list[StackFrame]:
    stack: list[StackFrame] = []
    unused = _Unused(program, pause)
    for line, column in pause.sites:
        offset = program.positions.offset_of_site(Site(line, column))
        if not stack and pause.event is None and pause.likely:
            live: LiveFrame | None = unused.take_exactly(pause.likely[0])
            statement = program.statements[pause.statement]
            function, span = statement.scope.function, (statement.start, statement.head_end)
        else:
            around = program.function_around(offset)
            live = None if around is None else unused.take(around, offset)
            function, span = around or 0, _span_at(program, offset, live)
        name = program.functions[function].name or ("(anonymous)" if function else "(script)")
        stack.append(StackFrame(Frame(name, Span(*map(program.site, span)), live is not None), live))
    return stack


def _span_at(program: Program, offset: int, live: LiveFrame | None) -> tuple[int, int]:
    call = call_span(program.root, offset)
    if live and _is_in_statement(program, live, offset):
        statement = program.statements[live.statement]
        if not call or call[0] < statement.start:  # it waits at an `await`
            return statement.start, statement.head_end
    return call or (offset, offset + 1)


def _is_in_statement(program: Program, frame: LiveFrame, offset: int) -> bool:
    statement = program.statements[frame.statement] if frame.statement >= 0 else None
    return bool(statement and statement.start <= offset <= statement.end)


class _Unused:
    def __init__(self, program: Program, pause: Paused) -> None:
        self._program, self._pause = program, pause
        self._taken: set[LiveFrame] = set()

    def take_exactly(self, frame: LiveFrame) -> LiveFrame:
        self._taken.add(frame)
        return frame

    def take(self, function: int, offset: int) -> LiveFrame | None:
        """Nothing if several calls of an async function wait at this place, and none is known to be the one."""

        def free(frames: list[LiveFrame]) -> list[LiveFrame]:
            return [one for one in frames if one.function == function and one not in self._taken and one.statement >= 0]

        def here(frames: list[LiveFrame]) -> list[LiveFrame]:
            return [one for one in free(frames) if _is_in_statement(self._program, one, offset)]

        pause = self._pause
        found = free(pause.running)[:1] or here(pause.likely)[:1] or here(pause.waiting) or free(pause.waiting)
        return self.take_exactly(found[0]) if len(found) == 1 else None


def visible_names(program: Program, frame: LiveFrame) -> dict[str, list[str]]:
    """The variables in reach, by the title of their scope, from the innermost."""
    titled: dict[str, list[str]] = {}
    seen: set[str] = set()
    scope: Scope | None = program.statements[frame.statement].scope
    while scope:
        title = "Script" if not scope.parent else "Local" if scope.function == frame.function else "Closure"
        if names := [name for name in dict.fromkeys(scope.names) if name not in seen]:
            titled.setdefault(title, []).extend(names)
            seen.update(names)
        scope = scope.parent
    return titled
