"""What the editor's commands do to whole lines."""

from inspector.errors import InspectorError
from inspector.script.assist.formatting import MAX_FORMATTED, format_script
from inspector.script.pragma import code_of, pragma_lines
from inspector.script.syntax import parse

INDENT = "  "


def indent_of(line: str) -> str:
    return line[: len(line) - len(line.lstrip(" \t"))]


def indented(lines: list[str]) -> list[str]:
    return [INDENT + line if line.strip() or len(lines) == 1 else line for line in lines]


def outdented(lines: list[str]) -> list[str]:
    steps = ("\t", INDENT, " ", "")
    return [line.removeprefix(next(step for step in steps if line.startswith(step))) for line in lines]


def comment_toggled(lines: list[str]) -> list[str]:
    filled = [line for line in lines if line.strip()] or lines
    if all(line.lstrip().startswith("//") for line in filled):
        return [line.replace("// " if line.lstrip().startswith("// ") else "//", "", 1) for line in lines]
    column = min(len(indent_of(line)) for line in filled)
    return [f"{line[:column]}// {line[column:]}" if line.strip() or filled is lines else line for line in lines]


def formatted(source: str) -> str:
    """Spacing can matter in JavaScript, so the result must have the same syntax tree, with the same texts."""
    if len(source) > MAX_FORMATTED:
        raise InspectorError(f"Only scripts of up to {MAX_FORMATTED:,} characters can be formatted.")
    code = code_of(source)
    if parse(code).has_error:
        raise InspectorError("The script cannot be formatted until its syntax is right.")
    text = format_script(code).text.rstrip("\n") + "\n" * code.endswith("\n")
    if _outline(text) != _outline(code):
        raise InspectorError("The script was left as it is: formatting would have changed its meaning.")
    return source[: len(source) - len(code)] + text if pragma_lines(source) else text


def _outline(code: str) -> list[tuple[str, int, bytes | None]]:
    outline = []
    pending = [parse(code)]
    while pending:
        node = pending.pop()
        if node.type != "comment":
            parts = [child for child in node.children if child.type != "comment"]
            outline.append((node.type, len(parts), None if node.child_count else node.text))
            pending += parts
    return outline
