"""A session for a person at a terminal. Recorded text is printed with its control characters made visible."""

import textwrap
from collections import defaultdict
from collections.abc import Iterator, Sequence

import click

from inspector.analysis.commands import ShellCommand
from inspector.analysis.digest import Digest, digest_of
from inspector.analysis.outcomes import cell_heading, commands_by_cell, time_in_words, turn_heading, turn_totals
from inspector.analysis.turns import Turn
from inspector.api import types
from inspector.database.reader import Reader
from inspector.script.positions import Positions
from inspector.timeline.connections import describe_connection
from inspector.timeline.recording import RecordedCell, Recording
from inspector.timeline.records import Entry, Kind, Session
from inspector.timeline.rows import recovery_mark, row_of, without_opening_restarts
from inspector.timeline.text import count, format_duration, format_size, one_line, visible
from inspector.timeline.values import Basis, Evidence, Site


def print_timeline(reader: Reader, name: str, traced: Sequence[types.Cell] = ()) -> None:
    """`traced` has the cells with their steps, if those are to be listed."""
    session = reader.find_session(name)
    print_recording(session, reader.recording(session.id), traced)


def print_recording(session: Session, recording: Recording, traced: Sequence[types.Cell] = ()) -> None:
    digest = digest_of(recording)
    lines = [*_head_lines(session, recording, digest), *_timeline_lines(recording, digest, traced)]
    click.echo(visible("\n".join(lines)))


def _head_lines(session: Session, recording: Recording, digest: Digest) -> Iterator[str]:
    yield session.title
    yield f"{session.id}  {session.origin}  {count(session.cell_count, 'cell')}"
    if tokens := recording.tokens:
        yield (
            f"{count(tokens.responses, 'model response')}: {tokens.input_tokens:,} tokens in"
            f" ({tokens.cached_tokens:,} cached), {tokens.output_tokens:,} out"
        )
    if digest.time:
        yield f"{count(len(digest.turns), 'turn')} in {time_in_words(digest.time)}"
    if unknown := recording.unknown_records:
        yield "Records of unknown types: " + ", ".join(f"{name} ×{number}" for name, number in unknown.items())


def _timeline_lines(recording: Recording, digest: Digest, traced: Sequence[types.Cell]) -> Iterator[str]:
    cells = {cell.entry.id: (number, cell) for number, cell in enumerate(recording.cells, 1)}
    commands = commands_by_cell(digest.commands)
    turns = {turn.members[0]: turn for turn in digest.turns}
    in_full = {message.id for turn in digest.turns for message in (turn.prompt, turn.answer) if message}
    for entry in without_opening_restarts(recording.top_level):
        if entry.id in turns:
            yield from _turn_lines(turns[entry.id])
        if entry.kind in (Kind.USAGE, Kind.OTHER, Kind.TURN, Kind.CONNECTION):
            continue
        yield ""
        if entry.kind == Kind.CELL:
            number, cell = cells[entry.id]
            yield from _cell_lines(number, cell, commands.get(entry.id, []))
            if traced:
                yield from _step_lines(traced[number - 1])
        elif entry.id in in_full and entry.body:
            yield f"{row_of(entry).tag}: {_block('  ', recording.texts[entry.body.id]).lstrip()}"
        else:
            yield _entry_line(entry, recording)
            yield from _connection_lines(entry)


def _turn_lines(turn: Turn) -> Iterator[str]:
    line = f"Turn {turn.number}: {turn_heading(turn).text}"
    entry = turn.entry
    if entry and entry.duration is not None:
        line += f", {format_duration(entry.duration)}"
    if entry:
        commit = entry.commit and f"commit {entry.commit[:7]}"
        branch = entry.branch and f"branch {entry.branch}"
        settings = one_line(", ".join(filter(None, [row_of(entry).text, branch, commit])))
        line += settings and f" ({settings})"
    yield ""
    yield line
    totals = turn_totals(turn)
    if totals:
        yield f"  {', '.join(totals)}"


def _connection_lines(call: Entry) -> Iterator[str]:
    return (f"    connection  {describe_connection(connection)}" for connection in call.connections or ())


def _entry_line(entry: Entry, recording: Recording) -> str:
    row = row_of(entry)
    text = recording.texts[entry.body.id] if entry.is_problem and entry.body else row.text
    return " ".join(filter(None, [f"{row.tag}:", row.subject, text, row.note and f"({row.note})"]))


def _cell_lines(number: int, cell: RecordedCell, commands: Sequence[ShellCommand]) -> Iterator[str]:
    entry = cell.entry
    duration = "" if entry.duration is None else f" in {format_duration(entry.duration)}"
    line = f"Cell {number}: {entry.status}{duration}"
    heading = cell_heading(entry, commands)
    yield line if heading.text == entry.status else f"{line}, {heading.text}"
    yield _block("  | ", cell.source)
    answered = bool(cell.answers)
    messages = defaultdict(list)
    for message in cell.of(Kind.CALL_MESSAGE):
        messages[message.call_key].append(f"{'':11}{message.name}: {message.label}")
    for child in cell.children:
        printed_below = answered and child.kind == Kind.OUTPUT and child.name == "text"
        if printed_below or child.kind in (Kind.TIMER, Kind.CLOCK, Kind.CALL_MESSAGE, Kind.ANSWER, Kind.CONNECTION):
            continue
        row = row_of(child)
        size = f"-> {format_size(child.result.size)}" if child.result else ""
        evidence = "" if child.evidence == Evidence.RECORDED else f"({child.evidence})"
        marks = [row.note, evidence, recovery_mark(child)]
        yield "  ".join(filter(None, [f"  {row.tag:7}", row.subject, row.text, size, *marks]))
        if child.kind == Kind.CALL:
            yield from messages[child.key]
        yield from _connection_lines(child)
    for item in cell.received:
        yield _block("  > ", item.value if item.kind == "text" else f"[{item.kind}]")
    if cell.error is not None:
        yield _block("  ! ", cell.error)
    if verdict := entry.verdict:
        basis = ", on recovered results" if entry.replay_basis == Basis.RECOVERED else ""
        yield f"  Replay: {verdict}{basis}. {entry.verdict_reason or ''}".rstrip()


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
