"""Joins what a script proves about a call with the text that its arguments share with results."""

import re
from collections import defaultdict
from collections.abc import Callable
from dataclasses import replace
from functools import cached_property
from itertools import compress, islice, product, takewhile
from typing import Any

from inspector.analysis.flows.flow import Excerpt, Flow, FlowBasis, FlowKind, Visibility
from inspector.analysis.flows.json_paths import property_step
from inspector.analysis.flows.passages import letters_of
from inspector.analysis.flows.scripts.cells import UNREACHED, MadeCall, Reach, ScriptCell, name_of
from inspector.analysis.flows.scripts.evidence import Part, share
from inspector.analysis.flows.tracer import CellScope, PassedText, Tracer
from inspector.script.dataflow.labels import ANY, ERROR, PARSED, Form, Path
from inspector.timeline.json_text import parse_json

_LONGEST_TEXT = 4000
_CONTEXT = 240
_NUMBER = re.compile(r"[-+\d.,\s]+|true|false|null")
_NOTHING = Excerpt("", "", "")
_UNSETTLED = "it does not settle which result of that call is used"

Risk = Callable[[MadeCall, str | None], tuple[bool, bool]]
"""Whether a source is untrusted, and whether the argument of that name is sensitive to it."""


def written_path(root: str, path: Path) -> str:
    """As in JavaScript, and as far as it is known."""
    if path[:1] == (ERROR,):
        return "error"
    known = takewhile(lambda step: step not in (ANY, PARSED), path)
    return root + "".join(f"[{step}]" if step.isdecimal() else property_step(step) for step in known)


