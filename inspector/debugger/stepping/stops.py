"""Turns the user's breakpoints into places in one run, and a pause into words."""

from inspector.runtime.evaluation import Tape
from inspector.runtime.stepping import Paused, RunBreakpoints, StopCondition
from inspector.script.positions import error_site
from inspector.script.statements import Program
from inspector.timeline.breakpoints import Breakpoints, CallFacts, Trigger
from inspector.timeline.labels import short_name, without_stack
from inspector.timeline.text import dump_json, one_line
from inspector.timeline.values import Dialect

_BEFORE_A_STATEMENT = {
    "breakpoint": "Paused on a breakpoint",
    "condition": "Paused on a breakpoint whose condition threw",
}


def breaks_in(program: Program, breakpoints: Breakpoints, tape: Tape | None) -> RunBreakpoints:
    """Where a run stops. With a tape, its calls count too; a live call is held at the gate instead."""
    conditions: dict[int, str] = {}  # by statement
    for one in breakpoints.in_script(program.source):
        number = program.statement_for(one.site) if one.site else None
        if number is not None:
            conditions[number] = f"({one.condition}\n)" if one.condition else ""
    if breakpoints.on_debugger:
        for number, statement in enumerate(program.statements):
            if statement.kind == "debugger_statement":
                conditions[number] = ""
    return RunBreakpoints(
        statements=list(conditions.items()),
        keys=[one.target for one in breakpoints.of(Trigger.STORE)],
        calls=_caught_calls(breakpoints, tape) if tape else (),
        errors=breakpoints.on_error,
    )


def _caught_calls(breakpoints: Breakpoints, tape: Tape) -> list[int]:
    if not (breakpoints.of(Trigger.CALL) or breakpoints.of(Trigger.RESULT)):
        return []
    replies = {delivery.number: delivery.reply for delivery in tape.deliveries if delivery.reply}
    caught = []
    for number, call in enumerate(tape.calls, 1):
        arguments = call.arguments or "{}"
        reply = replies.get(number)
        if breakpoints.catch(Trigger.CALL, CallFacts(call.tool, arguments)):
            caught.append(number)
        elif reply:
            duration = tape.durations.get(number, 0)
            facts = CallFacts(call.tool, arguments, reply.result, reply.error, duration)
            if breakpoints.catch(Trigger.RESULT, facts):
                caught.append(number)
    return caught


def cause_of_error(program: Program, tape: Tape, failed: Paused) -> StopCondition | int:
    """Where an uncaught error came from: a moment, or a statement whose last run it was."""
    error = failed.event[2] if failed.event else ""
    if failed.statement >= 0 and program.statements[failed.statement].kind == "throw_statement":
        return StopCondition(step=failed.steps)
    site = error_site(program.source, error)
    statement = program.statement_around(program.offset(site)) if site else None
    if statement is not None:
        return statement
    for number, reply, _ in reversed(tape.deliveries):
        if reply and reply.result is None and (reply.error or "").startswith(error):
            return StopCondition(kind="call", number=number)
    return StopCondition(step=failed.steps)


def headline(program: Program, pause: Paused) -> str:
    match pause.event:
        case ["call", tool, arguments]:
            return f"Paused before calling {one_line(short_name(tool))} with {one_line(arguments, 120)}"
        case ["store", key, _]:
            return f"Paused after storing {one_line(dump_json(key), 80)}"
        case ["load", key, _]:
            return f"Paused on loading {one_line(dump_json(key), 80)}"
        case ["output", medium, _]:
            return f"Paused after {medium}()" if program.dialect == Dialect.CODEX else "Paused after an output"
        case ["notify", _, _]:
            return "Paused after notify()"
    if pause.reason == "breakpoint" and program.statements[pause.statement].kind == "debugger_statement":
        return "Paused on debugger"
    return _BEFORE_A_STATEMENT.get(pause.reason, "Paused")


def error_line(error: str) -> str:
    return one_line(without_stack(error))
