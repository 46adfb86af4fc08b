"""Answers which earlier results reach a call: by shared text, by the script, and through files."""

from collections.abc import Iterator
from dataclasses import replace

from inspector.analysis.flows.arguments import FlowTarget, is_sensitive_argument, text_matches
from inspector.analysis.flows.flow import Flow, FlowBasis, FlowKind, Visibility
from inspector.analysis.flows.passages import letters_of
from inspector.analysis.flows.scripts.cells import MadeCall
from inspector.analysis.flows.scripts.evidence import share
from inspector.analysis.flows.scripts.joining import Joining
from inspector.analysis.flows.tracer import Tracer
from inspector.analysis.flows.trust import is_untrusted
from inspector.config.settings import GuardSettings

_MOST_FILES = 3  # that one flow is followed through


def sources_of(tracer: Tracer, target: FlowTarget, guard: GuardSettings, copies: bool = True) -> list[Flow]:
    """Every flow into a call, live or recorded. `copies` also looks for text that the model copied."""
    return _Search(tracer, guard).flows(target, copies, _MOST_FILES)


class _Search:
    def __init__(self, tracer: Tracer, guard: GuardSettings) -> None:
        self._tracer = tracer
        self._guard = guard

    def flows(self, target: FlowTarget, copies: bool, files: int) -> list[Flow]:
        flows = self._direct(target, copies)
        if files and self._tracer.files.behind:
            through = [flow for onward in flows for flow in self._through_files(onward, files)]
            flows += {(flow.from_call, flow.argument_path): flow for flow in through}.values()
        return flows

    def _direct(self, target: FlowTarget, copies: bool) -> list[Flow]:
        def risk(source: MadeCall, name: str | None) -> tuple[bool, bool]:
            sensitive = is_sensitive_argument(target, name, source, self._guard)
            return is_untrusted(self._guard, source.tool), sensitive

        matches = text_matches(self._tracer, target, self._guard, copies) if target.arguments else []
        call = target.made
        if not (call and call.cell and target.scope) or not (matches or call.cell.may_reach(call)):
            return [flow for _, flow in matches]
        return Joining(self._tracer, target.scope, call.cell, call, risk).flows(matches)

    def _through_files(self, onward: Flow, files: int) -> Iterator[Flow]:
        if not _is_carried(onward):
            return
        for path, writer in self._tracer.files.behind.get(onward.from_call, ()):
            if writer.made and writer.made.error is not None:
                continue
            key = writer.call, files
            if key not in self._tracer.written:
                self._tracer.written[key] = self.flows(writer, False, files - 1)
            for first in self._tracer.written[key]:
                if _is_carried(first) and self._is_same_text(first, onward):
                    yield _chained(first, path, onward)

    def _is_same_text(self, first: Flow, onward: Flow) -> bool:
        """A file may hold more than that result's text, and a patch may write other files too."""
        if not first.text:
            return True
        written = letters_of(first.in_argument.text).symbols
        if onward.text and first.pieces == 1:
            taken = letters_of(onward.in_result.text).symbols
            return bool(share(taken, written) or share(written, taken))
        reader = self._tracer.scripts.calls.get(onward.from_call)
        return not (reader and reader.result) or bool(share(written, letters_of(reader.result).symbols))


def _is_carried(flow: Flow) -> bool:
    return flow.strong and flow.kind == FlowKind.VALUE


def _chained(first: Flow, path: str, onward: Flow) -> Flow:
    is_seen = onward.sight == Visibility.SEEN or (first.sight == Visibility.SEEN and not onward.text)
    return replace(
        onward,
        from_call=first.from_call,
        from_tool=first.from_tool,
        result_path=first.result_path,
        result_span=first.result_span,
        result_steps=first.result_steps,
        in_result=first.in_result,
        stops=(*first.stops, *onward.stops),
        files=(*first.files, path, *onward.files),
        marks=(*first.marks, *onward.marks),
        sight=Visibility.SEEN if is_seen else Visibility.UNSEEN,
        untrusted=first.untrusted,
        basis=FlowBasis.TEXT if first.basis == FlowBasis.TEXT else onward.basis,
        carries_text=first.carries_text and onward.carries_text,
        strong_match=False,
        inferred=first.inferred or onward.inferred,
    )