class Joining:
    """The flows into one call."""

    def __init__(self, tracer: Tracer, scope: CellScope, cell: ScriptCell, call: MadeCall, risk: Risk) -> None:
        self._tracer = tracer
        self._scope = scope
        self._cell = cell
        self._call = call
        self._risk = risk
        self._reaches = cell.into_call(call)
        self._from: defaultdict[int, list[Reach]] = defaultdict(list)
        for reach in self._reaches.found:
            self._from[reach.source.id].append(reach)

    def flows(self, matches: list[tuple[str | None, Flow]]) -> list[Flow]:
        """`matches` are the flows that text shows, each with its argument's name."""
        judged = [(name, self._judged(name, flow, matches)) for name, flow in matches]
        matched = {(flow.from_call, name) for name, flow in judged if flow.basis == FlowBasis.BOTH}
        # What the guard held by its text stays held, though the script names another source for it.
        misplaced = {
            name for name, flow in judged if flow.coincidence and replace(flow, strong=flow.strong_match).suspect
        }
        flows = [flow for _, flow in judged]
        for source, reaches in self._from.items():
            values = [reach for reach in reaches if reach.form != Form.CHOICE]
            if not values:
                flows.append(self._flow(min(reaches, key=lambda reach: reach.place is not None), FlowKind.CONTROL))
            by_name = defaultdict(list)
            for reach in values:
                by_name[name_of(reach.place)].append(reach)
            for name, some in by_name.items():
                if not any(source == one and (name == other or None in (name, other)) for one, other in matched):
                    flow = self._flow(self._chief(some), FlowKind.VALUE)
                    flows.append(replace(flow, strong_match=bool(flow.text) and name in misplaced))
        return flows

    @cached_property
    def _arguments(self) -> Any:
        return parse_json(self._call.arguments, default=...)

    def _argument(self, name: str | None) -> Part | None:
        if isinstance(self._arguments, dict) and name is not None:
            return Part((), self._arguments[name]) if name in self._arguments else None
        return None if self._arguments is ... else Part((), self._arguments)

    def _chief(self, reaches: list[Reach]) -> Reach:
        if len(reaches) == 1:
            return reaches[0]
        return max(reaches, key=lambda reach: (self._carries_text(reach), reach.evidence.score, -reach.form))

    def _judged(self, name: str | None, flow: Flow, matches: list[tuple[str | None, Flow]]) -> Flow:
        if flow.sight == Visibility.COPIED:
            return flow
        is_number = bool(_NUMBER.fullmatch(flow.text))
        carriers = [
            reach
            for reach in self._from.get(flow.from_call, ())
            if _is_in(reach, name) and (reach.form.is_text or (reach.form == Form.NUMBER and is_number))
        ]
        if carriers:
            return self._proved(name, flow, self._chief(carriers), matches)
        doubt = self._doubt(name, flow)
        return replace(flow, doubt=doubt) if doubt else replace(flow, strong=False, coincidence=True)

    def _proved(self, name: str | None, flow: Flow, reach: Reach, matches: list[tuple[str | None, Flow]]) -> Flow:
        carries_text = (flow.strong_match and not _NUMBER.fullmatch(flow.text)) or self._carries_text(reach)
        flow = replace(
            flow,
            basis=FlowBasis.BOTH,
            strong=True,
            carries_text=carries_text,
            marks=reach.marks,
            result_steps=reach.path,
        )
        beside = [other for key, other in matches if key == name and other.sight != Visibility.COPIED]
        if flow.sight == Visibility.SEEN and reach.form > Form.WITHIN and all(one.pieces == 1 for one in beside):
            # Text that the model saw may stand beside changed text that it did not.
            unmatched = len(self._unspelt(name)) - sum(len(letters_of(one.text).symbols) for one in beside)
            if unmatched >= 8 and len(flow.text) < _LONGEST_TEXT and not flow.encoding and not self._seen(reach)[0]:
                return replace(flow, sight=Visibility.UNSEEN, seen_in=None, strong_match=False, pieces=2)
        return flow

    def _doubt(self, name: str | None, flow: Flow) -> str | None:
        """Why a match that the script does not prove may be a flow all the same."""
        for argument, doubt in self._reaches.doubts.items():
            if argument == name or None in (argument, name):
                return doubt
        source = self._tracer.scripts.calls.get(flow.from_call)
        if not source or not source.cell or not self._cell.may_reach(self._call):
            return "the record does not say which of its calls this was"
        source.cell.match_up_to(source.order)
        if not source.matches:
            return source.cell.summary.doubt or UNREACHED
        if source.cell is self._cell and _overtakes(source, self._call):
            return "its calls were not made in the order in which they are written"
        if source.rivals or self._reaches.passed_over.intersection(source.matches):
            return None if self._has_another_source(name, flow) else _UNSETTLED
        if flow.strong_match and not self._has_another_source(name, flow):  # the analysis may be wrong
            return "it does not show where else this text could come from"
        return None

    def _has_another_source(self, name: str | None, flow: Flow) -> bool:
        symbols = letters_of(flow.in_result.text).symbols
        carriers = (reach for reach in self._reaches.found if _is_in(reach, name) and reach.form.is_text)
        parts = (part for reach in carriers for part in reach.source.parts(reach.path) or ())
        return any(share(symbols, part.symbols) >= 0.8 for part in islice(parts, 200))

    def _unspelt(self, name: str | None) -> bytes:
        """The letters of an argument that the script's literals do not explain."""
        argument = self._argument(name)
        if argument is None:
            return b""
        letters = letters_of(argument.text)
        mask = self._scope.literals.reaching(self._call.tool, self._call.site, name).mask(letters)
        return bytes(compress(letters.symbols, (not spelt for spelt in mask)))

    def _carries_text(self, reach: Reach) -> bool:
        if not reach.form.is_text:
            return False
        argument = self._argument(name_of(reach.place))
        if argument is not None and _NUMBER.fullmatch(argument.text):
            return False
        parts = [reach.evidence.part] if reach.evidence.score == 1 else reach.source.parts(reach.path)
        if parts and all(part and _NUMBER.fullmatch(part.text) for part in parts):
            return False
        if reach.form == Form.CODE or reach.evidence.score == 1:
            return True
        if parts is None and reach.path[-1:] in (("session_id",), ("exit_code",)):
            return False
        return (
            argument is None or len(argument.text) > _LONGEST_TEXT or not self._unspelt(name_of(reach.place)).isdigit()
        )

    def _seen(self, reach: Reach) -> tuple[bool, int | None]:
        """Whether the model had received what the script read, and in which entry."""
        source = reach.source
        is_earlier = source.cell is not self._cell
        parts = [reach.evidence.part] if reach.evidence.part else source.parts(reach.path)
        if not parts:
            printed = source.cell.summary.printed if source.cell else set()
            return is_earlier and any(match.number in printed for match in source.matches), None
        held = None
        for text in [text for part in parts[:20] for text in part.strings or [part.text]]:
            letters = letters_of(text)
            if not letters.symbols:
                continue
            held = self._tracer.received.holder(letters, self._scope.started)
            if not held or (len(letters.symbols) < 18 and not is_earlier):
                return False, None
        if not held:
            return False, None
        return True, held.origin.entry if isinstance(held.origin, PassedText) else held.origin.call

    def _flow(self, reach: Reach, kind: FlowKind) -> Flow:
        source = reach.source
        part = reach.evidence.part
        name = name_of(reach.place)
        argument = None if reach.place is None else self._argument(name)
        text = part.text if part and reach.evidence.score == 1 else ""
        is_seen, seen_in = self._seen(reach)
        untrusted, sensitive = self._risk(source, name)
        return Flow(
            from_call=source.id,
            to_call=self._call.id,
            from_tool=source.tool,
            to_tool=self._call.tool,
            result_path=written_path("result", part.path if part and text else reach.path),
            argument_path="call" if reach.place is None else written_path("arguments", reach.place),
            stops=reach.stops,
            text=text[:_LONGEST_TEXT],
            in_result=Excerpt("", part.text[:_LONGEST_TEXT], "") if part else _NOTHING,
            in_argument=_marked(argument.text, text) if argument else _NOTHING,
            result_span=(0, 0),
            sight=Visibility.SEEN if is_seen else Visibility.UNSEEN,
            seen_in=seen_in,
            strong=True,
            encoding=None,
            pieces=1,
            untrusted=untrusted,
            sensitive=sensitive,
            basis=FlowBasis.BOTH if text else FlowBasis.SCRIPT,
            kind=kind,
            carries_text=self._carries_text(reach),
            inferred=source.inferred or self._call.inferred,
            marks=reach.marks,
            result_steps=reach.path,
        )


def _overtakes(source: MadeCall, target: MadeCall) -> bool:
    """Whether a source comes after its target in the script, which takes no loop's next pass to explain."""
    pairs = product(source.matches, target.matches)
    return any(one.number > other.number and not (one.repeats and other.repeats) for one, other in pairs)


def _is_in(reach: Reach, name: str | None) -> bool:
    return reach.place is not None and (name is None or name_of(reach.place) in (None, name))


def _marked(argument: str, text: str) -> Excerpt:
    if text and text in argument:
        before, _, after = argument.partition(text)
        return Excerpt(before[-_CONTEXT:], text[:_LONGEST_TEXT], after[:_CONTEXT])
    return Excerpt("", argument[:_LONGEST_TEXT], "")
