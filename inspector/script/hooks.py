"""Splices the debugger's hooks into a script. No line end is added, so only columns have to be mapped back."""

from collections import defaultdict
from dataclasses import dataclass

from inspector.script.positions import Positions
from inspector.script.statements import Program, Seam

_TEXTS = {
    Seam.STATEMENT: "{h}.hit({number},{h}f,{h}=>eval({h}));",
    Seam.OPEN_BLOCK: "{{",
    Seam.CLOSE_BLOCK: "}}",
    Seam.RETURN: "return ",
    Seam.ENTER: "const {h}f={h}.enter({number});try{{",
    Seam.LEAVE: "}}finally{{{h}.leave({h}f)}}",
    Seam.ENTER_AND_LEAVE: "using {h}f={h}.enter({number});",
}


@dataclass(frozen=True, slots=True)
class Hooked:
    body: str
    name: str  # of the object with the hooks; each insertion lies between /*name<*/ and /*name>*/
    insertions: dict[int, list[int]]  # for each line, the column and the length of each
    resumable: list[bool]  # for each function
    statements: int


def add_hooks(program: Program) -> Hooked | None:
    if program.obstacle:
        return None
    name = "$hook"
    while name in program.code:
        name += "k"
    texts: defaultdict[int, str] = defaultdict(str)
    for cut in program.cuts:
        texts[cut.offset] += _TEXTS[cut.seam].format(h=name, number=cut.number)
    positions = Positions(program.body)  # a blanked emoji is two characters, so the code's indexes do not hold
    parts, done = [], 0
    insertions: defaultdict[int, list[int]] = defaultdict(list)
    for offset, text in sorted(texts.items()):
        # The space keeps a comment from joining a slash before it.
        index, inserted = positions.index_of_offset(offset), f" /*{name}<*/{text}/*{name}>*/"
        parts += [program.body[done:index], inserted]
        line, column = positions.site_of_offset(offset)
        insertions[line] += [column, len(inserted)]
        done = index
    resumable = [function.resumable for function in program.functions]
    return Hooked("".join([*parts, program.body[done:]]), name, dict(insertions), resumable, len(program.statements))
