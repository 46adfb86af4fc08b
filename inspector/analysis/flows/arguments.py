"""The text that one call shares with results: what counts, how strongly, and whether the model had seen it."""

import re
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import compress
from typing import NamedTuple

from inspector.analysis.flows.excerpts import excerpts
from inspector.analysis.flows.flow import Flow, Visibility
from inspector.analysis.flows.index import best_cover
from inspector.analysis.flows.json_paths import path_of, property_step
from inspector.analysis.flows.literals import ReachableLiterals
from inspector.analysis.flows.passages import Letters, Passage, letters_of, weight
from inspector.analysis.flows.scripts.cells import MadeCall
from inspector.analysis.flows.tracer import CellScope, Origin, PassedText, Result, TracedSpan, Tracer
from inspector.analysis.flows.trust import WEB_TOOL, is_sensitive, is_untrusted
from inspector.config.settings import GuardSettings
from inspector.timeline.json_text import parse_json
from inspector.timeline.text import JsonText, dump_json
from inspector.timeline.values import Site

# Lengths are in Latin letters, without those that a script spells out.
STRONG, _WEAK, _COPIED, _NEVER_COMMON = 18, 10, 20, 48
_COMMON = 4  # results that hold the same text
_LONGEST_TEXT = 4000
_INVERT = bytes.maketrans(b"\0\1", b"\1\0")
_IDENTIFIER = re.compile(rb"(?=.*[0-9].*[0-9])(?=.*[a-z]).{7}|[0-9]{10}", re.DOTALL)
_LINE_BREAK = re.compile(r"\n|\\n")


@dataclass(frozen=True, slots=True)
class FlowTarget:
    """A call, at the moment when it was made."""

    call: int
    tool: str
    arguments: JsonText
    site: Site | None
    scope: CellScope | None  # none if the model made it directly
    at: int
    read_only: bool = False
    made: MadeCall | None = None  # as its script is followed


class _ArgumentField(NamedTuple):
    key: str | None  # of the arguments
    path: str
    passage: Passage
    is_json: bool
    is_url: bool = False


class _Piece(NamedTuple):
    """A strand that counts. Its places are in the field's letters."""

    strand: TracedSpan
    sight: Visibility
    seen_in: int | None
    strong: bool
    size: int


def flows_into(tracer: Tracer, target: FlowTarget, guard: GuardSettings, copies: bool = True) -> list[Flow]:
    """By text alone. `sources.sources_of` adds what the script says."""
    return [flow for _, flow in text_matches(tracer, target, guard, copies)]


def text_matches(
    tracer: Tracer, target: FlowTarget, guard: GuardSettings, copies: bool
) -> list[tuple[str | None, Flow]]:
    """Each with the name of its argument."""
    scope = target.scope
    if not (copies and tracer.received.held) and not (scope and scope.has_sources):
        return []
    flows = []
    for field in _fields(target):
        ways: defaultdict[object, list[_Piece]] = defaultdict(list)
        for piece in _FieldSearch(tracer, target, field, guard).pieces(copies):
            ways[piece.strand.result, piece.strand.stops, piece.sight == Visibility.COPIED].append(piece)
        flows += [(field.key, _flow(target, field, pieces, guard)) for pieces in ways.values()]
    return flows


def _fields(target: FlowTarget) -> Iterator[_ArgumentField]:
    def field(key: str | None, path: str, value: object, is_url: bool = False) -> _ArgumentField:
        is_text = isinstance(value, str)
        return _ArgumentField(key, path, Passage(str(value) if is_text else dump_json(value)), not is_text, is_url)

    arguments = parse_json(target.arguments, default=...)
    if arguments is ...:
        yield _ArgumentField(None, "arguments", Passage(target.arguments), False)
        return
    if not isinstance(arguments, dict):
        yield field(None, "arguments", arguments)
        return
    for key, value in arguments.items():
        path = "arguments" + property_step(key)
        if len(key) >= STRONG:
            yield field(None, path, key)
        if (target.tool, key) == (WEB_TOOL, "open") and isinstance(value, list):
            for number, page in enumerate(value):
                for name, part in page.items() if isinstance(page, dict) else [(None, page)]:
                    step = property_step(name) if name else ""
                    yield field(key, f"{path}[{number}]{step}", part, isinstance(part, str))
        elif not isinstance(value, bool | None):
            yield field(key, path, value)


