"""Turns a cell's code into the function expression that the bridge starts, or into V8's reason not to."""

import json
import re
from typing import NamedTuple

from py_mini_racer import JSEvalException, JSParseException, MiniRacer

from inspector.script.dialects.preparing import module_of
from inspector.script.module import STAND_INS, Fault, Module
from inspector.script.positions import MODULE_NAME, Positions
from inspector.timeline.values import Dialect, Site

# After this opening's closing brace only `:` could follow, so V8 stops right behind a stray `}`.
_UNCLOSED = '0?async()=>{"use strict";\n'
_RETURN = "return "
_UNEXPECTED = "SyntaxError: Unexpected"  # of a token that was right until our closing followed it
_END_OF_INPUT = "SyntaxError: Unexpected end of input"
# What V8 says of a function body, and what is true of a module.
_IN_A_MODULE = {
    "SyntaxError: await is only valid in async functions and the top level bodies of modules": (
        "SyntaxError: Unexpected reserved word"
    ),
    "SyntaxError: Cannot use import statement outside a module": "SyntaxError: Unexpected token 'import'",
}
_REPORT = re.compile(r"[^\n]*?:(\d+): (.*?)\n")


class CompileError(Exception):
    """Why a script does not compile, and where."""

    def __init__(self, message: str, site: Site) -> None:
        super().__init__(message)
        self.message = message
        self.site = site


class Compiled(NamedTuple):
    """A script that is ready to start."""

    module: Module
    function: str
    insertions: dict[int, list[int]] | None  # as the debugger's hooks list theirs


async def compile_cell(engine: MiniRacer, code: str, dialect: Dialect) -> Compiled:
    module = module_of(code, dialect)
    faults = [module.syntax_fault] if module.syntax_fault else []
    wrapped = _wrapped(module, module.body)
    if not await _is_function_body(engine, module.body, then=f"void {wrapped}"):  # one evaluation, if all is well
        if not await _is_function_body(engine, module.body):
            faults = [fault for fault in faults if not fault.doubtful]
            faults.append(await _first_fault(engine, module.body))
        else:
            in_wrapper = await _parse_fault(engine, wrapped, module.body)
            if in_wrapper:
                faults.append(in_wrapper)
    fault = min(faults, key=lambda fault: fault.offset, default=module.link_fault)
    if fault:
        raise CompileError(fault.message, Positions(code).site_of_offset(fault.offset))
    if module.result_at is None:
        return Compiled(module, wrapped, None)
    positions = Positions(module.body)
    index = positions.index_of_offset(module.result_at)
    line, column = positions.site_of_offset(module.result_at)
    returning = module.body[:index] + _RETURN + module.body[index:]
    return Compiled(module, _wrapped(module, returning), {line: [column, len(_RETURN)]})


def _wrapped(module: Module, body: str, *parameters: str, first: str = "", last: str = "") -> str:
    """The inner block makes top-level functions lexical, as in a module. The first line is the wrapper's own."""
    head = f'(({",".join([*STAND_INS, *parameters])})=>async()=>{{"use strict";{first}'
    return f"{head}{{{module.prelude}\n{body}\n{module.epilogue}}}{last}}})"


async def compile_hooked(engine: MiniRacer, module: Module, body: str, name: str) -> str | None:
    """Nothing if the hooks have spoilt a script that is right, as they may where our parser misreads it."""
    # A parameter named eval keeps the hooks working if the script replaces the global.
    first = f"const {name}f={name}.enter(0);try"
    last = f"catch({name}e){{throw {name}.restore({name}e)}}"
    wrapped = _wrapped(module, body, "eval", name, first=first, last=last)
    return None if await _parse_fault(engine, wrapped, body) else wrapped


def named(script: str, name: str = MODULE_NAME) -> str:
    return f"{script}\n//# sourceURL={name}"


async def _is_function_body(engine: MiniRacer, body: str, then: str = "") -> bool:
    """The constructor, unlike our wrapper, cannot be closed early by the text that it is given."""
    strict_body = json.dumps(f'"use strict";\n{body}')
    try:
        await engine.eval_cancelable(f"void (async()=>{{}}).constructor({strict_body});{then}")
    except JSEvalException:
        return False
    return True


async def _first_fault(engine: MiniRacer, body: str) -> Fault:
    """Left unclosed, the wrapper adds no token of its own to V8's message."""
    positions = Positions(body)
    fault = await _parse_fault(engine, _UNCLOSED + body, body) or Fault(positions.length, _END_OF_INPUT)
    if fault.message == _END_OF_INPUT:  # some faults, such as an octal literal, wait for the function's end
        closed = await _parse_fault(engine, f"{_UNCLOSED}{body}\n}}:0", body)
        if closed and closed.offset < positions.length and not closed.message.startswith(_UNEXPECTED):
            fault = closed
    before = body[: positions.index_of_offset(fault.offset)]
    brace = before.rfind("}")
    if brace >= 0 and [await _is_function_body(engine, text) for text in (body[:brace], "{" + before)] == [True, True]:
        return Fault(positions.offset_of_index(brace), "SyntaxError: Unexpected token '}'")
    return fault


async def _parse_fault(engine: MiniRacer, script: str, body: str) -> Fault | None:
    try:
        await engine.eval_cancelable("throw 0;" + script)  # compiles, and never runs
    except JSParseException as error:
        report = str(error)
        found = _REPORT.match(report)
        if not found:
            return Fault(0, report.strip())
        caret = re.search(r"\n( *)\^*\n\n[^\n]*\s*$", report)
        site = Site(int(found[1]) - 1, len(caret[1]) + 1 if caret else 1)
        return Fault(Positions(body).offset_of_site(site), _IN_A_MODULE.get(found[2], found[2]))
    except JSEvalException:
        pass
    return None
