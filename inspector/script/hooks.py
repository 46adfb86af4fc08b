"""Splices the debugger's hooks into a script.

No line end is added, so only columns have to be mapped back.
"""

from bisect import bisect_right
from collections import defaultdict
from dataclasses import dataclass, field
from itertools import accumulate

from inspector.script.positions import Positions
from inspector.script.statements import HookKind, HookPoint, Program

_QUOTED = 128  # V8's messages quote no more of a function than this

# An error gets its message as it would be without hooks, before any of the script can catch it.
_RESTORE = "catch({h}e){{throw {h}.restore({h}e)}}"
_TEXTS = {
    HookKind.STATEMENT: "{h}.hit({number},{h}f,{h}=>eval({h}));",
    HookKind.OPEN_BLOCK: "{{",
    HookKind.CLOSE_BLOCK: "}}",
    HookKind.RETURN: "return ",
    HookKind.ENTER: "{padding}{{const {h}f={h}.enter({number});try{{",
    HookKind.LEAVE: "}}" + _RESTORE + "finally{{{h}.leave({h}f)}}}}",
    HookKind.ENTER_AND_LEAVE: "using {h}f={h}.enter({number});",
    HookKind.OPEN_TRY: "{{try",
    HookKind.CLOSE_TRY: _RESTORE + "}}",
}


@dataclass(frozen=True, slots=True)
class Hooked:
    """A script with hooks in it, and what the isolate needs to run and to hide them."""

    body: str
    name: str  # of the object with the hooks; each insertion lies between /*name<*/ and /*name>*/
    insertions: dict[int, list[int]]  # for each line, the column and the length of each
    resumable: list[bool]  # for each function
    statements: int
    # For each function and class: how it starts with hooks, and its source without the middle.
    quotations: list[tuple[str, str]] = field(default_factory=list)


def add_hooks(program: Program) -> Hooked | None:
    if program.obstacle:
        return None
    name = "$hook"
    while name in program.code:
        name += "k"
    # A blanked emoji is two characters, so the code's indexes do not hold in the body.
    positions = Positions(program.body)
    texts = _texts_by_offset(program, name)
    insertions: defaultdict[int, list[int]] = defaultdict(list)
    parts = []
    done = 0
    for offset, text in texts.items():
        index = positions.index_of_offset(offset)
        parts += [program.body[done:index], text]
        done = index
        line, column = positions.site_of_offset(offset)
        insertions[line] += [column, len(text)]
    body = "".join([*parts, program.body[done:]])
    return Hooked(
        body=body,
        name=name,
        insertions=dict(insertions),
        resumable=[function.resumable for function in program.functions],
        statements=len(program.statements),
        quotations=_quotations(program, positions, texts, body),
    )


def _texts_by_offset(program: Program, name: str) -> dict[int, str]:
    """What to insert, in order."""
    texts: defaultdict[int, str] = defaultdict(str)
    for cut in program.cuts:
        padding = _padding(program, cut)
        texts[cut.offset] += _TEXTS[cut.seam].format(h=name, number=cut.number, padding=padding)
    # The space keeps a comment from joining a slash before it.
    return {offset: f" /*{name}<*/{texts[offset]}/*{name}>*/" for offset in sorted(texts)}


def _padding(program: Program, cut: HookPoint) -> str:
    """Keeps a body's number of statements: V8's messages say "(intermediate value)" for each."""
    if cut.seam != HookKind.ENTER:
        return ""
    return "0;" * (program.functions[cut.number].length - 1)


def _quotations(program: Program, positions: Positions, texts: dict[int, str], body: str) -> list[tuple[str, str]]:
    offsets = list(texts)
    shifts = [0, *accumulate(map(len, texts.values()))]
    quotations = []
    for start_offset, end_offset in program.definitions:
        start = positions.index_of_offset(start_offset)
        end = positions.index_of_offset(end_offset)
        if end - start > 2 * _QUOTED:
            source = program.body[start : start + _QUOTED] + program.body[end - _QUOTED : end]
        else:
            source = program.body[start:end]
        start += shifts[bisect_right(offsets, start_offset)]
        quotations.append((body[start : start + _QUOTED], source))
    return quotations
