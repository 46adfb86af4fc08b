"""The call stack of a pause: V8's places, each paired with the frame that holds its variables."""

from typing import NamedTuple

from inspector.runtime.stepping import LiveFrame, Paused
from inspector.script.statements import Program, Scope
from inspector.script.syntax import call_span
from inspector.timeline.debugging import Frame, Span
from inspector.timeline.values import Site


class StackFrame(NamedTuple):
    """A frame as the user sees it, and the hooks' frame that has its variables, if that is known."""

    shown: Frame
    live: LiveFrame | None


def call_stack(program: Program, pause: Paused) -> list[StackFrame]:
    stack: list[StackFrame] = []
    matcher = _FrameMatcher(program, pause)
    for line, column in pause.sites:
        offset = program.positions.offset_of_site(Site(line, column))
        live: LiveFrame | None = None
        if not stack and pause.event is None and pause.likely:  # paused before a statement
            live = matcher.take_exactly(pause.likely[0])
            statement = program.statements[pause.statement]
            function = statement.scope.function
            span = (statement.start, statement.head_end)
        else:
            around = program.function_around(offset)
            if around is not None:
                live = matcher.take(around, offset)
            function = around or 0
            span = _span_at(program, offset, live)
        sites = Span(*map(program.site, span))
        shown = Frame(_function_name(program, function), sites, has_variables=live is not None)
        stack.append(StackFrame(shown, live))
    return stack


def _function_name(program: Program, function: int) -> str:
    if function == 0:
        return "(script)"
    return program.functions[function].name or "(anonymous)"


def _span_at(program: Program, offset: int, live: LiveFrame | None) -> tuple[int, int]:
    call = call_span(program.root, offset)
    if live and _is_in_statement(program, live, offset):
        statement = program.statements[live.statement]
        if not call or call[0] < statement.start:  # it waits at an `await`
            return statement.start, statement.head_end
    return call or (offset, offset + 1)


def _is_in_statement(program: Program, frame: LiveFrame, offset: int) -> bool:
    if frame.statement < 0:
        return False
    statement = program.statements[frame.statement]
    return statement.start <= offset <= statement.end


class _FrameMatcher:
    """Hands out the frames that the hooks reported, each at most once."""

    def __init__(self, program: Program, pause: Paused) -> None:
        self._program = program
        self._pause = pause
        self._taken: set[LiveFrame] = set()

    def take_exactly(self, frame: LiveFrame) -> LiveFrame:
        self._taken.add(frame)
        return frame

    def take(self, function: int, offset: int) -> LiveFrame | None:
        """Nothing if several calls of an async function wait here, and any could be the one."""

        def free(frames: list[LiveFrame]) -> list[LiveFrame]:
            begun = [one for one in frames if one.function == function and one.statement >= 0]
            return [one for one in begun if one not in self._taken]

        def here(frames: list[LiveFrame]) -> list[LiveFrame]:
            return [one for one in free(frames) if _is_in_statement(self._program, one, offset)]

        innermost = free(self._pause.running) or here(self._pause.likely)
        if innermost:
            return self.take_exactly(innermost[0])
        waiting = here(self._pause.waiting) or free(self._pause.waiting)
        return self.take_exactly(waiting[0]) if len(waiting) == 1 else None


def visible_names(program: Program, frame: LiveFrame) -> dict[str, list[str]]:
    """The variables in reach, by the title of their scope, from the innermost."""
    by_title: dict[str, list[str]] = {}
    seen: set[str] = set()
    scope: Scope | None = program.statements[frame.statement].scope
    while scope:
        names = [name for name in dict.fromkeys(scope.names) if name not in seen]
        if names:
            by_title.setdefault(_scope_title(scope, frame), []).extend(names)
            seen.update(names)
        scope = scope.parent
    return by_title


def _scope_title(scope: Scope, frame: LiveFrame) -> str:
    if not scope.parent:
        return "Script"
    return "Local" if scope.function == frame.function else "Closure"