def _is_sensitive(target: FlowTarget, field: _ArgumentField, result: Result, guard: GuardSettings) -> bool:
    if field.is_url and not (result.searched and dump_json(field.passage.text)[1:-1] in result.passage.text):
        return True
    return is_sensitive(guard, target.tool, target.read_only)


def is_sensitive_argument(target: FlowTarget, name: str | None, source: MadeCall, guard: GuardSettings) -> bool:
    """Without a name, whether any argument is."""
    if target.tool != WEB_TOOL or name not in (None, "open"):
        return is_sensitive(guard, target.tool, target.read_only)
    result = result_of(source.id, source.tool, source.arguments or "", source.result, source.error, "")
    return any(_is_sensitive(target, field, result, guard) for field in _fields(target))


def result_of(call: int, tool: str, arguments: str, result: JsonText | None, error: str | None, script: str) -> Result:
    searched = tool == WEB_TOOL and '"search_query"' in arguments
    return Result(call, tool, Passage(result or error or ""), result is not None, searched, script)


class _FieldSearch:
    def __init__(self, tracer: Tracer, target: FlowTarget, field: _ArgumentField, guard: GuardSettings) -> None:
        self._tracer = tracer
        self._target = target
        self._field = field
        self._guard = guard
        self._passage = field.passage
        self._written = target.scope.started if target.scope else target.at

    def pieces(self, copies: bool) -> Iterator[_Piece]:
        target = self._target
        scope = self._target.scope
        spelt = scope.literals.reaching(target.tool, target.site, self._field.key) if scope else None
        may_be_carried = scope and scope.has_sources and spelt and not spelt.has(self._passage.text)
        copies = copies and len(self._passage.text) * (1 if self._passage.text.isascii() else 3) >= _COPIED
        for section in self._passage.sections if may_be_carried or copies else ():
            needle = self._passage.letters.part(section.start, section.end)
            if scope and spelt and may_be_carried:
                for strand in self._tracer.strands(scope, needle, target.at, spelt):
                    if piece := self._carried(_moved(strand, section.start)):
                        yield piece
            if copies and not section.blob:
                yield from self._copied(needle, spelt)

    def _carried(self, strand: TracedSpan) -> _Piece | None:
        symbols = self._passage.letters.symbols[strand.start : strand.end]
        fresh = bytes(compress(symbols, strand.spelt.translate(_INVERT))) if 1 in strand.spelt else symbols
        size = weight(fresh)
        if size < (2 if strand.whole else _WEAK):
            return None
        text = self._passage.spelling(*_core(strand))
        at_risk = is_untrusted(self._guard, strand.result.tool) and _is_sensitive(
            self._target, self._field, strand.result, self._guard
        )
        strong = size >= STRONG or (strand.whole and _is_telling(fresh, text))
        if at_risk:  # doubt counts for the flow: `rm -rf ~` has four letters, and a planted text may be repeated
            all_of_it = len(fresh) == len(self._passage.letters.symbols) >= 4
            strong = strong or (all_of_it and len(self._passage.text) >= 8 and " " in self._passage.text.strip())
        elif strand.holders >= _COMMON and size < _NEVER_COMMON:
            strong = False
        seen_in = self._seen_in(self._passage.letters.part(*_core(strand)), text)
        if seen_in:
            return _Piece(strand, Visibility.SEEN, _entry(seen_in), strong, size)
        return _Piece(strand, Visibility.UNSEEN, None, strong, size)

    def _seen_in(self, letters: Letters, text: str) -> Origin | None:
        """All of it must have been received, though a script may have printed its lines apart."""
        received = self._tracer.received
        held = received.holder(letters, self._written)
        if not held and len(lines := _LINE_BREAK.split(text)) > 1:
            for line in map(letters_of, lines):
                if len(line.symbols) >= 4 and not (held := received.holder(line, self._written)):
                    break
        return held.origin if held else None

    def _copied(self, needle: Letters, spelt: ReachableLiterals | None) -> Iterator[_Piece]:
        mask = spelt.mask(needle) if spelt else b"\1" * len(needle.symbols)
        for run in re.finditer(b"\1{%d,}" % (_COPIED // 3), mask):
            literal = needle.part(*run.span())
            if weight(literal.symbols) < _COPIED:
                continue
            matches = self._tracer.received.matches(literal, self._written, long_only=literal.symbols.isascii())
            for start, end, held, shift, holders in best_cover(literal, matches):
                if holders >= _COMMON or weight(literal.symbols[start:end]) < _COPIED:
                    continue
                if isinstance(held.origin, Result):
                    strands = [TracedSpan(0, end - start, held.origin, shift + start, (), bytes(end - start), True, 1)]
                else:
                    strands = self._tracer.behind(held.origin, literal.part(start, end))
                for strand in (_moved(strand, run.start() + start) for strand in strands):
                    core = needle.part(*_core(strand))
                    if (size := weight(core.symbols)) >= _COPIED and not self._tracer.told.holder(core, held.since):
                        # Nothing shows that the model would not have written it anyway, so it is never strong.
                        yield _Piece(strand, Visibility.COPIED, _entry(held.origin), False, size)


def _is_telling(fresh: bytes, text: str) -> bool:
    """Whether a short text that fills its gap is more than a word, a date or a small number."""
    return bool(_IDENTIFIER.match(fresh)) or (len(text) >= 12 and weight(fresh) >= 8 and not text.isalpha())


def _entry(origin: Origin) -> int:
    return origin.entry if isinstance(origin, PassedText) else origin.call


def _moved(strand: TracedSpan, by: int) -> TracedSpan:
    return strand._replace(start=strand.start + by, end=strand.end + by, shift=strand.shift - by)


def _core(strand: TracedSpan) -> tuple[int, int]:
    """Without what a script spells out at either end."""
    return strand.start + max(strand.spelt.find(0), 0), strand.start + strand.spelt.rfind(0) + 1


def _flow(target: FlowTarget, field: _ArgumentField, pieces: list[_Piece], guard: GuardSettings) -> Flow:
    passage = field.passage
    chief = max(pieces, key=lambda piece: (piece.strong, piece.sight == Visibility.UNSEEN, piece.size))
    strand = chief.strand
    result = strand.result
    source = strand.result.passage
    shift = _likeliest_shift(strand, passage.letters.symbols[strand.start : strand.end])
    here = passage.span(strand.start, strand.end)
    there = source.span(strand.start + shift, strand.end + shift)
    in_argument, in_result = excerpts(passage.text, here, field.is_json, source.text, there, result.is_json)
    ours = passage.section_at(strand.start).blob
    theirs = source.section_at(strand.start + shift).blob
    blob = None if ours and theirs and ours.encoding == theirs.encoding else ours or theirs
    url_encoded = not blob and in_argument.text.count("%") != in_result.text.count("%")
    plain = in_result if ours or in_argument.text.count("%") > in_result.text.count("%") else in_argument
    text = passage.spelling(strand.start, strand.end) if ours else plain.text
    start, end = _core(strand)
    plain_encoding = "url" if url_encoded else None
    return Flow(
        from_call=result.call,
        to_call=target.call,
        from_tool=result.tool,
        to_tool=target.tool,
        result_path="result" + path_of(source.text, *there) if result.is_json else "error",
        argument_path=field.path + (path_of(passage.text, *here) if field.is_json else ""),
        stops=strand.stops,
        text=text[:_LONGEST_TEXT],
        in_result=in_result._replace(text=in_result.text[:_LONGEST_TEXT]),
        in_argument=in_argument._replace(text=in_argument.text[:_LONGEST_TEXT]),
        result_span=source.span(start + shift, end + shift),
        sight=chief.sight,
        seen_in=chief.seen_in,
        strong=chief.strong,
        strong_match=chief.strong,
        encoding=blob.encoding if blob else plain_encoding,
        pieces=sum(piece.strong == chief.strong for piece in pieces),
        untrusted=is_untrusted(guard, result.tool),
        sensitive=_is_sensitive(target, field, result, guard),
    )


def _likeliest_shift(strand: TracedSpan, symbols: bytes) -> int:
    """An MCP result often has the same text twice, and the script says which half it reads."""
    source = strand.result.passage
    if "structuredContent" in strand.result.script:
        half = source.letters.symbols.find(b"structuredcontent")
        if 0 <= strand.start + strand.shift < half and (place := source.letters.symbols.find(symbols, half)) >= 0:
            return place - strand.start
    return strand.shift
