"""A session for a person at a terminal. Recorded text is printed with its control characters made visible."""

import textwrap
from collections.abc import Iterator, Sequence

import click

from inspector.api import types
from inspector.database.reader import Reader
from inspector.script.positions import Positions
from inspector.timeline.recording import RecordedCell, Recording
from inspector.timeline.records import Entry, Kind, Session
from inspector.timeline.rows import row_of, without_opening_restarts
from inspector.timeline.text import count, format_duration, format_size, one_line, visible
from inspector.timeline.values import Evidence, Site, TurnEnding


def print_timeline(reader: Reader, name: str, traced: Sequence[types.Cell] = ()) -> None:
    """`traced` has the cells with their steps, if those are to be listed."""
    session = reader.find_session(name)
    lines = _lines(session, reader.recording(session.id), traced)
    click.echo(visible("\n".join(lines)))


def _lines(session: Session, recording: Recording, traced: Sequence[types.Cell]) -> Iterator[str]:
    yield session.title
    yield f"{session.id}  {session.origin}  {count(session.cell_count, 'cell')}"
    if tokens := recording.tokens:
        yield (
            f"{count(tokens.responses, 'model response')}: {tokens.input_tokens:,} tokens in"
            f" ({tokens.cached_tokens:,} cached), {tokens.output_tokens:,} out"
        )
    if unknown := recording.unknown_records:
        yield "Records of unknown types: " + ", ".join(f"{name} ×{number}" for name, number in unknown.items())
    cells = {cell.entry.id: (number, cell) for number, cell in enumerate(recording.cells, 1)}
    turns = 0
    for entry in without_opening_restarts(recording.top_level):
        if entry.kind in (Kind.USAGE, Kind.OTHER):
            continue
        yield ""
        if entry.kind == Kind.CELL:
            number, cell = cells[entry.id]
            yield from _cell_lines(number, cell)
            if traced:
                yield from _step_lines(traced[number - 1])
        elif entry.kind == Kind.TURN:
            turns += 1
            yield _turn_line(turns, entry)
        else:
            yield _entry_line(entry, recording)


def _turn_line(number: int, turn: Entry) -> str:
    ending = "no end on record" if turn.status == TurnEnding.UNKNOWN else turn.status
    duration = "" if turn.duration is None else f", {format_duration(turn.duration)}"
    commit = turn.commit and f"commit {turn.commit[:7]}"
    branch = turn.branch and f"branch {turn.branch}"
    settings = one_line(", ".join(filter(None, [row_of(turn).text, branch, commit])))
    return f"Turn {number}: {ending}{duration}" + (settings and f" ({settings})")


def _entry_line(entry: Entry, recording: Recording) -> str:
    row = row_of(entry)
    text = recording.texts[entry.body.id] if entry.is_problem and entry.body else row.text
    return " ".join(filter(None, [f"{row.tag}:", row.subject, text, row.note and f"({row.note})"]))


def _cell_lines(number: int, cell: RecordedCell) -> Iterator[str]:
    entry = cell.entry
    duration = "" if entry.duration is None else f" in {format_duration(entry.duration)}"
    yield f"Cell {number}: {entry.status}{duration}"
    yield _block("  | ", cell.source)
    answered = bool(cell.answers)
    for child in cell.children:
        printed_below = answered and child.kind == Kind.OUTPUT and child.name == "text"
        if printed_below or child.kind in (Kind.TIMER, Kind.CLOCK, Kind.ANSWER):
            continue
        row = row_of(child)
        size = f"-> {format_size(child.result.size)}" if child.result else ""
        evidence = "" if child.evidence == Evidence.RECORDED else f"({child.evidence})"
        yield "  ".join(filter(None, [f"  {row.tag:7}", row.subject, row.text, size, row.note, evidence]))
    for item in cell.received:
        yield _block("  > ", item.value if item.kind == "text" else f"[{item.kind}]")
    if cell.error is not None:
        yield _block("  ! ", cell.error)
    if verdict := entry.verdict:
        yield f"  Replay: {verdict}. {entry.verdict_reason or ''}".rstrip()


def _step_lines(cell: types.Cell) -> Iterator[str]:
    source = cell["source"]
    steps = [Site(**step) for step in cell["steps"]]
    yield f"  {count(len(steps), 'step')}. {cell['steps_note'] or ''}".rstrip()
    positions = Positions(source)
    starts = {site: positions.index_of_offset(positions.offset_of_site(site)) for site in set(steps)}
    texts = {site: one_line(source[start : start + 400].splitlines()[0], 70) for site, start in starts.items()}
    for site in steps:
        yield f"  {site.line:>5}:{site.column:<4} {texts[site]}"


def _block(prefix: str, text: str) -> str:
    return textwrap.indent(visible(text.replace("\r\n", "\n").rstrip("\n")), prefix, lambda line: True)
